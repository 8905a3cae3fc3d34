"""Netflix: the full viewing activity, the short viewing history, thumbs and My List."""

import re

import polars as pl

from settee.ingest.formats.table import Header, RawTable
from settee.ingest.sources.base import ExportColumns, source, where
from settee.ingest.values.cells import is_unrated
from settee.ingest.values.sheet import Sheet

# Netflix writes "Series: Season 2: Name (Episode 3)" in the profile's language, and any part may
# hold colons. So the parts are known by their shape, and only those with no digit by their words.
_SEASON = (
    r"\pL+\.? ?\d{1,2}\pL?(?: [^:]*)?|\d+\S? \pL+|\pL+ 20\d\d"
    r"|(?:season|series|part\pL*|volume|book) (?:one|two|three|[ivx]+)"
    r"|limited series|serie limitada|mini[- ]?(?:s|dizi)[^:]*"
)
_SERIES = (
    rf"(?i)^(.+?): (?:{_SEASON}): .",
    r"^(.+?): .*\(\pL+\.? \d+\)$",
    r"(?i)^(.+?): (?:[eé]pis[oó]d\w*|folge|aflevering|avsnitt|afsnit|jakso|odcinek|bölüm) \d+$",
)
_MOST_SEQUELS = 5  # more titles than this under one name are episodes
_THUMBS = {1: 1, 2: 4, 3: 5}  # down, up and love, as stars


def _split_titles(titles: pl.Series) -> ExportColumns:
    """Tell films from episodes, and give each episode's series as its title."""
    title = pl.col("title").str.replace_all(r"\s+:", ":")  # French puts a space before a colon
    first, season = title.str.extract("^(.+?): .+: ."), title.str.extract("^.+?: (.+?): .")
    # A season may be named after its series, or have a name that several episodes share.
    repeats = pl.when(season.str.starts_with(first)).then(first)
    is_named_season = title.n_unique().over(first, season) > 1
    found = [title.str.extract(pattern) for pattern in _SERIES]
    rows = titles.to_frame("title").with_columns(
        series=pl.coalesce(repeats, *found, pl.when(is_named_season).then(first))
    )
    # A series of one season names none: "Moth: Wings" looks like a film until there are many.
    name = pl.when(pl.col("series").is_null()).then(title.str.extract("^(.+?): ."))
    openings = title.str.extract(r"^.+?: (?:The )?(\w+)").n_unique().over(name)
    numbers = title.n_unique().over(name, title.str.replace(r"(: .*?)\d+(\D?)$", "$1$2"))
    is_run = (openings > _MOST_SEQUELS) | (numbers > 3)
    series = rows.select(pl.coalesce("series", pl.when(is_run).then(name))).to_series()
    is_episode = series.is_not_null()
    return {
        # Where a series has left Netflix, all that remains is ": Episode 1".
        "title": where(titles.str.starts_with(":"), None, series.fill_null(titles)),
        "kind": where(is_episode, "series", "film"),
        "episode": where(is_episode, titles, None),
    }


@source("Netflix", "Profile Name", "Start Time", "Duration", "Title")
def viewing_activity(sheet: Sheet) -> ExportColumns:
    extra = sheet.text("Supplemental Video Type")
    sheet.skip(extra.is_not_null() & ~is_unrated(extra), "a trailer or a preview")
    return {
        **_split_titles(sheet.text("Title")),
        "person": sheet.text("Profile Name"),
        "start": sheet.times("Start Time", zone="UTC", per=()),
        "seconds": sheet.seconds("Duration"),
    }


def _is_viewing_history(table: RawTable, header: Header) -> bool:
    """Tell Netflix's Title,Date from anyone's, by the file's name or by episodes in it."""
    if sum(bool(heading.strip()) for heading in header.headings) > 3:
        return False
    if re.search("netflix|viewing", table.file_name):
        return True
    titles = Sheet(table, header).text("Title").drop_nulls().unique()
    episodes = pl.DataFrame(_split_titles(titles)).drop_nulls("episode")
    has_seasons = episodes["episode"].str.contains(r"(?i): (season|limited series|episode)\b").any()
    return has_seasons or (episodes["title"].unique_counts() > 2).any()


@source("Netflix", "Title", "Date", only_if=_is_viewing_history)
def viewing_history(sheet: Sheet) -> ExportColumns:
    return {**_split_titles(sheet.text("Title")), "time": sheet.times("Date", per=())}


@source("Netflix", "Profile Name", "Title Name", "Thumbs Value", scale=(1, 5))
def thumbs(sheet: Sheet) -> ExportColumns:
    def stars() -> pl.Series:
        thumbs = sheet.numbers("Thumbs Value").replace_strict(_THUMBS, default=None)
        stars = sheet.numbers("Star Value")
        return where(stars.is_between(1, 5), stars, thumbs.cast(pl.Float64))

    sheet.skip(stars().is_null(), "no thumb up or down")
    people, titles = sheet.text("Profile Name"), sheet.text("Title Name")
    time = sheet.times("Event Utc Ts", zone="UTC", per=[people, titles])
    return {"person": people, "title": titles, "rating": stars(), "time": time}


@source("Netflix", "Profile Name", "Title Name", "Utc Title Add Date")
def my_list(sheet: Sheet) -> ExportColumns:
    return {"person": sheet.text("Profile Name"), "title": sheet.text("Title Name"), "wanted": True}
