"""The inverse of a large positive definite matrix, in place and on every core.

LAPACK's own threads round differently for each count of them, and crawl when a core is busy.
Here every strip is one single-threaded matrix product, so the result is always the same.
"""

from functools import partial

import numpy as np

from settee.support.arrays import Floats
from settee.support.progress import track
from settee.support.threads import one_blas_thread, over_ranges

_PIVOTS, _STRIP, _SMALL = 384, 256, 32


def invert(matrix: Floats) -> None:
    """Replace a matrix, of which only the lower triangle is read, by its whole inverse."""
    size = len(matrix)
    starts = range(0, size, _PIVOTS)
    with one_blas_thread():
        for start in track(starts, "Inverting", len(starts)):
            _sweep(matrix, slice(start, min(start + _PIVOTS, size)))
    over_ranges(partial(_mirror, matrix), size, _STRIP)


def _sweep(matrix: Floats, pivots: slice) -> None:
    """One block step of Gauss-Jordan elimination. All of them leave minus the inverse."""
    root = _inverse_root(matrix[pivots, pivots].astype(np.float64)).T.astype(np.float32)
    side = np.empty((len(matrix), len(root)), np.float32)

    def take_out(start: int, stop: int) -> None:
        rows = slice(start, stop)
        cells = matrix[pivots, rows].T if start < pivots.start else matrix[rows, pivots]
        side[rows] = -root if rows == pivots else cells @ root
        cells[:] = 0

    def update(start: int, stop: int) -> None:
        matrix[start:, start:stop] -= side[start:] @ side[start:stop].T

    over_ranges(take_out, len(matrix), _PIVOTS)
    over_ranges(update, len(matrix), _STRIP)


def _inverse_root(block: Floats) -> Floats:
    """The inverse of the Cholesky factor, by halves: numpy cannot invert a triangle as one."""
    if len(block) <= _SMALL:
        return np.linalg.inv(np.linalg.cholesky(block))
    half, root = len(block) // 2, np.zeros_like(block)
    first = root[:half, :half] = _inverse_root(block[:half, :half])
    below = block[half:, :half] @ first.T
    second = root[half:, half:] = _inverse_root(block[half:, half:] - below @ below.T)
    root[half:, :half] = -second @ below @ first
    return root


def _mirror(matrix: Floats, start: int, stop: int) -> None:
    strip = matrix[start:, start:stop]
    strip *= -1
    corner, below = np.split(strip, [stop - start])
    corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
    matrix[start:stop, stop:] = below.T
