"""Pearson's correlation between people's ratings, for dense or sparse rows."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from settee.support.arrays import Floats, Sparse

Rows = TypeVar("Rows", Floats, Sparse)

_FLAT = 1e-12  # a smaller sum of squared deviations is rounding error


def correlate(
    ones: tuple[Rows, Rows], others: tuple[Rows, Rows], dot: Callable[[Rows, Rows], Floats]
) -> tuple[Floats, Floats]:
    """The correlations over co-rated items, and the numbers of those items.

    Each side is two matrices of people x items: 1 where rated, and the deviations from the
    person's overall mean, as shares of the scale. `dot` pairs the rows: all, or one to one.
    The correlation is 0 with under two co-rated items, or for someone who rates them all alike.
    """
    (rated, deviations), (other_rated, other_deviations) = ones, others
    shared = dot(rated, other_rated)
    squares, other_squares = dot(deviations**2, other_rated), dot(rated, other_deviations**2)
    varied = (shared >= 2) & (np.minimum(squares, other_squares) > _FLAT)
    norms = np.where(varied, np.sqrt(squares * other_squares), np.inf)
    return (dot(deviations, other_deviations) / norms).clip(-1, 1), shared
