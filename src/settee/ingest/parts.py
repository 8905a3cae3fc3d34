"""What a file holds, judged by its content: an export, a guide, a tidy table or a grid."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from settee.data import ReadReport, Tables
from settee.ingest import cells, corners, files, grid, tidy
from settee.ingest.delimited import text_page
from settee.ingest.exports import read_export
from settee.ingest.files import File
from settee.ingest.options import Options, settle
from settee.ingest.pages import Page, parquet_page, workbook_pages
from settee.ingest.sheet import Sheet
from settee.ingest.slips import TOP_MARK
from settee.ingest.sources import Source, google_forms, movielens, source_of
from settee.support.errors import SetteeError, check_choice, quoted
from settee.viewing import read_xmltv

_WIDEST = 50_000
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, eq=False)
class Part:
    """Tables that share their ids and their scale."""

    name: str
    tables: Tables
    source: Source | None = None  # an export: its item ids mean nothing outside it
    stands_alone: bool = False  # a grid or one person's list: it has its own scale
    titled: bool = False  # its heading says that the items are titles
    by_title: bool = False  # its items are not the catalogue's ids, and have to be matched
    whose: str | None = None  # the stand-in name, where the file does not name its one person

    def changed(self, report: ReadReport | None = None, **frames: pl.DataFrame) -> "Part":
        """With these frames in place of its own, and perhaps another report."""
        old = self.tables
        tables = replace(old, frames={**old.frames, **frames}, report=report or old.report)
        return replace(self, tables=tables)

    def keeping(self, table: str, rows: pl.DataFrame, reason: str) -> "Part":
        """With only these rows of a table. The others count as skipped."""
        lost = len(self.tables.frames[table]) - len(rows)
        return self.changed(self.tables.report.skip(reason, lost), **{table: rows})

    def noted(self, note: str) -> "Part":
        return self.changed(self.tables.report.note(note))


@dataclass(frozen=True)
class Reader:
    options: Options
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

    def file(self, file: File, person: str, table: str | None = None) -> list[Part]:
        """`table` is what the caller says that it holds; else its name may say."""
        file = self.unpacked(file)
        if is_xml(file):
            with file.open() as stream:
                return [Part(file.name, self.known.learn(read_xmltv(stream, file.name)))]
        pages = list(self.pages(file, table or table_in(file)))
        if table is None and len(pages) == 1 and self._is_misnamed(*pages[0]):
            pages = [(pages[0][0], None)]
        parts = [self.page(page, person, name) for page, name in pages]
        if file.stem in ("movies", "links") or file.place.name == "u.item":
            parts = [_with_films(part) for part in parts]
        return parts

    def pages(self, file: File, table: str | None) -> Iterator[tuple[Page, str | None]]:
        start = file.read(4)
        if start == b"PAR1":
            yield parquet_page(file), table
        elif start == _OLD_WORKBOOK or _is_zip(file):
            parts = files.members(file, self.limit) if _is_zip(file) else []
            yield from self._chosen(file.name, workbook_pages(file, parts), table)
        else:
            yield text_page(file, self.options), table

    def page(self, page: Page, person: str, table: str | None = None) -> Part:
        part = self._part(page, person, table)
        self.known.learn(part.tables)
        return part

    def _part(self, page: Page, person: str, table: str | None) -> Part:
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
            return Part(page.name, tables, found, whose=_stand_in(tables, person))
        if found == "form":
            return Part(page.name, google_forms.read_form(sheet), stands_alone=True)
        titled = tidy.names_by_title(keys)
        if found in ("own ratings", "own watchlist"):
            tables = tidy.read_tidy(sheet, str(found).removeprefix("own "), person)
            return Part(page.name, tables, stands_alone=True, titled=titled, whose=person)
        if found is not None:
            return Part(page.name, tidy.read_tidy(sheet, found), titled=titled)
        if "rating" in sheet and not corners.is_grid_beside_a_rating(sheet, self.known):
            lacking = tidy.lacking(page.name, sheet.headings, "ratings")
            raise SetteeError(f"{lacking} If it is a grid: {settle('rows')}")
        return Part(page.name, grid.read_grid(sheet, self.known), stands_alone=True, titled=titled)

    def _is_misnamed(self, page: Page, table: str | None) -> bool:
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

    def _chosen(
        self, name: str, sheets: dict[str, Page], table: str | None
    ) -> Sequence[tuple[Page, str | None]]:
        if self.options.sheet is not None and len(sheets) > 1:
            check_choice("sheet", self.options.sheet, sheets)
            return [(sheets[self.options.sheet], table)]
        tables = [(page, tidy.table_named(sheet)) for sheet, page in sheets.items()]
        named = [
            (page, named)
            for page, named in tables
            if named and table in (None, named) and (named == "ratings" or recognised(page, named))
        ]
        filled = {sheet: page for sheet, page in sheets.items() if page.top}
        telling = [sheet for sheet, page in filled.items() if _looks_like_data(page, table)]
        others = [sheet for sheet in telling if not tidy.table_named(sheet)]
        has_more_ratings = len(named) == 1 and any(re.match("(?i)ratings", s) for s in others)
        if (
            named
            and (table or any(found != "items" for _, found in named))
            and not has_more_ratings
        ):
            return _with_unread_noted(named, name, others)
        if len(choices := telling or list(filled)) > 1:
            raise SetteeError(
                f"{name} has several sheets that could hold the data: {quoted(', '.join(choices))}."
                f" Name one with --sheet (in Python, sheet={quoted(choices[0])})."
            )
        if not choices:
            raise SetteeError(f"{name} is empty.")
        return [(sheets[choices[0]], table)]


def _with_unread_noted(
    pages: Sequence[tuple[Page, str]], name: str, unread: list[str]
) -> Sequence[tuple[Page, str]]:
    (first, table), *rest = pages
    notes = [f"{name}: sheets not read: {quoted(', '.join(unread))}."] if unread else []
    return [(replace(first, report=first.report.note(*notes)), table), *rest]


def recognised(page: Page, table: str | None = None) -> tuple[int, Source | str] | None:
    """The row that is the header, and the export or table that it announces."""
    if any(len(row) > _WIDEST for row in page.top):
        raise SetteeError(f"{page.name} has more than {_WIDEST:,} columns, which is the limit.")
    headers = [(row, [cells.key(cell) for cell in names]) for row, names in enumerate(page.top)]
    if table in (None, "ratings", "watchlist", "history", "views"):
        for row, keys in headers:
            source = source_of(keys)
            if source and not (source.spare and _has_raters(page, row, keys)):
                return row, source
    for row, keys in headers:
        if _is_caption(page, row):
            continue
        if table in (None, "ratings") and google_forms.is_form(page.top[row]):
            return row, "form"
        if table in (None, "ratings", "watchlist") and _is_personal(page, row, keys, table):
            return row, f"own {table or 'ratings'}"
        found = (table if tidy.fits(keys, table) else None) if table else tidy.table_of(keys)
        is_cornered = table in (None, "ratings") and corners.corner(page.top[row]) is not None
        if found and not (is_cornered and _is_rather_a_grid(page, row, keys, found)):
            return row, found
        if is_cornered:
            break
    return None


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


def _has_raters(page: Page, row: int, keys: list[str]) -> bool:
    """Whether a header has a column that a loosely declared export would drop."""
    found = tidy.places(keys, "ratings")
    named = {*found, *tidy.places(keys, "history")} & {"person", "rating", "group"}
    return bool(named or corners.rated_columns(page, row, found.values()))


def _is_personal(page: Page, row: int, keys: list[str], table: str | None) -> bool:
    """Titles with one column of ratings, and nobody's name."""
    found = tidy.places(keys, "ratings")
    if "group" in tidy.places(keys, "history") or "person" in found or "item" not in found:
        return False
    return table == "watchlist" or (
        "rating" in found and not corners.rated_columns(page, row, found.values())
    )


def _is_rather_a_grid(page: Page, row: int, keys: list[str], table: str) -> bool:
    """A grid's item may be called Game, Friend or Age, as a tidy column is."""
    found = tidy.places(keys, table)
    is_certain = (
        table == "items"
        or "rating" in found
        or any(keys[p].endswith("id") or keys[p] == "item" for p in found.values())
    )
    return not is_certain and corners.rated_columns(page, row, found.values()) > 1


def _is_caption(page: Page, row: int) -> bool:
    """A short row such as `Name, Film club`, above a wider table."""
    widths = [sum(bool(cell.strip()) for cell in names) for names in page.top[row : row + 6]]
    return len(widths) > 1 and widths[0] <= 2 and sorted(widths)[len(widths) // 2] > widths[0] + 1


def _looks_like_data(page: Page, table: str | None) -> bool:
    if recognised(page, table):
        return True
    header = page.top[corners.header_of(page)]
    return corners.corner(header) is not None and len([cell for cell in header if cell]) > 2


def _stand_in(tables: Tables, person: str) -> str | None:
    named = [frame["person"] for frame in tables.frames.values() if "person" in frame.columns]
    return person if all((people == person).all() for people in named) else None


def _with_films(part: Part) -> Part:
    if set(part.tables.frames) != {"items"}:
        return part
    return part.changed(items=movielens.as_films(part.tables.frames["items"]))
