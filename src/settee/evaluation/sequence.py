"""Judge strategies over a season of evenings: does the same member always lose?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from settee.data import Dataset, Scale
from settee.evaluation.findings import Figure, Findings, Metric, Section
from settee.evaluation.grid import distinct_names
from settee.evaluation.groups import HISTORY_LABEL, form_groups
from settee.evaluation.metrics import Fraction
from settee.evaluation.splits import without
from settee.evaluation.study import PROTOCOLS, Study
from settee.models import MODELS
from settee.recommend import Block, fit
from settee.recommend.candidates import HIDE_SEEN
from settee.results.plots import members_by_picks, over_time
from settee.strategies import LONG_TERM, STRATEGIES, Panel, Strategy, ranking
from settee.strategies.describe import list_strategies
from settee.strategies.history import MoodTracker, own_ratings, own_scores, past_picks, past_shares
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, check_choice, check_range

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GENERATED = "divergent:size=4,count=50", "minority:size=4,count=50"
_AFFORDABLE = 0.95  # of the baseline's utility
_RATIOS = {"utility": "utility kept", "gap": "gap left", "score": "score kept"}
_METRICS = (
    Fraction("worst", "Worst-off", "The season's satisfaction of the worst-off member", brief=True),
    Fraction("utility", "Utility", "The members' mean satisfaction", brief=True),
    Fraction("gap", "Gap", "The best-off member's season less the worst-off's", True, brief=True),
    Fraction("evening_gap", "Evening gap", "The same gap within one evening", True, brief=True),
    Metric("mood", "Lowest mood", "The least of the members' mean moods (Masthoff & Gatt)"),
    Metric("score", "Score", "The picks' mean score, which is what the model ranks by"),
    Fraction("score_gap", "Score gap", "The gap, with scores in place of ratings", True),
)


@PROTOCOLS.register("sequence")
@dataclass(frozen=True)
class Season:
    """Each evening's picks become the next one's past. Strategies rank as in `recommend`, and are
    judged by the predicted ratings that the members are shown."""

    evenings: int = 20
    hide_seen: str = "any"

    def __post_init__(self) -> None:
        check_range("evenings", self.evenings, 1, 365, whole=True)
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("sequence", "split", "approaches", "scheduler")
        groups = "real" if (data.membership.sizes > 1).any() else _GENERATED
        study = study.by_default(
            models="auto", strategies=[*list_strategies(), LONG_TERM], groups=groups, k=5
        )
        formed = form_groups(data, study.groups, study.seed)
        seasons: list[tuple[str, Sequence[_Outcome]]] = []
        for model in study.models:
            rec = fit(without(data, "test"), model=model, approach="members", seed=study.seed)
            prefix = f"{MODELS.spec(model)} / " * (len(study.models) > 1)
            work = partial(self._seasons, study)
            blocks = list(rec.over_panels(work, formed.asked, hide_seen=self.hide_seen))
            for place, rule in enumerate(study.strategies):
                seasons.append((prefix + STRATEGIES.spec(rule), [block[place] for block in blocks]))
        labels = distinct_names(label for label, _ in seasons)
        parts = {label: outcomes for label, (_, outcomes) in zip(labels, seasons, strict=True)}

        rows = pl.concat(
            outcome.frame.with_columns(contender=pl.lit(label))
            for label, outcomes in parts.items()
            for outcome in outcomes
        )
        if rows["utility"].is_null().all():
            raise SetteeError('No group has anything left to see. Try "sequence:hide_seen=none".')
        table = _against_baseline(rows)
        fairest = table.filter(pl.col("utility kept") >= _AFFORDABLE).sort("gap").head(1)
        drawn = {name: parts[name] for name in (*fairest["baseline"], *fairest["contender"])}
        return Findings(
            per_group=formed.frame.join(rows, "group", maintain_order="right"),
            metrics=_METRICS,
            summary=f"{len(formed.members):,} groups each get {study.k} new items on each of "
            f"{self.evenings} evenings. A member's satisfaction with an evening is the sum of "
            "their predicted ratings for its items, over the most that they could have had.",
            fairness="gap",
            history_label=HISTORY_LABEL,
            members=formed.generated,
            settings=study.specs(),
            sections=[
                Section(
                    "The gap, and what closing it costs", table=table.drop("baseline").sort("gap")
                ),
                Section("Over the season", figures=list(_figures(drawn))),
            ],
            advice=[_advice(row) for row in fairest.iter_rows(named=True)],
            notes=formed.notes,
        )

    def _seasons(self, study: Study, block: Block) -> list["_Outcome"]:
        assert study.k
        panel = block.panel
        return [
            _Outcome.of(block.ids, panel, play(panel, rule, self.evenings, study.k))
            for rule in study.strategies
        ]


def play(panel: Panel, strategy: Strategy, evenings: int, k: int) -> Panel:
    """The panel after a season, whose evenings are its `past`."""
    for _ in range(evenings):
        picks = strategy.select(panel, k).items
        allowed = ranking.clear_columns(panel.allowed, picks)
        earlier = [] if panel.past is None else [panel.past]
        panel = replace(panel, allowed=allowed, past=np.hstack([*earlier, picks[:, None]]))
    return panel


@dataclass(frozen=True, eq=False)
class _Outcome:
    """One strategy's season for a block of groups."""

    frame: pl.DataFrame
    names: list[str]  # of the first group's members
    fared: Floats  # groups x members x evenings; NaN once a group has nothing left

    @classmethod
    def of(cls, ids: list[str], before: Panel, after: Panel) -> "_Outcome":
        fared = _fared(after, own_ratings(after))
        picks = past_picks(after)
        moods = np.where(picks[:, None] >= 0, MoodTracker(before).follow(picks), np.nan)
        season = _so_far(fared)[:, :, -1]
        values = {
            "worst": season.min(axis=1),
            "utility": season.mean(axis=1),
            "gap": np.ptp(season, axis=1),
            "evening_gap": _so_far(np.ptp(fared, axis=1))[:, -1],
            "mood": _so_far(moods)[:, :, -1].min(axis=1),
            "score": _so_far(np.where(picks >= 0, ranking.gather(before.mean(), picks), np.nan))[
                :, -1
            ],
            "score_gap": np.ptp(_so_far(_fared(after, own_scores(after)))[:, :, -1], axis=1),
        }
        frame = pl.DataFrame({"group": ids, **values}).fill_nan(None)
        return cls(frame, list(after.names[0]), fared)


def _fared(after: Panel, gains: Floats) -> Floats:
    fared = past_shares(after, gains)
    # An evening for which a rule passed every candidate over satisfied nobody.
    fared[np.isnan(fared) & after.allowed[:, None].any(axis=2, keepdims=True)] = 0
    return fared


def _so_far(values: Floats) -> Floats:
    """The running mean along the last axis, of what is not NaN."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nancumsum(values, axis=-1) / np.cumsum(~np.isnan(values), axis=-1)
    return means


def _against_baseline(rows: pl.DataFrame) -> pl.DataFrame:
    """Each contender beside its model's baseline: average if it took part, else the first."""
    means = rows.group_by("contender", maintain_order=True).agg(pl.mean("utility", "gap", "score"))
    is_average = pl.col("contender").str.contains("(^| )average$")
    model = pl.col("contender").str.extract("^(.*) / ")
    ratios = {
        label: (pl.col(n) / pl.first(n).over(model)).fill_nan(1) for n, label in _RATIOS.items()
    }
    ranked = means.sort(~is_average, maintain_order=True)
    return ranked.with_columns(**ratios, baseline=pl.first("contender").over(model))


def _advice(row: dict[str, object]) -> str:
    baseline = row["baseline"]
    if row["contender"] == baseline:
        return f"Nothing narrows the gap of {baseline} for under {1 - _AFFORDABLE:.0%} of utility."
    return (
        f"{row['contender']} leaves {row['gap left']:.0%} of the gap that {baseline} does, with "
        f"{row['utility kept']:.0%} of its utility."
    )


def _figures(drawn: Mapping[str, Sequence[_Outcome]]) -> Iterator[Figure]:
    lines = {}
    for name, outcomes in drawn.items():
        seasons = [_so_far(outcome.fared) for outcome in outcomes]
        for who, extreme in ("best-off", np.max), ("worst-off", np.min):
            by_group = np.concatenate([extreme(season, axis=1) for season in seasons])
            lines[f"{who}: {name}"] = _so_far(by_group.T)[:, -1].tolist()

    def season(axes: "Axes") -> None:
        over_time(axes, lines, "Satisfaction so far")
        axes.set_xlabel("Evening")

    yield Figure("The best-off and the worst-off member, as a mean over the groups.", season)
    for name, (first, *_) in drawn.items():
        grid = dict(zip(first.names, first.fared[0].tolist(), strict=True))
        evenings = [str(n + 1) for n in range(first.fared.shape[2])]
        draw = partial(members_by_picks, ratings=grid, titles=evenings, scale=Scale(0, 1))
        yield Figure(f"One group under {name}: each member's satisfaction with each evening.", draw)
