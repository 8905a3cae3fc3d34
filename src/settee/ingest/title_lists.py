"""Read a list of titles, such as a shelf or a streaming service's, and match it to a catalogue."""

from dataclasses import dataclass

import polars as pl

from settee.catalogue.index import TitleIndex
from settee.catalogue.matching import Match, Matcher
from settee.catalogue.titles import display_title
from settee.data import Dataset
from settee.ingest.formats import files
from settee.ingest.formats.delimited import decode_text
from settee.ingest.formats.table import Header, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.parsing import read_raw
from settee.ingest.schema.headings import SPELLINGS, TITLES
from settee.ingest.values.cells import key
from settee.support.errors import SetteeError, quoted, some_of
from settee.support.files import StrPath

_HEADINGS = {
    "title": [*TITLES.split(), "name", "titles", "films", "movies", *SPELLINGS["item"]],
    "year": SPELLINGS["year"],
    "imdb": [*SPELLINGS["imdb"], "const", "tconst"],
    "tmdb": SPELLINGS["tmdb"],
}
_BINARY = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # Parquet and workbooks
_BULLET = r"^([-*\u2022]|[0-9]+[.)])\s+"


@dataclass(frozen=True)
class TitleList:
    items: list[str]  # the ids of the titles that were matched
    unmatched: list[str]  # each other title, with what it may be


def read_title_list(path: StrPath, data: Dataset) -> TitleList:
    """Match a text file with a title on each line, or a table with a column of titles.

    Years and IMDb or TMDb ids are used where they are given. A list of item ids works too.
    """
    file = files.gunzip(files.File.at(files.existing(str(path))))
    rows = _read_rows(file).with_columns(pl.all().str.strip_chars().replace("", None))
    rows = rows.drop_nulls("title").unique(maintain_order=True)
    if rows.is_empty():
        raise SetteeError(f"{file.name} lists no titles.")
    is_id = rows["title"].is_in(data.items.names.implode())
    if not is_id.all():  # then a number, such as 300, is a title
        is_id &= ~rows["title"].str.contains("^[0-9]+$")
    items, unmatched = rows["title"].filter(is_id).to_list(), []
    titles = rows.filter(~is_id).with_row_index("item")
    if "imdb" not in titles.columns:
        titles = titles.with_columns(imdb=pl.col("title").str.extract(r"\b(tt[0-9]{7,})\b"))
    records = TitleIndex(titles).records()
    for match in Matcher(TitleIndex(data.catalogue), records).match(records):
        if match.is_certain:
            items.append(match.candidates[0].id)
        else:
            unmatched.append(_describe(match))
    return TitleList(list(dict.fromkeys(items)), unmatched)


def _read_rows(file: files.File) -> pl.DataFrame:
    """The column `title`, and any others of _HEADINGS, as text."""
    is_text = file.read(4) not in _BINARY
    lines = pl.Series("title", decode_text(file, None)[0].split("\n") if is_text else [], pl.String)
    cells = lines.head(30).str.extract_all(r"[^,;\t|{}:]+").explode().drop_nulls()
    # Titles hold commas and quotes, so text is parsed as a table only if it has a header.
    if not is_text or any(key(cell) in _HEADINGS["title"] for cell in cells):
        table, _ = next(read_raw(file, ReadOptions(), None))
        if (header := _find_header(table)) or not is_text:
            header = (
                header or table.header or Header(-1, [""] * max(map(len, table.top), default=1))
            )
            columns = _find_columns(header) or {"title": 0}
            found = {name: pl.col(str(place)).cast(pl.String) for name, place in columns.items()}
            return table.below(header, {}).select(**found)
    lines = lines.str.strip_chars(" \t,;").str.replace(_BULLET, "")
    lines = lines.str.replace(r'^"(.*)"([,;\t].*)?$', "$1$2").str.replace_all('""', '"')
    lines = lines.str.replace(r"[,;\t] *([12][0-9]{3})$", " ($1)").filter(lines != "")
    return lines[int(len(lines) and key(lines[0]) in _HEADINGS["title"]) :].to_frame()


def _find_header(table: RawTable) -> Header | None:
    """The row that names most columns. In text, one of a single cell is read as a line instead."""
    headers = [header for header in table.candidate_headers() if _find_columns(header)]
    if table.unit == "line":
        headers = [header for header in headers if sum(map(bool, header.headings)) > 1]
    return max(headers, key=lambda header: len(_find_columns(header)), default=None)


def _find_columns(header: Header) -> dict[str, int]:
    keys = [key(heading) for heading in header.headings]
    found = {
        name: next((keys.index(spelling) for spelling in spellings if spelling in keys), -1)
        for name, spellings in _HEADINGS.items()
    }
    return {name: place for name, place in found.items() if min(place, found["title"]) >= 0}


def _describe(match: Match) -> str:
    choices = some_of(match.doubts, 3, lambda item: display_title(item.label))
    return quoted(match.row.label) + (f", which may be {choices}" if choices else "")
