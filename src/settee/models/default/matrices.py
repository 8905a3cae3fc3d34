"""Small operations on CSR matrices and arrays."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from settee.data import NOBODY
from settee.support.arrays import ALL, Columns, Floats, Ints, Sparse, matches, offsets

T = TypeVar("T", bound=np.generic)


def row_lengths(rows: Sparse) -> Ints:
    return np.diff(np.asarray(rows.indptr))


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
    """`rows`, with zero wherever `cells` is positive."""
    return rows - rows.multiply(cells > 0)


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
