"""One large ridge regression with sparse inputs and a few targets, solved iteratively."""

import numpy as np

from settee.models.linalg.layout import aligned_zeros, as_vectors, unsigned_indices
from settee.support.arrays import Floats, Sparse

_STEPS = 10
_LANES = 16  # the kernel is compiled for each width, so targets are padded to a multiple of this
_WORTH_COMPILING = 50_000  # nonzeros


def solve_sparse_ridge(inputs: Sparse, targets: Floats, ridge: float) -> Floats:
    """The weights W that minimise |inputs W - targets|^2 + ridge |W|^2, approximately.

    Conjugate residuals solve the dual problem, which has one unknown for each example and target.
    """
    transposed = inputs.T.tocsr()

    def apply(block: Floats) -> Floats:
        return _multiply(inputs, _multiply(transposed, block)) + ridge * block

    width = -(-targets.shape[1] // _LANES) * _LANES
    dual, residual, direction, image = aligned_zeros((4, len(targets), width))
    residual[:, : targets.shape[1]] = targets
    earlier: Floats | float = np.inf
    for _ in range(_STEPS):
        applied = apply(residual)
        error = _column_dots(residual, applied)
        direction = residual + error / earlier * direction
        image = applied + error / earlier * image
        length, earlier = error / _column_dots(image, image), error
        dual += length * direction
        residual -= length * image
    return _multiply(transposed, dual)[:, : targets.shape[1]].copy()


def _column_dots(left: Floats, right: Floats) -> Floats:
    """Column-wise dot products, plus 1e-20 to avoid division by zero once a column converges."""
    dots: Floats = np.einsum("rc,rc->c", left, right)
    return dots + np.float32(1e-20)


def _multiply(rows: Sparse, block: Floats) -> Floats:
    if rows.nnz < _WORTH_COMPILING:
        return np.asarray(rows @ block)
    from settee.models.kernels.matmul import multiply

    product = aligned_zeros((rows.shape[0], block.shape[1]))
    multiply(*unsigned_indices(rows), rows.data, as_vectors(block), as_vectors(product))
    return product
