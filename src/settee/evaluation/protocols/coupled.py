"""The coupled protocol: judge a group's list by its members' held-out ratings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from math import inf
from operator import add
from typing import Literal

import numpy as np
import polars as pl

from settee.data import Dataset, Events, Profiles
from settee.evaluation.findings import Findings, Metric, Section
from settee.evaluation.folds import Fold, RankingTask
from settee.evaluation.grid import run_grid
from settee.evaluation.groups import EvaluationGroups, default_groups, form_groups
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Fraction,
    RankedLists,
    Values,
    accuracy,
    aggregate_members,
    fairness_metrics,
    list_metrics,
    ratio,
    relevance_threshold,
)
from settee.evaluation.score_tables import check_independent
from settee.evaluation.splits import (
    Holdout,
    TimeSplit,
    baseline_for,
    default_split,
    find_pairs,
    note_log_split,
    take_training_part,
)
from settee.evaluation.statistics import GroupSample, means
from settee.evaluation.study import PROTOCOLS, Study
from settee.recommend import Block, Recommender
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, check_range
from settee.support.lazy import lazy

_DISLIKED = 0.4  # of the way up the scale
_ABOUT_ERRORS = (
    "Errors on all the held-out ratings, with intervals over people. A model that only ranks has a "
    "small biased-mf to predict its ratings."
)
_BY = "predicted by"
_Error = partial(Metric, lower_is_better=True, bounds=(0, inf), varies_with_k=False)
_ERRORS = (
    _Error("rmse", "RMSE", "The root mean squared error of predictions"),
    _Error("mae", "MAE", "The mean absolute error of predictions"),
)


@PROTOCOLS.register("coupled")
@dataclass(frozen=True)
class CoupledProtocol:
    """A held-out rating of `relevant` or more is a hit; one of `disliked` or less, a dislike.

    With `rows=validation`, the test rows are put away and the rest are split again.
    """

    relevant: float | None = None
    disliked: float | None = None
    rows: Literal["test", "validation"] = "test"

    def run(self, data: Dataset, study: Study) -> Findings:
        study = study.with_defaults(models="auto,popular", groups=default_groups(data), k=10)
        check_independent(study.models)
        split = study.split or default_split(data)
        in_time = isinstance(split, TimeSplit)
        study = replace(study.with_baseline(baseline_for(data)) if in_time else study, split=split)
        relevant, disliked = self._thresholds(data)
        if self.rows == "validation":
            data = take_training_part(data, split, "ratings", study.seed)
        hide = "none" if in_time and data.allows_repeats else "any"
        holdouts = list(split.folds(data, "ratings", study.seed))
        if in_time:
            formed = [
                _form_active_groups(
                    holdout, study, relevant, f", cut {n + 1}" * (len(holdouts) > 1)
                )
                for n, holdout in enumerate(holdouts)
            ]
        else:
            formed = [form_groups(holdouts[0].train, study.groups, study.seed)] * len(holdouts)
        groups = reduce(add, formed)
        folds = [
            _CoupledFold(train, own.asked, hide, held, relevant, disliked)
            for (train, held), own in zip(holdouts, formed, strict=True)
        ]
        metrics = _metrics(study.k, disliked)
        grid = run_grid(folds, study, metrics)

        seats = sum(int(own.frame["size"].sum()) for own in formed)
        judged = int(grid.per_group["judged"].sum()) // len(grid.totals)
        hit = f"rating of {relevant:g} or more" if relevant > data.scale.low else "row"
        if not judged:
            raise SetteeError(
                f"No member has a held-out {hit} for an item that is new "
                "to their group, so there is nothing to find. Where everyone has rated everything, "
                "use the protocol decoupled:hide_seen=none."
            )
        totals, sections = grid.totals, []
        if grid.errors is not None:
            errors = _prediction_errors(grid.errors)
            totals = totals.join(errors["model", "rmse", "mae"], "model", "left")
            table = errors.rename(lambda name: name.replace("rmse", "RMSE").replace("mae", "MAE"))
            sections.append(Section("Predicted ratings", _ABOUT_ERRORS, table))
            metrics += _ERRORS
        rows = "log" if in_time and data.from_logs else "ratings"
        rows = f"training {rows}" if self.rows == "validation" else rows
        new = ", all new to the members" if hide == "any" else ""
        thresholds = {} if disliked is None else {"relevant": relevant, "disliked": disliked}
        findings = Findings(
            per_group=grid.per_group,
            metrics=metrics,
            summary=f"{split} of the {rows} is held out. "
            f"{groups.describe_lists(study.cutoffs)}{new}. "
            f"A hit is a member's held-out {hit}.",
            brief=("recall", "disliked", "ndcg_min", "zrecall", "coverage"),
            fairness="ndcg_min",
            totals=totals,
            settings=study.specs() | thresholds,
            sections=sections,
            notes=[
                f"Skipped {seats - judged:,} of {seats:,} members, who have nothing to find.",
                *grid.notes,
                *note_log_split(data, split),
            ],
        )
        return groups.attach(findings)

    def _thresholds(self, data: Dataset) -> tuple[float, float | None]:
        """Round the thresholds to ratings that occur: 4, not 3.875. Without ratings, all hit."""
        scale = data.scale
        if not data.is_explicit and self.relevant is None and self.disliked is None:
            return scale.low, None
        relevant = relevance_threshold(scale, self.relevant)
        disliked = scale.at(_DISLIKED) if self.disliked is None else self.disliked
        check_range("disliked", disliked, scale.low, scale.high)
        levels = [float(str(level)) for level in np.unique(data.ratings.rating)]
        return (
            min((level for level in levels if level >= relevant), default=relevant),
            max((level for level in levels if level <= disliked), default=disliked),
        )


@dataclass(frozen=True, eq=False)
class _CoupledFold(Fold):
    held: Events
    relevant: float
    disliked: float | None

    @lazy
    def _truth(self) -> tuple[Ints, Floats, Profiles]:
        """The held-out pairs; their ratings, with NaN at index -1; and the relevant rows."""
        liked = self.held.take(self.held.rating >= np.float32(self.relevant))
        shape = len(self.train.people), len(self.train.items)
        ratings = np.append(self.held.rating, np.float32(np.nan))
        return self.held.pairs, ratings, Profiles.of(liked.who, liked.item, liked.rating, shape)

    def tasks(self, block: Block) -> Iterator[RankingTask]:
        people = block.groups.people
        pairs, ratings, liked = self._truth
        # An item that another member has seen cannot be recommended, so it is not counted.
        liked = liked.take(people.ravel())
        on_offer = block.panel.allowed[liked.rows // people.shape[1], liked.items]
        wanted = liked.keep(on_offer).lengths.reshape(people.shape)

        def held_out(lists: RankedLists) -> Floats:
            return ratings[find_pairs(pairs, people[lists.row], block.items[lists.column, None])]

        def by_member(lists: RankedLists) -> Values:
            return accuracy(lists, held_out(lists) >= np.float32(self.relevant), wanted)

        def judge(lists: RankedLists) -> Values:
            values = aggregate_members(by_member, lists)
            if self.disliked is not None:
                given = held_out(lists)
                rated, disliked = (
                    lists.total(cells, lists.chance).sum(axis=1)
                    for cells in (~np.isnan(given), given <= np.float32(self.disliked))
                )
                values |= {"disliked": ratio(disliked, rated), "rated_picks": rated}
            return values

        yield RankingTask.of(block, block.panel, judge)

    def errors(self, rec: Recommender) -> pl.DataFrame | None:
        held = self.held.take(~np.isnan(self.held.rating))
        if self.train.is_binary or not len(held):
            return None
        people = self.train.people.decode(held.who)
        predicted = rec.predict(people.to_list(), self.train.items.decode(held.item).to_list())
        by = "itself" if rec.rating_predictor is rec.scorer else "biased-mf"
        return pl.DataFrame({"person": people, "error": predicted - held.rating, _BY: by})


def _form_active_groups(
    holdout: Holdout, study: Study, relevant: float, suffix: str
) -> EvaluationGroups:
    """Draw members from the people with a hit after the cut. Most others have left by then."""
    train, held = holdout
    hits = np.bincount(held.who[held.rating >= np.float32(relevant)], minlength=len(train.people))
    return form_groups(train, study.groups, study.seed, hits > 0, suffix)


def _metrics(k: int, disliked: float | None) -> list[Metric]:
    own = list_metrics(("ndcg", "recall", "precision", "hit", "mrr", "dfh"), k)
    metrics = [*own, *fairness_metrics(own), NOVELTY, COVERAGE]
    if disliked is not None:
        meaning = f"Of the picks that a member rated, the share rated {disliked:g} or less"
        metrics.insert(len(own), Fraction("disliked", "Disliked", meaning, True, "rated_picks"))
    return metrics


def _prediction_errors(errors: pl.DataFrame) -> pl.DataFrame:
    error = pl.col("error")
    rows = errors.select(contender="model", group="person", rmse=error**2, mae=error.abs())
    table = means(GroupSample(rows, None), _ERRORS).rename({"contender": "model"})
    predictors = errors.select("model", _BY).unique("model", maintain_order=True)
    return predictors.join(
        table.with_columns(pl.col("^rmse.*$").sqrt()), "model", maintain_order="left"
    )
