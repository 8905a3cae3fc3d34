"""Small operations on CSR matrices and arrays."""

from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from settee.data import NOBODY
from settee.models.linalg.layout import row_sums
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, Sparse, matches, offsets

T = TypeVar("T", bound=np.generic)


def row_lengths(rows: Sparse) -> Ints:
    return np.diff(np.asarray(rows.indptr))


def sum_rows(rows: Floats | Sparse) -> Floats:
    """`rows.sum(axis=1)`, which for a sparse matrix costs less than scipy's."""
    return rows.sum(axis=1) if isinstance(rows, np.ndarray) else row_sums(rows.indptr, rows.data)


def inverse(counts: Ints, power: float = 1) -> Floats:
    """1 / counts ** power, taking 0 as 1."""
    return np.maximum(counts, 1).astype(np.float32) ** -power


def scale_rows(rows: Sparse, factors: Floats) -> Sparse:
    cells = (rows.data * np.repeat(factors, row_lengths(rows)), rows.indices, rows.indptr)
    return type(rows)(cells, shape=rows.shape)


def one_hot(numbers: Ints, count: int) -> Sparse:
    """A row with a 1 for each number; an empty one for NOBODY, or a number from `count` up."""
    from scipy.sparse import csr_array

    found = (numbers != NOBODY) & (numbers < count)
    places = numbers[found].astype(np.int32), offsets(found).astype(np.int32)
    return csr_array((np.ones(found.sum(), np.float32), *places), shape=(len(numbers), count))


def take_rows(table: Sparse, numbers: Ints) -> Sparse:
    """`table[numbers]`, with an empty row for a number that it lacks."""
    return one_hot(numbers, table.shape[0]) @ table


def drop_cells(rows: Sparse, cells: Sparse) -> Sparse:
    """`rows`, with zero wherever `cells` has an entry. Overwrites `rows`."""
    rows.data[matches(np.sort(_cell_numbers(cells)), _cell_numbers(rows))[0]] = 0
    rows.eliminate_zeros()
    return rows


def keep_strongest(rows: Sparse, count: int | None) -> Sparse:
    """`rows`, with at most `count` cells in each, by size. Ties at the edge all go. Overwrites."""
    if count is None:
        return rows
    for start, stop in pairwise(rows.indptr.tolist()):
        if stop - start > count:
            sizes = np.abs(rows.data[start:stop])
            rows.data[start:stop][sizes <= np.partition(sizes, -count - 1)[-count - 1]] = 0
    rows.eliminate_zeros()
    return rows


def _cell_numbers(rows: Sparse) -> Ints:
    numbers: Ints = np.repeat(np.arange(rows.shape[0]) << 32, row_lengths(rows)) | rows.indices
    return numbers


def product(left: Sparse, right: Sparse, items: Columns) -> Floats | Sparse:
    """`left @ right`. It is dense if that is quicker, and all of `items` are wanted anyway."""
    if isinstance(items, slice) and 10 * left.nnz >= left.shape[0] * left.shape[1]:
        return np.ascontiguousarray(left.toarray() @ right)
    return left @ right


def dense_columns(rows: Floats | Sparse, items: Columns) -> Floats:
    """`rows[:, items]` as an array, which may be a view."""
    if isinstance(rows, np.ndarray):
        return rows[:, items]
    return np.asarray(
        rows.toarray()[:, items] if isinstance(items, slice) else rows[:, items].toarray()
    )


def find_columns(numbers: Ints, items: Columns, width: int) -> tuple[Ints, Ints]:
    """Every pair of a place in `numbers` and a place in `items` that name the same item."""
    if isinstance(items, slice):
        if items == ALL:
            return np.arange(len(numbers)), numbers
        items = np.arange(*items.indices(width))
    order = np.argsort(items, kind="stable")
    places, found = matches(items[order], numbers)
    return places, order[found]


def top_cells(rows: Sparse, listed: Bools, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of each row's `count` largest cells, among the `listed` columns."""
    values, best = rows.data * listed[rows.indices], []
    for start, stop in pairwise(rows.indptr.tolist()):
        skipped = max(stop - start - count, 0)
        best.append(start + np.argpartition(values[start:stop], skipped - 1)[skipped:])
    return np.repeat(np.arange(len(best)), [*map(len, best)]), rows.indices[np.concatenate(best)]


def top_columns(scores: Floats, items: Ints, listed: Bools, count: int) -> tuple[Ints, Ints]:
    """As `top_cells`, for an array with a column for each of `items`."""
    if not (is_listed := listed[items]).all():
        scores, items = scores.compress(is_listed, axis=1), items[is_listed]
    if len(items) > count:
        items = items[np.argpartition(scores, -count, axis=1)[:, -count:]]
    return np.arange(len(scores))[:, None], items


def padded(values: NDArray[T], count: int, fill: float | Floats = 0) -> NDArray[T]:
    """`values` with `count` rows, of which the new ones hold `fill`."""
    if len(values) == count:
        return values
    extra = np.full((count - len(values), *values.shape[1:]), fill, values.dtype)
    return np.concatenate([values, extra])


def resized(rows: Sparse, height: int | None = None, width: int | None = None) -> Sparse:
    """`rows` with more rows or columns, all empty. The cells are shared, not copied."""
    shape = height or rows.shape[0], width or rows.shape[1]
    if shape == rows.shape:
        return rows
    starts = padded(rows.indptr, shape[0] + 1, rows.indptr[-1])
    return type(rows)((rows.data, rows.indices, starts), shape=shape)


def column_shares(rows: Sparse) -> Floats:
    """Each column's share of the matrix's total."""
    totals: Floats = rows.sum(axis=0)
    return totals / max(float(totals.sum()), 1)
