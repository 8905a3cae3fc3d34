"""Every model x approach x strategy. A model is fitted once a fold, and its scores are shared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from settee.evaluation.findings import Metric
from settee.evaluation.metrics import Lists, ratio
from settee.evaluation.ranking import Ballot
from settee.evaluation.study import Study
from settee.evaluation.trials import Heat, Trial
from settee.models import MODELS
from settee.recommend import Block, Recommender, fit
from settee.recommend.approaches import APPROACHES
from settee.strategies import STRATEGIES, Strategy
from settee.support.errors import SetteeError
from settee.support.executor import executor
from settee.support.progress import listening, track


@dataclass
class _Tally:
    """One contender's results so far."""

    model: str
    approach: str
    strategy: str
    rows: list[pl.DataFrame] = field(default_factory=list)
    unshown: Any = 1.0  # for each item, the chance that no list has held it
    error: str | None = None

    def add(self, other: "_Tally") -> None:
        self.rows += other.rows
        self.unshown = self.unshown * other.unshown
        self.error = self.error or other.error


class Outcome(NamedTuple):
    per_group: pl.DataFrame  # contender, group, and the judges' values pooled over folds
    totals: pl.DataFrame  # contender, model, approach, strategy, coverage
    errors: pl.DataFrame | None  # model, person, error
    notes: list[str]


_Key = tuple[int, str, int | None]  # the model's place in the study, the approach, the strategy's


def run_grid(trials: Sequence[Trial], study: Study, metrics: Sequence[Metric]) -> Outcome:
    """Judge every contender in every trial. One that cannot run is left out with a note."""
    jobs = [(fold, model) for fold in range(len(trials)) for model in range(len(study.models))]
    names = distinct_names(map(MODELS.spec, study.models))
    tallies: dict[_Key, _Tally] = {}
    folds: Counter[_Key] = Counter()
    errors = []
    with executor(study.scheduler) as run:
        results: Iterable[Any] = run(_compete, (trials, study), jobs)
        if study.scheduler:
            results = track(results, "Evaluating", len(jobs))
        for (_, model), (found, misses) in zip(jobs, results, strict=True):
            folds.update(found.keys())
            for key, tally in found.items():
                if tallies.setdefault(key, tally) is not tally:
                    tallies[key].add(tally)
            if misses is not None:
                errors.append(misses.with_columns(model=pl.lit(names[model])))

    labels = dict(zip(tallies, _labels(tallies, study), strict=True))
    left_out = defaultdict(list)
    for key, tally in tallies.items():
        if folds[key] < len(trials):
            tally.error = tally.error or "it did not run in every fold."
        if tally.error:
            left_out[tally.error].append(labels[key])
    notes = [f"Left out {', '.join(who)}: {why}" for why, who in left_out.items()]
    ran = {labels[key]: tally for key, tally in tallies.items() if not tally.error}
    if not ran:
        raise SetteeError(" ".join(["Nothing could be evaluated.", *notes]))
    rows = pl.concat(
        pl.concat(tally.rows)
        .sort("place", maintain_order=True)
        .with_columns(contender=pl.lit(label))
        for label, tally in ran.items()
    )
    totals = [
        (label, t.model, t.approach, t.strategy, 1 - t.unshown.mean()) for label, t in ran.items()
    ]
    columns = ["contender", "model", "approach", "strategy", "coverage"]
    return Outcome(
        _pooled(rows, metrics),
        pl.DataFrame(totals, columns, orient="row"),
        pl.concat(errors) if errors else None,
        notes,
    )


def _compete(
    shared: tuple[Sequence[Trial], Study], job: tuple[int, int]
) -> tuple[dict[_Key, _Tally], pl.DataFrame | None]:
    """Fit one model on one fold, and run all its contenders."""
    (trials, study), (fold, number) = shared, job
    trial, model = trials[fold], study.models[number]
    name = MODELS.spec(model)
    outside = copy_context()
    stage = (
        f"{name}, fit {fold * len(study.models) + number + 1} of {len(trials) * len(study.models)}"
    )
    tallies: dict[_Key, _Tally] = {}
    with listening(
        lambda steps, label, total: outside.run(track, steps, f"{stage}: {label}", total)
    ):
        try:
            rec = fit(trial.train, model=model, approach="members", seed=study.seed)
        except SetteeError as error:
            return {(number, "", None): _Tally(name, "", "", error=str(error))}, None
        # Auto goes first: a ranker, once fitted, is kept, and auto would then always choose it.
        for approach in sorted(study.approaches or ["auto"], key="auto".__ne__):
            strategies: dict[int | None, Strategy | None] = {None: None}
            if study.strategies and approach not in ("history", "learned"):  # those have one voice
                strategies = dict(enumerate(study.strategies))
            try:
                rec = _using(rec, approach, named=None not in strategies)
            except SetteeError as error:
                tallies[number, approach, None] = _Tally(name, approach, "", error=str(error))
                continue
            # Merging makes a panel of its own for each strategy. Otherwise they all share one.
            merges = APPROACHES[rec.approach].merge
            for lot in [{n: s} for n, s in strategies.items()] if merges else [strategies]:
                found = _race(rec, trial, study, list(lot.values()))
                tallies |= {(number, approach, n): t for n, t in zip(lot, found, strict=True)}
        return tallies, trial.errors(rec)


def _using(rec: Recommender, approach: str, named: bool) -> Recommender:
    if approach.endswith("history") and not len(rec.data.history):
        raise SetteeError("there is no group history to train on.")
    rec = rec.using(approach)
    # A named strategy takes the ranker's place, and works on the members.
    return rec.using("members") if named and rec.approach == "learned" else rec


def _race(
    rec: Recommender, trial: Trial, study: Study, strategies: Sequence[Strategy | None]
) -> list[_Tally]:
    """One pass over the groups, for strategies that can share its panels."""

    def blank(strategy: Strategy | None) -> _Tally:
        default = "learned" if rec.approach == "learned" else "average"
        return _Tally(rec.model, rec.approach, STRATEGIES.spec(strategy) if strategy else default)

    def work(block: Block) -> list[_Tally]:
        parts = list(map(blank, strategies))
        for heat in trial.heats(block):
            ballot = Ballot(heat.panel, heat.places, study.seed)
            for part, strategy in zip(parts, strategies, strict=True):
                try:
                    lists = ballot.lists(strategy or block.strategy, study.k or 10)
                except SetteeError as error:
                    part.error = str(error)
                else:
                    _record(part, trial, block, heat, lists)
        return parts

    tallies = list(map(blank, strategies))
    merging = strategies[0] if APPROACHES[rec.approach].merge else None
    try:
        for parts in rec.over_panels(
            work, trial.groups, strategy=merging, hide_seen=trial.hide_seen
        ):
            for tally, part in zip(tallies, parts, strict=True):
                tally.add(part)
    except SetteeError as error:
        for tally in tallies:
            tally.error = str(error.__cause__ or error)
    return tallies


def _record(tally: _Tally, trial: Trial, block: Block, heat: Heat, lists: Lists) -> None:
    items = heat.items[lists.row, lists.column]
    shown = np.column_stack([trial.surprise[items], np.ones(len(items))])
    values = {"novelty": ratio(*lists.total(shown, lists.chance).T), **heat.judge(lists)}
    groups = {"group": pl.Series(block.ids).gather(heat.groups), "place": block.places[heat.groups]}
    tally.rows.append(pl.DataFrame(groups | values))
    unshown = np.ones(len(trial.train.items))
    np.multiply.at(unshown, items, 1 - lists.chance)
    tally.unshown = tally.unshown * unshown


def _pooled(rows: pl.DataFrame, metrics: Sequence[Metric]) -> pl.DataFrame:
    """One row for each contender and group, whatever the number of folds and choices."""
    columns = []
    for metric in metrics:
        if metric.name in rows.columns:
            value = pl.col(metric.name).fill_nan(None)
            weight = pl.col(metric.weight) if metric.weight else pl.lit(1)
            mean = (value * weight).sum() / (value.is_not_null() * weight).sum()
            columns.append(mean.fill_nan(None))
    counts = {"judged", *(metric.weight for metric in metrics)}
    sums = (pl.col(name).sum() for name in rows.columns if name in counts)
    return rows.group_by("contender", "group", maintain_order=True).agg(*sums, *columns)


def _labels(tallies: dict[_Key, _Tally], study: Study) -> list[str]:
    """Each contender's name, made of only the parts that tell it from the others."""
    several = [len(axis) > 1 for axis in (study.models, study.approaches, study.strategies)]

    def label(key: _Key, tally: _Tally) -> str:
        parts = (tally.model, key[1], "" if key[2] is None else tally.strategy)
        kept = (part for part, varies in zip(parts, several, strict=True) if varies and part)
        return " / ".join(kept) or tally.model

    return distinct_names(label(*entry) for entry in tallies.items())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Two objects of one unregistered class have the same name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
