"""Sparse rows of ratings: what a model reads about a person, a guest or a group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from settee.support.arrays import Bools, Floats, Ints, Sparse, offsets, spans
from settee.support.lazy import lazy
from settee.support.stored import stored

NOBODY = -1


@stored("profiles")
@dataclass(frozen=True, eq=False)
class Profiles:
    """Rows in CSR form, each with its items ascending and distinct. NaN means seen but unrated."""

    starts: Ints  # int64, one more than there are rows
    items: Ints  # int32
    ratings: Floats  # float32
    people: Ints  # whose row each is; NOBODY for a guest, a group or a merged profile
    width: int  # how many items the catalogue has

    @classmethod
    def of(cls, rows: Ints, items: Ints, ratings: Floats, shape: tuple[int, int]) -> "Profiles":
        """Build anonymous profiles from distinct (row, item, rating) triples in any order."""
        order = np.argsort(rows.astype(np.int64) * shape[1] + items, kind="stable")
        return cls(
            offsets(np.bincount(rows, minlength=shape[0])),
            items[order].astype(np.int32),
            ratings[order].astype(np.float32),
            np.full(shape[0], NOBODY),
            shape[1],
        )

    @classmethod
    def stack(cls, parts: Sequence["Profiles"]) -> "Profiles":
        return cls(
            offsets(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.items for part in parts]),
            np.concatenate([part.ratings for part in parts]),
            np.concatenate([part.people for part in parts]),
            parts[0].width,
        )

    @lazy
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @lazy
    def rows(self) -> Ints:
        """The row of each cell."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, rows: Ints) -> "Profiles":
        lengths = self.starts[rows + 1] - self.starts[rows]
        cells = spans(self.starts[rows], lengths)
        return Profiles(
            offsets(lengths), self.items[cells], self.ratings[cells], self.people[rows], self.width
        )

    def keep(self, cells: Bools) -> "Profiles":
        if cells.all():
            return self
        starts = np.searchsorted(np.flatnonzero(cells), self.starts)
        return replace(self, starts=starts, items=self.items[cells], ratings=self.ratings[cells])

    def rated(self) -> "Profiles":
        """Drop the items that were seen but not rated."""
        return self.keep(~np.isnan(self.ratings))

    def matrix(self, values: Floats | None = None) -> Sparse:
        """Convert to a SciPy CSR matrix of `values`, by default all 1."""
        from scipy.sparse import csr_array

        values = np.ones(len(self.items), np.float32) if values is None else values
        starts = self.starts.astype(np.int32) if len(values) < 2**31 else self.starts
        return csr_array((values, self.items, starts), shape=(len(self), self.width))

    def __len__(self) -> int:
        return len(self.starts) - 1
