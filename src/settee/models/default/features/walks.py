"""Random walks of three steps, through others who know the same items. They reach rare items."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import NOBODY, Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.interactions import interactions
from settee.models.default.features.scaling import (
    log_excess,
    log_lift,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    column_shares,
    dense_columns,
    drop_cells,
    inverse,
    keep_strongest,
    one_hot,
    padded,
    product,
    resized,
    row_lengths,
    scale_rows,
    sum_rows,
    top_cells,
)
from settee.support.arrays import Bools, Columns, Floats, Ints, Sparse
from settee.support.stored import stored

_DAMPING = 10  # added to an item's count, so that a rare item's few rows do not dominate
_NOISE = 0.03  # smooths the ratio where little arrives at an item


@FEATURES.register("walks")
@dataclass(frozen=True)
class WalksFeature:
    priors: ClassVar[Priors] = {
        "walk": 0.1,
        "walk excess": 0.2,
        "history walk": 0.1,
        "history walk excess": 0,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Walks | None":
        if not context.is_sparse:
            return None
        rows = context.cached(interactions, data)
        out, back = rows.T.tocsr(), scale_rows(rows, inverse(row_lengths(rows), 0.5))
        out = scale_rows(out, inverse(row_lengths(out) + _DAMPING))
        shares = column_shares(back)
        sizes = len(data.people), len(data.items), context.neighbours
        return Walks(out, back, shares, context.for_groups, *sizes)


@stored("feature-walks")
@dataclass(frozen=True, eq=False)
class Walks:
    out: Sparse  # items x rows: first people, then groups
    back: Sparse  # rows x items
    shares: Floats  # where a walk from anywhere ends
    for_groups: bool
    people: int
    fitted_items: int
    neighbours: int | None

    def _reached(self, groups: GroupBatch) -> dict[str, Sparse]:
        """For each kind of walk, groups x the other rows that its second step reaches."""
        rows, people, known = self.back.shape[0], groups.members.people, groups.known
        own = groups.mean(one_hot(np.where(people < self.people, people, NOBODY), rows))
        starts = {"walk": groups.seen}
        if self.for_groups:
            own = own + one_hot(np.where(known == NOBODY, NOBODY, known + self.people), rows)
            starts["history walk"] = groups.chosen
        return {
            name: keep_strongest(drop_cells(start @ self.out, own), self.neighbours)
            for name, start in starts.items()
        }

    def nominate(self, groups: GroupBatch, listed: Bools, count: int) -> tuple[Ints, Ints]:
        return top_cells(self._reached(groups)["walk"] @ self.back, listed, count)

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        values = {}
        for name, reached in self._reached(groups).items():
            ends = product(reached, self.back, items)
            total, arrived = sum_rows(ends), dense_columns(ends, items)
            expected = np.outer(total, self.shares[items])
            values[f"{name} excess"] = log_excess(arrived, expected, _NOISE)
            values[name] = log_lift(arrived, total / self.fitted_items)
        return values

    def extended(self, data: Dataset) -> Self:
        width = len(data.items)
        out, back = resized(self.out, height=width), resized(self.back, width=width)
        return replace(self, out=out, back=back, shares=padded(self.shares, width))
