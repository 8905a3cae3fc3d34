"""Sparse rows times a dense matrix."""

import numpy as np

from settee.support.arrays import ALL, Columns, Floats, Sparse

_DENSE_IS_FASTER = 25  # BLAS does about this many multiplications while scipy does one
_PACKING = 40  # and first copies the matrix, at the cost of this many rows


def times(rows: Sparse, matrix: Floats, columns: Columns = ALL) -> Floats:
    """`rows @ matrix[:, columns]`, whichever way is fastest."""
    height, width = rows.shape
    if not isinstance(columns, slice) and len(columns) * 8 < matrix.shape[1]:
        used = np.flatnonzero(np.bincount(rows.indices, minlength=width))
        return times(rows[:, used], matrix[np.ix_(used, columns)])
    if rows.nnz * _DENSE_IS_FASTER > (height + _PACKING) * width:
        rows = rows.toarray()
    product: Floats = rows @ matrix
    return product[:, columns]
