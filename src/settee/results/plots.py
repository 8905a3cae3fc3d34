"""Satisfaction over time, and members by picks. The evaluation report draws with these too."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from settee.data import Scale
from settee.results.display import inert, shortened
from settee.strategies.wording import format_number
from settee.support.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS = 25
_MOST_IN_LEGEND = 10
_LONGEST_LABEL = 36


def of_picks(
    satisfaction: Mapping[str, Sequence[float]],
    ratings: Mapping[str, Sequence[float]],
    titles: Sequence[str],
    scale: Scale,
) -> "Figure":
    """Each member's satisfaction after each pick, above a grid of their ratings."""
    rows = min(len(ratings), _MOST_LABELS)
    heights = 3, 0.6 + 0.35 * rows
    page: Figure = require("matplotlib.figure", "plot").Figure(
        figsize=(8, sum(heights) + 1), layout="constrained"
    )
    with require("matplotlib", "plot").rc_context({"text.parse_math": False}):  # a $ is a $
        upper, lower = page.subplots(2, sharex=True, height_ratios=heights)
        over_time(upper, satisfaction, "Satisfaction")
        upper.axhline(0, color="0.75", linewidth=0.8, zorder=0)
        members_by_picks(lower, ratings, titles, scale)
    return page


def over_time(axes: "Axes", lines: Mapping[str, Sequence[float]], label: str) -> None:
    """A line for each name, with its first value at 1."""
    drawn = [
        axes.plot(range(1, len(values) + 1), values, marker="o", markersize=3)[0]
        for values in lines.values()
    ]
    if len(drawn) <= _MOST_IN_LEGEND:
        names = [_label(name) for name in lines]
        axes.legend(drawn, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_ylabel(label)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)


def members_by_picks(
    axes: "Axes", ratings: Mapping[str, Sequence[float]], titles: Sequence[str], scale: Scale
) -> None:
    """Each member's rating of each pick, as a shaded grid."""
    values = np.array(list(ratings.values()))
    members, picks = values.shape
    edges = np.arange(picks + 1) + 0.5, np.arange(members + 1) - 0.5
    pale = scale.at(-0.3), scale.at(1.3)  # keeps off the dark ends, so that the figures show
    axes.pcolormesh(*edges, values, cmap="BrBG", clim=pale)
    axes.invert_yaxis()
    names = [_label(name) for name in ratings] if members <= _MOST_LABELS else []
    axes.set_yticks(range(len(names)), names)
    if picks <= _MOST_LABELS:
        labels = [_label(title) for title in titles]
        slant = 35 if max(map(len, labels)) > 3 else 0
        axes.set_xticks(
            range(1, picks + 1), labels, rotation=slant, ha="right" if slant else "center"
        )
    if max(members, picks) <= _MOST_LABELS:
        for (member, pick), value in np.ndenumerate(values):
            axes.text(
                pick + 1,
                member,
                format_number(round(value, 2 - (scale.span > 1))),
                ha="center",
                va="center",
                size=8,
                color="0.15",
            )
    axes.grid(False)
    axes.spines[:].set_visible(False)


def _label(text: str) -> str:
    return shortened(inert(text), _LONGEST_LABEL)
