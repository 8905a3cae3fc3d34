"""How far an item's overview, cast, directors and keywords match the members' own items."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Profiles, Scale
from settee.models.content.fields import has_details
from settee.models.content.vectors import ItemVectors
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.scaling import asinh_zscore
from settee.models.default.group_batch import GroupBatch
from settee.models.linalg.matmul import sparse_matmul
from settee.support.arrays import Columns, Floats, Sparse
from settee.support.stored import stored


def item_vectors(data: Dataset, context: FitContext) -> ItemVectors:
    return ItemVectors.fit(data.catalogue)


@FEATURES.register("content")
@dataclass(frozen=True)
class ContentFeature:
    priors: ClassVar[Priors] = {"content": 0.5}

    def fit(self, data: Dataset, context: FitContext) -> "ContentProfiles | None":
        if not has_details(data.catalogue):
            return None
        return context.cached(_content_profiles, context.whole)


def _content_profiles(data: Dataset, context: FitContext) -> "ContentProfiles":
    vectors = context.cached(item_vectors, data)
    mean = vectors.terms.mean(axis=0)
    variance = vectors.terms.power(2).mean(axis=0) - mean**2
    scale = data.scale if data.is_explicit else None
    return ContentProfiles(vectors, mean, variance, scale, context.for_groups)


@stored("feature-content")
@dataclass(frozen=True, eq=False)
class ContentProfiles:
    """Rocchio's method: an item scores the terms that it shares with the members' own items.

    It reads nobody else's rows, so it serves a family alone, and items that nobody else knows.
    """

    vectors: ItemVectors
    mean: Floats  # of each term, over the catalogue
    variance: Floats
    scale: Scale | None  # None for implicit feedback
    for_groups: bool

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        weights = groups.mean(self._weights(groups.members))
        if self.for_groups:
            weights = weights + groups.chosen
        profiles = (weights @ self.vectors.terms).toarray()
        profiles -= weights.sum(axis=1)[:, None] * self.mean
        scores = sparse_matmul(self.vectors.take(items), np.ascontiguousarray(profiles.T))
        mean = profiles @ self.mean
        variance = np.square(profiles, out=profiles) @ self.variance  # as if terms were independent
        return {"content": asinh_zscore(np.ascontiguousarray(scores.T), mean, variance)}

    def extended(self, data: Dataset) -> Self:
        return replace(self, vectors=self.vectors.extended(data.catalogue))

    def _weights(self, members: Profiles) -> Sparse:
        """From -1 for the lowest rating to 1 for the highest. Seen but unrated is 0.5."""
        if self.scale is None:
            return members.matrix()
        weights = (members.ratings - np.float32(self.scale.midpoint)) * (2 / self.scale.span)
        return members.matrix(np.nan_to_num(weights, nan=0.5))
