"""From tidy tables to a Dataset: the one place where ids become integers."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.data.dataset import Dataset
from settee.data.events import NO_TIME, Events
from settee.data.groups import Membership
from settee.data.ids import Ids
from settee.data.scale import Scale
from settee.data.tables import Tables
from settee.support.arrays import offsets
from settee.support.errors import SetteeError, plain, quoted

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
# The tables that stay as frames, and the columns on which a later row replaces an earlier one.
_FRAME_KEYS = {
    "people": ["person"],
    "relations": ["person", "other"],
    "watchlist": ["person", "item"],
    "views": None,
    "guide": None,
    "log_rules": None,
    "validation": None,
    "test": None,
}


def build(tables: Tables) -> Dataset:
    """A Dataset of these tables."""
    _check_spellings(tables)
    ratings = pl.concat([tables["ratings"]["rating"], tables["history"]["rating"]])
    feedback = tables.feedback or ("consumed" if ratings.is_null().all() else "ratings")
    scale = Scale(0, 1) if feedback == "consumed" else Scale.of(ratings.to_numpy(), tables.scale)
    nothing = Dataset(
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
    return extend(nothing, tables)


def extend(data: Dataset, tables: Tables) -> Dataset:
    """`data` with more rows. Its ids keep their numbers, so a fitted model still applies.

    The latest rating wins, history grows, and a group that is listed again gets those members.
    """
    people, items, groups = (
        ids.including(*(_column(tables, place) for place in _NAMED_IN[ids.kind]))
        for ids in (data.people, data.items, data.groups)
    )

    def events(name: str, who: Ids) -> Events:
        earlier: Events = getattr(data, name)
        if name not in tables:
            return earlier
        return (earlier + _encoded(tables[name], who, items, data)).sorted()

    every_rating = events("ratings", people)
    ratings = every_rating.latest()
    repeats = len(every_rating) - len(ratings)
    report = data.report + tables.report
    if repeats and report.read:
        report = report.skip("the same person and item again (the latest wins)", repeats)
    return replace(
        data,
        people=people,
        items=items,
        groups=groups,
        ratings=ratings,
        history=events("history", groups),
        occasions=events("occasions", people),
        group_occasions=events("group_occasions", groups),
        membership=_membership(data.membership, tables["groups"], groups, people),
        catalogue=_catalogue(data.catalogue, tables["items"], items),
        frames=_frames(data, tables),
        report=report,
    )


def _column(tables: Tables, place: str) -> pl.Series:
    table, column = place.split(".")
    return tables[table][column]


def _check_spellings(tables: Tables) -> None:
    """Refuse an id such as 9488 that one table lacks, where it has 09488 and the other does not."""
    for place, other in _AGREEING:
        if any(name.partition(".")[0] not in tables for name in (place, other)):
            continue
        here, there = (set(_column(tables, name).unique().to_list()) for name in (place, other))
        only_there = {plain(name): name for name in there - here - {None}}
        for name in sorted(here - there - {None}):
            if (match := only_there.get(plain(name))) is not None:
                raise SetteeError(
                    f"{place.partition('.')[0]} says {quoted(name)} where "
                    f"{other.partition('.')[0]} says {quoted(match)}. Ids are text: "
                    "spell them the same way in both."
                )


def _encoded(rows: pl.DataFrame, who: Ids, items: Ids, data: Dataset) -> Events:
    if data.feedback == "consumed" or "rating" not in rows.columns:
        rating = np.ones(len(rows), np.float32)
    else:
        rating = rows["rating"].cast(pl.Float32).to_numpy()
        Scale.of(rating, data.scale)
    time = rows["time"].to_physical().fill_null(NO_TIME).to_numpy()
    return Events(who.encode(rows[who.kind]), items.encode(rows["item"]), rating, time)


def _membership(old: Membership, rows: pl.DataFrame, groups: Ids, people: Ids) -> Membership:
    if rows.is_empty() and len(old) == len(groups):
        return old
    rows = rows.unique(maintain_order=True)
    listed = groups.encode(rows["group"])
    stays = ~np.isin(old.groups, listed)
    group = np.concatenate([old.groups[stays], listed])
    person = np.concatenate([old.people[stays], people.encode(rows["person"])])
    starts = offsets(np.bincount(group, minlength=len(groups)))
    return Membership(starts, person[np.argsort(group, kind="stable")])


def _catalogue(old: pl.DataFrame, rows: pl.DataFrame, items: Ids) -> pl.DataFrame:
    if rows.is_empty() and len(old) == len(items):
        return old
    described = pl.concat([old, rows], how="diagonal_relaxed")
    if described["item"].is_duplicated().any():
        described = described.group_by("item").agg(pl.exclude("item").drop_nulls().last())
    catalogue = items.names.to_frame().join(described, "item", "left", maintain_order="left")
    return catalogue.with_columns(pl.col("title").fill_null(pl.col("item")))


def _frames(data: Dataset, tables: Tables) -> dict[str, pl.DataFrame]:
    frames = dict(data.frames)
    for name, key in _FRAME_KEYS.items():
        if name in tables:
            rows = pl.concat([data.table(name), tables[name]])
            frames[name] = rows.unique(key, keep="last", maintain_order=True) if key else rows
    return frames
