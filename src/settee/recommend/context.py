"""What the data adds to one group's picks: notes, earlier favourites, and why an item is barred."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from settee.data import Dataset, Profiles
from settee.recommend.past import Past
from settee.recommend.request import Block, Entry, Request
from settee.results import Picks
from settee.strategies import Learned
from settee.strategies.planner import plan
from settee.support.arrays import Floats
from settee.support.errors import check_choice
from settee.support.lazy import lazy

_LITTLE = 10  # ratings, below which picks owe more to popularity than to the person
_NAMED = 8
_FAVOURITE = 0.75  # of the way up the scale


@dataclass(frozen=True, eq=False)
class Context:
    request: Request
    entry: Entry
    block: Block
    airings: pl.DataFrame | None

    @classmethod
    def of(cls, request: Request, group: Any) -> "Context":
        entry = request.entry(0, str(group), group)
        request.past.check_covers(entry.id)
        for name in request.weights if isinstance(request.weights, dict) else ():
            check_choice("member in weights", name, entry.party.names)
        return cls(request, entry, request.block([entry]), request.airings)

    @property
    def data(self) -> Dataset:
        return self.request.rec.data

    def planned(self, private: bool) -> Picks:
        """Picks that fill the span of the request's airings, in order of time."""
        block = self.block
        assert self.airings is not None
        evening = plan(block.panel, block.items, self.airings, block.strategy)
        chosen = replace(self, block=replace(block, strategy=evening), airings=evening.airings)
        return chosen.picks(max(len(evening.airings), 1), private)

    def picks(self, k: int | None, private: bool) -> Picks:
        block = self.block
        return Picks.of(
            block.panel,
            block.strategy,
            k,
            self.data.items.decode(block.items),
            self.data.catalogue["title"].gather(block.items),
            notes=[*self._about_approach(), *self._about_members(), *self._about_candidates(k)],
            details=self.details,
            resembles=self.resembles,
            why_barred=self.why_barred,
            id_of=lambda name: self.data.items[self.request.rec.item_names.number(name)],
            known=self.known,
            rated=self.rated,
            private=private,
        )

    @lazy
    def known(self) -> dict[str, int]:
        """How many items each member shares with anyone else: the others tell a model little."""
        members = self.block.groups.members
        own = members.people[members.rows] >= 0
        shared = self.request.rec.likeness.sizes[members.items] > own
        counts = np.bincount(members.rows[shared], minlength=len(members))
        return dict(
            zip(self.entry.party.names, counts[self.block.groups.seats[0]].tolist(), strict=True)
        )

    def details(self, column: int) -> dict[str, Any]:
        """The channel and times of a pick that is on air."""
        if self.airings is None:
            return {}
        item = self.data.items[self.block.items[column]]
        airing = self.airings.filter(pl.col("item") == item)
        return airing.select("channel", "start", "end").row(0, named=True)

    def rated(self) -> Floats:
        """Members x items: their own ratings. Without stated ratings, unseen counts as 0."""
        unrated = np.nan if self.data.feedback == "ratings" else 0.0
        ratings = np.full((len(self._seated), self._seated.width), unrated)
        ratings[self._seated.rows, self._seated.items] = self._seated.ratings
        return ratings

    def resembles(self, column: int) -> tuple[str, str] | None:
        """The member, and the title of their favourite, that is most like this pick."""
        for item in self.request.rec.likeness.most_like(int(self.block.items[column])).tolist():
            if item in self._favourites:
                return self._favourites[item], self.data.catalogue["title"][item]
        return None

    def why_barred(self, name: str) -> tuple[str, str]:
        item = self.request.rec.item_names.number(name)
        filters = self.request.candidates.filters
        reasons = [reason for reason, passes in filters.items() if not passes[item]]
        reasons += [reason for reason, barred in self._bars() if barred[item]]
        return self.data.catalogue["title"][item], " and ".join(reasons)

    def _about_approach(self) -> Iterator[str]:
        rec, has_history = self.request.rec, len(self.block.groups.history.items) > 0
        if rec.asked_approach == "auto":
            if isinstance(self.block.strategy, Learned):
                yield "Ranked by what groups really chose (the learned approach)."
            elif self.request.approach.history and has_history:
                yield "The group's own history counts as one more voice."
        elif self.request.approach.history and not has_history:
            alone = "its members decide" if self.request.approach.members else "popularity decides"
            yield f"This group has no history, so {alone}."
        if self.request.approach.one_voice and np.ptp(self.block.groups.weights) > 0:
            yield (
                "Weights count only where merged profiles hold several ratings of one item."
                if self.request.approach.merge
                else "Weights have no effect on the history approach."
            )
        if self.entry.evenings and self.request.approach.one_voice:
            yield f"With {rec.approach}, the group has one voice, so nobody is repaid for the past."

    def _about_members(self) -> Iterator[str]:
        if little := [f"{name} ({count})" for name, count in self.known.items() if count < _LITTLE]:
            more = f" and {len(little) - _NAMED} more" if len(little) > _NAMED else ""
            names = ", ".join(little[:_NAMED]) + more
            yield f"Few items in common with anyone else for {names}, so predictions are rough."

    def _about_candidates(self, k: int | None) -> Iterator[str]:
        yield from self.request.candidates.notes
        if self.block.panel.allowed.sum() >= (k or 1):
            return
        for reason, barred in self._bars():
            if count := int((barred & self.request.candidates.listed).sum()):
                yield f"Left out {count:,} of the candidates, each because {reason}."
        if self.airings is not None and self.airings.is_empty():
            yield self.request.rec.schedule.coverage()

    def _bars(self) -> list[tuple[str, Any]]:
        past = Past.padded([self.entry.evenings])
        bars = self.request.candidates.bars(self.block.groups, self.block.youngest, past)
        return [(reason, barred[0]) for reason, barred in bars]

    @lazy
    def _seated(self) -> Profiles:
        return self.block.groups.members.take(self.block.groups.seats[0])

    @lazy
    def _favourites(self) -> dict[int, str]:
        """For each item that a member loved, the member who loved it most."""
        data, seated = self.data, self._seated
        loved = np.flatnonzero(seated.ratings >= data.scale.at(_FAVOURITE))
        loved = loved[np.argsort(seated.ratings[loved], kind="stable")]
        names = self.block.panel.names[0, seated.rows[loved]]
        return dict(zip(seated.items[loved].tolist(), names.tolist(), strict=True))
