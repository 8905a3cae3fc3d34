"""Values that read well, but that would quietly change the result if they are slips."""

import numpy as np
import polars as pl

from settee.ingest.sheet import Column, Sheet

TOP_MARK = 10
TYPED_BY_HAND = 20_000  # rows or cells, at most
_FAR = 1.5  # times the next highest
_FEWEST_MARKS = 3


def check_marks(sheet: Sheet, column: Column, ratings: pl.Series) -> None:
    """Refuse a lone 45 among marks out of five or ten, which would make the scale 0 to 100."""
    if sheet.scale or sheet.page.exact or sheet.options.imported or len(ratings) > TYPED_BY_HAND:
        return
    values = np.sort(ratings.drop_nulls().to_numpy())
    if np.count_nonzero(values[:-1]) < _FEWEST_MARKS:
        return
    marks, lone = values[:-1], values[-1]
    are_marks = marks[0] >= 0 and marks[-1] <= TOP_MARK and np.allclose(marks, marks.round(2))
    if are_marks and lone > max(TOP_MARK, _FAR * marks[-1]):
        top = max(100, lone)
        sheet.refuse(
            ratings == lone,
            column,
            f"is far above the other ratings, which go up to {marks[-1]:g}. Correct it, or if it "
            f"is meant, give the scale, as in --scale 0,{top:g} (in Python, scale=(0, {top:g})).",
        )
