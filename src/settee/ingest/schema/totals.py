"""Totals, averages and counts in a grid that give themselves away by their numbers."""

import numpy as np

from settee.support.arrays import Floats

_MOST = 3  # side by side
_ROUNDING = 0.051  # an average may be shown to one decimal


def worked_out(lines: Floats) -> list[int]:
    """Which of the last lines, or else the first, is the sum, mean or count of the others."""
    count = len(lines)
    for first in range(max(count - _MOST, 2), count):
        if _sums_up(lines[first], lines[:first]):
            return [n for n in range(first, count) if _sums_up(lines[n], lines[:first])]
    return [0] if count > 2 and _sums_up(lines[0], lines[1:]) else []


def _sums_up(line: Floats, others: Floats) -> bool:
    """A member may sit between two others by chance, so agreeing in a few cells is not enough."""
    filled = ~np.isnan(line)
    line, others = line[filled], others[:, filled]
    counts, sums = np.count_nonzero(~np.isnan(others), axis=0), np.nansum(others, axis=0)
    marks = others[~np.isnan(others)]
    is_above_marks = marks.size > 0 and any(marks.max() <= top < line.max() for top in (5, 10, 100))
    if np.array_equal(line, counts) and is_above_marks:
        return True
    is_sum = np.allclose(line, sums)
    if not is_sum and not np.allclose(line, sums / np.maximum(counts, 1), 0, _ROUNDING):
        return False
    telling = line[(counts > 1) & (np.abs(others - line) > _ROUNDING).any(axis=0)]
    if (distinct := len(np.unique(telling))) < 3:
        return False
    if is_sum:
        is_no_mark = is_above_marks
    else:
        steps = (1, 0.5) if len(telling) > 3 else (0.5,)
        is_no_mark = any((line % step).any() and not (marks % step).any() for step in steps)
    return is_no_mark or distinct >= 6
