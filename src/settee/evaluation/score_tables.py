"""Checks that a table of precomputed scores can be compared fairly with fitted models."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from settee.evaluation.folds import Fold
from settee.models import MODELS, Model, Scorer
from settee.models.group_models import GroupModelScorer
from settee.models.table import GroupTable, ScoreFile, ScoreTable, TableScorer
from settee.support.errors import SetteeError, quoted


def check_independent(models: Iterable[Model]) -> None:
    """Refuse a table where Settee splits the data: it was probably trained on the held-out rows."""
    for model in models:
        if isinstance(model, ScoreTable | ScoreFile) and not model.independent:
            raise SetteeError(
                f"{MODELS.spec(model)} cannot be fitted again without the rows that this split "
                "holds out, so it may have learned the answers. Use data with test rows of its "
                "own, with no split and no tuning; or train inside a model's fit(data). If the "
                "scores were made without this data, give the table independent=true."
            )


def check_groups_listed(scorer: Scorer, fold: Fold) -> None:
    """Refuse a table that lacks some of the groups: they would be judged on the others' scores."""
    if isinstance(scorer, TableScorer):
        _check_not_of_groups(scorer, fold)
    table = scorer.ranker.inner if isinstance(scorer, GroupModelScorer) else None
    if not isinstance(table, GroupTable):
        return
    asked = fold.groups if isinstance(fold.groups, Mapping) else {g: g for g in fold.groups}
    listed = table.listed
    if missing := [name for name, g in asked.items() if not (isinstance(g, str) and g in listed)]:
        raise SetteeError(
            f"The table has no scores for {len(missing):,} of the {len(asked):,} groups, "
            f"such as {quoted(missing[0])}."
        )


def _check_not_of_groups(table: TableScorer, fold: Fold) -> None:
    """Groups and people are often both numbered from 0, so either's ids pass for the other's."""
    data = fold.train
    listed = set(data.people.decode(np.flatnonzero(table.table.lengths)))
    lacks_members = not table.table.lengths[data.membership.people].all()
    if lacks_members and set(fold.groups) <= listed <= set(data.groups):
        raise SetteeError(
            "The table was read as people's scores, but its ids are those of the groups. "
            "For a group model, give it the columns group, item and score."
        )


def note_given_candidates(models: Iterable[Model]) -> Iterator[str]:
    if any(isinstance(model, ScoreTable | ScoreFile) for model in models):
        yield (
            "A table must score the whole catalogue here. One that scores only each choice and its "
            "given negatives ranks all else last, which flatters it."
        )
