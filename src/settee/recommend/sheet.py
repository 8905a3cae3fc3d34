"""A table of members by items, from a nested mapping, a frame or a file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from settee.catalogue.lookup import catalogue_of
from settee.catalogue.names import ItemNames
from settee.data import Ids, Scale, Tables, as_id, build, check_spellings
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, quoted
from settee.support.lazy import lazy

_DESCRIPTIONS = "people", "relations", "items"
_NUMBERS = {int, float, np.int64, np.float64, np.float32, type(None)}
_MOST_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Sheet:
    members: list[str]
    items: list[str]
    ratings: Floats  # members x items, with NaN for an empty cell
    scale: Scale | None = None  # if a file states one
    tables: Tables = field(default_factory=Tables)  # any people, relations and items

    @classmethod
    def read(cls, table: Any, **options: Any) -> "Sheet":
        """`options` are keywords of `settee.read`, such as `people`."""
        given = {name: value for name, value in options.items() if value is not None}
        # Read apart from the table, because they may describe more than is in it.
        about = {name: given.pop(name) for name in _DESCRIPTIONS if name in given}
        described = _read(**about) if about else None
        if isinstance(table, Sheet):
            sheet = table
        elif _holds_numbers(table) and given.keys() <= {"scale"}:
            sheet = cls._nested(table)
        else:
            names = described and described["people"]["person"].to_list()
            is_folder = isinstance(table, str | os.PathLike) and Path(table).is_dir()
            sheet = cls._long(_read(table, **{"names": names, **given}), only_rated=is_folder)
        sheet = replace(sheet, tables=sheet.tables + described) if described else sheet
        if sheet.tables.frames:
            check_spellings(Tables({**sheet.tables.frames, "ratings": sheet._names}))
        return sheet

    @lazy
    def ids(self) -> pl.Series:
        return pl.Series("item", self.items, pl.String)

    @lazy
    def catalogue(self) -> pl.DataFrame | None:
        return catalogue_of(self.ids, self.tables["items"]) if "items" in self.tables else None

    def column(self, name: object) -> int:
        """Of an item, called as in `recommend`: by its id or by its title."""
        column = self._columns.get(as_id(name))
        return self._by_title.number(name) if column is None else column

    @lazy
    def _columns(self) -> dict[str, int]:
        return Ids("item", self.ids).numbers

    @lazy
    def _by_title(self) -> ItemNames:
        items = self.ids.to_frame() if self.catalogue is None else self.catalogue
        return ItemNames(build(Tables({"items": items})))

    @property
    def _names(self) -> pl.DataFrame:
        columns = {"person": self.members, "item": self.items}
        frames = [pl.Series(kind, names, pl.String).to_frame() for kind, names in columns.items()]
        return pl.concat(frames, how="diagonal")

    @classmethod
    def _nested(cls, table: Mapping[Any, Any]) -> "Sheet":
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
    def _long(cls, tables: Tables, only_rated: bool) -> "Sheet":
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
    if set(map(type, keys)) <= {str}:
        return keys
    names = [as_id(key) for key in keys]
    if len(set(names)) < len(names):
        twice = next(name for n, name in enumerate(names) if name in names[:n])
        raise SetteeError(f"The {kind} {quoted(twice)} is given twice, as text and as a number.")
    return names


def _holds_numbers(table: Any) -> bool:
    """Such a table needs none of the reader's care, and is many times quicker without it."""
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
