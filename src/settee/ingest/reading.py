"""`settee.read`: from any mix of folders, files and frames to one Dataset."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from settee.data import Dataset, Scale, Tables, as_id, build
from settee.ingest.discovery import gather
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.combining import combine
from settee.ingest.options import ReadOptions
from settee.ingest.parsed import ParsedSource
from settee.ingest.parsing import Reader
from settee.ingest.schema.corners import Known, UnorientedError
from settee.ingest.summary import acquaintance, lookalikes
from settee.ingest.values.roster import with_lookalikes
from settee.support.errors import SetteeError, check_choice, quoted
from settee.support.files import StrPath
from settee.support.progress import track
from settee.viewing import derive_ratings

TABLES = (
    *("items", "people", "groups", "relations", "guide", "views", "history", "watchlist"),
    *("blocked", "validation", "ratings"),
)
_SETTLING = ("rows", "dates", "decimal", "encoding", "sheet", "zone")


def read(*sources: Any, **options: Any) -> Dataset:
    """A Dataset from folders, files, `NAME=FILE` exports, frames or {person: {item: rating}}.

    A source's content says what it holds. To say so yourself, pass it as `ratings`, `groups`,
    `history`, `items`, `people`, `relations`, `watchlist`, `views` or `guide`. Other keywords:

    scale: (low, high). By default, the narrowest usual scale that fits.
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
    names: Iterable[Any] | None = None,
    min_minutes: float | None = None,
    accounts: Mapping[str, Sequence[str]] | None = None,
    aliases: StrPath | Aliases | None = None,
    scheduler: str | None = None,
    **others: Any,
) -> Tables:
    """As `read`, but the tidy tables with their text ids."""
    for keyword in others:
        keywords = (*TABLES, *_SETTLING, "scale", "names", "min_minutes", "accounts", "aliases")
        check_choice("option", keyword, keywords)
    scale = None if scale is None else Scale.parse(scale)
    options = ReadOptions(
        **{name: others[name] for name in _SETTLING if name in others}, scale=scale
    )
    wanted: list[tuple[Any, str | None]] = [(source, None) for source in sources]
    wanted += [(others[name], name) for name in TABLES if others.get(name) is not None]
    if not wanted:
        raise SetteeError("Name something to read: a folder, a file or a frame.")
    if accounts is not None:
        wanted.append((accounts, "groups"))
    if not isinstance(aliases, Aliases | str | os.PathLike | None):
        raise SetteeError(f"aliases is the path of a CSV file, not {quoted(aliases)}.")

    known = Known([pl.Series([as_id(name) for name in names or ()], dtype=pl.String)])
    parts = _parts(wanted, Reader(options, known, is_alone=len(wanted) == 1))
    answers = aliases if isinstance(aliases, Aliases) else Aliases.at(aliases)
    combined = combine(parts, scale, answers)
    tables = derive_ratings(
        combined, min_minutes=min_minutes, zone=options.zone, scheduler=scheduler
    )
    if "views" in combined:
        tables = _with_lookalike_viewers(tables, combined)
    unsaved = [] if answers is aliases else answers.save()
    if any(part.source and "views" in part.tables for part in parts):
        tables = _without_glimpses(tables, combined["views"]["series"], parts)
    notes = [*unsaved, *lookalikes(tables), *acquaintance(tables, parts)]
    return replace(tables, report=tables.report.note(*notes))


def _parts(wanted: Sequence[tuple[Any, str | None]], reader: Reader) -> list[ParsedSource]:
    """In the order given. A source is read again if a later one tells its way or its time zone."""
    found: list[list[ParsedSource] | None] = []
    for source, table in track(wanted, "Reading", len(wanted)):
        try:
            parts = gather(source, reader, table)
        except UnorientedError:
            found.append(None)
            continue
        zones = [zone for part in parts for zone in part.tables["log_rules"]["zone"].drop_nulls()]
        if reader.options.zone is None and zones:
            reader = replace(reader, options=replace(reader.options, zone=zones[-1]))
            found = [None] * len(found)
        found.append(parts)
    return [
        part
        for (source, table), parts in zip(wanted, found, strict=True)
        for part in (gather(source, reader, table) if parts is None else parts)
    ]


def _with_lookalike_viewers(tables: Tables, given: Tables) -> Tables:
    """Digesting a log lists those who watched too little for a rating."""
    listed = tables["people"]["person"]
    added = listed.filter(~listed.is_in(given["people"]["person"].implode()))
    twins = with_lookalikes(added, given["views"]["person"])
    twins = twins.remove(pl.col("person").is_in(listed.implode()))
    return tables + Tables({"people": twins}) if len(twins) else tables


def _without_glimpses(tables: Tables, logged: pl.Series, parts: list[ParsedSource]) -> Tables:
    """An exported log's titles that nobody watched for long enough are no items to recommend."""
    listed = [part.tables["items"]["item"] for part in parts if part.source is None]
    used = [tables[name]["item"] for name in ("ratings", "history", "watchlist")]
    item = pl.col("item")
    is_glimpsed = item.is_in(logged.implode())
    items = tables["items"].remove(is_glimpsed & ~item.is_in(pl.concat(listed + used).implode()))
    return replace(tables, frames={**tables.frames, "items": items})
