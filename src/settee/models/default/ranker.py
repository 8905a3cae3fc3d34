"""The learned ranker: the choice model, trained on what groups chose."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl

from settee.data import NO_TIME, Dataset, Events, Groups
from settee.models.base import Scorer
from settee.models.default.auto import AutoScorer
from settee.models.default.choice import REVISION, ChoiceModel
from settee.models.default.features import FitContext
from settee.models.default.features.opinions import rating_model
from settee.models.default.folds import TrainingFold, group_folds, has_dated_choices
from settee.models.default.group_batch import GroupBatch
from settee.models.default.time_folds import find_cuts
from settee.models.default.training import train
from settee.support.arrays import ALL, Columns, Floats, column_count
from settee.support.errors import counted, unknown
from settee.support.stored import stored
from settee.support.threads import one_blas_thread

ENOUGH = 100  # choices


@stored("ranker")
@dataclass(frozen=True, eq=False)
class Ranker:
    revision: ClassVar[int] = REVISION

    choice: ChoiceModel

    def score(self, groups: Groups, items: Columns = ALL) -> Floats:
        """Groups x items: the log of how much likelier than an average item each one is."""
        scores = np.empty((len(groups), column_count(items, groups.members.width)), np.float32)
        scored, weights, asked = self.choice.items_to_score(items, groups.members.width)
        for rows, batch in GroupBatch.of_groups(groups).split(len(weights)):
            utility = self.choice.utility(self.choice.pipeline.values(batch, scored))
            utility -= utility.max(axis=1, keepdims=True, where=weights > 0, initial=-np.inf)
            usual = np.log(np.exp(utility.clip(-60, 0)) @ weights / weights.sum())
            scores[rows] = utility[:, asked] - usual[:, None]
        return scores

    def extended(self, data: Dataset) -> Self:
        """This ranker for data that has gained rows and items since the fit."""
        return replace(self, choice=self.choice.extended(data))

    @property
    def notes(self) -> tuple[str, ...]:
        counts = self.choice.learned_from
        if not counts:
            return (
                "The ranker had too few group choices to learn from, so it uses fixed weights.",
            )
        sources = " and ".join(f"{count:,} choices {source}" for source, count in counts.items())
        signals = len(self.choice.pipeline.names)
        return (f"The ranker learned to weigh {signals} signals from {sources}.",)


def known_choices(data: Dataset) -> tuple[pl.DataFrame | None, tuple[str, ...]]:
    """The validation rows whose items are known, and a note that counts the others."""
    if "validation" not in data.frames:
        return None, ()
    rows = data.table("validation")
    strangers = rows["group"].filter(data.groups.encode(rows["group"]) < 0)
    if len(strangers):
        raise unknown("group in validation", strangers[0], data.groups.numbers)
    known = rows.filter(data.items.encode(rows["item"]) >= 0)
    if skipped := len(rows) - len(known):
        return known, (f"Skipped {counted(skipped, 'validation row')} with unknown items.",)
    return known, ()


def enough_choices(data: Dataset, validation: pl.DataFrame | None) -> bool:
    """Whether there are choices enough to learn from, or no members' rows to use instead."""
    made = max(len(data.group_occasions), len(data.history))
    made += 0 if validation is None else len(validation)
    return made >= (ENOUGH if len(data.ratings) else 1)


@one_blas_thread()
def fit_ranker(data: Dataset, scorer: Scorer, validation: pl.DataFrame | None, seed: int) -> Ranker:
    """`scorer` gives the members' opinions. `validation` is a group,item table of known ids."""
    rng = np.random.default_rng(seed)
    by_time = has_dated_choices(data) and len(find_cuts(data)) > 0
    context = FitContext(data, seed, for_groups=True, by_time=by_time)
    if isinstance(scorer, AutoScorer):
        without = scorer.without
        if scorer.rater is not None:
            context.remember(rating_model, scorer.rater)
    else:
        context, without = replace(context, member_model=scorer), ()
    folds = group_folds(data, _events(data, validation), rng)
    return Ranker(
        train(context, map(_liked_only, folds) if data.is_explicit else folds, rng, without)
    )


def _liked_only(fold: TrainingFold) -> TrainingFold:
    """Drop the choices that the group rated below the middle of the scale."""
    chosen = fold.chosen
    return replace(fold, chosen=chosen.take(~(chosen.rating < fold.past.scale.midpoint)))


def _events(data: Dataset, validation: pl.DataFrame | None) -> Events:
    if validation is None:
        return Events.empty()
    groups, items = data.groups.encode(validation["group"]), data.items.encode(validation["item"])
    unrated = np.full(len(groups), np.nan, np.float32)
    return Events(groups, items, unrated, np.full(len(groups), NO_TIME)).sorted()
