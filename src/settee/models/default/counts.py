"""Signals that only count: how popular an item is, and how much a chooser has seen."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset
from settee.models.default.audience import Audience
from settee.models.default.source import Named
from settee.support.arrays import Floats
from settee.support.stored import stored

_USUAL_VOTES = 3  # average ratings that every item is given to start with


@stored("choice-counts")
@dataclass(frozen=True, eq=False)
class Counts:
    popularity: Floats
    approval: Floats | None  # the log of the share of an item's ratings that are liked
    mainstream: float  # the popularity of the item in an average row

    @classmethod
    def fit(cls, data: Dataset, liked: float | None) -> "Counts":
        items, width = data.ratings.item, len(data.items)
        counts = np.bincount(items, minlength=width)
        popularity = np.log1p(counts, dtype=np.float32)
        approval = None
        if liked is not None:
            likes = np.bincount(items[~(data.ratings.rating < liked)], minlength=width)
            usual = (likes.sum() + 1) / (len(items) + 2)
            approval = np.log((likes + _USUAL_VOTES * usual) / (counts + _USUAL_VOTES))
            approval = approval.astype(np.float32)
        return cls(popularity, approval, float(counts @ popularity / max(len(items), 1)))

    def signals(self, audience: Audience) -> Named:
        seen = audience.met.sum(axis=1)
        yield "popularity", self.popularity
        yield "activity", np.log1p(seen)[:, None]
        yield (
            "mainstream",
            ((audience.met @ self.popularity + self.mainstream) / (seen + 1))[:, None],
        )
        if self.approval is not None:
            yield "approval", self.approval


@stored("choice-group-counts")
@dataclass(frozen=True, eq=False)
class GroupCounts:
    popularity: Floats  # among groups

    @classmethod
    def fit(cls, data: Dataset) -> "GroupCounts":
        return cls(np.log1p(np.bincount(data.history.item, minlength=len(data.items)), dtype="f4"))

    def signals(self, audience: Audience) -> Named:
        times = audience.history.matrix(audience.history.ratings)
        known = audience.met.toarray()
        yield "group popularity", self.popularity
        yield "group size", -np.log(audience.mean(audience.shares))[:, None]
        yield "history size", np.log1p(times.sum(axis=1))[:, None]
        yield "chosen before", times.log1p().toarray()
        yield "known to all", known
        yield "known to any", known > 0
