"""Choose the finalists: one for each person, and the group's best for the other places."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from settee.recommend import Recommender, RecommendOptions, from_table
from settee.results import Pick, Picks
from settee.service.rooms import menu
from settee.service.rooms.debts import Debts
from settee.service.rooms.room import FINALISTS, Finalist, Guest, Room
from settee.service.rooms.uploads import Imported
from settee.support.arrays import Bools
from settee.support.lazy import lazy

MOST_FINALISTS = 8  # in a larger group, the guests who are owed most get their own
_OWN_BEST = 5  # a guest's finalist is the group's favourite among this many of their own
_REST = 4  # evenings for which a finalist that lost stays away, unless all were willing
_NEUTRAL = 0.5  # the liking of a list's entry that a guest did not tap


@dataclass(frozen=True, eq=False)
class FinalistChooser:
    """Chooses a room's finalists, with the service's Recommender or one for the room's own list."""

    rec: Recommender
    room: Room
    imported: Mapping[int, Imported]

    @classmethod
    def of(
        cls, rec: Recommender, room: Room, imported: Mapping[int, Imported]
    ) -> "FinalistChooser":
        if room.setup.entries is not None:
            likings = {menu.alias(guest): _likings(room, guest) for guest in room.present}
            table = {
                name: {entry: own.get(entry, _NEUTRAL) for entry in room.setup.entries}
                for name, own in likings.items()
            }
            rec = from_table(table, scale=(0, 1))
        return cls(rec, room, imported)

    def still_allowed(self) -> list[Finalist]:
        """Keep the finalists that the room's settings, and everyone's age and limits, allow."""
        ranked = set(self._ranking.items)
        return [finalist for finalist in self.room.tonight.finalists if finalist.item in ranked]

    def fill(self, kept: list[Finalist]) -> list[Finalist]:
        """Add finalists to `kept` until there are enough, or nothing is left to offer."""
        order = menu.item_numbers(self.rec.data, self._ranking.items)
        left = self._mask(self._ranking.items) & ~self._mask(each.item for each in kept)
        places: dict[int, int | None] = {}  # in the ranking, each with whom it is for

        def add(allowed: Bools, most: int, guest: int | None = None) -> None:
            for place in np.flatnonzero((allowed & left)[order])[: max(most, 0)]:
                places[int(place)], left[order[place]] = guest, False

        def free(limit: int) -> int:
            return limit - len(kept) - len(places)

        for guest in self._unserved(kept)[: max(free(MOST_FINALISTS), 0)]:
            add(self._favourites(guest, self._fresh & left), 1, guest.id)
        wished = self._mask(item for own in self.imported.values() for item in own.watchlist)
        add(self._fresh & wished, min(free(FINALISTS), 1))
        add(self._fresh, free(FINALISTS))
        add(self._unseen, free(FINALISTS))
        if not (kept or places):  # better something known than nothing
            add(self._offered, FINALISTS)
        # Append new finalists, so that those already on screen keep their positions.
        return kept + [_finalist(self._ranking[place], places[place]) for place in sorted(places)]

    def _unserved(self, kept: list[Finalist]) -> list[Guest]:
        """List those who should have a finalist and have none, the most owed first."""
        setup, served = self.room.setup, {finalist.guest for finalist in kept}
        ready = (g for g in self.room.present if not menu.needs_taste(self.rec, setup, g))
        unserved = [] if setup.is_short_list else [g for g in ready if g.id not in served]
        return sorted(unserved, key=lambda guest: -self._say[guest.id])

    def _favourites(self, guest: Guest, allowed: Bools) -> Bools:
        """Mark a guest's few best items, without those that only tie with the next best."""
        picks = self.rec.recommend(
            [self._name(guest)], _OWN_BEST + 1, options=self._options([guest], allowed)
        )
        above = [pick.item for pick in picks if pick.score > picks.scores[-1]]
        return self._mask(above or picks.items)

    @lazy
    def _ranking(self) -> Picks:
        """Rank all that this group may be offered. Scoring a large group is slow, so do it once."""
        present, people = self.room.present, self.rec.data.people
        # A stored person with no history speaks through their taps, but their limits still hold.
        members = {g.person: 0.0 for g in present if g.person and g.person in people}
        members |= {self._name(guest): self._say[guest.id] for guest in present}
        options = self._options(present, menu.suitable(self.rec, self.room.setup, present))
        return self.rec.recommend(list(members), None, options=options, weights=members)

    @lazy
    def _say(self) -> dict[int, float]:
        return Debts.of(self.room).say

    def _mask(self, items: Iterable[str]) -> Bools:
        marks = np.zeros(len(self.rec.data.items), bool)
        marks[menu.item_numbers(self.rec.data, items)] = True
        return marks

    @lazy
    def _offered(self) -> Bools:
        """What may be a finalist at all. An uploaded title never is, as that would reveal it."""
        room, mood = self.room, self.room.tonight.mood
        private = [item for own in self.imported.values() for item in own.likings]
        never = self._mask(
            [*room.vetoes, *room.tonight.passed, *private, *filter(None, [mood.like])]
        )
        allowed = ~never
        if not (room.setup.repeats or self.rec.data.allows_repeats):
            for guest in room.present:
                allowed[menu.stored_items(self.rec.data, guest)] = False
        return allowed & menu.matching_mood(self.rec, mood)

    @lazy
    def _unseen(self) -> Bools:
        room, data = self.room, self.rec.data
        if room.setup.repeats:
            return self._offered
        seen = [item for guest in room.present for item in _said_seen(room, guest)]
        if room.setup.is_list or not data.allows_repeats:  # a series goes on
            seen += [evening.item for evening in room.past if evening.item]
        if not (room.setup.is_list or data.allows_repeats):
            seen += [item for guest in room.present for item in _likings(room, guest)]
        return self._offered & ~self._mask(seen)

    @lazy
    def _fresh(self) -> Bools:
        """Without recent losers that nobody wanted, or that somebody refused."""
        resting = []
        for evening in self.room.past[-_REST:]:
            for finalist in evening.finalists:
                votes = {evening.of(guest).votes.get(finalist.item) for guest in self.room.present}
                if votes - {None} and ("no" in votes or "yes" not in votes):
                    resting.append(finalist.item)
        return self._unseen & ~self._mask(resting)

    def _options(self, present: list[Guest], allowed: Bools) -> RecommendOptions:
        room, data = self.room, self.rec.data
        guests = [guest for guest in present if self._name(guest) not in data.people]
        return RecommendOptions(
            guests={self._name(guest): self._profile(guest) for guest in guests},
            where=menu.as_filter(allowed),
            hide_seen="none",  # the masks above do it
            unrated=room.setup.unrated,
            at="now" if room.setup.on_air else None,
            like=[item for item in [room.tonight.mood.like] if item and item in data.items] or None,
        )

    def _name(self, guest: Guest) -> str:
        has_history = guest.person and len(menu.stored_items(self.rec.data, guest))
        return str(guest.person) if has_history else menu.alias(guest)

    def _profile(self, guest: Guest) -> dict[str, float | None]:
        data = self.rec.data
        uploaded = self.imported[guest.id].likings if guest.id in self.imported else {}
        seen: dict[str, float | None] = dict.fromkeys(_said_seen(self.room, guest))
        likings = {**seen, **uploaded, **_likings(self.room, guest)}
        known = {item: liking for item, liking in likings.items() if item in data.items}
        if data.is_binary:  # such a model would read a dislike as an interest
            return {item: None for item, x in known.items() if x is None or x >= _NEUTRAL}
        return {
            item: None if liking is None else min(data.scale.at(liking), data.scale.high)
            for item, liking in known.items()
        }


def _finalist(pick: Pick, guest: int | None) -> Finalist:
    end = pick.details.get("end")
    return Finalist(pick.item, guest, pick.details.get("channel"), end and end.isoformat())


def _likings(room: Room, guest: Guest) -> dict[str, float]:
    """Collect a guest's taps, and their answers to "How was it?"."""
    rated = {item: each.liking for item, each in guest.opinions.items() if each.kind == "rated"}
    answers = {evening.item: evening.of(guest).answer for evening in room.past if evening.item}
    return {
        item: liking for item, liking in (*rated.items(), *answers.items()) if liking is not None
    }


def _said_seen(room: Room, guest: Guest) -> list[str]:
    votes = (pair for evening in room.past for pair in evening.of(guest).votes.items())
    earlier = [item for item, opinion in guest.opinions.items() if opinion.kind == "seen"]
    return earlier + [item for item, vote in votes if vote == "seen"]
