"""Letterboxd: a ZIP of CSV files with no film ids. Only its top folder is read."""

import re

import polars as pl

from settee.ingest.sources.base import ExportColumns, source
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError

_FILM = ("Name", "Year", "Letterboxd URI")


def _film(sheet: Sheet) -> ExportColumns:
    return {"title": sheet.text("Name"), "year": sheet.text("Year"), "kind": "film"}


def _unique_films(sheet: Sheet, address: str = "Letterboxd URI") -> ExportColumns:
    """Read a file with one row for each film, in which addresses tell namesakes apart."""
    films = pl.DataFrame({**_film(sheet), "own": sheet.text(address)})
    has_namesake = pl.col("own").n_unique().over("title", "year") > 1
    return films.with_columns(own=pl.when(has_namesake).then("own")).to_dict()


def _time(sheet: Sheet, heading: str) -> pl.Series:
    return sheet.times(heading, per=[sheet.text("Name"), sheet.text("Year")])


@source("Letterboxd", *_FILM, "Rating", scale=(0.5, 5))
def ratings(sheet: Sheet) -> ExportColumns:
    return {**_unique_films(sheet), "rating": sheet.ratings("Rating"), "time": _time(sheet, "Date")}


@source("Letterboxd", *_FILM, "Rating", "Watched Date", scale=(0.5, 5), is_fallback=True)
def diary(sheet: Sheet) -> ExportColumns:
    time = _time(sheet, "Watched Date").fill_null(_time(sheet, "Date"))
    return {**_film(sheet), "rating": sheet.ratings("Rating"), "time": time}


@source("Letterboxd", *_FILM)
def watched_or_watchlist(sheet: Sheet) -> ExportColumns:
    name = sheet.table.file_name
    wanted = bool(re.search("watch.?list", name))
    if not wanted and not re.search("watched|films|seen", name):
        raise SetteeError(
            f"{sheet.table.name} is Letterboxd's list of watched films or its watchlist, which "
            "look alike. Put 'watched' or 'watchlist' in the file's name."
        )
    return {**_unique_films(sheet), "wanted": wanted, "time": _time(sheet, "Date")}


@source("Letterboxd", "Position", "Name", "Year", "URL")
def film_list(sheet: Sheet) -> ExportColumns:
    return {**_unique_films(sheet, "URL"), "wanted": True}
