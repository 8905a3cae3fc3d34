"""Checks for values that parse, but would silently change the result if they are mistakes."""

import numpy as np
import polars as pl

from settee.ingest.schema.names import TYPED_BY_HAND
from settee.ingest.values.sheet import Sheet
from settee.ingest.values.text import Column
from settee.support.errors import SetteeError, quoted

TOP_MARK = 10
_FEWEST_MARKS = 3
_SAMPLE = 50_000


def most_typos(marks: int) -> int:
    """Count how many large numbers may be typing mistakes, beside this many marks."""
    return min(marks // 5, 10)


def check_marks(sheet: Sheet, column: Column, ratings: pl.Series) -> None:
    """Refuse a stray 45 among marks out of five or ten, which would make the scale 0 to 100."""
    if sheet.scale or sheet.table.exact or sheet.options.imported or len(ratings) > TYPED_BY_HAND:
        return
    values = np.sort(ratings.drop_nulls().to_numpy())
    if len(distinct := np.unique(values)) > 3 and distinct[0] == -1 and distinct[1] > 0:
        advice = f"If it means unrated, empty those cells; if not, pass --scale -1,{values[-1]:g}."
        sheet.refuse(ratings < 0, column, f"is below the other ratings. {advice}")
    marks, large = values[values <= TOP_MARK], values[values > TOP_MARK]
    count = int(np.count_nonzero(marks))
    if count < _FEWEST_MARKS or not 0 < len(large) <= max(most_typos(count), 1):
        return
    stands_out = large[-1] > 1.5 * marks[-1] or count >= 10
    if stands_out and marks[0] >= 0 and np.allclose(marks, marks.round(2)):
        top = max(100, large[-1])
        sheet.refuse(
            ratings > TOP_MARK,
            column,
            f"is far above the other ratings, which go up to {marks[-1]:g}. Correct it, or if it "
            f"is meant, give the scale, as in --scale 0,{top:g} (in Python, scale=(0, {top:g})).",
        )


def check_households(name: str, views: pl.DataFrame) -> None:
    """Refuse a log that numbers its persons within each home, which would merge them."""
    if "household" not in views:
        return
    views = views.select("person", "household", "start", "end")
    if len(views) > _SAMPLE:  # in nearly every log, a sample shows that most people stay at home
        rows = np.sort(np.random.default_rng(0).integers(len(views), size=_SAMPLE))
        homes = views[rows].drop_nulls().group_by("person").agg(pl.col("household").n_unique())
        if 4 * (homes["household"] > 1).sum() < len(homes):
            return
    clashes = _find_clashes(views.drop_nulls())
    if len(clashes) >= 2 and 2 * len(clashes) > views["person"].drop_nulls().n_unique():
        person, home, other = map(quoted, clashes.row(0))
        raise SetteeError(
            f"{name} seems to number its persons within each household: {person} is in "
            f"{other} and {home} at once, and most are in two places. Give each person an id of "
            "their own, such as the household and the number together."
        )


def _find_clashes(views: pl.DataFrame) -> pl.DataFrame:
    """Find the people with overlapping views in two households, and name both."""
    start, end, household = pl.col("start"), pl.col("end"), pl.col("household")
    longest = pl.when(end == end.cum_max()).then(household).forward_fill()
    views = views.filter(start < end).sort("start", maintain_order=True)
    views = views.with_columns(
        until=end.cum_max().shift().over("person"), other=longest.shift().over("person")
    )
    clashes = views.filter(start < pl.col("until"), household != pl.col("other"))
    return clashes.select("person", "household", "other").unique(
        "person", keep="first", maintain_order=True
    )
