"""Evaluate every model x approach x strategy. Each model is fitted once for each fold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from itertools import compress, product
from typing import NamedTuple

import numpy as np
import polars as pl

from settee.evaluation.findings import Metric
from settee.evaluation.folds import Fold, RankingTask
from settee.evaluation.metrics import RankedLists, ratio
from settee.evaluation.ranking import TieAwareRanker
from settee.evaluation.score_tables import check_groups_listed
from settee.evaluation.study import OPTIONS, Study
from settee.models import MODELS
from settee.recommend import Block, Recommender, RecommendOptions
from settee.recommend.approaches import APPROACHES
from settee.strategies import STRATEGIES, Strategy
from settee.support.arrays import Floats
from settee.support.errors import SetteeError
from settee.support.executor import executor
from settee.support.progress import listening, track


class Contender(NamedTuple):
    """One cell of the grid."""

    model: int  # an index into `Study.every_model`
    approach: str = ""  # as it was asked for, so perhaps "auto"
    strategy: int | None = None  # an index into `Study.strategies`; None for the default


@dataclass
class _Tally:
    """One contender's results, accumulated over blocks of groups and over folds."""

    approach: str = ""  # the one in use
    rows: list[pl.DataFrame] = field(default_factory=list)
    unshown: Floats | float = 1.0  # cut-offs x items: the probability of being in no list
    error: str | None = None
    folds: int = 0

    def add(self, other: "_Tally") -> None:
        self.approach = self.approach or other.approach
        self.rows += other.rows
        self.unshown = self.unshown * other.unshown
        self.error = self.error or other.error


class GridResult(NamedTuple):
    per_group: pl.DataFrame  # contender, group, k, and each metric pooled over the folds
    totals: pl.DataFrame  # contender, model, approach, strategy, k, coverage
    errors: pl.DataFrame | None  # of predicted ratings: model, person, error
    notes: list[str]


def run_grid(folds: Sequence[Fold], study: Study, metrics: Sequence[Metric]) -> GridResult:
    """Evaluate every contender on every fold. One that cannot run is left out with a note."""
    jobs = list(product(range(len(folds)), range(len(study.every_model))))
    models = number_duplicates(map(MODELS.spec, study.every_model))
    strategies = number_duplicates(map(STRATEGIES.spec, study.strategies))
    tallies: dict[Contender, _Tally] = defaultdict(_Tally)
    errors = []
    with executor(study.scheduler) as run:
        results = run(_run_model, (folds, study), jobs)
        tracked = track(results, "Evaluating", len(jobs)) if study.scheduler else results
        for (_, model), (found, residuals) in zip(jobs, tracked, strict=True):
            for contender, tally in found.items():
                tallies[contender].add(tally)
                tallies[contender].folds += 1
            if residuals is not None:
                errors.append(residuals.with_columns(model=pl.lit(models[model])))

    rows, totals, left_out = [], [], defaultdict(list)
    for label, (contender, tally) in zip(_label(tallies, study), tallies.items(), strict=True):
        if tally.folds < len(folds):
            tally.error = tally.error or "it did not run in every fold."
        if tally.error:
            left_out[tally.error].append(label)
            continue
        own = pl.concat(tally.rows).sort("place", maintain_order=True)
        rows.append(own.with_columns(contender=pl.lit(label)))
        strategy = "learned" if tally.approach == "learned" else "average"
        strategy = strategy if contender.strategy is None else strategies[contender.strategy]
        totals += [
            (label, models[contender.model], tally.approach, strategy, k, 1 - unshown.mean())
            for k, unshown in zip(study.cutoffs, np.asarray(tally.unshown), strict=True)
        ]
    notes = [f"Left out {', '.join(labels)}: {why}" for why, labels in left_out.items()]
    if all(tally.error or study.is_baseline(c.model) for c, tally in tallies.items()):
        raise SetteeError(" ".join(["Nothing could be evaluated.", *notes]))
    columns = ["contender", "model", "approach", "strategy", "k", "coverage"]
    return GridResult(
        _pool(pl.concat(rows), metrics),
        pl.DataFrame(totals, columns, orient="row"),
        pl.concat(errors) if errors else None,
        notes,
    )


def _run_model(
    shared: tuple[Sequence[Fold], Study], job: tuple[int, int]
) -> tuple[dict[Contender, _Tally], pl.DataFrame | None]:
    """Fit one model on one fold, and evaluate it under every approach and strategy."""
    (folds, study), (number, model) = shared, job
    fold, fits, caller = folds[number], len(study.every_model), copy_context()
    name = MODELS.spec(study.every_model[model])
    stage = f"{name}, fit {number * fits + model + 1} of {len(folds) * fits}"
    if study.is_baseline(model):  # it is one contender, whatever else varies
        study = replace(study, approaches=(), strategies=())
    tallies: dict[Contender, _Tally] = {}
    with listening(lambda steps, label, n: caller.run(track, steps, f"{stage}: {label}", n)):
        try:
            rec = study.fit(fold.train, study.every_model[model])
            check_groups_listed(rec.scorer, fold)
        except SetteeError as error:
            return {Contender(model): _Tally(error=str(error))}, None
        # Auto goes first: a ranker, once fitted, is kept, and auto would then always choose it.
        for approach in sorted(study.approaches or ["auto"], key="auto".__ne__):
            is_whole = approach in ("history", "learned", *["auto"] * rec.is_group_model)
            named = () if is_whole else study.strategies  # one score for a group needs no strategy
            strategies: dict[Contender, Strategy | None] = {
                Contender(model, approach, n): strategy for n, strategy in enumerate(named)
            } or {Contender(model, approach): None}
            try:
                rec = _with_approach(rec, approach, bool(named))
            except SetteeError as error:
                tallies[Contender(model, approach)] = _Tally(error=str(error))
                continue
            # Merged profiles depend on the strategy. Otherwise all strategies share one panel.
            merges = APPROACHES[rec.approach].merge
            for batch in [{c: s} for c, s in strategies.items()] if merges else [strategies]:
                tallies |= _run_strategies(rec, fold, study, batch)
        return tallies, None if study.is_baseline(model) else fold.errors(rec)


def _with_approach(rec: Recommender, approach: str, has_strategies: bool) -> Recommender:
    if approach.endswith("history") and not len(rec.data.history):
        raise SetteeError("there is no group history to train on.")
    rec = rec.using(approach)
    # A named strategy takes the learned ranker's place, and works on the members.
    return rec.using("members") if has_strategies and rec.approach == "learned" else rec


def _run_strategies(
    rec: Recommender, fold: Fold, study: Study, strategies: Mapping[Contender, Strategy | None]
) -> dict[Contender, _Tally]:
    """Evaluate strategies that share their panels, in one pass over the groups."""

    def work(block: Block) -> dict[Contender, _Tally]:
        parts = {contender: _Tally() for contender in strategies}
        for task in fold.tasks(block):
            ranker = TieAwareRanker(task.panel, task.places, study.seed)
            for contender, strategy in strategies.items():
                try:
                    lists = [ranker.rank(strategy or block.strategy, k) for k in study.cutoffs]
                except SetteeError as error:
                    parts[contender].error = str(error)
                else:
                    parts[contender].add(_judge(lists, task, block, fold))
        return parts

    tallies = {contender: _Tally(rec.approach) for contender in strategies}
    merging = next(iter(strategies.values())) if APPROACHES[rec.approach].merge else None
    options = RecommendOptions.of(OPTIONS, strategy=merging, hide_seen=fold.hide_seen)
    try:
        for parts in rec.over_panels(work, fold.groups, options=options):
            for contender, part in parts.items():
                tallies[contender].add(part)
    except SetteeError as error:
        return {contender: _Tally(error=str(error.__cause__ or error)) for contender in strategies}
    return tallies


def _judge(cutoffs: Sequence[RankedLists], task: RankingTask, block: Block, fold: Fold) -> _Tally:
    """Compute the task's metrics for each list at each cut-off, with novelty and coverage."""
    groups = {"group": pl.Series(block.ids).gather(task.groups), "place": block.places[task.groups]}
    rows, unshown = [], np.ones((len(cutoffs), len(fold.train.items)))
    for lists, own in zip(cutoffs, unshown, strict=True):
        items = task.items[lists.row, lists.column]
        shown = np.column_stack([fold.novelty[items], np.ones(len(items))])
        values = {"novelty": ratio(*lists.total(shown, lists.chance).T), **task.judge(lists)}
        rows.append(pl.DataFrame({**groups, "k": lists.k, **values}))
        np.multiply.at(own, fold.item_ranks[items], 1 - lists.chance)
    return _Tally(rows=rows, unshown=unshown)


def _pool(rows: pl.DataFrame, metrics: Sequence[Metric]) -> pl.DataFrame:
    """Average over folds and choices, to one row for each contender, group and cut-off."""
    columns = []
    for metric in metrics:
        if metric.name in rows.columns:
            value = pl.col(metric.name).fill_nan(None)
            weight = pl.col(metric.weight) if metric.weight else pl.lit(1)
            mean = (value * weight).sum() / (value.is_not_null() * weight).sum()
            columns.append(mean.fill_nan(None))
    counts = {"judged", *(metric.weight for metric in metrics)}
    sums = (pl.col(name).sum() for name in rows.columns if name in counts)
    return rows.group_by("contender", "group", "k", maintain_order=True).agg(*sums, *columns)


def _label(contenders: Iterable[Contender], study: Study) -> list[str]:
    """Name each contender by only those of its model, approach and strategy that vary."""
    varies = [len(axis) > 1 for axis in (study.models, study.approaches, study.strategies)]

    def label(contender: Contender) -> str:
        model, approach, strategy = contender
        named = "" if strategy is None else STRATEGIES.spec(study.strategies[strategy])
        specs = MODELS.spec(study.every_model[model]), approach, named
        parts = () if study.is_baseline(model) else compress(specs, varies)
        return " / ".join(filter(None, parts)) or specs[0]

    return number_duplicates(map(label, contenders))


def number_duplicates(names: Iterable[str]) -> list[str]:
    """Append (2), (3)... to repeats: two objects of one unregistered class share a name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
