"""What the public made of an item: the catalogue's `votes` and `public_rating`."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.content.vectors import ItemVectors
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.content import item_vectors
from settee.models.default.group_batch import GroupBatch
from settee.support.arrays import Columns
from settee.support.stored import stored


@FEATURES.register("public")
@dataclass(frozen=True)
class PublicFeature:
    priors: ClassVar[Priors] = {"votes": 0.7, "public_rating": 0.3}

    def fit(self, data: Dataset, context: FitContext) -> "PublicOpinion | None":
        if self.priors.keys().isdisjoint(data.catalogue.columns):
            return None
        return PublicOpinion(context.cached(item_vectors, context.whole))


@stored("feature-public")
@dataclass(frozen=True, eq=False)
class PublicOpinion:
    """z-scores of the log of the votes and of the rating, so any scale will do. Missing is 0."""

    vectors: ItemVectors

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        return {
            name: np.nan_to_num(self.vectors.numbers[items, place])
            for place, name in enumerate(self.vectors.moments)
            if name in PublicFeature.priors
        }

    def extended(self, data: Dataset) -> Self:
        return replace(self, vectors=self.vectors.extended(data.catalogue))
