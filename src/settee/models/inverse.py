"""The inverse of a large positive definite matrix, in place and on every core.

LAPACK's own threads round differently for each count of them, and crawl when a core is busy.
Here every tile is one single-threaded matrix product, so the result is always the same.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement
from operator import call

import numpy as np

from settee.support.arrays import Floats
from settee.support.progress import track
from settee.support.threads import in_parallel, one_blas_thread

_PIVOTS = 256
_TILE = 2 * _PIVOTS


def invert(matrix: Floats) -> None:
    """Replace a matrix, of which only the lower triangle is read, by its whole inverse."""
    size = len(matrix)
    starts = range(0, size, _PIVOTS)
    for start in track(starts, "Inverting", len(starts)):
        _sweep(matrix, start, min(start + _PIVOTS, size))
    _over_tiles(partial(_mirror, matrix), size)


def _sweep(matrix: Floats, start: int, stop: int) -> None:
    """One block step of Gauss-Jordan elimination. All of them leave minus the inverse."""
    pivots = slice(start, stop)
    side = np.empty((len(matrix), stop - start), np.float32)
    with one_blas_thread():
        root = _inverse_root(matrix[pivots, pivots].astype(np.float64)).T.astype(np.float32)
    side[pivots] = -root
    before = partial(np.matmul, matrix[pivots, :start].T, root, out=side[:start])
    after = partial(np.matmul, matrix[stop:, pivots], root, out=side[stop:])
    list(in_parallel(call, (before, after)))
    matrix[pivots, :stop] = matrix[stop:, pivots] = 0

    def update(rows: slice, columns: slice) -> None:
        matrix[rows, columns] -= side[rows] @ side[columns].T

    _over_tiles(update, len(matrix))


def _inverse_root(block: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(block))


def _mirror(matrix: Floats, rows: slice, columns: slice) -> None:
    tile = -matrix[rows, columns]
    if rows == columns:
        tile = np.where(np.tri(len(tile), dtype=bool), tile, tile.T)
    matrix[rows, columns], matrix[columns, rows] = tile, tile.T


def _over_tiles(work: Callable[[slice, slice], None], size: int) -> None:
    """Run `work(rows, columns)` on the tiles of the lower triangle."""
    edges = [slice(start, start + _TILE) for start in range(0, size, _TILE)]
    list(in_parallel(lambda pair: work(*pair), combinations_with_replacement(edges[::-1], 2)))
