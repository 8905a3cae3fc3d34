"""Which sheets of a workbook hold the data."""

import re
from collections.abc import Sequence
from dataclasses import replace

from settee.ingest.formats.table import RawTable
from settee.ingest.schema import corners, tidy
from settee.ingest.schema.headers import recognised
from settee.support.errors import SetteeError, check_choice, quoted


def chosen_sheets(
    name: str, sheets: dict[str, RawTable], table: str | None, asked: str | None
) -> Sequence[tuple[RawTable, str | None]]:
    """Each sheet to read, and the table that it should hold."""
    if asked is not None and len(sheets) > 1:
        check_choice("sheet", asked, sheets)
        return [(sheets[asked], table)]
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
    if named and (table or any(found != "items" for _, found in named)) and not has_more_ratings:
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
    pages: Sequence[tuple[RawTable, str]], name: str, unread: list[str]
) -> Sequence[tuple[RawTable, str]]:
    (first, table), *rest = pages
    notes = [f"{name}: sheets not read: {quoted(', '.join(unread))}."] if unread else []
    return [(replace(first, report=first.report.note(*notes)), table), *rest]


def _looks_like_data(page: RawTable, table: str | None) -> bool:
    if recognised(page, table):
        return True
    header = page.top[corners.header_of(page)]
    return corners.corner(header) is not None and len([cell for cell in header if cell]) > 2
