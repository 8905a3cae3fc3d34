"""What a file holds, judged by its content: an export, a guide, a tidy table or a grid."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import polars as pl

from settee.data import Tables
from settee.ingest.formats import files
from settee.ingest.formats.delimited import text_page
from settee.ingest.formats.files import File
from settee.ingest.formats.table import RawTable, parquet_page, workbook_pages
from settee.ingest.options import ReadOptions, settle
from settee.ingest.parsed import ParsedSource
from settee.ingest.schema import corners, grid, tidy
from settee.ingest.schema.headers import recognised
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.schema.workbooks import chosen_sheets
from settee.ingest.sources import Source, google_forms, movielens
from settee.ingest.sources.exports import read_export
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError
from settee.viewing import read_xmltv

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Reader:
    options: ReadOptions
    known: corners.Known
    limit: int = files.MOST_UNPACKED
    is_alone: bool = False  # the file is all that there is to read

    def unpacked(self, file: File) -> File:
        is_gzip = not file.is_packed and file.read(2) == b"\x1f\x8b"
        return files.gunzipped(file, self.limit) if is_gzip else file

    def archived(self, file: File) -> list[File] | None:
        """The files in it, if it is an archive other than a workbook."""
        if file.is_packed or not _is_zip(file):
            return None
        members = files.members(file, self.limit)
        is_workbook = any(re.search(r"/xl/workbook\.\w+$", member.name) for member in members)
        return None if is_workbook else members

    def file(self, file: File, person: str, table: str | None = None) -> list[ParsedSource]:
        """`table` is what the caller says that it holds; else its name may say."""
        file = self.unpacked(file)
        if is_xml(file):
            with file.open() as stream:
                return [ParsedSource(file.name, self.known.learn(read_xmltv(stream, file.name)))]
        pages = list(self.pages(file, table or table_in(file)))
        if table is None and len(pages) == 1 and self._is_misnamed(*pages[0]):
            pages = [(pages[0][0], None)]
        parts = [self.page(page, person, name) for page, name in pages]
        if file.stem in ("movies", "links") or file.place.name == "u.item":
            parts = [_with_films(part) for part in parts]
        return parts

    def pages(self, file: File, table: str | None) -> Iterator[tuple[RawTable, str | None]]:
        start = file.read(4)
        if start == b"PAR1":
            yield parquet_page(file), table
        elif start == _OLD_WORKBOOK or _is_zip(file):
            parts = files.members(file, self.limit) if _is_zip(file) else []
            sheets = workbook_pages(file, parts)
            yield from chosen_sheets(file.name, sheets, table, self.options.sheet)
        else:
            yield text_page(file, self.options), table

    def page(self, page: RawTable, person: str, table: str | None = None) -> ParsedSource:
        part = self._part(page, person, table)
        self.known.learn(part.tables)
        return part

    def _part(self, page: RawTable, person: str, table: str | None) -> ParsedSource:
        if not any(cell.strip() for row in page.top for cell in row):
            raise SetteeError(f"{page.name} is empty.")
        header, found = recognised(page, table) or (corners.header_of(page), None)
        if found is None and table not in (None, "ratings"):
            raise tidy.lacking(page.name, page.top[header], str(table))
        keys = [cells.key(heading) for heading in page.top[header]]
        if (table, found) == (None, "history") and {"start", "end"} <= set(
            tidy.places(keys, "views")
        ):
            raise tidy.lacking(page.name, page.top[header], "views")  # a log of households
        sheet = Sheet(page, header, self.options, tidy.hopes(keys, str(found)))
        if isinstance(found, Source):
            tables = read_export(sheet, found, person)
            return ParsedSource(page.name, tables, found, owner=_stand_in(tables, person))
        if found == "form":
            return ParsedSource(page.name, google_forms.read_form(sheet), has_own_scale=True)
        titled = tidy.names_by_title(keys)
        if found in ("own ratings", "own watchlist"):
            tables = tidy.read_tidy(sheet, str(found).removeprefix("own "), person)
            return ParsedSource(
                page.name, tables, has_own_scale=True, names_titles=titled, owner=person
            )
        if found is not None:
            return ParsedSource(page.name, tidy.read_tidy(sheet, found), names_titles=titled)
        if "rating" in sheet and not corners.is_grid_beside_a_rating(sheet, self.known):
            lacking = tidy.lacking(page.name, sheet.headings, "ratings")
            raise SetteeError(f"{lacking} If it is a grid: {settle('rows')}")
        return ParsedSource(
            page.name, grid.read_grid(sheet, self.known), has_own_scale=True, names_titles=titled
        )

    def _is_misnamed(self, page: RawTable, table: str | None) -> bool:
        """A club may call its grid "movies" or "watchlist". Beside other data, names must tell."""
        if table not in ("items", "watchlist") or not any(map(str.strip, chain(*page.top))):
            return False
        header = corners.header_of(page)
        names = pl.Series(page.top[header], dtype=pl.String).str.strip_chars()
        found = tidy.places([cells.key(name) for name in names], "ratings")
        return (
            (self.is_alone or self.known.fit(names, names.clear()) > 0)
            and "title" not in found
            and recognised(page) is None
            and corners.rated_columns(page, header, found.values(), TOP_MARK) > 1
        )


def table_in(file: File) -> str | None:
    """The table that a file's name promises."""
    by_suffix = {".inter": "ratings", ".item": "items"}.get(file.place.suffix.lower())
    return "ratings" if file.place.name == "u.data" else by_suffix or tidy.table_named(file.stem)


def is_xml(file: File) -> bool:
    return (
        re.match(rb"[\xef\xbb\xbf\xff\xfe\s]*<[?!t]", file.read(200).replace(b"\0", b""))
        is not None
    )


def _is_zip(file: File) -> bool:
    return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _stand_in(tables: Tables, person: str) -> str | None:
    named = [frame["person"] for frame in tables.frames.values() if "person" in frame.columns]
    return person if all((people == person).all() for people in named) else None


def _with_films(part: ParsedSource) -> ParsedSource:
    if set(part.tables.frames) != {"items"}:
        return part
    return part.with_frames(items=movielens.as_films(part.tables.frames["items"]))
