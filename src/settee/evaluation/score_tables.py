"""Checks that a table of precomputed scores can be compared fairly with fitted models."""

from collections.abc import Iterable, Mapping

from settee.evaluation.folds import Fold
from settee.models import MODELS, Model, Scorer
from settee.models.group_models import GroupModelScorer
from settee.models.table import GroupTable, ScoreFile, ScoreTable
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
