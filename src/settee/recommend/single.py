"""Answers a request for one group: its picks, with the context that explains them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.data import Dataset, Profiles
from settee.recommend import notes
from settee.recommend.options import Names
from settee.recommend.request import Block, Request
from settee.results import Picks
from settee.results.context import ExplanationContext
from settee.strategies.planner import plan
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, check_choice
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class SingleGroup:
    """A block of one group, and the airings that its picks may be."""

    request: Request
    block: Block
    airings: pl.DataFrame | None

    @classmethod
    def of(cls, request: Request, members: Names) -> "SingleGroup":
        past = request.options.past
        if request.fitted.missing and isinstance(past, str):
            raise SetteeError("A table has no history. Give past as a list of evenings.")
        query = request.query(0, str(members), members)
        request.past.check_covers(query.id)
        for name in request.weights if isinstance(request.weights, dict) else ():
            check_choice("member in weights", name, query.group.names)
        return cls(request, request.block([query]), request.airings)

    def plan(self) -> Picks:
        """Picks that fill the span of the request's airings, in order of time."""
        block = self.block
        assert self.airings is not None
        evening = plan(block.panel, block.items, self.airings, block.strategy)
        planned = replace(self, block=replace(block, strategy=evening), airings=evening.airings)
        return planned.picks(max(len(evening.airings), 1))

    def picks(self, k: int | None) -> Picks:
        request, block, data = self.request, self.block, self._data
        context = ExplanationContext(
            block.panel,
            data.items.decode(block.items),
            data.catalogue["title"].gather(block.items),
            request.options.private,
            id_of=lambda name: data.items[request.fitted.item_names.number(name)],
            why_excluded=self._why_excluded,
            own_ratings=self._own_ratings,
            details=None if self.airings is None else self._airing,
        )
        if request.fitted.missing:
            empty = np.isnan(self._own_ratings()[:, block.items])
            context = replace(context, estimated=empty)
            about_members = notes.about_empty_cells(request, context.members, empty)
        else:
            context = replace(context, resembles=self._resembles, known=self._known)
            about_members = notes.about_few_ratings(self._known)
        said = [
            *notes.about_approach(request, block),
            *about_members,
            *notes.about_candidates(request, block, k),
        ]
        return Picks.select(context, block.strategy, k, said)

    @property
    def _data(self) -> Dataset:
        return self.request.fitted.data

    @lazy
    def _profiles(self) -> Profiles:
        """The members' profiles, in the group's order."""
        return self.block.groups.members.take(self.block.groups.member_rows[0])

    @lazy
    def _known(self) -> dict[str, int]:
        """How many items each member shares with anyone else: the others tell a model little."""
        profiles = self._profiles
        own = profiles.people[profiles.rows] >= 0
        shared = self.request.fitted.likeness.sizes[profiles.items] > own
        counts = np.bincount(profiles.rows[shared], minlength=len(profiles))
        return dict(zip(self.block.panel.names[0], counts.tolist(), strict=True))

    @lazy
    def _favourites(self) -> dict[int, str]:
        """For each item that a member loved, the member who loved it most."""
        profiles = self._profiles
        loved = np.flatnonzero(profiles.ratings >= self._data.scale.liked)
        loved = loved[np.argsort(profiles.ratings[loved], kind="stable")]
        names = self.block.panel.names[0, profiles.rows[loved]]
        return dict(zip(profiles.items[loved].tolist(), names.tolist(), strict=True))

    def _airing(self, column: int) -> dict[str, object]:
        """The channel and times of a pick that is on air."""
        assert self.airings is not None
        airing = self.airings.filter(pl.col("item") == self._data.items[self.block.items[column]])
        return airing.select("channel", "start", "end").row(0, named=True)

    def _own_ratings(self) -> Floats:
        """Members x items: known ratings, or NaN. Without stated ratings, unseen counts as 0."""
        profiles = self._profiles
        unrated = np.nan if self._data.is_explicit else 0.0
        ratings = np.full((len(profiles), profiles.width), unrated)
        ratings[profiles.rows, profiles.items] = profiles.ratings
        return ratings

    def _resembles(self, column: int) -> tuple[str, str] | None:
        """The member, and the title of their favourite, that is most like this pick."""
        for item in self.request.fitted.likeness.most_like(int(self.block.items[column])).tolist():
            if item in self._favourites:
                return self._favourites[item], self._data.catalogue["title"][item]
        return None

    def _why_excluded(self, name: str) -> tuple[str, str]:
        """An item's title, and every reason that it is not a candidate."""
        item = self.request.fitted.item_names.number(name)
        filters = self.request.candidates.filters
        reasons = [reason for reason, passes in filters.items() if not passes[item]]
        reasons += [one.reason for one in self.block.exclusions if one.mask[0, item]]
        return self._data.catalogue["title"][item], " and ".join(reasons)
