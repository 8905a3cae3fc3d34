"""Small steps on CSR matrices."""

import numpy as np

from settee.data import NOBODY
from settee.support.arrays import Floats, Ints, Sparse, offsets


def lengths(rows: Sparse) -> Ints:
    return np.diff(np.asarray(rows.indptr))


def inverse(counts: Ints, power: float = 1) -> Floats:
    """1 / counts ** power, taking 0 as 1."""
    return np.maximum(counts, 1).astype(np.float32) ** -power


def rescaled(rows: Sparse, factors: Floats) -> Sparse:
    """Each row times its factor."""
    cells = (rows.data * np.repeat(factors, lengths(rows)), rows.indices, rows.indptr)
    return type(rows)(cells, shape=rows.shape)


def selection(numbers: Ints, count: int) -> Sparse:
    """A row with a 1 for each number; an empty one for NOBODY, or anyone newer than `count`."""
    from scipy.sparse import csr_array

    found = (numbers != NOBODY) & (numbers < count)
    places = numbers[found].astype(np.int32), offsets(found).astype(np.int32)
    return csr_array((np.ones(found.sum(), np.float32), *places), shape=(len(numbers), count))


def rows_of(table: Sparse, numbers: Ints) -> Sparse:
    return selection(numbers, table.shape[0]) @ table


def without(rows: Sparse, cells: Sparse) -> Sparse:
    """`rows`, with nothing where `cells` has something."""
    return rows - rows.multiply(cells > 0)


def onward(reached: Sparse, back: Sparse) -> Floats:
    """`reached @ back` as an array. A walk that reached many rows is quicker dense."""
    if 10 * reached.nnz < reached.shape[0] * reached.shape[1]:
        return np.asarray((reached @ back).toarray())
    return np.ascontiguousarray(reached.toarray() @ back)
