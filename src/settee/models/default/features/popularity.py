"""Counts: how popular and well liked an item is, and how much the members have seen."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import Columns, Floats
from settee.support.stored import stored

_PRIOR_VOTES = 3  # average ratings that smooth each item's share of likes


@FEATURES.register("popularity")
@dataclass(frozen=True)
class PopularityFeature:
    priors: ClassVar[Priors] = {"popularity": 0.4, "activity": 0, "mainstream": 0, "approval": 0.7}

    def fit(self, data: Dataset, context: FitContext) -> "ItemCounts":
        rows, liked = data.ratings, context.whole.liked_threshold
        counts, likes = _count(rows, liked, len(data.items))
        popularity = np.log1p(counts)
        return ItemCounts(
            popularity,
            likes if data.is_explicit else None,
            liked,
            (float(likes.sum(dtype=np.float64)) + 1) / (len(rows) + 2),
            float(counts @ popularity.astype(np.float64) / max(len(rows), 1)),
            len(data.items),
        )


@stored("feature-popularity")
@dataclass(frozen=True, eq=False)
class ItemCounts:
    popularity: Floats  # log(1 + rows)
    likes: Floats | None  # None for implicit feedback
    liked: float  # the lowest rating that counts as a like
    like_rate: float  # over all rows
    mean_popularity: float  # of the item in an average row
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        seen = groups.seen.sum(axis=1)
        mainstream = (groups.seen @ self.popularity + self.mean_popularity) / (seen + 1)
        values = {
            "popularity": self.popularity[items],
            "activity": np.log1p(seen)[:, None],
            "mainstream": mainstream[:, None],
        }
        if self.likes is not None:
            likes = self.likes[items] + _PRIOR_VOTES * self.like_rate
            values["approval"] = np.log(likes / (np.expm1(values["popularity"]) + _PRIOR_VOTES))
        return values

    def extended(self, data: Dataset) -> Self:
        """Count the rows of the items that are new since the fit."""
        old, width = self.fitted_items, len(data.items)
        if old == width:
            return self
        counts, likes = _count(data.ratings.from_item(old), self.liked, width)
        return replace(
            self,
            popularity=np.append(self.popularity[:old], np.log1p(counts[old:])),
            likes=None if self.likes is None else np.append(self.likes[:old], likes[old:]),
        )


def _count(rows: Events, liked: float, width: int) -> tuple[Floats, Floats]:
    """Each item's rows, and its likes. A row that is seen but unrated counts as a like."""
    counts = np.bincount(rows.item, minlength=width)
    likes = np.bincount(rows.item[~(rows.rating < liked)], minlength=width)
    return counts.astype(np.float32), likes.astype(np.float32)
