"""A protocol's output, from which the Report is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Metric:
    """A column of results. Its mean over the groups gets an interval and paired tests."""

    name: str
    label: str
    meaning: str
    lower_is_better: bool = False
    weight: str | None = None  # the column that weights each group in the mean
    bounds: tuple[float, float] = (-inf, inf)  # an interval stops at these
    varies_with_k: bool = True


@dataclass(frozen=True)
class Figure:
    """`draw` fills the axes that it is given, and is called only when a page is written."""

    caption: str
    draw: Callable[["Axes"], object]


@dataclass(frozen=True)
class Section:
    """An extra part of the report, specific to one protocol."""

    title: str
    text: str = ""
    table: pl.DataFrame | None = None
    figures: Sequence[Figure] = ()


@dataclass(frozen=True, kw_only=True)
class Findings:
    # A row for each contender and group: the text columns `contender` and `group`, the group's
    # `size` and `history`, and the metrics, with null where a group cannot be judged.
    per_group: pl.DataFrame
    metrics: Sequence[Metric]  # the first ranks the leaderboard
    summary: str  # what was done, in a sentence or two
    brief: Sequence[str] = ()  # the other metrics that the printed table shows
    fairness: str | None = None  # the metric to plot accuracy against
    accuracy: str | None = None  # the metric on that plot's other axis; by default, the first
    # A row for each `contender`, with the metrics that are not means over groups.
    totals: pl.DataFrame | None = None
    history_label: str = "Rows in the group's history"
    history_breaks: Sequence[int] | None = None  # where each band starts; by default, quartiles
    # Each generated group's people. Groups that share people are not independent evidence.
    members: Mapping[str, Sequence[str]] | None = None
    settings: Mapping[str, object] = field(default_factory=dict)  # with the defaults filled in
    sections: Sequence[Section] = ()
    self_judged: bool = False  # each model is its own ground truth, so models cannot be compared
    advice: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def brief_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.name in self.brief]
