"""From each source that a caller names, be it a path, a frame or NAME=FILE, to its parts."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import polars as pl

from settee.data import SCHEMAS, Dataset, ReadReport, Tables
from settee.ingest.formats import files
from settee.ingest.formats.files import File
from settee.ingest.formats.table import frame_page, records_page
from settee.ingest.merge.guides import with_latest_guide
from settee.ingest.parsed import ParsedSource
from settee.ingest.parsing import Reader, is_xml, table_in
from settee.ingest.profiles import named
from settee.ingest.schema.headers import recognised
from settee.ingest.schema.mapping import read_mapping
from settee.ingest.sources import Source
from settee.ingest.sources.benchmarks import read_layout
from settee.ingest.writing import ALIASES, MANIFEST, stated, tables_of
from settee.support.errors import SetteeError, quoted

_DATA = re.compile(r"\.(csv|tsv|txt|dat|data|parquet|xlsx|xls|json|xml|xmltv|inter|item|gz|zip)$")
_BESIDE_RELEASES = re.compile(r"readme.*|license.*|tags|users|genome-.*|checksums|settee-aliases")
# Names that an export gives its own files and folders, and so say nothing of whose they are.
_ANYONES = re.compile(
    r"(?i)(ratings?|diary|watched|watchlist|reviews|history|films|likes|lists|collection)"
    r"([-_](movies|shows|seasons|episodes|history|watchlist|\d+))*"
)


def gather(source: Any, reader: Reader, table: str | None = None) -> list[ParsedSource]:
    """`table` is the keyword that the source was given under, if any."""
    name = table or "the table"
    if isinstance(source, str | os.PathLike):
        return _named_path(os.fsdecode(source), reader, table)
    if isinstance(source, Dataset | Tables):
        tables = tables_of(source)
        if not tables.report.read:
            rows = sum(map(len, tables.frames.values()))
            tables = replace(tables, report=tables.report + ReadReport.of(name, rows))
        return [ParsedSource(name, reader.known.learn(tables))]
    if isinstance(source, Mapping):
        return [_mapping(source, reader, table)]
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc"):
        if getattr(source, "ndim", 2) == 2 or source.index.nlevels > 1:
            return [reader.page(frame_page(source, name), "me", table)]
    elif isinstance(source, list | tuple) and source:
        if isinstance(source[0], Mapping):
            return [reader.page(records_page(list(source), name), "me", table)]
        if table and all(isinstance(row, list | tuple) for row in source):
            return gather([_record(row, table) for row in source], reader, table)
        if all(isinstance(path, str | os.PathLike) for path in source):
            return [part for path in source for part in gather(path, reader, table)]
    raise SetteeError(
        "Give a path, a polars or pandas frame, or {person: {item: rating}}, "
        f"not a {type(source).__name__}: {quoted(source)}."
    )


def _record(row: Sequence[Any], table: str) -> dict[str, Any]:
    """A row such as ("Ada", "Up", 4), whose values come in the order of the table's columns."""
    columns = list(SCHEMAS[table])
    if len(row) > len(columns):
        raise SetteeError(f"A row of {table} is {', '.join(columns)}, not {quoted(row)}.")
    return dict(zip(columns, row, strict=False))


def _mapping(source: Mapping[Any, Any], reader: Reader, table: str | None) -> ParsedSource:
    name = table or "the table"
    if table == "groups" and all(isinstance(people, list | tuple) for people in source.values()):
        rows = [{"group": group, "person": one} for group, many in source.items() for one in many]
        page = replace(records_page(rows, name), exact=True)
        return reader.page(page, "me", table) if rows else ParsedSource(name, Tables())
    if table not in (None, "ratings"):
        raise SetteeError(f"Give {table} as a path or a frame.")
    return ParsedSource(name, reader.known.learn(read_mapping(source, name)))


def _named_path(text: str, reader: Reader, table: str | None) -> list[ParsedSource]:
    """PATH or NAME=PATH, either with #PROFILE after it."""
    name = profile = None
    if not os.path.lexists(text) and (match := re.fullmatch(r"([^=/\\]+)=(.+)", text)):
        name, text = match[1].strip(), match[2]
    if not os.path.lexists(text) and os.path.lexists(text.rpartition("#")[0]):
        text, _, profile = text.rpartition("#")
    path = files.existing(text)
    parts = _folder(path, reader) if path.is_dir() else in_file(File.at(path), reader, table)
    return named(parts, name, profile, text)


def in_file(file: File, reader: Reader, table: str | None = None) -> list[ParsedSource]:
    if (members := reader.archived(file)) is not None:
        return _shallowest(files.archive_levels(members), reader, file.name)
    return _joined(reader.file(file, _owner(file), table), file.name)


def _folder(path: Path, reader: Reader) -> list[ParsedSource]:
    if (tables := read_layout(path)) is not None:
        return [ParsedSource(str(path), reader.known.learn(tables))]
    return _shallowest(files.levels(path), reader, str(path))


def _shallowest(levels: Iterable[list[File]], reader: Reader, name: str) -> list[ParsedSource]:
    """The data nearest the top. That leaves out folders such as Letterboxd's `deleted`."""
    for level in levels:
        if parts := _level(level, reader, name):
            return parts
    raise SetteeError(
        f"{name} holds no data: no file named ratings, history, views, guide or items "
        "(CSV, TSV, Parquet or xlsx), and no export that Settee knows."
    )


def _level(level: list[File], reader: Reader, name: str) -> list[ParsedSource]:
    manifest = next((file for file in level if file.place.name == MANIFEST), None)
    reader = replace(reader, is_alone=False)
    if manifest:
        reader = replace(reader, options=replace(reader.options, imported=True))
    data = [reader.unpacked(file) for file in level if _is_data(file)]
    # A grid comes last, since the other files may say which way it runs.
    tables = sorted(filter(table_in, data), key=lambda file: table_in(file) == "ratings")
    parts, unread = [], []
    for file in tables:
        if file.place.suffix == ".json" and re.fullmatch(rb"\s*\[\s*\]\s*", file.read(99)):
            continue  # an export with nothing of this kind
        parts += [(file, part) for part in reader.file(file, _owner(file))]
    _check_one_data_set([file for file, part in parts if part.source is None], name)
    for file in data:
        if file not in tables and _is_export(file, reader):
            parts += [(file, part) for part in in_file(file, reader)]
        elif file not in tables:
            unread.append(file)
    if not parts and len(unread) == 1:
        return in_file(unread[0], reader)
    found = _joined([part for _, part in parts], name)
    if found and found[0].source is None:
        if unread:
            names = quoted(", ".join(file.place.name for file in unread))
            found[0] = found[0].with_note(f"{name}: not read: {names}.")
        if manifest:
            found[0] = replace(found[0], tables=stated(manifest, found[0].tables))
    return found


def _check_one_data_set(tables: list[File], name: str) -> None:
    if len(homes := {file.place.parent for file in tables}) > 1:
        raise SetteeError(f"{name} holds several data sets, such as {min(homes)}. Name one.")
    seen: dict[tuple[str, str | None], File] = {}
    for file in tables:
        if (first := seen.setdefault((file.stem, table_in(file)), file)) is not file:
            raise SetteeError(f"{first.name} and {file.name} are the same table. Move one away.")


def _is_data(file: File) -> bool:
    is_aside = file.place.name in (MANIFEST, ALIASES) or _BESIDE_RELEASES.fullmatch(file.stem)
    return not is_aside and _DATA.search(file.place.name.lower()) is not None


def _is_export(file: File, reader: Reader) -> bool:
    """Whether a file with no telling name is an export or a guide. Other files may be anything."""
    try:
        if is_xml(file):
            return re.search(rb"<tv[\s>]", file.read(2**12).replace(b"\0", b"")) is not None
        if file.is_packed and file.read(2) == b"PK":
            return False
        if (members := reader.archived(file)) is not None:
            return any(_is_export(member, reader) for member in members if _is_data(member))
        found = [recognised(page) for page, _ in reader.pages(file, None)]
    except SetteeError:
        if _ANYONES.fullmatch(file.stem):  # an export's own file is damaged
            raise
        return False
    return any(kind and isinstance(kind[1], Source) for kind in found)


def _joined(parts: list[ParsedSource], name: str) -> list[ParsedSource]:
    """The tidy tables of one folder or workbook share their ids."""
    tidy = [part for part in parts if part.source is None]
    if len(tidy) < 2:
        return tidy + [part for part in parts if part.source]
    catalogue_first = sorted(
        with_latest_guide(tidy), key=lambda part: set(part.tables.frames) != {"items"}
    )
    tables = reduce(add, (part.tables for part in catalogue_first))
    return [ParsedSource(name, tables), *(part for part in parts if part.source)]


def _owner(file: File) -> str:
    """A name for the person whose export this is, where none was given."""
    names = [file.place.stem, *reversed(file.place.parts[:-1])]
    return next((name for name in names if not _ANYONES.fullmatch(name)), "me")
