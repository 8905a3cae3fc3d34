"""Rows of the tidy tables, as requests send them. A row that passes here can always be replayed."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from settee.catalogue.ages import AGE_COLUMNS
from settee.catalogue.certificates import parse_certificate
from settee.catalogue.names import ItemNames
from settee.data import Dataset
from settee.ingest.schema.headings import find_columns
from settee.ingest.values import cells
from settee.service.api.fields import Body, Id, Members, Number, Share, Text, Time, Title, example
from settee.service.store import journal
from settee.support.errors import SetteeError, check_range, quoted
from settee.viewing import parse_time
from settee.viewing.rules import LogRules

_COLUMN_NAME = re.compile(r"\w[\w -]{0,59}")
_NUMERIC = ("year", "runtime")
_NUMBER = TypeAdapter(Number)
_OLDEST = 150
_LONGEST_VIEW = timedelta(days=1)


def _join_list(value: object) -> object:
    """Join a list such as genres with "|", as in files."""
    is_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return "|".join(value) if is_words else value  # type: ignore[arg-type]


class Row(Body):
    table: ClassVar[str]

    @classmethod
    def normalise(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drop blank cells and map column aliases such as userId, as the file readers do."""
        row = {n: v for n, v in given.items() if not (isinstance(v, str) and not v.strip())}
        others = tuple(name for name in row if name not in cls.__pydantic_fields__)
        for column, name in _match_columns(others, cls.table).items():
            if column in cls.__pydantic_fields__ and column not in row and column != "title":
                row[column] = row.pop(name)
        return super().normalise(row)

    def to_journal(self, data: Dataset) -> journal.Row:
        """Convert to a journal row, or raise a SetteeError if it does not suit `data`."""
        return {
            name: _utc(value, data).isoformat() if isinstance(value, datetime) else value
            for name, value in self
            if value is not None
        }

    def resolve(self, items: ItemNames) -> journal.Row:
        """Convert to a journal row, replacing an item's title with its id."""
        row = self.to_journal(items.data)
        if column := self._item_column(row, items.data):
            row[column] = items.id_to_store(row[column])
        return row

    def _item_column(self, row: journal.Row, data: Dataset) -> str | None:
        """The column, if any, that refers to an item."""
        return "item" if "item" in row else None


class _Rated(Row):
    item: Id
    rating: Number | None = None
    """On the data's scale. Without it, the item counts as seen."""
    time: Time | None = None
    """ISO 8601, or seconds since 1970. By default, now."""

    def to_journal(self, data: Dataset) -> journal.Row:
        if data.is_binary and self.rating not in (None, 1):
            raise SetteeError("This data says only what was consumed, so leave the rating out.")
        if self.rating is not None:
            check_range("rating", self.rating, data.scale.low, data.scale.high)
        return super().to_journal(data)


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


class View(Row):
    table = "views"
    model_config = example(
        person="Ada", series="7", start="2025-03-01T20:00:00Z", end="2025-03-01T21:30:00Z"
    )

    person: Id
    start: Time
    end: Time
    household: Id | None = None
    """People of one household whose views overlap watched together."""
    channel: Id | None = None
    """Enough by itself where the guide lists the channel."""
    episode: Id | None = None
    series: Id | None = None

    def to_journal(self, data: Dataset) -> journal.Row:
        start, end = _utc(self.start, data), _utc(self.end, data)
        if end <= start:  # perhaps in the hour that came twice, as the clocks went back
            end = _utc(self.end.replace(fold=1), data)
        if not timedelta() < end - start <= _LONGEST_VIEW:
            raise SetteeError("A view ends after it starts, and within a day.")
        if not (self.channel or self.episode or self.series):
            raise SetteeError("A view needs a series, an episode or a channel.")
        return super().to_journal(data) | {"end": end.isoformat()}

    def _item_column(self, row: journal.Row, data: Dataset) -> str | None:
        if self.series:
            return "series"
        # An episode that the guide lacks is a film: its own series.
        return "episode" if self.episode and self.episode not in _episodes(data) else None


class Item(Row):
    """Any other column is kept too, such as year, genres, runtime and age_limit."""

    table = "items"
    model_config = example(item="heat", title="Heat", year=1995) | {"extra": "allow"}
    __pydantic_extra__: dict[
        str,
        Annotated[
            Annotated[int, Field(strict=True, ge=-(2**53), le=2**53)] | Number | Text | bool | None,
            BeforeValidator(_join_list),
        ],
    ]

    item: Id
    title: Title | None = None

    def to_journal(self, data: Dataset) -> journal.Row:
        row = super().to_journal(data)
        # Only now is it known whether `name` or `genre` is a column of this catalogue.
        new = tuple(name for name in row if name not in data.catalogue.columns)
        for column, name in _match_columns(("item", *new), self.table).items():
            if column not in row:
                row[column] = row.pop(name)
        for name in row:
            if not _COLUMN_NAME.fullmatch(name):
                raise SetteeError(f"Name a column with letters and digits, not {quoted(name)}.")
            row[name] = _coerce(name, row[name], data.catalogue)
        return row

    def _item_column(self, row: journal.Row, data: Dataset) -> str | None:
        """Beside another title, `item` is plainly an id: it must not rename a namesake."""
        return "item" if row.get("title", self.item) == self.item else None


class Person(Row):
    """Replaces what was known about this person, but not their ratings."""

    table = "people"
    model_config = example(person="Ada", age=11)

    person: Id
    age: Annotated[Number, Field(ge=0, le=_OLDEST)] | None = None
    """The youngest member's age is a hard limit on items that have an age_limit."""
    role: Id | None = None
    weight: Annotated[Number, Field(gt=0, le=1e6)] | None = None
    assertiveness: Share | None = None
    susceptibility: Share | None = None


class Membership(Body):
    model_config = example(members=["1", "2", "3"])

    members: Annotated[Members, Field(min_length=1)]
    """Known people, in the order of their turns."""


def _utc(time: datetime, data: Dataset) -> datetime:
    """Convert to UTC, reading a naive time in the zone of the data's logs."""
    return time if time.tzinfo else parse_time(time, _zone(data))


@lru_cache(maxsize=1)
def _zone(data: Dataset) -> str:
    return LogRules.of(data.table("log_rules")).zone


@lru_cache(maxsize=1)
def _episodes(data: Dataset) -> set[str]:
    return set(data.table("guide")["episode"].unique())


def _coerce(name: str, value: object, catalogue: pl.DataFrame) -> object:
    """Coerce a value to its column's type: text among numbers would break its filters."""
    dtype = catalogue.schema.get(name)
    if name in _NUMERIC if dtype is None else dtype.is_numeric():
        with suppress(ValidationError):
            number = _NUMBER.validate_python(value)
            return int(number) if number.is_integer() else number
        if isinstance(value, str) and name in AGE_COLUMNS:
            age = parse_certificate(value)
            return None if age is None else min(age, _OLDEST)
        raise SetteeError(f"{name} holds numbers, not {quoted(value)}.")
    return str(value).lower() if isinstance(value, bool) else value


@lru_cache
def _match_columns(names: tuple[str, ...], table: str) -> dict[str, str]:
    """Map the columns of `table` to their aliases among `names`."""
    places = find_columns(list(map(cells.key, names)), table)
    return {column: names[place] for column, place in places.items()}
