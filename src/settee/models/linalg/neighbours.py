"""Exact k-nearest-neighbour search among sparse rows, with no rows x rows matrix in memory."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from settee.models.linalg.layout import aligned_zeros, as_vectors, unsigned_indices
from settee.models.memory import check_memory
from settee.support.arrays import ALL, Floats, Ints, Sparse, offsets
from settee.support.lazy import lazy
from settee.support.progress import track
from settee.support.stored import stored
from settee.support.threads import in_parallel, over_ranges, thread_count

Cells = tuple[Ints, Ints, Floats]  # a CSR matrix's row starts, columns and values

ROUNDING = 1e-7  # a similarity below this is zero
_BLOCK_BYTES = 256  # for each column: a lane for each of 32 queries, or of 64 in single precision
_CACHED_COLUMNS, _FEWEST_STRIPS = 3000, 4
_LINK_COST = 2  # of one inverted-index entry, in units of one cell of the blocked product
_ROW_COST = 10  # of scanning one row of the blocked product, in the same units
_QUERIES_A_JOB, _ROWS_A_PART = 128, 2048
_LONG_SEARCH = 10**8  # rows x cells


@stored("neighbour-search")
@dataclass(frozen=True, eq=False)
class NeighbourSearch:
    """Searches `rows` by cosine or Pearson similarity. Rows and queries must be normalised.

    Pearson takes its sums over the columns that both rows have, so stored zeros count.
    """

    rows: Sparse  # float64
    by_column: Sparse  # the transpose
    pearson: bool = False
    precision: str = "float64"  # of the sums; in float64, equal similarities stay tied
    binary: bool = False  # whether all the cells of a row are equal, so that counting will do

    def nearest(self, queries: Sparse, own: Ints, k: int) -> Ints:
        """Keys for up to `k` rows of positive similarity to each query, best first, then zeros.

        `own` is the row that each query may not find, or -1. Read the keys with `unpack`.
        """
        return _best_first(self._nearest(queries, slice(0, len(own)), own, k))

    def all_nearest(self, k: int, label: str, *, ordered: bool = True) -> Ints:
        """`nearest` for every row, on every core. A long cosine search is in single precision."""
        count = self.rows.shape[0]
        k = max(min(k, count), 1)
        check_memory(24 * count * k, f"Keeping {k:,} neighbours of {count:,} {label}", "Lower k.")
        keys, own = np.zeros((count, k), np.uint64), np.arange(count)
        is_long = count * self.rows.nnz > _LONG_SEARCH and not self.pearson
        searcher = replace(self, precision="float32") if is_long else self
        at_once = _QUERIES_A_JOB * (1 + count // 20_000)

        def search(start: int) -> None:
            job = slice(start, min(start + at_once, count))
            found = searcher._nearest(self.rows, job, own[job], k)
            keys[job, : found.shape[1]] = _best_first(found) if ordered else found

        starts = range(0, count, at_once)
        list(track(in_parallel(search, starts), f"Finding similar {label}", len(starts)))
        return keys

    def _nearest(self, queries: Sparse, job: slice, own: Ints, k: int) -> Ints:
        bounds = queries.indptr[job.start : job.stop + 1]
        cells = slice(bounds[0], bounds[-1])
        starts = (bounds - bounds[0]).astype(np.int64)
        columns, values = queries.indices[cells].astype(np.int32, copy=False), queries.data[cells]
        k = max(min(k, self.rows.shape[0]), 1)
        found = np.zeros((len(own), min(3 * k, self.rows.shape[0]) + 1), np.uint64)
        counts = np.zeros(len(own), np.uint64)
        links = int((self.by_column.indptr[columns + 1] - self.by_column.indptr[columns]).sum())
        block_cost = self.rows.nnz + _ROW_COST * sum(self.rows.shape)
        by_index = links * _LINK_COST <= block_cost * -(-len(own) // self._lanes)
        search = self._by_index if by_index else self._by_blocks
        search((starts, columns, values), own.astype(np.int64), k, found, counts)
        return found[:, : min(k, int(counts.max(initial=0)))]

    def _by_index(self, queries: Cells, own: Ints, k: int, found: Ints, counts: Ints) -> None:
        from settee.models.kernels.neighbours import search_index

        starts, columns, values = queries
        queries = starts.view(np.uint64), columns.view(np.uint32), values
        sums = np.zeros((4 if self.pearson else 1, self.rows.shape[0]))
        touched = np.empty(self.rows.nnz + 1, np.uint32)
        search_index(
            *queries, *self._index, sums, touched, own, ROUNDING, np.uint64(k), found, counts
        )

    def _by_blocks(self, queries: Cells, own: Ints, k: int, found: Ints, counts: Ints) -> None:
        from settee.models.kernels.matmul import multiply, multiply_binary
        from settee.models.kernels.neighbours import search_block

        (height, width), (starts, columns, values) = self.rows.shape, queries
        mine = (values, values**2, 1, 1) if self.pearson else (1 if self._counts else values,)
        block = aligned_zeros((width, self._lanes), np.uint8 if self._counts else self.precision)
        sums = aligned_zeros((len(mine), height, self._lanes), self.precision)
        for first in range(0, len(own), self._lanes):
            lanes = slice(first, first + self._lanes)
            bounds = starts[first : first + self._lanes + 1]
            cells = slice(bounds[0], bounds[-1])
            lane = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            places = columns[cells].astype(np.intp) * self._lanes + lane
            for term, total in enumerate(sums):
                block.ravel()[places] = np.broadcast_to(mine[term], len(values))[cells]
                total.fill(0)
                for strip, layout, theirs in self._strips:
                    dense = as_vectors(block[strip]), as_vectors(total)
                    if self._counts:
                        multiply_binary(*layout, *dense)
                    else:
                        multiply(*layout, theirs[term], *dense)
            if self._counts:
                scales = np.zeros(self._lanes, np.float32)
                scales[lane] = values[cells]
                sums *= scales
                sums *= self._row_scales
            block.fill(0)
            floors = _floors(sums[0], height if self.pearson else k + 1)
            search_block(sums, floors, own[lanes], np.uint64(k), found[lanes], counts[lanes])

    @property
    def _counts(self) -> bool:
        """Whether products are taken by counting the columns in common, in bytes."""
        return self.binary and self.precision == "float32"

    @lazy
    def _row_scales(self) -> Floats:
        lengths: Floats = np.diff(self.rows.indptr).clip(min=1).astype(np.float32)
        return lengths[:, None] ** -0.5

    @property
    def _lanes(self) -> int:
        if self._counts:
            return _QUERIES_A_JOB
        return _BLOCK_BYTES // np.dtype(self.precision).itemsize

    @cached_property  # a copy of every row: better to wait for it than to build it twice
    def _strips(self) -> list[tuple[slice, tuple[Ints, Ints], tuple[Floats, ...]]]:
        """The rows, split into column ranges if a whole block would not fit in the cache."""
        height, width = self.rows.shape
        count = min(width // _CACHED_COLUMNS, self.rows.nnz // (height * _ROW_COST))
        if count < _FEWEST_STRIPS:
            return [(ALL, self.layout, self._terms(self.rows))]
        cuts = [slice(n * width // count, (n + 1) * width // count) for n in range(count)]
        strips = ((cut, self.by_column[cut].T.tocsr()) for cut in cuts)
        return [(cut, unsigned_indices(strip), self._terms(strip)) for cut, strip in strips]

    def _terms(self, rows: Sparse) -> tuple[Floats, ...]:
        """The rows' side of each sum: the products, and for Pearson both squares and the count."""
        if self._counts:
            return ()
        values = rows.data.astype(self.precision, copy=False)
        if not self.pearson:
            return (values,)
        ones = np.ones_like(values)
        return values, ones, values**2, ones

    @lazy
    def layout(self) -> tuple[Ints, Ints]:
        """The rows' sparsity pattern, in the form that kernels take."""
        return unsigned_indices(self.rows)

    @lazy
    def _index(self) -> Cells:
        return *unsigned_indices(self.by_column), self.by_column.data


def _floors(similarities: Floats, k: int) -> Floats:
    """A lower bound on each lane's k-th best similarity: the k-th best of its chunks' maxima."""
    height, lanes = similarities.shape
    depth = height // (4 * k)
    if not depth:
        return np.full(lanes, ROUNDING)
    maxima = similarities[: height // depth * depth].reshape(depth, -1, lanes).max(axis=0)
    reached = np.partition(maxima.T.copy(), -k)[:, -k].astype(np.float64)
    return np.maximum(reached * (1 - 2 * ROUNDING), ROUNDING)


def _best_first(keys: Ints) -> Ints:
    return np.sort(keys)[:, ::-1]


def transpose_keys(keys: Ints) -> Sparse:
    """A CSR matrix whose column j holds the similarities of row j's neighbours."""
    from scipy.sparse import csr_array

    from settee.models.kernels.neighbours import count_keys, scatter_keys

    size, step = len(keys), max(-(-len(keys) // thread_count()), _ROWS_A_PART)
    counts = np.zeros((-(-size // step), size), np.uint64)  # for each part, by neighbour
    over_ranges(
        lambda start, stop: count_keys(keys[start:stop].ravel(), counts[start // step]), size, step
    )
    starts = offsets(counts.sum(axis=0))
    places = starts[:-1].view(np.uint64) + counts.cumsum(axis=0) - counts
    queries, similarities = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)

    def scatter(start: int, stop: int) -> None:
        scatter_keys(keys[start:stop], start, places[start // step], queries, similarities)

    over_ranges(scatter, size, step)
    return csr_array((similarities, queries, starts.astype(np.int32)), (size, size))


def unpack(keys: Ints) -> tuple[Ints, Floats]:
    """Split keys into row numbers and similarities. An empty key has a similarity of 0."""
    halves = np.ascontiguousarray(keys, "<u8").view("<u4")
    return ~halves[..., 0::2], halves[..., 1::2].astype(np.uint32).view(np.float32)
