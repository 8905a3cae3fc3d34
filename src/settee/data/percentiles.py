"""Where a rating stands among the same person's ratings, which harshness does not change."""

import numpy as np

from settee.data.profiles import Profiles
from settee.support.arrays import Floats, Ints


class Percentiles:
    """The share of a profile's ratings that lie below each one, with equal ones counting half.

    >>> harsh = Profiles.of(np.zeros(4, int), np.arange(4), np.array([1, 1, 2, 3]), (1, 5))
    >>> Percentiles(harsh).at(np.array(0), np.arange(5)).tolist()
    [0.25, 0.25, 0.625, 0.875, nan]
    """

    def __init__(self, profiles: Profiles) -> None:
        self._rated = rated = profiles.rated()
        self._cells = rated.rows.astype(np.int64) * rated.width + rated.items
        ratings = rated.ratings.astype(np.float64)
        # One ascending array holds every profile's ratings, so that one search serves them all.
        self._keys = ratings + rated.rows * (2 * np.abs(ratings).max(initial=0) + 1)
        self._sorted = np.sort(self._keys)

    def at(self, rows: Ints, items: Ints) -> Floats:
        """NaN for an item that is unrated or -1, and for a profile whose ratings are all alike."""
        sought = rows.astype(np.int64) * self._rated.width + items
        if not len(self._cells):
            return np.full(sought.shape, np.nan)
        cell = np.searchsorted(self._cells, sought).clip(max=len(self._cells) - 1)
        first, end = (np.searchsorted(self._sorted, self._keys[cell], s) for s in ("left", "right"))
        count = self._rated.lengths[rows]
        is_known = (self._cells[cell] == sought) & (items >= 0) & (end - first < count)
        below = (first + end) / 2 - self._rated.starts[rows]
        return np.where(is_known, below / count.clip(min=1), np.nan)
