"""Tautulli's `get_history`, as JSON."""

from settee.ingest.sources.base import Columns, films_and_episodes, source, where
from settee.ingest.values.sheet import Sheet


@source("Tautulli", "started", "media_type", "grandparent_title", "title")
def history(sheet: Sheet) -> Columns:
    total = sheet.page.facts.get("recordsFiltered")
    if isinstance(total, int) and total > len(sheet):
        sheet.note(
            f"Tautulli returned only {len(sheet):,} of {total:,} rows (recordsFiltered). "
            f"Ask it again with length={total}."
        )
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
