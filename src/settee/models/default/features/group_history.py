"""For the ranker: counts of what groups chose, and of which members know an item."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    dense_columns,
)
from settee.support.arrays import Columns, Floats
from settee.support.stored import stored


@FEATURES.register("group-history")
@dataclass(frozen=True)
class GroupHistoryFeature:
    priors: ClassVar[Priors] = {
        "group popularity": 0.3,
        "group size": 0,
        "history size": 0,
        "chosen before": 0,
        "known to all": 0,
        "known to any": 0,
    }

    def fit(self, data: Dataset, context: FitContext) -> "GroupCounts | None":
        return (
            GroupCounts(_log_counts(data.history, len(data.items)), len(data.items))
            if context.for_groups
            else None
        )


@stored("feature-group-history")
@dataclass(frozen=True, eq=False)
class GroupCounts:
    popularity: Floats  # log(1 + history rows)
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        times = groups.history.matrix(groups.history.ratings)
        known = dense_columns(groups.seen, items)
        return {
            "group popularity": self.popularity[items],
            "group size": -np.log(groups.mean(groups.shares))[:, None],
            "history size": np.log1p(times.sum(axis=1))[:, None],
            "chosen before": dense_columns(times.log1p(), items),
            "known to all": known,
            "known to any": np.sign(known),
        }

    def extended(self, data: Dataset) -> Self:
        old = self.fitted_items
        if old == len(data.items):
            return self
        new = _log_counts(data.history.from_item(old), len(data.items))[old:]
        return replace(self, popularity=np.append(self.popularity[:old], new))


def _log_counts(history: Events, width: int) -> Floats:
    return np.log1p(np.bincount(history.item, minlength=width), dtype=np.float32)
