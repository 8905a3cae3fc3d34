"""The rows of a sparse matrix that are most like some others, without rows x rows in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from settee.models.layout import aligned_zeros, as_vectors, unsigned
from settee.models.memory import check_memory
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.progress import track
from settee.support.stored import stored
from settee.support.threads import in_parallel

LANES = 32  # queries searched together
_LINK_COST = 2  # following one link, against streaming one cell past a block
_ROW_COST = 10  # and looking at one streamed row's sums
_QUERIES_A_JOB = 4 * LANES


@stored("neighbour-search")
@dataclass(frozen=True, eq=False)
class Search:
    """Cosine or Pearson similarity to the `rows`, which like the queries have length 1 or 0.

    Pearson takes its sums over the columns that both rows have, so stored zeros count.
    """

    rows: Sparse  # float64
    by_column: Sparse  # the transpose
    pearson: bool = False

    def nearest(self, queries: Sparse, own: Ints, k: int) -> Ints:
        """Keys for up to `k` rows of positive similarity to each query, best first, then zeros.

        `own` is the row that each query may not find, or -1. Read the keys with `unpack`.
        """
        return self._nearest(queries, slice(0, len(own)), own, k)

    def all_nearest(self, k: int, label: str) -> Ints:
        """`nearest` for every row, on every core."""
        count = self.rows.shape[0]
        k = max(min(k, count), 1)
        check_memory(24 * count * k, f"Keeping {k:,} neighbours of {count:,} {label}", "Lower k.")
        keys, own = np.zeros((count, k), np.uint64), np.arange(count)

        def search(start: int) -> None:
            job = slice(start, min(start + _QUERIES_A_JOB, count))
            found = self._nearest(self.rows, job, own[job], k)
            keys[job, : found.shape[1]] = found

        starts = range(0, count, _QUERIES_A_JOB)
        list(track(in_parallel(search, starts), f"Finding similar {label}", len(starts)))
        return keys

    def _nearest(self, queries: Sparse, job: slice, own: Ints, k: int) -> Ints:
        bounds = queries.indptr[job.start : job.stop + 1]
        cells = slice(bounds[0], bounds[-1])
        starts = (bounds - bounds[0]).astype(np.int64)
        columns, values = queries.indices[cells].astype(np.int32, copy=False), queries.data[cells]
        heaps = np.zeros((len(own), max(min(k, self.rows.shape[0]), 1)), np.uint64)
        counts = np.zeros(len(own), np.int64)
        links = int((self.by_column.indptr[columns + 1] - self.by_column.indptr[columns]).sum())
        block_cost = self.rows.nnz + _ROW_COST * sum(self.rows.shape)
        by_index = links * _LINK_COST <= block_cost * -(-len(own) // LANES)
        search = self._by_index if by_index else self._by_blocks
        search(starts, columns, values, own.astype(np.int64), heaps, counts)
        return np.sort(heaps[:, heaps.shape[1] - counts.max(initial=0) :])[:, ::-1]

    def _by_index(
        self, starts: Ints, columns: Ints, values: Floats, own: Ints, heaps: Ints, counts: Ints
    ) -> None:
        from settee.models.neighbours_kernel import search_index

        sums = np.zeros((4 if self.pearson else 1, self.rows.shape[0]))
        touched = np.empty(self.rows.nnz + 1, np.uint32)
        queries = starts.view(np.uint64), columns.view(np.uint32), values
        search_index(*queries, *self._index, own, sums, touched, heaps, counts)

    def _by_blocks(
        self, starts: Ints, columns: Ints, values: Floats, own: Ints, heaps: Ints, counts: Ints
    ) -> None:
        from settee.models.neighbours_kernel import search_block

        width = self.rows.shape[1]
        sizes = (width, width, width) if self.pearson else (width, 0, 0)
        blocks = [aligned_zeros((size, LANES), np.float64) for size in sizes]
        sums = aligned_zeros((5, LANES), np.float64)
        for first in range(0, len(own), LANES):
            lanes, bounds = slice(first, first + LANES), starts[first : first + LANES + 1]
            cells = slice(bounds[0], bounds[-1])
            places = columns[cells], np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            blocks[0][places] = values[cells]
            if self.pearson:
                blocks[1][places], blocks[2][places] = values[cells] ** 2, 1
            found = as_vectors(sums), sums, heaps[lanes], counts[lanes]
            search_block(*self.cells, *map(as_vectors, blocks), own[lanes], *found)
            for block in blocks:
                block.fill(0)

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Floats]:
        """The rows as a kernel takes them."""
        return *unsigned(self.rows), self.rows.data

    @cached_property
    def _index(self) -> tuple[Ints, Ints, Floats]:
        return *unsigned(self.by_column), self.by_column.data


def unpack(keys: Ints) -> tuple[Ints, Floats]:
    """The rows and the similarities in some keys. An empty key has a similarity of 0."""
    return ~keys.astype(np.uint32), (keys >> 32).astype(np.uint32).view(np.float32)
