"""For items that few have rated: the popularity and the ALS score that their content predicts."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.content.fields import has_details
from settee.models.content.regression import ContentRegression
from settee.models.content.vectors import ItemVectors
from settee.models.default.features.als import ALSFeature, ALSFeatures
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.content import item_vectors
from settee.models.default.features.interactions import interactions
from settee.models.default.features.scaling import asinh_zscore
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import Columns, Floats, Ints
from settee.support.stored import stored


@FEATURES.register("cold-start")
@dataclass(frozen=True)
class ColdStartFeature:
    priors: ClassVar[Priors] = {"cold": 0, "cold popularity": 0.7, "cold als": 0.7}

    def fit(self, data: Dataset, context: FitContext) -> "ColdStart | None":
        if not has_details(data.catalogue):
            return None
        vectors = context.cached(item_vectors, context.whole)
        als = ALSFeature().fit(data, context)
        counts = context.cached(interactions, data).sum(axis=0)
        disliked = data.ratings.item[data.ratings.rating < context.whole.liked_threshold]
        likes = counts - np.bincount(disliked, minlength=len(counts))
        targets = np.column_stack([np.log1p(likes), als.factors.columns])
        # An item with no rows may be one that nobody could have seen, so it is no example.
        regression = ContentRegression.fit(vectors, targets, np.flatnonzero(counts), context.seed)
        predicted = regression.predict(vectors)
        mean = predicted[:, 1:].mean(axis=0)
        centred = predicted[:, 1:] - mean
        covariance = centred.T @ centred / len(centred)
        cold = _coldness(counts)
        return ColdStart(vectors, regression, predicted, cold, als, mean, covariance)


@stored("feature-cold-start")
@dataclass(frozen=True, eq=False)
class ColdStart:
    vectors: ItemVectors
    regression: ContentRegression
    predicted: Floats  # each item's log of likes, then its ALS factors
    coldness: Floats  # 1 for an item with no rows; it fades as they come
    als: ALSFeatures  # gives the members' factors
    mean: Floats  # of the predicted factors; with the covariance, it gives a score's moments
    covariance: Floats

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        members = self.als.member_factors(groups)
        predicted, cold = self.predicted[items], self.coldness[items]
        variance = (members @ self.covariance * members).sum(axis=1)
        scores = asinh_zscore(members @ predicted[:, 1:].T, members @ self.mean, variance)
        return {"cold": cold, "cold popularity": cold * predicted[:, 0], "cold als": cold * scores}

    def extended(self, data: Dataset) -> Self:
        old, width = self.vectors.fitted_items, len(data.items)
        if old == width:
            return self
        vectors, predicted = self.vectors.extended(data.catalogue), self.predicted
        if vectors is not self.vectors:
            new = self.regression.predict(vectors, slice(old, width))
            predicted = np.vstack([predicted[:old], new])
        counts = np.bincount(data.ratings.from_item(old).item, minlength=width)[old:]
        cold = np.append(self.coldness[:old], _coldness(counts))
        als = self.als.extended(data)
        return replace(self, vectors=vectors, predicted=predicted, coldness=cold, als=als)


def _coldness(counts: Ints) -> Floats:
    return 1 / (1 + counts.astype(np.float32))
