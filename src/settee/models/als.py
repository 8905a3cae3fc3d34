"""Alternating least squares for implicit feedback (Hu, Koren & Volinsky 2008)."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from settee.data import Dataset, Profiles, Scale
from settee.models.base import MODELS, Scorer
from settee.models.fold_in import cached_or_fold_in, fingerprints
from settee.models.linalg import ridge
from settee.models.linalg.layout import aligned_zeros
from settee.models.linear import LinearScorer, strengths
from settee.models.popular import popularity
from settee.support.arrays import Columns, Floats, Ints, Sparse
from settee.support.errors import check_range
from settee.support.progress import track
from settee.support.stored import stored
from settee.support.threads import in_parallel, one_blas_thread, over_ranges

_ROWS_A_JOB = 8192
_ROUNDING = 1e-7  # keeps a single-precision Gram matrix positive definite


@MODELS.register("als")
@dataclass(frozen=True)
class ALS:
    """Weighted matrix factorisation of who chose what. A higher rating gives more confidence.

    `alpha` and `regularization` default to values estimated from the data.
    """

    factors: int = 32
    iterations: int = 8
    regularization: float | None = None
    alpha: float | None = None

    def __post_init__(self) -> None:
        ridge.check_options(self.factors, self.iterations, self.regularization)
        if self.alpha is not None:
            check_range("alpha", self.alpha, 0, 10**6)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        factors = self.factorise(strengths(data.profiles, data.scale), seed)
        return ALSScorer(popularity(data), factors, fingerprints(data.profiles), data.scale)

    def factorise(self, chosen: Sparse, seed: int = 0) -> "Factors":
        """Factorise a float32 CSR matrix. A cell's confidence is 1 + alpha x its value."""
        height, width = chosen.shape
        total = max(float(chosen.data.sum()), 1.0)
        alpha = 0.2 * height * width / total if self.alpha is None else self.alpha
        penalty = self.regularization
        if penalty is None:
            # A penalty near the largest singular value would shrink every factor to nothing.
            singular = (chosen.nnz + alpha * total) / sqrt(max(height * width, 1))
            penalty = max(min(0.25 * chosen.nnz / max(height, 1), 0.2 * singular), 1e-4)
        count = max(min(self.factors, height, width), 1)
        rows, columns = map(_Side, ridge.initial_factors(chosen.shape, count, seed))
        by_row, by_column = in_parallel(
            lambda matrix: _regressions(matrix.tocsr(), alpha), (chosen, chosen.T)
        )
        for _ in track(range(self.iterations), "Fitting als", self.iterations):
            _half_sweep(by_row, rows, columns, penalty, ridge.QUICK_STEPS)
            _half_sweep(by_column, columns, rows, penalty, ridge.QUICK_STEPS)
        _half_sweep(by_row, rows, columns, penalty, ridge.FINAL_STEPS)
        return Factors(rows.whitened[:, :count].copy(), columns.whitened[:, :count].copy(), alpha)


@stored("als-factors")
@dataclass(frozen=True, eq=False)
class Factors:
    """Scores are `rows @ columns.T`, and `rows` is `fold_in` of the matrix that was factorised."""

    rows: Floats
    columns: Floats  # whitened, as in `_half_sweep`
    alpha: float

    def fold_in(self, chosen: Sparse) -> Floats:
        """Solve for the factors of new rows, with the column factors fixed."""
        return _regressions(chosen, self.alpha).solve(self.columns)


@stored("als")
@dataclass(frozen=True, eq=False)
class ALSScorer(LinearScorer):
    factors: Factors
    fingerprints: Ints
    scale: Scale

    def encode(self, profiles: Profiles) -> Floats:
        def fold_in(changed: Profiles) -> Floats:
            return self.factors.fold_in(strengths(changed, self.scale))

        return cached_or_fold_in(profiles, self.fingerprints, self.factors.rows, fold_in)

    def decode(self, encoded: Floats, items: Columns) -> Floats:
        return encoded @ self.factors.columns[items].T


def _regressions(chosen: Sparse, alpha: float) -> ridge.RidgeProblems:
    extra = np.float32(alpha) * chosen.data
    return ridge.RidgeProblems(chosen, extra, 1 + extra, np.ones(chosen.shape[0], np.float32))


@one_blas_thread()
def _half_sweep(
    regressions: ridge.RidgeProblems, free: "_Side", fixed: "_Side", penalty: float, steps: int
) -> None:
    """Update the factors of the `free` side, with the other side fixed.

    Unobserved cells add the same Gram matrix to every row's normal equations. Whitening makes it
    the identity, so a conjugate-gradient step reads only the row's nonzeros and converges sooner.
    """
    gram = fixed.gram + (penalty + _ROUNDING * fixed.gram.trace()) * np.eye(len(fixed.gram))
    root = np.linalg.cholesky(gram)
    root, inverse = root.astype(np.float32), np.linalg.inv(root).astype(np.float32)
    offsets = np.zeros(len(fixed.vectors), np.float32)

    def whiten(start: int, stop: int) -> None:
        np.matmul(fixed.vectors[start:stop], inverse.T, out=fixed.whitened[start:stop])

    def refine(rows: slice) -> Floats:
        whitened, vectors = free.whitened[rows], free.vectors[rows]
        np.matmul(vectors, root, out=whitened)
        regressions.refine(rows, whitened, fixed.whitened, offsets, steps)
        np.matmul(whitened, inverse, out=vectors)
        return vectors.T @ vectors

    over_ranges(whiten, len(fixed.vectors), _ROWS_A_JOB)
    free.gram = sum(in_parallel(refine, regressions.jobs), np.zeros_like(gram))


class _Side:
    """The row factors or the column factors during a fit, with their Gram matrix."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = vectors
        self.whitened = aligned_zeros(vectors.shape)  # in the basis of the last half sweep
        with one_blas_thread():
            self.gram: Floats = (vectors.T @ vectors).astype(np.float64)
