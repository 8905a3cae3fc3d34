"""EASE on each member's latest ratings, since taste moves on."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events, Profiles
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.ease import EASEFeatures, ease_model
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import Columns, Ints, matches
from settee.support.stored import stored

_LATEST = 50  # rows of each member that are read, among the items that EASE covers


@FEATURES.register("recent-taste")
@dataclass(frozen=True)
class RecentTasteFeature:
    priors: ClassVar[Priors] = {"recent ease": 0.1}

    def fit(self, data: Dataset, context: FitContext) -> "RecentTaste | None":
        if not context.by_time:
            return None
        return RecentTaste(context.cached(ease_model, data), data.ratings)


@stored("feature-recent-taste")
@dataclass(frozen=True, eq=False)
class RecentTaste:
    ease: EASEFeatures
    ratings: Events  # for their times, which a profile lacks

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        members = groups.members.keep(self.ease.covers(groups.members.items))
        later, tied = self._count_later(members)
        weights = (1 + (later + (tied - 1) / 2) / 3) ** -1.5
        recent = replace(members, ratings=weights.astype(np.float32)).keep(later < _LATEST)
        return {"recent ease": self.ease.weighted_zscores(groups, recent, items)}

    def extended(self, data: Dataset) -> Self:
        return replace(self, ease=self.ease.extended(data), ratings=data.ratings)

    def _count_later(self, members: Profiles) -> tuple[Ints, Ints]:
        """For each cell, how many of the member's rows are later, and how many share its time.

        A cell that the data lacks, such as a guest's, counts as the latest.
        """
        known, rows = self.ratings.select(members.people), members.rows.astype(np.int64) << 32
        times = np.full(len(rows), np.iinfo(np.int64).max)
        cells, found = matches(known.pairs, rows | members.items)
        times[cells] = known.time[found]
        keys = rows | np.unique(times, return_inverse=True)[1]
        first, end = (np.searchsorted(np.sort(keys), keys, side) for side in ("left", "right"))
        return members.starts[members.rows + 1] - end, end - first
