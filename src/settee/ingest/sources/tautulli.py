"""Tautulli's `get_history`, as JSON."""

import polars as pl

from settee.ingest.sources.base import ExportColumns, films_and_episodes, source, where
from settee.ingest.values.sheet import Sheet

_VIEWER_AND_ITEM = "user friendly_name grandparent_title parent_media_index media_index title year"
_ABANDONED = 50  # per cent


@source("Tautulli", "started", "media_type", "grandparent_title", "title")
def history(sheet: Sheet) -> ExportColumns:
    total = sheet.table.facts.get("recordsFiltered")
    if isinstance(total, int) and total > len(sheet):
        sheet.note(
            f"Tautulli returned only {len(sheet):,} of {total:,} rows (recordsFiltered). "
            f"Ask it again with length={total}."
        )
    sheet.skip(_furthest(sheet) < _ABANDONED, "a film or episode left before halfway")
    is_film = films_and_episodes(sheet, "media_type")
    season, number = (sheet.text(f"{of}media_index").fill_null("?") for of in ("parent_", ""))
    episode = "S" + season + "E" + number + " " + sheet.text("title").fill_null("")
    return {
        "person": sheet.text("friendly_name").fill_null(sheet.text("user")),
        "title": where(is_film, sheet.text("title"), sheet.text("grandparent_title")),
        "year": where(is_film, sheet.text("year"), None),  # an episode's year is its own
        "imdb": where(is_film, sheet.text("guid").str.extract(r"imdb://(tt\d+)"), None),
        "kind": where(is_film, "film", "series"),
        "episode": where(~is_film, episode, None),
        "start": sheet.times("started"),
        "seconds": sheet.numbers(sheet.first("play_duration", "duration")),
    }


def _furthest(sheet: Sheet) -> pl.Series:
    """For each play, how far its viewer got through that film or episode in any play."""
    names = _VIEWER_AND_ITEM.split()
    plays = pl.DataFrame({name: sheet.text(name) for name in names})
    percent = sheet.numbers("percent_complete", strict=False)
    return plays.with_columns(percent=percent).select(pl.col("percent").max().over(names))[
        "percent"
    ]
