"""Trakt: JSON lists of ratings, watches and the watchlist, paged over several files."""

import re

from settee.ingest.sources.base import ExportColumns, source, where
from settee.ingest.values.sheet import Sheet


def _item(sheet: Sheet) -> ExportColumns:
    """Identify the film, or the series that the row's episode or season belongs to."""
    is_film = sheet.text("movie.title").is_not_null() | sheet.text("movie.ids.trakt").is_not_null()
    fields = {"title": "title", "year": "year", "imdb": "ids.imdb", "tmdb": "ids.tmdb"}
    return {
        "kind": where(is_film, "film", "series"),
        **{
            column: where(is_film, sheet.text(f"movie.{field}"), sheet.text(f"show.{field}"))
            for column, field in fields.items()
        },
    }


@source("Trakt", "rated_at", "rating", "movie.title", scale=(1, 10))
@source("Trakt", "rated_at", "rating", "show.title", scale=(1, 10))
def ratings(sheet: Sheet) -> ExportColumns:
    is_part = sheet.text("type").str.contains("(?i)episode|season")
    sheet.skip(is_part, "an episode (only whole series count)")
    return {**_item(sheet), "rating": sheet.ratings("rating"), "time": sheet.times("rated_at")}


@source("Trakt", "watched_at", "movie.title")
@source("Trakt", "watched_at", "show.title")
@source("Trakt", "last_watched_at", "movie.title")
@source("Trakt", "last_watched_at", "show.title")
def watched(sheet: Sheet) -> ExportColumns:
    return {**_item(sheet), "time": sheet.times(sheet.first("watched_at", "last_watched_at"))}


@source("Trakt", "listed_at", "movie.title")
@source("Trakt", "listed_at", "show.title")
def watchlist(sheet: Sheet) -> ExportColumns:
    name = sheet.table.file_name
    if re.match(r"lists?-(?!watchlist\b)|favorites", name):  # lists-list-ID-SLUG, whatever the slug
        sheet.skip(sheet.raw("listed_at").is_not_null(), "on a list other than the watchlist")
    return {**_item(sheet), "wanted": True}
