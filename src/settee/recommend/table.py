"""Reads a table of members by items, from a nested mapping, a frame or a file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from settee.catalogue.lookup import catalogue_of
from settee.data import (
    NO_TIME,
    Dataset,
    Events,
    Ids,
    Membership,
    Scale,
    Tables,
    as_id,
    check_spellings,
)
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, plain, quoted

_DESCRIPTIONS = "people", "relations", "items"
_KEPT = "people", "relations", "watchlist", "blocked"
_NO_GROUPS = Ids.of("group")
_NUMBERS = {int, float, np.int64, np.float64, np.float32, type(None)}
_MOST_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class RatingTable:
    members: list[str]
    items: list[str]
    ratings: Floats  # members x items, with NaN for an empty cell
    scale: Scale | None = None  # if a file states one
    tables: Tables = field(default_factory=Tables)  # any people, relations and items

    @classmethod
    def read(cls, table: Any, **options: Any) -> "RatingTable":
        """`options` are keywords of `settee.read`, such as `people`."""
        given = {name: value for name, value in options.items() if value is not None}
        # Read apart from the table, because they may describe more than is in it.
        about = {name: given.pop(name) for name in _DESCRIPTIONS if name in given}
        described = _read(**about) if about else None
        if _holds_numbers(table) and given.keys() <= {"scale"}:
            rated = cls._from_mapping(table)
        else:
            names = described and described["people"]["person"].to_list()
            is_folder = isinstance(table, str | os.PathLike) and Path(table).is_dir()
            rated = cls._from_rows(_read(table, **{"names": names, **given}), only_rated=is_folder)
        rated = replace(rated, tables=rated.tables + described) if described else rated
        if rated.tables.frames:
            check_spellings(Tables({**rated.tables.frames, "ratings": rated._names}))
        return rated

    def to_dataset(self, scale: object = None) -> Dataset:
        """The table as a Dataset, whose ratings keep double precision so that sums are exact."""
        if not self.members:
            raise SetteeError("The table has nobody in it.")
        is_rated = ~np.isnan(self.ratings)
        if self.items and not is_rated.any():
            raise SetteeError("The table holds no ratings.")
        who, item = (numbers.astype(np.int32) for numbers in np.nonzero(is_rated))
        items = Ids.of("item", self.items)
        if "items" in self.tables:
            catalogue = catalogue_of(items.names, self.tables["items"])
        else:
            catalogue = pl.DataFrame({"item": items.names, "title": items.names})
        self._check_member_names()
        return Dataset(
            people=Ids.of("person", self.members),
            items=items,
            groups=_NO_GROUPS,
            ratings=Events(who, item, self.ratings[is_rated], np.full(len(who), NO_TIME)),
            history=Events.empty(),
            membership=Membership(np.zeros(1, np.int64), np.empty(0, np.int32)),
            catalogue=catalogue,
            scale=Scale.of(self.ratings, self.scale if scale is None else scale),
            feedback="ratings",
            frames={name: self.tables[name] for name in _KEPT if name in self.tables},
            report=self.tables.report,
        )

    def _check_member_names(self) -> None:
        """Raise if `people` or `relations` spells a member differently, as `ada` for `Ada`."""
        if "people" not in self.tables and "relations" not in self.tables:
            return
        people, relations = self.tables["people"], self.tables["relations"]
        members = {plain(member): member for member in self.members}
        for name in sorted({*people["person"], *relations["person"], *relations["other"]}):
            if name not in self.members and (member := members.get(plain(name))):
                raise SetteeError(
                    f"{quoted(name)} is described, but the table has {quoted(member)}. "
                    "Use one name."
                )

    @property
    def _names(self) -> pl.DataFrame:
        columns = {"person": self.members, "item": self.items}
        frames = [pl.Series(kind, names, pl.String).to_frame() for kind, names in columns.items()]
        return pl.concat(frames, how="diagonal")

    @classmethod
    def _from_mapping(cls, table: Mapping[Any, Any]) -> "RatingTable":
        members = _distinct("person", list(table))
        rows = list(table.values())
        keys = [list(row) for row in rows]
        alike = all(own == keys[0] for own in keys)
        if alike:
            items = _distinct("item", keys[0] if keys else [])
        else:
            keys = [_distinct("item", own) for own in keys]
            items = list(dict.fromkeys(chain.from_iterable(keys)))
        ratings = _empty(len(members), len(items))
        column = {} if alike else {item: n for n, item in enumerate(items)}
        for seat, row in enumerate(rows):
            cells = slice(None) if alike else [column[item] for item in keys[seat]]
            try:
                ratings[seat, cells] = np.array(list(row.values()), float)
            except OverflowError:
                raise SetteeError(f"A rating by {quoted(members[seat])} is too large.") from None
        return cls(members, items, ratings)

    @classmethod
    def _from_rows(cls, tables: Tables, only_rated: bool) -> "RatingTable":
        rows = tables["ratings"]
        if len(rows) and rows["rating"].is_null().all():
            raise SetteeError(
                "The table holds no ratings. To go by what people watched, fit a model."
            )

        def ids(kind: str, table: str) -> Ids:
            """A grid lists all its items apart, in order, and the people who have no rating."""
            listed = tables[table][kind]
            listed = listed.filter(listed.is_in(rows[kind].implode())) if only_rated else listed
            order = (listed, rows[kind]) if kind == "item" else (rows[kind], listed)
            return Ids.of(kind).including(*order)

        members, items = ids("person", "people"), ids("item", "items")
        rated = rows.drop_nulls("rating").sort("time", maintain_order=True)
        rated = rated.unique(["person", "item"], keep="last")
        ratings = _empty(len(members), len(items))
        cells = members.encode(rated["person"]), items.encode(rated["item"])
        ratings[cells] = rated["rating"].to_numpy()
        return cls(list(members), list(items), ratings, tables.scale, tables)


def _read(*sources: Any, **options: Any) -> Tables:
    from settee.ingest import read_tables

    return read_tables(*sources, **options)


def _distinct(kind: str, keys: list[Any]) -> list[str]:
    """The keys as text ids, which must still differ."""
    if set(map(type, keys)) <= {str}:
        return keys
    names = [as_id(key) for key in keys]
    if len(set(names)) < len(names):
        twice = next(name for n, name in enumerate(names) if name in names[:n])
        raise SetteeError(f"The {kind} {quoted(twice)} is given twice, as text and as a number.")
    return names


def _holds_numbers(table: Any) -> bool:
    """Whether this is {person: {item: number}}, which is many times quicker to read directly."""
    return isinstance(table, Mapping) and all(
        isinstance(row, Mapping) and set(map(type, row.values())) <= _NUMBERS
        for row in table.values()
    )


def _empty(members: int, items: int) -> Floats:
    if members * items > _MOST_CELLS:
        raise SetteeError(
            f"{members:,} people by {items:,} items is over {_MOST_CELLS:,} cells. Everyone in a "
            "table is a member; to choose for a few people in a large data set, use recommend."
        )
    return np.full((members, items), np.nan)
