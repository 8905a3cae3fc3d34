"""The interface that each kind of media server implements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, NamedTuple, Protocol

import polars as pl

from settee.connectors.client import Client
from settee.data import TIME
from settee.support.errors import unknown

_TEXT = pl.String()
# What a row says about an item. Apart from the last two, these are columns of the items table.
FACTS: dict[str, pl.DataType] = {
    "title": _TEXT,
    "year": pl.Int64(),
    "kind": _TEXT,
    "genres": _TEXT,
    "runtime": pl.Int64(),
    "age_limit": _TEXT,
    "imdb": _TEXT,
    "tmdb": _TEXT,
    "overview": _TEXT,
    "cast": _TEXT,
    "directors": _TEXT,
    "keywords": _TEXT,
    "collection": _TEXT,
    "public_rating": pl.Float64(),
    "episodes": pl.Int64(),  # where a series counts as played by its played episodes
    "image": _TEXT,  # changes when the poster does; null without one
}
# What a row says about a person and an item. Both are the server's ids.
ACTIVITY: dict[str, pl.DataType] = {
    "person": _TEXT,
    "item": _TEXT,
    "played": pl.Boolean(),  # to the end
    "episode": _TEXT,  # one that was played to the end
    "favourite": pl.Boolean(),
    "rating": pl.Float64(),  # out of 10
    "time": TIME,
}
ROW = pl.Schema({"id": _TEXT, **FACTS, **ACTIVITY})
MAX_CAST = 8
POSTER_WIDTH = 400

Row = dict[str, object]  # an `id`, and any other columns of ROW


class PageRequest(NamedTuple):
    start: int
    size: int
    since: datetime | None = None  # only the rows that were saved from then on
    ids_only: bool = False


class Page(NamedTuple):
    rows: list[Row]
    total: int


@dataclass(frozen=True)
class Listing:
    """A paged query. Its rows are cached under `name`, between one sync and the next."""

    name: str
    fetch: Callable[[PageRequest], Page]
    newest_first: bool = False  # if so, an unchanged first page and total mean no change


class Account(NamedTuple):
    id: str
    name: str
    age: int | None = None  # the parental limit
    policy: str = ""  # changes whenever the rules for what this person may see do


class Player(NamedTuple):
    """A TV or other device that the server can start playback on."""

    id: str
    name: str


class MediaServer(Protocol):
    """Ids of items and people are the server's own. Only `play` and `add_to_playlist` write."""

    name: ClassVar[str]
    key_advice: ClassVar[str]
    client: Client

    def __init__(self, address: str, key: str, timeout: float) -> None: ...

    def identify(self) -> tuple[str, list[Account]]:
        """The server's own id, and its people."""

    def catalogue(self, skip: Sequence[str]) -> list[Listing]:
        """The films and series, without the libraries named in `skip`."""

    def visible(self, account: Account) -> Listing | None:
        """The items that a person may see, or None if nothing is known to be hidden."""

    def activity(self, account: Account) -> list[Listing]:
        """What a person has played, favoured or rated."""

    def poster(self, item: str, image: str) -> bytes: ...

    def players(self) -> list[Player]: ...

    def play(self, item: str, player: str, people: Sequence[str]) -> list[str]:
        """Start an item, and return those of `people` for whom the server will count it."""

    def add_to_playlist(self, name: str, items: Sequence[str], people: Sequence[str]) -> None:
        """Add the items that a private playlist lacks, and create it if need be."""


def join_list(names: Sequence[str | None]) -> str | None:
    """A list as one cell.

    >>> join_list(["Drama", None, "Cloak|Dagger", "Drama"])
    'Drama|Cloak/Dagger'
    """
    return "|".join(dict.fromkeys(name.replace("|", "/") for name in names if name)) or None


def without_skipped(libraries: Mapping[str, str], skip: Sequence[str]) -> list[str]:
    """The ids in {id: name} that `skip` does not name. A name that fits none is an error."""
    for name in skip:
        if name.casefold() not in map(str.casefold, libraries.values()):
            raise unknown("library", name, list(libraries.values()))
    skipped = set(map(str.casefold, skip))
    return [key for key, name in libraries.items() if name.casefold() not in skipped]
