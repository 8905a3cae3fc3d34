"""Finds the rows and columns of a grid whose numbers show that they are not ratings."""

from typing import cast

import numpy as np

from settee.data import Scale
from settee.ingest.schema.validation import TOP_MARK, most_typos
from settee.support.arrays import Bools, Floats

_MOST = 3  # side by side
_ROUNDING = 0.051  # an average may be shown to one decimal


def find_derived(columns: Floats, scale: Scale | None) -> Bools:
    """Mark the columns of a grid that are not ratings. `columns` has a row for each.

    They are row numbers, 0/1 flags, external averages such as 3.91, measures such as a runtime,
    and the sum, mean or count of the other columns.
    """
    counts = np.count_nonzero(~np.isnan(columns), axis=1)
    is_counter = (columns == np.arange(1, columns.shape[1] + 1)).all(axis=1) & (counts > 5)
    is_fine = ~np.isclose(columns, columns.round(1)) & (columns % 0.25 > 0)
    is_average = (2 * is_fine.sum(axis=1) > counts) & (counts > 1)
    found = is_counter | (is_average if 2 * is_average.sum() < np.count_nonzero(counts) else False)
    found |= _find_flags(columns)
    if not (scale and scale.high > TOP_MARK):
        found[~found] = _find_measures(columns[~found])
    rest = np.flatnonzero(~found & (counts > 0))
    found[rest[find_totals(columns[rest])]] = True
    return cast("Bools", found)


def _find_flags(columns: Floats) -> Bools:
    """Beside marks that start at 1, a column of only 0 and 1 is a tick box."""
    is_flag = (columns == 0).any(axis=1) & (columns == 1).any(axis=1) & ~(columns > 1).any(axis=1)
    marks = columns[~is_flag]
    return cast("Bools", is_flag & (marks > 2).any() & ~(marks <= 0).any())


def _find_measures(columns: Floats) -> Bools:
    """Beside marks out of five or ten, a column of larger numbers is a length, a year or an age."""
    large, small = (columns > TOP_MARK).sum(axis=1), (columns <= TOP_MARK).sum(axis=1)
    is_measure = large > np.maximum(small, 1)
    # Among many marks, a few large numbers are typing mistakes, which `check_marks` refuses.
    are_marks = large[~is_measure].sum() <= most_typos(small[~is_measure].sum())
    are_marks &= np.count_nonzero(small[~is_measure]) >= max(is_measure.sum(), 2)
    return cast("Bools", is_measure & are_marks)


def find_totals(lines: Floats) -> list[int]:
    """Find which of the last lines, or else the first, is the sum, mean or count of the others."""
    count = len(lines)
    for first in range(max(count - _MOST, 2), count):
        if _is_total(lines[first], lines[:first]):
            return [n for n in range(first, count) if _is_total(lines[n], lines[:first])]
    return [0] if count > 2 and _is_total(lines[0], lines[1:]) else []


def _is_total(line: Floats, others: Floats) -> bool:
    """Test one line. A member may lie between two others by chance, so a few cells are too few."""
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
