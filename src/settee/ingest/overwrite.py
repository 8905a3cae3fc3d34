"""Checks that an import loses nothing by overwriting an earlier one."""

from datetime import timedelta
from pathlib import Path

import polars as pl

from settee.data import TIME, Dataset
from settee.ingest.schema.headings import REQUIRED
from settee.ingest.values import cells
from settee.support.errors import SetteeError, some_of

_RESHIFT = timedelta(hours=15)  # a corrected time zone moves the same log by less


def check_nothing_lost(data: Dataset, folder: Path) -> None:
    """Fail if writing `data` would drop people, or days of a log, that this folder holds."""
    files = {name: folder / f"{name}.csv" for name in REQUIRED if "person" in REQUIRED[name]}
    earlier = {
        name: pl.scan_csv(file, infer_schema=False, glob=False)
        for name, file in files.items()
        if file.is_file()
    }
    if earlier and (lost := _lost_people(earlier, data) or _lost_views(earlier, data)):
        raise SetteeError(
            f"{folder} holds {lost} this import would drop. To add to the folder, name it as a "
            "source too. To start afresh, delete it."
        )


def _lost_people(earlier: dict[str, pl.LazyFrame], data: Dataset) -> str | None:
    people = pl.concat(rows.select("person").unique() for rows in earlier.values()).collect()
    # A profile that is now declared a shared account is still in the log.
    staying = pl.concat([data.people.names, data.table("views")["person"].unique()])
    written = pl.select(cells.escape_formulas(pl.lit(staying))).to_series()
    lost = sorted(set(people.remove(pl.col("person").is_in(written.implode()))["person"]))
    return f"{some_of(lost)}, whom" if lost else None


def _lost_views(earlier: dict[str, pl.LazyFrame], data: Dataset) -> str | None:
    if "views" not in earlier:
        return None
    start = pl.col("start")
    lost = earlier["views"].select(start.str.to_datetime("%+").cast(TIME)).collect()
    if len(staying := data.table("views")):
        first, last = staying.select(first=start.min(), last=start.max()).row(0)
        lost = lost.remove(start.is_between(first - _RESHIFT, last + _RESHIFT))
    if lost.is_empty():
        return None
    first, last = lost.select(first=start.min(), last=start.max()).row(0)
    return f"views from {first:%F} to {last:%F}, which"
