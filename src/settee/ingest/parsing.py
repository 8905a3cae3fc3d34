"""Parses one file: bytes to raw tables, each table to a plan, and the plan to tidy tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from settee.data import Tables
from settee.ingest.formats import files
from settee.ingest.formats.delimited import read_text
from settee.ingest.formats.excel import read_workbook
from settee.ingest.formats.files import File
from settee.ingest.formats.frames import read_parquet
from settee.ingest.formats.table import RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.schema import headings
from settee.ingest.schema.apply import apply
from settee.ingest.schema.infer import infer, looks_like_data
from settee.ingest.sources import movielens
from settee.ingest.values.cells import key
from settee.support.errors import SetteeError, check_choice, quoted
from settee.viewing import read_xmltv


def parse_file(
    file: File, options: ReadOptions, owner: str, kind: str | None = None
) -> list[ParsedSource]:
    """`kind` is the tidy table that it must hold. `owner` is its person, if it names nobody."""
    if file.is_xml:
        with file.open() as stream:
            return [ParsedSource(file.name, read_xmltv(stream, file.name))]
    tables = list(read_raw(file, options, kind or table_in(file)))
    is_binding = kind is not None or len(tables) > 1
    parsed = [
        parse_table(table, options, owner, name if is_binding else None, name)
        for table, name in tables
    ]
    if file.stem in ("movies", "links") or file.place.name == "u.item":
        parsed = [
            one.with_frames(items=movielens.as_films(one.tables.frames["items"]))
            if set(one.tables.frames) == {"items"}
            else one
            for one in parsed
        ]
    return parsed


def parse_table(
    table: RawTable, options: ReadOptions, owner: str, kind: str | None, hint: str | None = None
) -> ParsedSource:
    plan = infer(table, options, kind, hint)
    tables: Tables = apply(table, plan, options, owner)
    is_owned = plan.is_personal or (plan.source and set(people_in([tables])) <= {owner})
    item = plan.columns.get("item")
    return ParsedSource(
        table.name,
        tables,
        plan.source,
        has_own_scale=plan.is_personal or plan.layout in ("wide", "form"),
        names_titles=item is not None and key(plan.heading(item)) in headings.TITLES.split(),
        owner=owner if is_owned else None,
        plans=(plan,),
    )


def table_in(file: File) -> str | None:
    """Find the tidy table that a file is named after."""
    by_suffix = {".inter": "ratings", ".item": "items"}.get(file.place.suffix.lower())
    return (
        "ratings" if file.place.name == "u.data" else by_suffix or headings.table_named(file.stem)
    )


def read_raw(
    file: File, options: ReadOptions, kind: str | None
) -> Iterator[tuple[RawTable, str | None]]:
    """Read a file's raw tables, each with the tidy table that it should hold."""
    start = file.read(4)
    if start == b"PAR1":
        yield read_parquet(file), kind
    elif file.is_zip or start == b"\xd0\xcf\x11\xe0":  # .xlsx or .xls
        sheets = read_workbook(file, files.list_members(file) if file.is_zip else [])
        yield from _choose_sheets(file.name, sheets, kind, options.sheet)
    else:
        yield read_text(file, options.encoding), kind


def _choose_sheets(
    name: str, sheets: dict[str, RawTable], kind: str | None, asked: str | None
) -> list[tuple[RawTable, str | None]]:
    """Choose the sheets that are named after tidy tables, else the only one that holds data."""
    if asked is not None and len(sheets) > 1:
        check_choice("sheet", asked, sheets)
        return [(sheets[asked], kind)]
    filled = {sheet: table for sheet, table in sheets.items() if table.candidate_headers()}
    named = [
        (table, found)
        for sheet, table in filled.items()
        if (found := headings.table_named(sheet)) and kind in (None, found)
        if found == "ratings" or looks_like_data(table, found)
    ]
    likely = [sheet for sheet, table in filled.items() if looks_like_data(table, kind)]
    others = [sheet for sheet in likely if not headings.table_named(sheet)]
    has_more_ratings = len(named) == 1 and any(re.match("(?i)ratings", s) for s in others)
    if named and (kind or any(found != "items" for _, found in named)) and not has_more_ratings:
        (first, found), *rest = named
        notes = [f"{name}: sheets not read: {quoted(', '.join(others))}."] if others else []
        return [(replace(first, report=first.report.note(*notes)), found), *rest]
    if len(choices := likely or list(filled)) > 1:
        raise SetteeError(
            f"{name} has several sheets that could hold the data: {quoted(', '.join(choices))}."
            f" Name one with --sheet (in Python, sheet={quoted(choices[0])})."
        )
    if not choices:
        raise SetteeError(f"{name} is empty.")
    return [(sheets[choices[0]], kind)]
