"""One small ridge regression for each sparse row: the inner step of alternating least squares.

With v for the vector of a cell's column, each row's solution x solves

    (ridge I + sum of weight v v') x = sum of (target - the column's offset) v
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from settee.models.linalg.layout import aligned_zeros, as_vectors, unsigned_indices
from settee.models.memory import check_memory
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.errors import check_range
from settee.support.lazy import lazy

QUICK_STEPS = 3  # conjugate-gradient steps between sweeps
FINAL_STEPS = 100  # an upper limit: a row stops once it has converged
_MOST_FACTORS = 512
_PADDED_CELLS = 1 << 16
_CELLS_A_JOB = 1 << 17
_CELLS_A_ROW = 16  # a row costs about as much as this many cells
# Below this many (people + items) x rank squared, numpy has finished before numba would load.
_WORTH_COMPILING = 100_000


@dataclass(frozen=True, eq=False)
class RidgeProblems:
    """The regressions of all the rows of a sparse matrix."""

    cells: Sparse  # only its sparsity pattern is read
    weights: Floats  # for each cell
    targets: Floats  # for each cell
    ridges: Floats  # for each row

    def solve(self, vectors: Floats, offsets: Floats | None = None) -> Floats:
        """Solve exactly, with numpy alone. Rows of similar length are padded and batched."""
        starts, width = self.cells.indptr, vectors.shape[1]
        lengths = np.diff(starts)
        solutions = np.zeros((len(lengths), width), np.float32)
        classes = np.frexp(lengths)[1]
        for size in set(classes[lengths > 0].tolist()):
            bucket = np.flatnonzero(classes == size)
            longest = lengths[bucket].max()
            at_once = max(1, _PADDED_CELLS // max(longest, width))
            for rows in np.split(bucket, range(at_once, len(bucket), at_once)):
                real = np.arange(longest) < lengths[rows, None]
                cells = (starts[rows, None] + np.arange(longest)) * real
                columns = self.cells.indices[cells]
                targets = self.targets[cells] - (0 if offsets is None else offsets[columns])
                inputs = vectors[columns].astype(np.float64)
                weighted = inputs * (self.weights[cells] * real)[..., None]
                ridges = self.ridges[rows, None, None] * np.eye(min(longest, width))
                right = (targets * real)[..., None]
                if longest < width:  # the dual form, with an unknown for each cell, is smaller
                    found = inputs.mT @ np.linalg.solve(weighted @ inputs.mT + ridges, right)
                else:
                    found = np.linalg.solve(weighted.mT @ inputs + ridges, inputs.mT @ right)
                solutions[rows] = found[..., 0]
        return solutions

    def refine(
        self, rows: slice, solutions: Floats, vectors: Floats, offsets: Floats, steps: int
    ) -> None:
        """Improve `solutions` in place by conjugate gradients. `rows` is one of the `jobs`."""
        if _is_tiny(self.cells.shape):
            solutions[:] = self.solve(vectors, offsets)[rows]
            return
        from settee.models.kernels.ridge import refine

        starts, columns = self._unsigned
        cells = starts[rows.start : rows.stop + 1], columns, self.weights, self.targets
        refine(
            *cells, self.ridges[rows], offsets, as_vectors(vectors), as_vectors(solutions), steps
        )

    @lazy
    def jobs(self) -> list[slice]:
        """Row ranges of about equal cost. They do not depend on the number of threads."""
        cost = self.cells.indptr + _CELLS_A_ROW * np.arange(len(self.cells.indptr))
        pieces = 2 * round(cost[-1] / _CELLS_A_JOB / 2 + 0.25) or 1
        edges = np.unique(np.searchsorted(cost, np.linspace(0, cost[-1], pieces + 1)))
        return [slice(*pair) for pair in pairwise(edges.tolist())]

    @lazy
    def _unsigned(self) -> tuple[Ints, Ints]:
        return unsigned_indices(self.cells)


def _is_tiny(shape: tuple[int, int]) -> bool:
    return sum(shape) * min(shape) ** 2 <= _WORTH_COMPILING


def initial_factors(shape: tuple[int, int], width: int, seed: int) -> tuple[Floats, Floats]:
    """Zeros for the rows and small random vectors for the columns, padded with zeros."""
    check_memory(
        4 * 4 * sum(shape) * width,
        f"Fitting {width} factors for {shape[0]:,} people and {shape[1]:,} items",
        "Ask for fewer factors.",
    )
    # The kernel is compiled for each width, so round up to a multiple of 32.
    padded = width if _is_tiny(shape) else -(-width // 32) * 32
    rows, columns = (aligned_zeros((count, padded)) for count in shape)
    uniform = np.random.default_rng(seed).random((shape[1], width), np.float32)
    columns[:, :width] = (uniform - 0.5) * 0.3
    return rows, columns


def check_options(factors: int, iterations: int, regularization: float | None) -> None:
    check_range("factors", factors, 1, _MOST_FACTORS, whole=True)
    check_range("iterations", iterations, 1, 1000, whole=True)
    if regularization is not None:
        check_range("regularization", regularization, 1e-4, 10**9)
