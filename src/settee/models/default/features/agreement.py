"""User-based collaborative filtering on whether each rating is above or below the mean."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.scaling import (
    asinh_zscore,
    moments,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    dense_columns,
    drop_cells,
    inverse,
    keep_strongest,
    one_hot,
    product,
    resized,
    row_lengths,
    scale_rows,
)
from settee.support.arrays import Columns, Sparse
from settee.support.stored import stored


@FEATURES.register("agreement")
@dataclass(frozen=True)
class AgreementFeature:
    priors: ClassVar[Priors] = {"agreement": 0.9}

    def fit(self, data: Dataset, context: FitContext) -> "Agreement | None":
        if not (context.is_sparse and data.is_explicit):
            return None
        rated = data.profiles.rated()
        mean = float(rated.ratings.sum(dtype=np.float64) / max(len(rated.ratings), 1))
        signs = rated.matrix(np.sign(rated.ratings - mean))
        by_item = signs.T.tocsr()
        return Agreement(
            scale_rows(by_item, inverse(row_lengths(by_item), 0.5)),
            scale_rows(signs, inverse(rated.lengths, 0.5)),
            mean,
            len(data.items),
            context.neighbours,
        )


@stored("feature-agreement")
@dataclass(frozen=True, eq=False)
class Agreement:
    """High for items liked by those who agree with the members, or disliked by those who do not."""

    by_item: Sparse  # items x people
    by_person: Sparse
    mean: float
    fitted_items: int
    neighbours: int | None

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        rated = groups.members.rated()
        signs = groups.mean(rated.matrix(np.sign(rated.ratings - self.mean)))
        own = groups.mean(one_hot(rated.people, self.by_person.shape[0]))
        agreeing = keep_strongest(drop_cells(signs @ self.by_item, own), self.neighbours)
        votes = product(agreeing, self.by_person, items)
        mean, variance = moments(votes, self.fitted_items)
        return {"agreement": asinh_zscore(dense_columns(votes, items), mean, variance)}

    def extended(self, data: Dataset) -> Self:
        width = len(data.items)
        by_item = resized(self.by_item, height=width)
        return replace(self, by_item=by_item, by_person=resized(self.by_person, width=width))
