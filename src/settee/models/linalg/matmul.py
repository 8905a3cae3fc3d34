"""The product of a sparse and a dense matrix."""

import numpy as np

from settee.models.linalg.layout import aligned_zeros, as_vectors, take_columns, unsigned_indices
from settee.support.arrays import ALL, Columns, Floats, Sparse

_LANES = 64
_BATCH = 32  # rows or columns; fewer may be a single request, which must not wait for numba to load
_WORTH_COMPILING = 50_000_000  # multiplications
_COPY_COST = 1.5  # the kernel first copies each of the matrix's rows, which costs this many cells


def sparse_matmul(rows: Sparse, matrix: Floats, columns: Columns = ALL) -> Floats:
    """`rows @ matrix[:, columns]` in single precision, whichever way is fastest."""
    if not isinstance(columns, slice) and len(columns) * 8 < matrix.shape[1]:
        used = np.flatnonzero(np.bincount(rows.indices, minlength=len(matrix)))
        return sparse_matmul(rows[:, used], matrix[np.ix_(used, columns)])
    work = rows.nnz * matrix.shape[1]
    is_batch = min(rows.shape[0], matrix.shape[1]) >= _BATCH and work > _WORTH_COMPILING
    by_blocks = is_batch and rows.nnz > _COPY_COST * len(matrix)
    product = _by_blocks(rows, matrix) if by_blocks else rows @ matrix
    return take_columns(product, columns)


def _by_blocks(rows: Sparse, matrix: Floats) -> Floats:
    from settee.models.kernels.matmul import multiply_wide

    product = np.empty((rows.shape[0], matrix.shape[1]), np.float32)
    block, sums = (as_vectors(aligned_zeros((len(whole), _LANES))) for whole in (matrix, product))
    values = rows.data.astype(np.float32, copy=False)
    multiply_wide(*unsigned_indices(rows), values, matrix, block, sums, product)
    return product
