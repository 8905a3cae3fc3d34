"""Items that people rated just before or after the ones that the members know."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.scaling import (
    log_excess,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    column_shares,
    dense_columns,
    inverse,
    padded,
    resized,
    scale_rows,
)
from settee.support.arrays import Columns, Floats, Sparse
from settee.support.stored import stored

_WINDOW = 5  # how many rows apart two items may lie in someone's history
_DAMPING = 10  # added to an item's count, so that a rare item's few rows do not dominate
_MOST_ROWS = 2_000_000  # each adds up to ten cells to the matrix


@FEATURES.register("successions")
@dataclass(frozen=True)
class SuccessionsFeature:
    priors: ClassVar[Priors] = {"succession": 0.2}

    def fit(self, data: Dataset, context: FitContext) -> "Successions | None":
        from scipy.sparse import csr_array

        every = context.whole.ratings
        if not (context.is_sparse and every.dated and len(every) < _MOST_ROWS):
            return None
        width, rng = len(data.items), np.random.default_rng(context.seed)
        shuffled = data.ratings.take(rng.permutation(len(data.ratings)))  # for equal times
        rows = shuffled.take(np.lexsort((shuffled.time, shuffled.who)))
        close = csr_array((width, width), dtype=np.float32)
        for gap in range(1, _WINDOW + 1):
            same = rows.who[gap:] == rows.who[:-gap]
            cells = rows.item[gap:][same], rows.item[:-gap][same]
            weights = np.full(same.sum(), gap**-0.5, np.float32)
            close += csr_array((weights, cells), shape=close.shape)
        close += close.T
        counts = np.bincount(rows.item, minlength=width)
        damped = scale_rows(close, inverse(counts + _DAMPING, 0.5))
        return Successions(damped, column_shares(close), width)


@stored("feature-successions")
@dataclass(frozen=True, eq=False)
class Successions:
    close: Sparse  # items x items
    shares: Floats  # each item's share of all successions
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        following = groups.seen @ self.close
        total = following.sum(axis=1)[:, None]
        noise = 10 * total / self.fitted_items + 1e-9
        found = dense_columns(following, items)
        return {"succession": log_excess(found, total * self.shares[items], noise)}

    def extended(self, data: Dataset) -> Self:
        width = len(data.items)
        close = resized(self.close, width, width)
        return replace(self, close=close, shares=padded(self.shares, width))
