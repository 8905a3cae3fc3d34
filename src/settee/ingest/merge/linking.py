"""Replace the items of exports, and of other sources that use titles, with catalogue ids."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from settee.catalogue.ages import AGE_COLUMNS, certified_ages
from settee.catalogue.index import Record, TitleIndex
from settee.catalogue.library import find_held
from settee.catalogue.matching import Match, Matcher
from settee.catalogue.titles import YEAR, split_year
from settee.data import Tables, merge_rows
from settee.ingest.merge.aliases import NEW, SKIP, Aliases
from settee.ingest.merge.unmatched import list_candidates, mark_doubts_seen, report_unmatched
from settee.ingest.parsed import ParsedSource
from settee.support.progress import track

ITEM_COLUMNS = {
    "items": "item",
    "ratings": "item",
    "history": "item",
    "watchlist": "item",
    "blocked": "item",
    "validation": "item",
    "views": "series",
    "guide": "series",
    "occasions": "item",
    "group_occasions": "item",
}
_FOR_MATCHING_ONLY = ("own", "also")
_NOTHING_NEW = pl.all_horizontal(pl.exclude("item").is_null())


def item_ids(tables: Tables) -> pl.Series:
    """List the distinct items that any of the tables names."""
    used = (
        tables.frames[name][column].unique(maintain_order=True).cast(pl.String).alias("item")
        for name, column in ITEM_COLUMNS.items()
        if column in tables.frames.get(name, ())
    )
    ids = pl.concat([pl.Series("item", [], pl.String), *used])
    return ids.drop_nulls().unique(maintain_order=True)


@contextmanager
def _pause_gc() -> Iterator[None]:
    """Pause garbage collection. The index is many small objects, and holds no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_pause_gc()
def link_items(
    base: Tables, parts: list[ParsedSource], aliases: Aliases
) -> tuple[list[ParsedSource], Tables]:
    """Give the sources the item ids of `base`.

    Also returns the rows that this adds: new `items`, and `ratings` for doubtful matches.
    """
    known = _one_row_each(base)
    items = [_one_row_each(part.tables) for part in parts]
    rows = [TitleIndex(frame).records() for frame in items]
    catalogue = TitleIndex(known)
    matcher = Matcher(catalogue, chain(aliases.answers.values(), *rows))
    ids: list[dict[str, str | None]] = [{} for _ in parts]
    unmatched: list[list[Match]] = [[] for _ in parts]
    # Rows with a year go first, so that a bare title meets every item that it could be.
    rounds = [(dated, number) for dated in (True, False) for number in range(len(parts))]
    for dated, number in track(rounds, "Matching titles", len(rounds)):
        batch = (row for row in rows[number] if (row.year is not None) == dated)
        found, left = _resolve(batch, parts[number], matcher, aliases)
        ids[number] |= found
        unmatched[number] += left

    described = (
        _describe_items(part, frame, found, matcher)
        for part, frame, found in zip(parts, items, ids, strict=True)
    )
    frames = {"items": _keep_new_facts(pl.concat(described, how="diagonal_relaxed"), known)}
    linked = [_replace_items(part, found) for part, found in zip(parts, ids, strict=True)]
    by_source = dict(zip(parts, unmatched, strict=True))
    if len(seen := mark_doubts_seen(by_source, [base, *(part.tables for part in linked)])):
        frames["ratings"] = seen
    report = report_unmatched(by_source, catalogue.rows["year"]).note(*aliases.notes())
    return linked, Tables(frames, report)


def _describe_items(
    part: ParsedSource, items: pl.DataFrame, ids: dict[str, str | None], matcher: Matcher
) -> pl.DataFrame:
    """A source's `items` rows under their new ids."""
    numeral = pl.col("item").str.extract("^([0-9]+)$")  # as a title, it may be another's id
    items = items.with_columns(pl.col("title").fill_null(numeral))
    items = _map_ids(items, "item", ids).drop_nulls("item")
    if part.source is None:
        return items
    labels = [(item := matcher.items.get(name)) and item.label for name in items["item"]]
    items = items.drop(_FOR_MATCHING_ONLY, strict=False)
    return items.with_columns(title=pl.Series(labels, dtype=pl.String))


def names_items(part: ParsedSource) -> bool:
    """Whether a source does more with items than describe them."""
    return any(name in part.tables for name in ITEM_COLUMNS if name != "items")


def _one_row_each(tables: Tables) -> pl.DataFrame:
    items = merge_rows(tables["items"], "item")
    return item_ids(tables).to_frame().join(items, "item", "left", maintain_order="left")


def _resolve(
    rows: Iterable[Record], part: ParsedSource, matcher: Matcher, aliases: Aliases
) -> tuple[dict[str, str | None], list[Match]]:
    """Find each row's id, adding new items; None leaves it out. Also returns the unmatched."""

    def add(row: Record) -> str:
        return matcher.add(row, row.label if part.source else row.id)

    ids: dict[str, str | None] = {}
    unanswered = []
    for row in rows:
        answer, is_id = aliases.answer(row), part.source is None and row.id == row.title
        if answer and (chosen := _find_target(answer, matcher)):
            ids[row.id] = chosen
        elif is_id and not row.id.isdecimal() and row.id in matcher.ids:
            ids[row.id] = row.id
        elif answer and answer.id.lower() in (NEW, SKIP):
            ids[row.id] = add(row) if answer.id.lower() == NEW else None
        else:
            unanswered.append(row)
    unmatched = []
    for match in matcher.match(unanswered):
        row = match.row
        if match.is_certain:
            matcher.merge(match.candidates[0], row)
            ids[row.id] = match.candidates[0].id
            continue
        if match.candidates or names_items(part):  # a bare catalogue is expected to add items
            unmatched.append(match)
            if match.doubts:
                aliases.ask(row, list_candidates(match.doubts), part.name)
        ids[row.id] = None if match.candidates else add(row)
    return ids, unmatched


def _find_target(answer: Record, matcher: Matcher) -> str | None:
    """Find the item that an answer names: by its id, as it was listed, or by title and year."""
    for name in (answer.id, answer.id.partition(" = ")[0]):
        if name in matcher.ids:
            return name
    found = matcher.exact(answer)
    return found[0].id if len(found) == 1 else None


def _keep_new_facts(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Keep the facts that the catalogue lacks, and age limits that are stricter than its own.

    A library also keeps its titles and genres, which are what its owners see on the TV.
    """
    if (held := find_held(rows)) is not None:
        rows = rows[np.argsort(~held, kind="stable")]
    rows = rows.group_by("item", maintain_order=True).agg(pl.exclude("item").drop_nulls().first())
    theirs = rows.select("item").join(known, "item", "left", maintain_order="left")
    is_titled = (theirs["title"] != theirs["item"]).fill_null(False)
    is_known = {
        name: is_titled & theirs[name].is_not_null() for name in theirs.drop("item").columns
    }
    is_known["title"] = rows["item"].is_in(known["item"].implode())
    if (held := find_held(rows)) is not None:
        is_known |= {
            n: is_known[n] & pl.Series(~held) for n in ("title", "genres") if n in is_known
        }
        replaced = theirs["title"].set(~(is_titled & pl.Series(held)), None)
        rows = rows.with_columns(also=split_year(replaced)[0])  # for later matches, and for sequels
        if "year" in rows and known["title"].str.contains(YEAR).any():  # spell them all alike
            lacks_year = pl.lit(pl.Series(held)) & ~pl.col("title").str.contains(YEAR)
            dated = pl.when(lacks_year).then(pl.format("{} ({})", "title", "year"))
            rows = rows.with_columns(title=pl.coalesce(dated, "title"))
    is_stricter = certified_ages(theirs) >= np.nan_to_num(certified_ages(rows))
    is_known |= dict.fromkeys(AGE_COLUMNS, pl.Series(is_stricter))
    rows = rows.with_columns(
        pl.when(~is_old).then(name).alias(name) for name, is_old in is_known.items() if name in rows
    ).remove(_NOTHING_NEW & is_titled)
    return rows.select(
        _narrow_dtype(values) for values in rows if values.count() or values.name == "item"
    )


def _narrow_dtype(values: pl.Series) -> pl.Series:
    is_whole = values.dtype.is_float() and ((values % 1 == 0) & (values.abs() < 1e15)).all()
    return values.cast(pl.Int64) if is_whole else values


def _map_ids(frame: pl.DataFrame, column: str, ids: dict[str, str | None]) -> pl.DataFrame:
    old, new = (pl.Series(list(side), dtype=pl.String) for side in (ids, ids.values()))
    return frame.with_columns(pl.col(column).cast(pl.String).replace(old, new))


def _replace_items(part: ParsedSource, ids: dict[str, str | None]) -> ParsedSource:
    frames = {name: rows for name, rows in part.tables.frames.items() if name != "items"}
    part = replace(part, tables=replace(part.tables, frames=frames))
    for name, column in ITEM_COLUMNS.items():
        if column in frames.get(name, ()):
            rows = _map_ids(frames[name], column, ids)
            rows = rows.filter(rows[column].is_not_null() | frames[name][column].is_null())
            part = part.keep_rows(name, rows, "an ambiguous title (see the alias file)")
    return part
