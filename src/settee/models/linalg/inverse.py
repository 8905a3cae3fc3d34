"""The inverse of a large positive definite matrix, in place and on every core.

Threaded LAPACK rounds differently for each thread count, and is very slow when a core is busy.
Here every strip is one single-threaded matrix product, so the result is always the same.
"""

from functools import partial

import numpy as np

from settee.support.arrays import Floats
from settee.support.progress import track
from settee.support.threads import one_blas_thread, over_ranges

_PIVOTS, _STRIP, _SMALL = 384, 256, 32


def invert(matrix: Floats) -> None:
    """Overwrite a symmetric matrix with its inverse. Only the lower triangle is read."""
    size = len(matrix)
    starts = range(0, size, _PIVOTS)
    with one_blas_thread():
        for start in track(starts, "Inverting", len(starts)):
            _sweep(matrix, slice(start, min(start + _PIVOTS, size)))
    over_ranges(partial(_mirror, matrix), size, _STRIP)


def _sweep(matrix: Floats, pivots: slice) -> None:
    """One block step of Gauss-Jordan elimination. The last leaves minus the inverse."""
    root = _inverse_cholesky(matrix[pivots, pivots].astype(np.float64)).T.astype(np.float32)
    panel = np.empty((len(matrix), len(root)), np.float32)

    def extract_panel(start: int, stop: int) -> None:
        rows = slice(start, stop)
        cells = matrix[pivots, rows].T if start < pivots.start else matrix[rows, pivots]
        panel[rows] = -root if rows == pivots else cells @ root
        cells[:] = 0

    def update(start: int, stop: int) -> None:
        matrix[start:, start:stop] -= panel[start:] @ panel[start:stop].T

    over_ranges(extract_panel, len(matrix), _PIVOTS)
    over_ranges(update, len(matrix), _STRIP)


def _inverse_cholesky(block: Floats) -> Floats:
    """The inverse of the Cholesky factor, by recursion: numpy has no triangular solver."""
    if len(block) <= _SMALL:
        return np.linalg.inv(np.linalg.cholesky(block))
    half, root = len(block) // 2, np.zeros_like(block)
    first = root[:half, :half] = _inverse_cholesky(block[:half, :half])
    below = block[half:, :half] @ first.T
    second = root[half:, half:] = _inverse_cholesky(block[half:, half:] - below @ below.T)
    root[half:, :half] = -second @ below @ first
    return root


def _mirror(matrix: Floats, start: int, stop: int) -> None:
    """Negate a strip of the lower triangle, and copy it to the upper one."""
    strip = matrix[start:, start:stop]
    strip *= -1
    corner, below = np.split(strip, [stop - start])
    corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
    matrix[start:stop, stop:] = below.T
