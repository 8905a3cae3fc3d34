"""Of two rows about one thing the last wins, so a date beside them must set their order."""

import polars as pl

from settee.ingest.values.sheet import Sheet

# Unlike the names of a `time` column, these may also hold Netflix or March.
DATES = (
    *("date", "timestamp", "datewatched", "watcheddate", "daterated", "dateseen", "dateviewed"),
    *("ratingdate", "meetingdate", "watchedon", "ratedon", "seenon"),
)
_WHOLE_DATE = r"\w+[-/. ]\w+[-/., ]+\d\d|^\d{5}"


def oldest_first(sheet: Sheet, naming: list[int]) -> None:
    """Put the rows that agree in the `naming` columns in order of date, if each of them has one."""
    column = sheet.first(*DATES)
    if column not in sheet:
        return
    rows = pl.DataFrame({str(place): sheet.text(place) for place in naming})
    if rows.is_duplicated().any() and sheet.text(column).str.contains(_WHOLE_DATE).all():
        dated = rows.with_columns(time=sheet.times(column, per=rows.get_columns()))
        row, time = pl.col("row"), pl.col("time")
        order = pl.when(time.has_nulls()).then(row).otherwise(row.sort_by(time, row))
        sheet.arrange(dated.with_row_index("row").select(order.over(rows.columns)).to_series())
