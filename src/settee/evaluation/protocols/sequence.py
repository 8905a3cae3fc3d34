"""The sequence protocol: simulate a season of evenings, and compare the members' satisfaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from settee.data import Dataset, Scale
from settee.evaluation.findings import Figure, Findings, Metric, Section
from settee.evaluation.grid import number_duplicates
from settee.evaluation.groups import form_groups
from settee.evaluation.metrics import Fraction
from settee.evaluation.splits import drop_tables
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
_LEAST_UTILITY = 0.95  # of the baseline's utility
_RATIOS = {"utility": "utility kept", "gap": "gap left", "score": "score kept"}
_METRICS = (
    Fraction("worst", "Worst-off", "The season's satisfaction of the worst-off member"),
    Fraction("utility", "Utility", "The members' mean satisfaction"),
    Fraction("gap", "Gap", "The best-off member's season less the worst-off's", True),
    Fraction("evening_gap", "Evening gap", "The same gap within one evening", True),
    Metric("mood", "Lowest mood", "The least of the members' mean moods (Masthoff & Gatt)"),
    Metric("score", "Score", "The picks' mean score, which is what the model ranks by"),
    Fraction("score_gap", "Score gap", "The gap, with scores in place of ratings", True),
)


@PROTOCOLS.register("sequence")
@dataclass(frozen=True)
class SequenceProtocol:
    """Each evening's picks become the next one's past. Strategies rank as in `recommend`, and are
    judged by the predicted ratings that the members are shown."""

    evenings: int = 20
    hide_seen: str = "any"

    def __post_init__(self) -> None:
        check_range("evenings", self.evenings, 1, 365, whole=True)
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("sequence", "split", "approaches", "scheduler")
        kinds = "real" if (data.membership.sizes > 1).any() else _GENERATED
        study = study.with_defaults(
            models="auto", strategies=[*list_strategies(), LONG_TERM], groups=kinds, k=5
        )
        groups = form_groups(data, study.groups, study.seed)
        seasons: list[tuple[str, Sequence[_SeasonResult]]] = []
        for model in study.models:
            rec = fit(drop_tables(data, "test"), model=model, approach="members", seed=study.seed)
            prefix = f"{MODELS.spec(model)} / " * (len(study.models) > 1)
            work = partial(self._seasons, study)
            blocks = list(rec.over_panels(work, groups.asked, hide_seen=self.hide_seen))
            for place, rule in enumerate(study.strategies):
                seasons.append((prefix + STRATEGIES.spec(rule), [block[place] for block in blocks]))
        labels = number_duplicates(label for label, _ in seasons)
        parts = {label: outcomes for label, (_, outcomes) in zip(labels, seasons, strict=True)}

        rows = pl.concat(
            outcome.frame.with_columns(contender=pl.lit(label))
            for label, outcomes in parts.items()
            for outcome in outcomes
        )
        if rows["utility"].is_null().all():
            raise SetteeError('No group has anything left to see. Try "sequence:hide_seen=none".')
        table = _against_baseline(rows)
        costs = table.drop("baseline").sort("gap")
        fairest = table.filter(pl.col("utility kept") >= _LEAST_UTILITY).sort("gap").head(1)
        drawn = {name: parts[name] for name in (*fairest["baseline"], *fairest["contender"])}
        findings = Findings(
            per_group=rows,
            metrics=_METRICS,
            summary=f"{len(groups.members):,} groups each get {study.k} new items on each of "
            f"{self.evenings} evenings. A member's satisfaction with an evening is the sum of "
            "their predicted ratings for its items, over the most that they could have had.",
            brief=("utility", "gap", "evening_gap"),
            fairness="gap",
            settings=study.specs(),
            sections=[
                Section("The gap, and what closing it costs", table=costs),
                Section("Over the season", figures=list(_figures(drawn))),
            ],
            advice=[_advice(row) for row in fairest.iter_rows(named=True)],
        )
        return groups.attach(findings)

    def _seasons(self, study: Study, block: Block) -> list["_SeasonResult"]:
        panel = block.panel
        return [
            _SeasonResult.of(block.ids, panel, play(panel, rule, self.evenings, study.k))
            for rule in study.strategies
        ]


def play(panel: Panel, strategy: Strategy, evenings: int, k: int) -> Panel:
    """Pick k items on each evening, and return the panel with those evenings as its `past`."""
    for _ in range(evenings):
        picks = strategy.select(panel, k).items
        allowed = ranking.clear_columns(panel.allowed, picks)
        earlier = [] if panel.past is None else [panel.past]
        panel = replace(panel, allowed=allowed, past=np.hstack([*earlier, picks[:, None]]))
    return panel


@dataclass(frozen=True, eq=False)
class _SeasonResult:
    """One strategy's season for a block of groups."""

    frame: pl.DataFrame
    names: list[str]  # of the first group's members
    satisfaction: Floats  # groups x members x evenings; NaN once a group has nothing left

    @classmethod
    def of(cls, ids: list[str], before: Panel, after: Panel) -> "_SeasonResult":
        satisfaction = _satisfaction(after, own_ratings(after))
        picks = past_picks(after)
        moods = np.where(picks[:, None] >= 0, MoodTracker(before).follow(picks), np.nan)
        season = _mean(satisfaction)
        scores = np.where(picks >= 0, ranking.gather(before.mean(), picks), np.nan)
        values = {
            "worst": season.min(axis=1),
            "utility": season.mean(axis=1),
            "gap": np.ptp(season, axis=1),
            "evening_gap": _mean(np.ptp(satisfaction, axis=1)),
            "mood": _mean(moods).min(axis=1),
            "score": _mean(scores),
            "score_gap": np.ptp(_mean(_satisfaction(after, own_scores(after))), axis=1),
        }
        frame = pl.DataFrame({"group": ids, **values}).fill_nan(None)
        return cls(frame, list(after.names[0]), satisfaction)


def _satisfaction(after: Panel, gains: Floats) -> Floats:
    satisfaction = past_shares(after, gains)
    # Satisfaction is 0 on an evening when the strategy rejected every candidate.
    satisfaction[np.isnan(satisfaction) & after.allowed[:, None].any(axis=2, keepdims=True)] = 0
    return satisfaction


def _running_mean(values: Floats) -> Floats:
    """The running mean along the last axis, of what is not NaN."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nancumsum(values, axis=-1) / np.cumsum(~np.isnan(values), axis=-1)
    return means


def _mean(values: Floats) -> Floats:
    return _running_mean(values)[..., -1]


def _against_baseline(rows: pl.DataFrame) -> pl.DataFrame:
    """Compare each contender with its model's baseline: average if it took part, else the first."""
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
        return (
            f"Nothing narrows the gap of {baseline} for under {1 - _LEAST_UTILITY:.0%} of utility."
        )
    return (
        f"{row['contender']} leaves {row['gap left']:.0%} of the gap that {baseline} does, with "
        f"{row['utility kept']:.0%} of its utility."
    )


def _figures(drawn: Mapping[str, Sequence[_SeasonResult]]) -> Iterator[Figure]:
    lines = {}
    for name, outcomes in drawn.items():
        seasons = [_running_mean(outcome.satisfaction) for outcome in outcomes]
        for who, extreme in ("best-off", np.max), ("worst-off", np.min):
            by_group = np.concatenate([extreme(season, axis=1) for season in seasons])
            lines[f"{who}: {name}"] = _mean(by_group.T).tolist()

    def season(axes: "Axes") -> None:
        over_time(axes, lines, "Satisfaction so far")
        axes.set_xlabel("Evening")

    yield Figure("The best-off and the worst-off member, as a mean over the groups.", season)
    for name, (first, *_) in drawn.items():
        grid = dict(zip(first.names, first.satisfaction[0].tolist(), strict=True))
        evenings = [str(n + 1) for n in range(first.satisfaction.shape[2])]
        draw = partial(members_by_picks, ratings=grid, titles=evenings, scale=Scale(0, 1))
        yield Figure(f"One group under {name}: each member's satisfaction with each evening.", draw)
