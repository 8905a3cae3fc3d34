"""Finds and parses the data in each source that a caller names: a path, a frame or a mapping."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import Any

import polars as pl

from settee.data import SCHEMAS, Dataset, ReadReport, Tables
from settee.ingest.formats import files
from settee.ingest.formats.files import File
from settee.ingest.formats.frames import read_frame, read_records
from settee.ingest.merge.guides import add_tables, with_latest_guide
from settee.ingest.options import ReadOptions
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.parsing import parse_file, parse_table, read_raw, table_in
from settee.ingest.people import assign_name, respell_people
from settee.ingest.schema.infer import infer_export
from settee.ingest.schema.infer_grid import UnorientedError
from settee.ingest.schema.mapping import read_mapping
from settee.ingest.sources.benchmarks import read_layout
from settee.ingest.writing import ALIASES, MANIFEST, apply_manifest, tables_of
from settee.support.errors import SetteeError, quoted

Parser = Callable[[ReadOptions], list[ParsedSource]]

_DATA = re.compile(r"\.(csv|tsv|txt|dat|data|parquet|xlsx|xls|json|xml|xmltv|inter|item|gz|zip)$")
_NOT_DATA = re.compile(r"readme.*|license.*|tags|users|genome-.*|checksums|settee-aliases")
# The names that exports give their own files and folders, which say nothing of whose they are.
_STANDARD_NAME = re.compile(
    r"(?i)(ratings?|diary|watched|watchlist|reviews|history|films|likes|lists|collection)"
    r"([-_](movies|shows|seasons|episodes|history|watchlist|\d+))*|lists?-.*|favorites-.*"
)


def parse_each(parsers: Iterable[Parser], options: ReadOptions) -> list[list[ParsedSource]]:
    """Parse each source by itself. Only a grid with no direction then sees the others' names."""
    parsed: list[list[ParsedSource]] = []
    waiting = {}
    for number, parse in enumerate(parsers):
        parsed.append([])
        try:
            parsed[number] = parse(options)
        except UnorientedError:
            waiting[number] = parse
        for zone in chain(
            *(one.tables["log_rules"]["zone"].drop_nulls() for one in parsed[number])
        ):
            options = replace(options, zone=options.zone or zone)
    for number, parse in waiting.items():
        tables = [one.tables for one in chain(*parsed)]
        columns = (
            c for t in tables for f in t.frames.values() for c in f if c.name in ("item", "title")
        )
        items = chain(*(column.drop_nulls().unique().cast(pl.String) for column in columns))
        people = (*options.people, *people_in(tables))
        parsed[number] = parse(replace(options, people=people, items=(*options.items, *items)))
    return respell_people(parsed, options.people)


def parse_source(source: Any, kind: str | None, options: ReadOptions) -> list[ParsedSource]:
    """`kind` is the keyword that the source was given under, if any."""
    name = kind or "the table"
    if isinstance(source, str | os.PathLike):
        return _parse_path(os.fsdecode(source), kind, options)
    if isinstance(source, Dataset | Tables):
        tables = tables_of(source)
        if not tables.report.read:
            rows = sum(map(len, tables.frames.values()))
            tables = replace(tables, report=tables.report + ReadReport.of(name, rows))
        return [ParsedSource(name, tables)]
    if isinstance(source, Mapping):
        if kind == "groups" and all(isinstance(some, list | tuple) for some in source.values()):
            members = [
                {"group": group, "person": one} for group, some in source.items() for one in some
            ]
            table = replace(read_records(members, name), exact=True)
            return [parse_table(table, ReadOptions(), "me", kind)] if members else []
        if kind not in (None, "ratings"):
            raise SetteeError(f"Give {kind} as a path or a frame.")
        return [ParsedSource(name, read_mapping(source, name))]
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc"):
        if getattr(source, "ndim", 2) == 2 or source.index.nlevels > 1:
            return [parse_table(read_frame(source, name), options, "me", kind)]
    elif isinstance(source, list | tuple) and source:
        if isinstance(source[0], Mapping):
            return [parse_table(read_records(source, name), options, "me", kind)]
        if kind and all(isinstance(row, list | tuple) for row in source):
            return parse_source([_as_record(row, kind) for row in source], kind, options)
        if all(isinstance(path, str | os.PathLike) for path in source):
            return [one for path in source for one in parse_source(path, kind, options)]
    raise SetteeError(
        "Give a path, a polars or pandas frame, or {person: {item: rating}}, "
        f"not a {type(source).__name__}: {quoted(source)}."
    )


def _as_record(row: Sequence[object], kind: str) -> dict[str, object]:
    """Name the values of a row such as ("Ada", "Up", 4), in the order of the table's columns."""
    if len(row) > len(SCHEMAS[kind]):
        raise SetteeError(f"A row of {kind} is {', '.join(SCHEMAS[kind])}, not {quoted(row)}.")
    return dict(zip(SCHEMAS[kind], row, strict=False))


def _parse_path(text: str, kind: str | None, options: ReadOptions) -> list[ParsedSource]:
    """Parse PATH or NAME=PATH, either with #PROFILE after it."""
    name = profile = None
    if not os.path.lexists(text) and (match := re.fullmatch(r"([^=/\\]+)=(.+)", text)):
        name, text = match[1].strip(), match[2]
    if not os.path.lexists(text) and os.path.lexists(text.rpartition("#")[0]):
        text, _, profile = text.rpartition("#")
    path = files.existing(text)
    if not path.is_dir():
        parsed = parse_any_file(File.at(path), options, kind)
    elif (tables := read_layout(path)) is not None:
        parsed = [ParsedSource(str(path), tables)]
    else:
        parsed = _parse_tree(files.walk_levels(path), options, str(path))
    return assign_name(parsed, name, profile, text)


def parse_any_file(file: File, options: ReadOptions, kind: str | None = None) -> list[ParsedSource]:
    """Parse a file, which may be gzipped or an archive."""
    if (members := files.open_archive(file)) is not None:
        return _parse_tree(files.group_by_depth(members), options, file.name)
    file = files.gunzip(file)
    return _join(parse_file(file, options, _owner(file), kind), file.name)


def _parse_tree(
    levels: Iterable[list[File]], options: ReadOptions, name: str
) -> list[ParsedSource]:
    """Parse the shallowest level that holds data, so not Letterboxd's `deleted` folder."""
    for level in levels:
        if parsed := _parse_level(level, options, name):
            return parsed
    raise SetteeError(
        f"{name} holds no data: no file named ratings, history, views, guide or items "
        "(CSV, TSV, Parquet or xlsx), and no export that Settee knows."
    )


def _parse_level(level: list[File], options: ReadOptions, name: str) -> list[ParsedSource]:
    manifest = next((file for file in level if file.place.name == MANIFEST), None)
    data = [files.gunzip(file) for file in level if _is_data(file)]
    if manifest or len(data) > 1:  # a list of columns cannot be meant for each of several tables
        options = replace(options, order=(), imported=manifest is not None)
    named = sorted(filter(table_in, data), key=lambda file: table_in(file) == "ratings")
    filled = [f for f in named if not re.fullmatch(rb"\s*\[\s*\]\s*", f.read(99))]  # not JSON's []
    parsers = (partial(parse_file, f, owner=_owner(f), kind=table_in(f)) for f in filled)
    each = parse_each(parsers, options)
    tidy = [file for file, some in zip(filled, each, strict=True) if not some[0].source]
    _check_one_data_set(tidy, name)
    exports = [file for file in data if file not in named and _is_export(file, options)]
    unread = [file for file in data if file not in named and file not in exports]
    parsed = _join([*chain(*each), *chain(*(parse_any_file(f, options) for f in exports))], name)
    if not parsed and len(unread) == 1:
        return parse_any_file(unread[0], options)
    if parsed and parsed[0].source is None:
        if unread:
            names = quoted(", ".join(file.place.name for file in unread))
            parsed[0] = parsed[0].with_note(f"{name}: not read: {names}.")
        if manifest:
            parsed[0] = replace(parsed[0], tables=apply_manifest(manifest, parsed[0].tables))
    return parsed


def _check_one_data_set(tables: list[File], name: str) -> None:
    if len(folders := {file.place.parent for file in tables}) > 1:
        raise SetteeError(f"{name} holds several data sets, such as {min(folders)}. Name one.")
    seen: dict[tuple[str, str | None], File] = {}
    for file in tables:
        if (first := seen.setdefault((file.stem, table_in(file)), file)) is not file:
            raise SetteeError(f"{first.name} and {file.name} are the same table. Move one away.")


def _is_data(file: File) -> bool:
    is_other = file.place.name in (MANIFEST, ALIASES) or _NOT_DATA.fullmatch(file.stem)
    return not is_other and _DATA.search(file.place.name.lower()) is not None


def _is_export(file: File, options: ReadOptions) -> bool:
    """Check whether a file with no telling name is an export or a guide. It may be anything."""
    # An error matters only in a file that is named as an export's own.
    with suppress(*() if _STANDARD_NAME.fullmatch(file.stem) else [SetteeError]):
        if file.is_xml:
            return re.search(rb"<tv[\s>]", file.read(2**12).replace(b"\0", b"")) is not None
        if (members := files.open_archive(file)) is not None:
            return any(_is_export(member, options) for member in members if _is_data(member))
        if not (file.is_packed and file.is_zip):
            return any(infer_export(table, options) for table, _ in read_raw(file, options, None))
    return False


def _join(parsed: list[ParsedSource], name: str) -> list[ParsedSource]:
    """Join the tidy tables of one folder or workbook, which share their ids. Exports come last."""
    tidy = [one for one in parsed if one.source is None]
    if len(tidy) > 1:
        tidy = sorted(with_latest_guide(tidy), key=lambda one: set(one.tables.frames) != {"items"})
        plans = tuple(plan for one in tidy for plan in one.plans)
        tidy = [ParsedSource(name, reduce(add_tables, (one.tables for one in tidy)), plans=plans)]
    return tidy + [one for one in parsed if one.source]


def _owner(file: File) -> str:
    """Name an export's person after its file or folder."""
    names = [file.place.stem, *reversed(file.place.parts[:-1])]
    return next((name for name in names if not _STANDARD_NAME.fullmatch(name)), "me")
