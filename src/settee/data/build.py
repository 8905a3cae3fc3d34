"""Build a Dataset from tidy tables, encoding text ids as integers."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
import polars as pl

from settee.data.dataset import Dataset
from settee.data.events import NO_TIME, Events
from settee.data.groups import Membership
from settee.data.ids import Ids, is_coded
from settee.data.report import REPEATED
from settee.data.scale import Scale
from settee.data.tables import SCHEMAS, Tables, merge_rows
from settee.support.arrays import Floats, offsets
from settee.support.errors import SetteeError, plain, quoted
from settee.support.threads import in_parallel

T = TypeVar("T")
R = TypeVar("R")

# The columns that name each kind of id. Earlier ones get lower numbers, and so win ties.
_NAMED_IN = {
    "person": ("ratings.person", "people.person", "groups.person", "watchlist.person"),
    "item": ("items.item", "ratings.item", "history.item", "watchlist.item", "guide.series"),
    "group": ("groups.group", "history.group"),
}
# Pairs of columns that should spell the same ids the same way.
_AGREEING = (
    ("groups.person", "ratings.person"),
    ("people.person", "ratings.person"),
    ("relations.person", "ratings.person"),
    ("relations.other", "ratings.person"),
    ("items.item", "ratings.item"),
    ("history.item", "ratings.item"),
    ("history.group", "groups.group"),
)
# Where two lookalikes are both listed, they are meant to differ.
_LISTED_IN = {"person": "people.person", "other": "people.person"}
# The tables that stay as frames, and the columns on which a later row replaces an earlier one.
_FRAME_KEYS = {
    "people": None,  # rows about one person merge
    "relations": ["person", "other"],
    "watchlist": ["person", "item"],
    "blocked": ["person", "item"],
    "views": None,
    "guide": None,
    "log_rules": None,
    "validation": None,
    "test": None,
}


def build(tables: Tables) -> Dataset:
    """Build a Dataset, inferring the scale and the kind of feedback unless they are given."""
    check_spellings(tables)
    ratings = pl.concat([_column(tables, "ratings.rating"), _column(tables, "history.rating")])
    feedback = tables.feedback or ("ratings" if ratings.count() else "consumed")
    scale = Scale(0, 1) if feedback == "consumed" else Scale.of(_extremes(ratings), tables.scale)
    empty = Dataset(
        people=Ids.of("person"),
        items=Ids.of("item"),
        groups=Ids.of("group"),
        ratings=Events.empty(),
        history=Events.empty(),
        membership=Membership(np.zeros(1, np.int64), np.empty(0, np.int32)),
        catalogue=Tables()["items"],
        scale=scale,
        feedback=feedback,
    )
    return extend(empty, tables)


def extend(data: Dataset, tables: Tables) -> Dataset:
    """Add rows to `data`. Its ids keep their numbers, so a fitted model still applies.

    The latest rating wins, and a new one with no time is the latest. History grows, and a group
    that is listed again gets those members. Items that were read by title are matched.
    A row about a known item or person changes only the columns that it fills.
    """
    if not isinstance(tables, Tables):
        raise SetteeError("Give the new rows as settee.ingest.read_tables(...) returns them.")
    if tables.link and len(data.items):
        tables = tables.link(tables, data.catalogue, data.scale)

    def add_ids(ids: Ids) -> Ids:
        places = [place for place in _NAMED_IN[ids.kind] if place.partition(".")[0] in tables]
        return ids.including(*(_column(tables, place) for place in places))

    people, items, groups = _map(add_ids, [data.people, data.items, data.groups], tables)
    repeats = 0

    def events(name: str, who: Ids, log: Events | None = None) -> Events:
        earlier: Events = getattr(data, name)
        if name not in tables:
            return earlier
        later = _encode_events(tables, name, who, items, data)

        def merge(rows: Events) -> Events:
            nonlocal repeats
            rows = rows.without_derived(later, log.rows_of(later.who)) if log else rows
            rows = (rows.without_replaced(later) if name == "ratings" else rows).including(later)
            kept = rows.latest() if name == "ratings" else rows
            repeats += len(rows) - len(kept)
            return kept

        return earlier.rewrite(later.who, merge)

    ratings = events("ratings", people, data.occasions)
    report = data.report + tables.report
    if repeats and report.read:
        report = report.skip(REPEATED, repeats)
    return replace(
        data,
        people=people,
        items=items,
        groups=groups,
        ratings=ratings,
        history=events("history", groups, data.group_occasions),
        occasions=events("occasions", people),
        group_occasions=events("group_occasions", groups),
        membership=_update_membership(data.membership, tables, groups, people),
        catalogue=_update_catalogue(data.catalogue, tables, items),
        frames=_update_frames(data, tables),
        report=report,
    )


def _column(tables: Tables, place: str) -> pl.Series:
    """Get "table.column". Ids that a reader has dictionary-encoded stay so, which saves time."""
    table, column = place.split(".")
    frame, kind = tables.frames.get(table, pl.DataFrame()), SCHEMAS[table][column]
    if column not in frame.columns:
        return pl.Series(column, dtype=kind).clear(len(frame))
    values = frame.get_column(column)
    return values if kind == pl.String and is_coded(values) else values.cast(kind)


def _map(work: Callable[[T], R], jobs: list[T], tables: Tables) -> list[R]:
    """Map `work` over `jobs`, in parallel if the tables are large."""
    is_large = any(len(frame) > 100_000 for frame in tables.frames.values())
    return list(in_parallel(work, jobs) if is_large else map(work, jobs))


def _extremes(ratings: pl.Series) -> Floats:
    return np.array([ratings.min(), ratings.max()], float)


def check_spellings(tables: Tables) -> None:
    """Raise an error if two tables spell one id differently, such as 9488 and 09488."""

    @cache
    def distinct(place: str) -> set[str]:
        return set(_column(tables, place).unique(maintain_order=True).cast(pl.String).to_list())

    for place, other in _AGREEING:
        if any(name.partition(".")[0] not in tables for name in (place, other)):
            continue
        here, there = distinct(place), distinct(other)
        master = _LISTED_IN.get(place.partition(".")[2])
        only_there = {plain(name): name for name in there - here - {None}}
        for name in sorted(here - there - {None}):
            match = only_there.get(plain(name))
            if match is not None and not (master and {name, match} <= distinct(master)):
                raise SetteeError(
                    f"{place.partition('.')[0]} says {quoted(name)} where "
                    f"{other.partition('.')[0]} says {quoted(match)}. Ids are text: "
                    "spell them the same way in both."
                )


def _encode_events(tables: Tables, name: str, who: Ids, items: Ids, data: Dataset) -> Events:
    def numbers(column: str) -> Any:
        if column == "rating" and (data.is_binary or column not in SCHEMAS[name]):
            return np.ones(len(tables.frames[name]), np.float32)
        values = _column(tables, f"{name}.{column}")
        if column == "rating":
            values = values.cast(pl.Float32)
            Scale.of(_extremes(values), data.scale)
            return values.to_numpy()
        if column == "time" and not values.count():
            return np.full(len(values), NO_TIME)
        if column == "time":
            return values.to_physical().fill_null(NO_TIME).to_numpy()
        return (items if column == "item" else who).encode(values)

    return Events(*_map(numbers, [who.kind, "item", "rating", "time"], tables))


def _update_membership(old: Membership, tables: Tables, groups: Ids, people: Ids) -> Membership:
    if "groups" not in tables and len(old) == len(groups):
        return old
    rows = tables["groups"].unique(maintain_order=True)
    listed = groups.encode(rows["group"])
    stays = ~np.isin(old.groups, listed)
    group = np.concatenate([old.groups[stays], listed])
    person = np.concatenate([old.people[stays], people.encode(rows["person"])])
    starts = offsets(np.bincount(group, minlength=len(groups)))
    return Membership(starts, person[np.argsort(group, kind="stable")])


def _update_catalogue(old: pl.DataFrame, tables: Tables, items: Ids) -> pl.DataFrame:
    if "items" not in tables and len(old) == len(items):
        return old
    listed = items.encode(tables["items"]["item"])
    touched = np.union1d(listed[listed >= 0], np.arange(len(old), len(items)))
    rows = pl.concat([old[touched[touched < len(old)]], tables["items"]], how="diagonal_relaxed")
    new = items.decode(touched).to_frame()
    new = new.join(merge_rows(rows, "item"), "item", "left", maintain_order="left")
    new = new.with_columns(pl.col("title").fill_null(pl.col("item")))
    order = np.arange(len(items))
    order[touched] = len(old) + np.arange(len(touched))
    return pl.concat([old, new], how="diagonal_relaxed")[order]


def _update_frames(data: Dataset, tables: Tables) -> dict[str, pl.DataFrame]:
    frames = dict(data.frames)
    for name, key in _FRAME_KEYS.items():
        if name in tables:
            rows = pl.concat([data.table(name), tables[name]])
            rows = merge_rows(rows, "person") if name == "people" else rows
            frames[name] = rows.unique(key, keep="last", maintain_order=True) if key else rows
    return frames
