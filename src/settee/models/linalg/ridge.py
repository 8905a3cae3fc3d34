"""One small ridge regression for each sparse row: the step that both factor models repeat.

With v for the vector of a cell's column, each row's answer x solves

    (ridge I + sum of weight v v') x = sum of (target - the column's offset) v
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from settee.models.linalg.layout import aligned_zeros, as_vectors, unsigned
from settee.models.memory import check_memory
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.errors import check_range
from settee.support.lazy import lazy

QUICK_STEPS = 3  # enough while the other side is still moving
FINAL_STEPS = 100  # rows stop by themselves once solved
_MOST_FACTORS = 512
_PADDED_CELLS = 1 << 16
_CELLS_A_JOB = 1 << 17
_CELLS_A_ROW = 16  # a row costs about as much as this many cells
# Below this many (people + items) x rank squared, numpy has finished before numba would load.
_WORTH_COMPILING = 100_000


@dataclass(frozen=True, eq=False)
class Regressions:
    cells: Sparse  # only where its cells lie is read
    weights: Floats  # for each cell
    targets: Floats  # for each cell
    ridges: Floats  # for each row

    def solve(self, vectors: Floats, offsets: Floats | None = None) -> Floats:
        """Exact answers, with numpy alone. Rows of like length are padded and solved together."""
        starts, width = self.cells.indptr, vectors.shape[1]
        lengths = np.diff(starts)
        answers = np.zeros((len(lengths), width), np.float32)
        classes = np.frexp(lengths)[1]
        for size in set(classes[lengths > 0].tolist()):
            alike = np.flatnonzero(classes == size)
            longest = lengths[alike].max()
            at_once = max(1, _PADDED_CELLS // max(longest, width))
            for rows in np.split(alike, range(at_once, len(alike), at_once)):
                real = np.arange(longest) < lengths[rows, None]
                cells = (starts[rows, None] + np.arange(longest)) * real
                columns = self.cells.indices[cells]
                targets = self.targets[cells] - (0 if offsets is None else offsets[columns])
                met = vectors[columns].astype(np.float64)
                left = (met.mT * (self.weights[cells] * real)[:, None]) @ met
                left += self.ridges[rows, None, None] * np.eye(width)
                answers[rows] = np.linalg.solve(left, met.mT @ (targets * real)[..., None])[..., 0]
        return answers

    def refine(
        self, rows: slice, answers: Floats, vectors: Floats, offsets: Floats, steps: int
    ) -> None:
        """Move `answers`, the last ones for one of the `jobs`, towards the exact ones."""
        if _is_tiny(self.cells.shape):
            answers[:] = self.solve(vectors, offsets)[rows]
            return
        from settee.models.kernels.ridge import refine

        starts, columns = self._unsigned
        cells = starts[rows.start : rows.stop + 1], columns, self.weights, self.targets
        refine(*cells, self.ridges[rows], offsets, as_vectors(vectors), as_vectors(answers), steps)

    @lazy
    def jobs(self) -> list[slice]:
        """Runs of rows of about equal cost. They do not depend on the number of threads."""
        cost = self.cells.indptr + _CELLS_A_ROW * np.arange(len(self.cells.indptr))
        pieces = 2 * round(cost[-1] / _CELLS_A_JOB / 2 + 0.25) or 1
        edges = np.unique(np.searchsorted(cost, np.linspace(0, cost[-1], pieces + 1)))
        return [slice(*pair) for pair in pairwise(edges.tolist())]

    @lazy
    def _unsigned(self) -> tuple[Ints, Ints]:
        return unsigned(self.cells)


def _is_tiny(shape: tuple[int, int]) -> bool:
    return sum(shape) * min(shape) ** 2 <= _WORTH_COMPILING


def first_vectors(shape: tuple[int, int], width: int, seed: int) -> tuple[Floats, Floats]:
    """Zeros for the rows and small random vectors for the columns, padded with zeros."""
    check_memory(
        4 * 4 * sum(shape) * width,
        f"Fitting {width} factors for {shape[0]:,} people and {shape[1]:,} items",
        "Ask for fewer factors.",
    )
    # Each width is compiled apart, so there are few: 32, 64, 96...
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
