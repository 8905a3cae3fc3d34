"""Rows of the tidy tables, as requests send them."""

import re
from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from settee.catalogue.ages import AGE_COLUMNS
from settee.catalogue.availability import ITEM_TIMES
from settee.catalogue.certificates import holds_certificates, parse_certificate
from settee.ingest.schema.headings import find_columns
from settee.ingest.values import cells
from settee.service.api.fields import (
    Body,
    EventTime,
    Id,
    Members,
    Number,
    Share,
    Text,
    Time,
    Title,
    example,
)
from settee.service.api.target import Target
from settee.service.store import journal
from settee.support.errors import SetteeError, check_range, quoted

_COLUMN_NAME = re.compile(r"\w[\w -]{0,59}")
_NUMERIC = ("year", "runtime", "votes", "public_rating")
_NUMBER = TypeAdapter(Number)
_OLDEST = 150


def _join_list(value: object) -> object:
    """Join a list such as genres with "|", as in files."""
    is_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return "|".join(value) if is_words else value  # type: ignore[arg-type]


Words = BeforeValidator(_join_list)


class Row(Body):
    table: ClassVar[str]

    @classmethod
    def normalise(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drop blank cells and map column aliases such as userId, as the file readers do."""
        row = {n: v for n, v in given.items() if (v.strip() if type(v) is str else v is not None)}
        for column, name in _find_aliases(cls, tuple(row)):
            row[column] = row.pop(name)
        return row

    def item_name(self) -> str | None:
        """The name, if any, that may be a title."""
        values = vars(self)
        name: str | None = values.get("item") or values.get("series")
        return name if values.get("title") in (None, name) else None

    def to_journal(self, target: Target) -> journal.Row:
        """Convert to a journal row, or raise a SetteeError if it does not suit the data."""
        return {
            name: target.utc(value).isoformat() if isinstance(value, datetime) else value
            for name, value in (vars(self) | (self.__pydantic_extra__ or {})).items()
            if value is not None
        }


class _Rated(Row):
    item: Id
    """An id or a title. Any other name creates an item."""
    rating: Number | None = None
    """On the data's scale. Without it, the item counts as seen."""
    time: EventTime | None = None
    """ISO 8601, or seconds since 1970. By default, now."""

    def to_journal(self, target: Target) -> journal.Row:
        row, scale = super().to_journal(target), target.data.scale
        if target.data.is_binary and row.pop("rating", 1) != 1:
            raise SetteeError("This data says only what was consumed, so leave the rating out.")
        if self.rating is not None:
            check_range("rating", self.rating, scale.low, scale.high)
        return row | {"item": target.item_id(self.item)}


class Occasion(_Rated):
    """Something that a group did together."""

    table = "history"
    model_config = example(item="7", time="2025-03-01T20:00:00Z")

    group: Id | None = None
    """If given, the group in the path."""


class Rating(_Rated):
    """A person's latest rating of an item stands."""

    table = "ratings"
    model_config = example(person="Ada", item="7", rating=4)

    person: Id
    """A new id creates the person."""


class Item(Row):
    """Any other column is kept too, such as year, genres, runtime and age_limit."""

    table = "items"
    model_config = example(item="heat", title="Heat", year=1995) | {"extra": "allow"}
    __pydantic_extra__: dict[
        str,
        Annotated[
            Annotated[int, Field(strict=True, ge=-(2**53), le=2**53)] | Number | Text | bool | None,
            Words,
        ],
    ]

    item: Id
    """The id. Sending a withdrawn item puts it on offer again."""
    title: Title | None = None
    """By default, the id."""
    available_from: Time | None = None
    """It is not offered before this time."""
    available_until: Time | None = None
    """It is not offered from this time on."""

    def to_journal(self, target: Target) -> journal.Row:
        columns = target.columns
        row = _name_columns(super().to_journal(target), columns)
        window = [row[name] for name in ITEM_TIMES if name in row]
        if window != sorted(window):
            raise SetteeError("available_from is after available_until.")
        coerced = ((name, _coerce(name, row[name], columns.get(name))) for name in row)
        row = {name: value for name, value in coerced if value is not None}
        # Beside another title, `item` is plainly an id: it must not rename a namesake.
        if row.get("title", self.item) == self.item:
            row["item"] = target.item_id(self.item, row.get("year"))
        return {"withdrawn": "false", **row} if "withdrawn" in columns else row


class Person(Row):
    """Changes the columns that it gives, and keeps the others."""

    table = "people"
    model_config = example(person="Ada", age=11)

    person: Id
    """A new id creates the person."""
    age: Annotated[Number, Field(ge=0, le=_OLDEST)] | None = None
    """The youngest member's age is a hard limit on items that have an age_limit."""
    role: Id | None = None
    """Such as parent or child, for weights by roles."""
    weight: Annotated[Number, Field(gt=0, le=1e6)] | None = None
    """How much they count, against 1 for others."""
    assertiveness: Share | None = None
    """From 0 to 1: how little others sway their ratings."""
    susceptibility: Share | None = None
    """From 0 to 1: how much they catch the moods of others."""


class MembersBody(Body):
    model_config = example(members=["1", "2", "3"])

    members: Annotated[Members, Field(min_length=1)]
    """Known people, in the order of their turns."""


def age_or_label(labels: str) -> int | str | None:
    """A certificate's age, unless that depends on the item's genres, as PG's does."""
    age = parse_certificate(labels)
    if age != parse_certificate(labels, for_children=True):
        return labels
    return None if age is None else min(age, _OLDEST)


def _name_columns(row: journal.Row, columns: Container[str]) -> journal.Row:
    """Name an item's values as a file's columns would be, unless the catalogue has their names."""
    for name in row:
        if not _COLUMN_NAME.fullmatch(name):
            raise SetteeError(f"Name a column with letters and digits, not {quoted(name)}.")
    row = {name if name in columns else name.lower(): value for name, value in row.items()}
    new = tuple(name for name in row if name not in columns)
    for column, name in _match_columns(("item", *new), "items").items():
        if column not in row and column not in ITEM_TIMES:
            row[column] = row.pop(name)
    for name, value in list(row.items()):
        if holds_certificates(name, [str(value)]):
            row.setdefault("age_limit", value)
    return row


def _coerce(name: str, value: object, dtype: pl.DataType | None) -> object:
    """Coerce a value to its column's type: text among numbers would break its filters."""
    if name in _NUMERIC if dtype is None else dtype.is_numeric():
        with suppress(ValidationError):
            number = _NUMBER.validate_python(value)
            return int(number) if number.is_integer() else number
        if isinstance(value, str) and name in AGE_COLUMNS:
            return age_or_label(value)
        raise SetteeError(f"{name} holds numbers, not {quoted(value)}.")
    return str(value).lower() if isinstance(value, bool) else value


@lru_cache
def _find_aliases(model: type[Row], names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Pair each field that `names` lack with its alias among them."""
    fields = model.__pydantic_fields__.keys()
    found = _match_columns(tuple(name for name in names if name not in fields), model.table)
    found = {"age_limit" if key in AGE_COLUMNS else key: name for key, name in found.items()}
    return [(column, found[column]) for column in found if column in fields - {*names, "title"}]


@lru_cache
def _match_columns(names: tuple[str, ...], table: str) -> dict[str, str]:
    """Map the columns of `table` to their aliases among `names`."""
    places = find_columns(list(map(cells.key, names)), table)
    return {column: names[place] for column, place in places.items()}
