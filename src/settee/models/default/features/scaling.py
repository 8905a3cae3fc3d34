"""Transforms that make raw scores comparable between groups.

Means and variances are over the whole catalogue, so that an item's value does not depend on which
others were asked for.
"""

import numpy as np

from settee.models.default.matrices import sum_rows
from settee.models.linalg.layout import row_sums
from settee.support.arrays import Columns, Floats, Sparse


def asinh_zscore(scores: Floats, mean: Floats, variance: Floats) -> Floats:
    """asinh of the z-score, given each row's mean and variance. Overwrites `scores`."""
    spread = np.sqrt(variance.clip(min=0)) + 1e-3 * np.abs(mean) + 1e-12  # above rounding noise
    scores -= mean.astype(np.float32)[:, None]
    scores *= (1 / spread).astype(np.float32)[:, None]
    return _asinh(scores)


def _asinh(values: Floats) -> Floats:
    """In place. Without AVX-512, `np.arcsinh` takes five times as long as this.

    >>> values = np.array([-300, -1, 0, 0.01, 2], np.float32)
    >>> np.allclose(np.arcsinh(values), _asinh(values), atol=1e-6)
    True
    """
    size = np.square(values)
    size += 1
    np.sqrt(size, out=size)
    size += np.abs(values)
    return np.copysign(np.log(size, out=size), values, out=values)


def moments(rows: Floats | Sparse, width: int | None = None) -> tuple[Floats, Floats]:
    """Each row's mean and variance, as if it had `width` columns and the rest were 0."""
    width = width or rows.shape[1]
    mean = sum_rows(rows).astype(np.float64) / width
    if not isinstance(rows, np.ndarray):
        return mean, row_sums(rows.indptr, np.square(rows.data)) / width - mean**2
    centred = rows - mean.astype(np.float32)[:, None]
    squares = np.einsum("ri,ri->r", centred, centred) + (width - rows.shape[1]) * mean**2
    return mean, squares / width


def standardised(rows: Floats, items: Columns) -> Floats:
    """`asinh_zscore` against the rows' own moments. May overwrite `rows`."""
    mean, variance = moments(rows)
    return asinh_zscore(rows[:, items], mean, variance)


def log_lift(scores: Floats, mean: Floats) -> Floats:
    """The log of non-negative scores relative to their row's mean. Overwrites `scores`."""
    scores *= 10 / (mean[:, None] + 1e-20)
    scores += 1  # `np.log1p` is as slow as `np.arcsinh`
    return np.log(scores, out=scores)


def log_excess(found: Floats, expected: Floats, noise: Floats | float) -> Floats:
    """The smoothed log ratio of each score to what popularity alone would give."""
    ratio: Floats = (found + noise) / (expected + noise)
    return 2 * np.log(ratio, out=ratio)
