"""`settee.read`: from any mix of folders, files and frames to one Dataset."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from settee.data import Dataset, ReadReport, Scale, Tables, as_id, build
from settee.ingest.discovery import parse_each, parse_source
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.combining import combine
from settee.ingest.merge.extending import Link
from settee.ingest.options import ReadOptions, parse_columns, parse_names
from settee.ingest.parsed import ParsedSource
from settee.ingest.schema.ages import check_ages
from settee.ingest.schema.draft import MAIN_ROLES, find_role
from settee.ingest.schema.names import with_lookalikes
from settee.ingest.summary import describe, note_lookalikes, note_overlap
from settee.support.errors import SetteeError, check_choice, quoted, unknown
from settee.support.files import StrPath
from settee.support.progress import track
from settee.viewing import derive_ratings

TABLES = (
    *("items", "people", "groups", "relations", "guide", "views", "history", "watchlist"),
    *("blocked", "validation", "ratings"),
)
_FILE_OPTIONS = ("rows", "dates", "decimal", "encoding", "sheet", "zone")
_OTHER_OPTIONS = ("scale", "columns", "ignore", "names", "min_minutes", "accounts", "aliases")


def read(*sources: Any, **options: Any) -> Dataset:
    """Read folders, files, `NAME=FILE` exports, frames or {person: {item: rating}}.

    A source's content says what it holds. To say so yourself, pass it as `ratings`, `groups`,
    `history`, `items`, `people`, `relations`, `watchlist`, `views` or `guide`. Other keywords:

    scale: (low, high). By default, the narrowest usual scale that fits.
    columns: what the columns hold, in order, as ["person", "item", "rating"], or by heading, as
        {"Film": "item"}. ignore: the headings of columns, or of a grid's rows, to leave out.
    rows: "people" or "items", for a grid whose corner does not say.
    names: people known from elsewhere, which can also tell which way a grid runs.
    dates: "day-first", "month-first" or "year-first". decimal: "point" or "comma".
    encoding: for text that is not UTF-8, UTF-16 or Windows-1252. sheet: of a workbook.
    zone: of times that name none; UTC by default.
    min_minutes: how long a view must last to count; 15 by default.
    accounts: {account: [people]}, the shared accounts of a viewing log.
    aliases: a CSV file in which ambiguous titles are listed, and your answers are read.

    >>> read({"Ada": {"Up": 4, "Heat": 2}, "Bo": {"Up": 5}})
    <Dataset: 2 people, 2 items, 3 ratings from 1 to 5, 0 groups, 0 history rows>
    """
    data = build(read_tables(*sources, **options))
    if not len(data.items) and "views" not in data.frames:  # short views may be completed later
        raise SetteeError(f"There are no items in this data. {data.report}")
    return data


def read_tables(
    *sources: Any,
    scale: Any = None,
    columns: Any = None,
    ignore: Any = None,
    names: Iterable[Any] | None = None,
    min_minutes: float | None = None,
    accounts: Mapping[str, Sequence[str]] | None = None,
    aliases: StrPath | Aliases | None = None,
    scheduler: str | None = None,
    **others: Any,
) -> Tables:
    """Read as `read` does, but return the tidy tables with their text ids."""
    for keyword in others:
        check_choice("option", keyword, (*TABLES, *_FILE_OPTIONS, *_OTHER_OPTIONS))
    scale = None if scale is None else Scale.parse(scale)
    order, pairs = parse_columns(columns)
    options = ReadOptions(
        **{name: others[name] for name in _FILE_OPTIONS if name in others},
        scale=scale,
        order=order,
        pairs=pairs,
        ignore=parse_names(ignore),
        people=tuple(as_id(name) for name in names or ()),
    )
    wanted: list[tuple[Any, str | None]] = [(source, None) for source in sources]
    wanted += [(others[name], name) for name in TABLES if others.get(name) is not None]
    if not wanted:
        raise SetteeError("Name something to read: a folder, a file or a frame.")
    if accounts is not None:
        wanted.append((accounts, "groups"))
    if not isinstance(aliases, Aliases | str | os.PathLike | None):
        raise SetteeError(f"aliases is the path of a CSV file, not {quoted(aliases)}.")

    each = _parse_all(wanted, options)
    parts = list(chain(*each))
    _check_options_used(parts, options)
    check_ages([part.tables for part in parts if part.plans and not part.source])
    answers = aliases if isinstance(aliases, Aliases) else Aliases.at(aliases)
    combined = combine(parts, scale, answers)
    tables = derive_ratings(
        combined, min_minutes=min_minutes, zone=options.zone, scheduler=scheduler
    )
    if "views" in combined:
        tables = _with_lookalike_viewers(tables, combined)
    unsaved = [] if answers is aliases else answers.save()
    if any(part.source and "views" in part.tables for part in parts):
        tables = _drop_unwatched(tables, combined["views"]["series"], parts)
    notes = [*unsaved, *note_lookalikes(tables), *note_overlap(tables, parts)]
    understood = tuple(describe(some) for some in each if any(part.plans for part in some))
    report = (tables.report + ReadReport(understood=understood)).note(*notes)
    return replace(tables, report=report, link=Link.of(parts))


def _parse_all(
    wanted: list[tuple[Any, str | None]], options: ReadOptions
) -> list[list[ParsedSource]]:
    """Parse the sources. Imported data goes first, since its time zone holds for the others."""

    def is_imported(source: object) -> bool:
        if isinstance(source, str | os.PathLike):
            return str(source).endswith(".zip") or os.path.lexists(Path(source, "log_rules.csv"))
        return isinstance(source, Dataset | Tables)

    order = sorted(range(len(wanted)), key=lambda number: not is_imported(wanted[number][0]))
    parsers = (partial(parse_source, *wanted[number]) for number in order)
    parsed = parse_each(track(parsers, "Reading", len(order)), options)
    return [parsed[order.index(number)] for number in range(len(order))]


def _check_options_used(parts: list[ParsedSource], options: ReadOptions) -> None:
    """Refuse an entry of `columns` or `ignore` that fitted no table, as a misspelt one would."""
    plans = [plan for part in parts for plan in part.plans]
    used = {entry for plan in plans for entry in plan.used_options}
    known = [name.strip() for plan in plans if not plan.source for name in plan.header.headings]
    if options.order and options.order not in used:
        raise SetteeError("No table here takes a list of --columns. Name each, as in Film=item.")
    for name in options.ignore:
        if name not in used:
            raise unknown("column", name, known)
    for pair in options.pairs:
        if pair not in used:
            raise unknown("column", pair[bool(find_role(pair[0]))], [*known, *MAIN_ROLES])


def _with_lookalike_viewers(tables: Tables, given: Tables) -> Tables:
    """Complete the `people` rows made for those who watched too little for a rating."""
    listed = tables["people"]["person"]
    added = listed.filter(~listed.is_in(given["people"]["person"].implode()))
    twins = with_lookalikes(added, given["views"]["person"])
    twins = twins.remove(pl.col("person").is_in(listed.implode()))
    return tables + Tables({"people": twins}) if len(twins) else tables


def _drop_unwatched(tables: Tables, logged: pl.Series, parts: list[ParsedSource]) -> Tables:
    """Drop the titles of an exported log that nobody watched for long enough."""
    listed = [part.tables["items"]["item"] for part in parts if part.source is None]
    used = [tables[name]["item"] for name in ("ratings", "history", "watchlist")]
    item = pl.col("item")
    is_logged = item.is_in(logged.implode())
    items = tables["items"].remove(is_logged & ~item.is_in(pl.concat(listed + used).implode()))
    return replace(tables, frames={**tables.frames, "items": items})
