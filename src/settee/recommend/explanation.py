"""Looks up what the data says about one group's picks, for `results` to explain them with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.catalogue.titles import display_title
from settee.data import Dataset, Profiles
from settee.models import ALIKE
from settee.recommend.request import Block, Request
from settee.strategies import Panel
from settee.strategies.wording import format_member, join_names
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy

FEW_RATINGS = 10  # below this many, picks owe more to popularity than to the person
_CLEARLY_ALIKE = 0.65  # the nearest of hundreds of favourites often reaches ALIKE by chance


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

    @property
    def is_group_model(self) -> bool:
        return self.request.fitted.is_group_model

    @lazy
    def members(self) -> list[str]:
        return list(self.panel.names[0])

    @lazy
    def known(self) -> dict[str, int] | None:
        """How many items each member shares with anyone else."""
        return None if self.is_table else self._count(self._is_shared)

    @lazy
    def evidence(self) -> dict[str, int]:
        """How many of each member's items tell the model anything: shared, or else described."""
        fitted, usable = self.request.fitted, self._is_shared
        if fitted.is_default:
            usable = usable | fitted.indexes.is_described[self.profiles.items]
        return self._count(usable)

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
        """Members x items of known ratings. Missing cells are NaN, or 0 for implicit feedback."""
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
        if not self.is_table:
            guessed &= (np.array(list(self.evidence.values())) < FEW_RATINGS)[:, None]
        return guessed

    def details(self, column: int) -> Mapping[str, object]:
        if self.airings is None:
            return {}
        airing = self.airings.filter(pl.col("number") == self.block.items[column])
        return airing.select("channel", "start", "end").row(0, named=True)

    def remarks(self, columns: Ints) -> list[list[str]]:
        items = self.block.items[columns]
        if self.is_table:
            return [[] for _ in items]
        return [
            [*self._about_wishes(item), *(self._about_watching(item) or alike)]
            for item, alike in zip(items.tolist(), self._find_alike(items), strict=True)
        ]

    def why_excluded(self, item: object) -> str:
        number = self.request.fitted.item_names.number(item)
        filters = self.request.filters.passes
        reasons = [reason for reason, passes in filters.items() if not passes[number]]
        reasons += [one.reason for one in self.block.exclusions if one.mask[0, number]]
        return f"{self._title(number)} is not a candidate: {' and '.join(reasons)}."

    def _about_wishes(self, item: int) -> Iterator[str]:
        """What moved an item's match up or down."""
        adjustments = self.block.adjustments
        if adjustments is None:
            return
        if adjustments.wanted is not None and adjustments.wanted[0, :, item].any():
            names = self._names(np.flatnonzero(adjustments.wanted[0, :, item]))
            yield f"It is on the watchlist for {names}"
        if (sequels := adjustments.sequels) is not None:
            for earlier in sequels.earlier[(sequels.items == item) & sequels.waiting[0]].tolist():
                yield f"It follows {self._title(earlier)}, which not everyone has seen"

    def _about_watching(self, item: int) -> list[str]:
        if times := int((self._watched_together == item).sum()):
            return [f"You have watched it together {'once' if times == 1 else f'{times:,} times'}"]
        if len(seen := self.profiles.rows[self.profiles.items == item]):
            return [f"{self._names(seen)} {'has' if len(seen) == 1 else 'have'} watched it before"]
        return []

    def _find_alike(self, items: Ints) -> list[list[str]]:
        """For each item, a sentence on the one that it is most like, if "like" is true of it.

        That is one of those in `like`, or else one that a member liked.
        """
        profiles, like = self.profiles, self.request.filters.like
        liked = profiles.keep(profiles.ratings >= self._data.scale.liked)
        others = like if len(like) else np.unique(liked.items)
        if not len(others):
            return [[] for _ in items]
        similarity = self.request.fitted.indexes.similarity.between(items, others)
        enough = ALIKE if len(like) else _CLEARLY_ALIKE
        verb = "liked" if self._data.is_explicit else "watched"

        def sentence(other: int) -> str:
            fans = "" if len(like) else self._names(liked.rows[liked.items == other])
            return f"It is like {self._title(other)}" + (fans and f", which {fans} {verb}")

        nearest = zip(
            others[similarity.argmax(axis=1)].tolist(), similarity.max(axis=1), strict=True
        )
        return [[sentence(other)] if value >= enough else [] for other, value in nearest]

    def _count(self, cells: Bools) -> dict[str, int]:
        counts = np.bincount(self.profiles.rows[cells], minlength=len(self.profiles))
        return dict(zip(self.members, counts.tolist(), strict=True))

    @lazy
    def _is_shared(self) -> Bools:
        """For each cell of `profiles`, whether anyone else has a row for its item."""
        profiles = self.profiles
        own = profiles.people[profiles.rows] >= 0
        shared: Bools = self.request.fitted.indexes.rating_counts[profiles.items] > own
        return shared

    def _names(self, members: Ints) -> str:
        return join_names([format_member(self.members[member]) for member in members.tolist()])

    def _title(self, item: int) -> str:
        return display_title(self._titles[item])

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
