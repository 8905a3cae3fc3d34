"""The registry of exports, and helpers for their readers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from settee.data import TIME, Scale
from settee.ingest.formats.table import Header, RawTable
from settee.ingest.values.cells import key
from settee.ingest.values.sheet import Sheet

Value = pl.Series | str | bool | None
ExportColumns = Mapping[str, Value]
Reader = Callable[[Sheet], ExportColumns]

# What a source may say about a row. Any other column describes the item, as genres does.
ENTRY = {
    "person": pl.String(),  # leave it out where the file is one person's
    "rating": pl.Float64(),  # null: seen but unrated
    "time": TIME,
    "wanted": pl.Boolean(),  # on the watchlist
    "seen": pl.Boolean(),  # by default, whatever is rated or not wanted
    "start": TIME,  # with `seconds`, makes the row a view
    "seconds": pl.Float64(),
    "episode": pl.String(),
}


@dataclass(frozen=True)
class Source:
    name: str
    headings: tuple[str, ...]
    read: Reader
    scale: Scale | None
    is_fallback: bool
    only_if: Callable[[RawTable, Header], bool] | None


SOURCES: list[Source] = []


def source(
    name: str,
    *headings: str,
    scale: tuple[float, float] | None = None,
    is_fallback: bool = False,
    only_if: Callable[[RawTable, Header], bool] | None = None,
) -> Callable[[Reader], Reader]:
    """Register a reader for files with these headings. The fit with the most headings wins.

    With `is_fallback`, its rows give way to the same person's other ratings of the same item.
    Where the headings are common words, `only_if` makes a further test of the file.
    """

    def register(read: Reader) -> Reader:
        SOURCES.append(Source(name, headings, read, scale and Scale(*scale), is_fallback, only_if))
        return read

    return register


def find_source(table: RawTable, header: Header) -> Source | None:
    keys = set(map(key, header.headings))
    fitting = (source for source in SOURCES if keys.issuperset(map(key, source.headings)))
    confirmed = [
        source for source in fitting if not source.only_if or source.only_if(table, header)
    ]
    return max(confirmed, key=lambda source: len(source.headings), default=None)


def where(rows: pl.Series, then: Value, otherwise: Value) -> pl.Series:
    chosen = pl.when(rows).then(pl.lit(then)).otherwise(pl.lit(otherwise))
    return pl.select(chosen).to_series()


def films_and_episodes(sheet: Sheet, heading: str) -> pl.Series:
    """Skip a media server's music and clips, and say which of the other rows are films."""
    is_video = sheet.text(heading).str.contains("(?i)^(movie|episode)$").fill_null(False)
    sheet.skip(~is_video, "not a film or an episode")
    return sheet.text(heading).str.to_lowercase() == "movie"


def unless_zero(sheet: Sheet, heading: str) -> pl.Series:
    """Read ratings, where 0 means unrated."""
    return sheet.ratings(heading, sheet.numbers(heading).replace(0, None))
