"""Looks up what the data says about one group's picks, for `results` to explain them with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import Dataset, Profiles
from settee.recommend.request import Block, Request
from settee.strategies import Panel
from settee.strategies.wording import format_member, join_names
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import counted
from settee.support.lazy import lazy

FEW_RATINGS = 10  # below this many, picks owe more to popularity than to the person


@dataclass(frozen=True, eq=False)
class GroupContext:
    """The `ExplanationContext` for a block of one group."""

    request: Request
    block: Block
    airings: pl.DataFrame | None

    @property
    def panel(self) -> Panel:
        return self.block.panel

    @property
    def private(self) -> bool:
        return self.request.options.private

    @property
    def is_table(self) -> bool:
        return self.request.fitted.missing is not None

    @lazy
    def members(self) -> list[str]:
        return list(self.panel.names[0])

    @lazy
    def known(self) -> dict[str, int] | None:
        """How many items each member shares with anyone else: the others tell a model little."""
        if self.is_table:
            return None
        profiles = self.profiles
        own = profiles.people[profiles.rows] >= 0
        shared = self.request.fitted.likeness.sizes[profiles.items] > own
        counts = np.bincount(profiles.rows[shared], minlength=len(profiles))
        return dict(zip(self.members, counts.tolist(), strict=True))

    @lazy
    def profiles(self) -> Profiles:
        """The members' profiles, in the group's order."""
        return self.block.groups.members.take(self.block.groups.member_rows[0])

    def ids(self, columns: Ints) -> list[str]:
        return self._data.items.decode(self.block.items[columns]).to_list()

    def title(self, column: int) -> str:
        return self._title(int(self.block.items[column]))

    def column(self, item: object) -> int | None:
        number, items = self.request.fitted.item_names.number(item), self.block.items
        column = int(np.searchsorted(items, number))
        return column if column < len(items) and items[column] == number else None

    def ratings(self, columns: Sequence[int] | Ints) -> Floats:
        ratings = self.panel.opinions.member_ratings[0, : self.panel.members][:, columns]
        if ratings.dtype == np.float32:  # through text, so that 3.3 stays 3.3
            ratings = ratings.astype(str).astype(float)
        return self.panel.scale.clip(ratings)

    def own_ratings(self) -> Floats:
        """Without stated ratings, an unseen item counts as 0."""
        profiles = self.profiles
        unrated = np.nan if self._data.is_explicit else 0.0
        ratings = np.full((len(profiles), profiles.width), unrated)
        ratings[profiles.rows, profiles.items] = profiles.ratings
        return ratings

    def guessed(self, columns: Ints) -> Bools:
        """A table's empty cells; for a model, its predictions for someone with few ratings."""
        rated = self.profiles.rated()
        items, places = np.unique(self.block.items[columns], return_inverse=True)
        cells = np.flatnonzero(np.isin(rated.items, items))
        unrated = np.ones((len(rated), len(items)), bool)
        unrated[rated.rows[cells], items.searchsorted(rated.items[cells])] = False
        guessed = unrated[:, places]
        if self.known is not None:
            guessed &= (np.array(list(self.known.values())) < FEW_RATINGS)[:, None]
        return guessed

    def details(self, column: int) -> Mapping[str, object]:
        if self.airings is None:
            return {}
        airing = self.airings.filter(pl.col("number") == self.block.items[column])
        return airing.select("channel", "start", "end").row(0, named=True)

    def remarks(self, column: int) -> list[str]:
        item = int(self.block.items[column])
        return [] if self.is_table else list(self._remarks(item))

    def why_excluded(self, item: object) -> str:
        number = self.request.fitted.item_names.number(item)
        filters = self.request.candidates.filters
        reasons = [reason for reason, passes in filters.items() if not passes[number]]
        reasons += [one.reason for one in self.block.exclusions if one.mask[0, number]]
        return f"{self._title(number)} is not a candidate: {' and '.join(reasons)}."

    def _remarks(self, item: int) -> Iterator[str]:
        profiles = self.profiles
        if times := int((self._watched_together == item).sum()):
            often = "once" if times == 1 else counted(times, "time")
            yield f"You have watched it together {often}"
        elif len(seen := profiles.rows[profiles.items == item]):
            yield f"{self._names(seen)} {'has' if len(seen) == 1 else 'have'} watched it before"
        else:
            yield from self._like_a_favourite(item)

    def _like_a_favourite(self, item: int) -> Iterator[str]:
        yield from ()

    def _names(self, members: Ints) -> str:
        return join_names([format_member(self.members[member]) for member in members.tolist()])

    def _title(self, item: int) -> str:
        return str(self._titles[item])

    @lazy
    def _watched_together(self) -> Ints:
        """The item of each occasion in the group's history."""
        data = self._data
        occasions = data.group_occasions if data.from_logs else data.history
        return occasions.select(self.block.groups.known).item

    @lazy
    def _titles(self) -> pl.Series:
        return self._data.catalogue["title"]

    @property
    def _data(self) -> Dataset:
        return self.request.fitted.data
