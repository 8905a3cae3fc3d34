"""Scores from EASE among the most popular items. Every other item scores zero."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.interactions import interactions
from settee.models.default.features.scaling import (
    asinh_zscore,
    moments,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    padded,
    top_columns,
)
from settee.models.ease import ease_weights
from settee.models.linalg.matmul import sparse_matmul
from settee.support.arrays import Bools, Columns, Floats, Ints
from settee.support.lazy import lazy
from settee.support.stored import stored

HEAD = 3000  # how many of the most popular items EASE covers
_RIDGE = 250.0


@FEATURES.register("ease")
@dataclass(frozen=True)
class EASEFeature:
    priors: ClassVar[Priors] = {"ease": 0.1, "liked ease": 0.3, "history ease": 0.1}

    def fit(self, data: Dataset, context: FitContext) -> "EASEFeatures":
        return context.cached(ease_model, data)


def ease_model(data: Dataset, context: FitContext) -> "EASEFeatures":
    rows = context.cached(interactions, data)
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    # Items tied at the edge all stay out, so that the order of ids has no effect.
    edge = np.sort(counts)[-HEAD - 1] if len(counts) > HEAD else 0
    head = np.flatnonzero(counts > edge)
    places = np.full(len(counts), len(head))
    places[head] = np.arange(len(head))
    liked = context.whole.liked_threshold if data.is_explicit else None
    weights = ease_weights(rows[:, head], _RIDGE)
    return EASEFeatures(places, weights, liked, context.for_groups, len(data.items))


@stored("feature-ease")
@dataclass(frozen=True, eq=False)
class EASEFeatures:
    places: Ints  # each item's row in `weights`; one past the end if it has none
    weights: Floats
    liked: float | None  # the lowest rating that counts as a like; None for implicit feedback
    for_groups: bool
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        members = groups.members
        if self.liked is None:
            scores = {"ease": self._scores(groups, members)}
        else:
            disliked = members.ratings < self.liked
            parts = self._scores(groups, members.keep(~disliked), members.keep(disliked))
            likes, others = np.split(parts, 2)
            scores = {"ease": likes + others, "liked ease": likes}
        if self.for_groups:
            scores["history ease"] = sparse_matmul(
                self._in_head(groups.history).matrix(), self.weights
            )
        return {name: self._zscores(head, items) for name, head in scores.items()}

    def nominate(self, groups: GroupBatch, listed: Bools, count: int) -> tuple[Ints, Ints]:
        return top_columns(self._scores(groups, groups.members), self._head, listed, count)

    @lazy
    def _head(self) -> Ints:
        return np.flatnonzero(self.places < len(self.weights))

    def extended(self, data: Dataset) -> Self:
        return replace(self, places=padded(self.places, len(data.items), len(self.weights)))

    def covers(self, items: Ints) -> Bools:
        return self.places[items] < len(self.weights)

    def weighted_zscores(self, groups: GroupBatch, members: Profiles, items: Columns) -> Floats:
        """The scores of members' profiles that hold weights in place of ratings."""
        head = self._in_head(members)
        rows = groups.mean(head.matrix(head.ratings))
        return self._zscores(sparse_matmul(rows, self.weights), items)

    def _scores(self, groups: GroupBatch, *parts: Profiles) -> Floats:
        """The head's scores for each part in turn, from one pass over the weights."""
        from scipy.sparse import vstack

        rows = vstack([groups.mean(self._in_head(part).matrix()) for part in parts])
        return sparse_matmul(rows, self.weights)

    def _in_head(self, profiles: Profiles) -> Profiles:
        size = len(self.weights)
        kept = profiles.keep(self.covers(profiles.items))
        places = self.places[kept.items].astype(np.int32)
        return Profiles(kept.starts, places, kept.ratings, kept.people, size)

    def _zscores(self, head: Floats, items: Columns) -> Floats:
        scores = np.zeros((len(head), head.shape[1] + 1), np.float32)
        scores[:, :-1] = head
        zscores = asinh_zscore(scores, *moments(head, self.fitted_items))
        return zscores.take(self.places[items], axis=1)
