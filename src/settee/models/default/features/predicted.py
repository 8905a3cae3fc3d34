"""The popularity and the ALS score that an item's content predicts, for the cold-start model.

It is not registered, because for a rated item the real figures are known.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from settee.data import Dataset
from settee.models.content.regression import ContentRegression
from settee.models.content.vectors import ItemVectors
from settee.models.default.features.als import ALSFeatures, als_features
from settee.models.default.features.base import FitContext, Values
from settee.models.default.features.content import item_vectors
from settee.models.default.features.scaling import asinh_zscore
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import Columns, Floats
from settee.support.stored import stored


@stored("feature-predicted")
@dataclass(frozen=True, eq=False)
class PredictedAudience:
    vectors: ItemVectors
    regression: ContentRegression
    predicted: Floats  # each item's log of likes, then its ALS factors
    als: ALSFeatures  # gives the members' factors
    mean: Floats  # of the predicted factors; with the covariance, it gives a score's moments
    covariance: Floats

    @classmethod
    def fit(cls, data: Dataset, context: FitContext) -> Self:
        vectors = context.cached(item_vectors, context.whole)
        als = context.cached(als_features, data)
        rows = data.ratings
        liked = rows.item[~(rows.rating < context.whole.liked_threshold)]
        likes = np.bincount(liked, minlength=len(data.items))
        targets = np.column_stack([np.log1p(likes, dtype=np.float32), als.factors.columns])
        # An item with no rows may be one that nobody could have seen, so it is no example.
        examples = np.flatnonzero(np.bincount(rows.item))
        regression = ContentRegression.fit(vectors, targets, examples, context.seed)
        predicted = regression.predict(vectors)
        mean = predicted[:, 1:].mean(axis=0)
        centred = predicted[:, 1:] - mean
        return cls(vectors, regression, predicted, als, mean, centred.T @ centred / len(centred))

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        members, predicted = self.als.member_factors(groups), self.predicted[items]
        variance = (members @ self.covariance * members).sum(axis=1)
        scores = asinh_zscore(members @ predicted[:, 1:].T, members @ self.mean, variance)
        return {"predicted popularity": predicted[:, 0], "predicted als": scores}

    def extended(self, data: Dataset) -> Self:
        vectors, old = self.vectors.extended(data.catalogue), self.vectors.fitted_items
        if vectors is self.vectors:
            return self
        new = self.regression.predict(vectors, slice(old, None))
        predicted = np.vstack([self.predicted[:old], new])
        return replace(self, vectors=vectors, predicted=predicted, als=self.als.extended(data))
