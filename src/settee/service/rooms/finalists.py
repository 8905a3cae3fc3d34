"""Choose the finalists: one for each person, and the group's best for the other places."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from settee.recommend import Recommender, RecommendOptions, from_table
from settee.service.rooms import menu
from settee.service.rooms.debts import Debts
from settee.service.rooms.room import FINALISTS, Finalist, Guest, Room
from settee.service.rooms.uploads import Imported
from settee.support.arrays import Bools
from settee.support.lazy import lazy

MOST_FINALISTS = 8  # in a larger group, the guests who are owed most get their own
_OWN_SAY = 0.75  # a guest's share of the say over their own finalist
_REST = 4  # evenings for which a finalist that lost stays away, unless all were willing
_NEUTRAL = 0.5  # the liking of a list's entry that a guest did not tap


def choose_finalists(
    rec: Recommender, room: Room, imported: Mapping[int, Imported], kept: list[Finalist]
) -> list[Finalist]:
    """Add finalists to `kept` until there are enough, or nothing is left to offer."""
    group, found = Shortlist.of(rec, room, imported), list(kept)
    say = Debts.of(room).say
    served = {finalist.guest for finalist in kept}
    unserved = [g for g in room.present if g.id not in served and not group.needs_taste(g)]

    def add(k: int, allowed: Bools, own: Guest | None = None) -> None:
        if k > 0:
            allowed = allowed & ~group.mask(finalist.item for finalist in found)
            found.extend(group.best(k, allowed, _weights(room, say, own), own))

    if not room.setup.is_short_list:
        for guest in sorted(unserved, key=lambda guest: -say[guest.id]):
            add(min(1, MOST_FINALISTS - len(found)), group.fresh, guest)
    if wished := [item for own in imported.values() for item in own.watchlist]:
        add(min(1, FINALISTS - len(found)), group.fresh & group.mask(wished))
    add(FINALISTS - len(found), group.fresh)
    add(FINALISTS - len(found), group.unseen)
    if not found:  # better something known than nothing
        add(FINALISTS, group.offered)
    # During a round, nothing moves under a finger.
    return found if kept else group.ranked(found, _weights(room, say, None))


def still_suitable(rec: Recommender, room: Room) -> list[Finalist]:
    """Keep the finalists that the room's settings, and everyone's age and limits, still allow."""
    group, finalists = Shortlist.of(rec, room, {}), room.tonight.finalists
    allowed = group.mask(finalist.item for finalist in finalists) & group.suitable
    kept = {each.item for each in group.best(len(finalists), allowed, {})}
    return [finalist for finalist in finalists if finalist.item in kept]


def _weights(room: Room, say: Mapping[int, float], own: Guest | None) -> dict[Guest, float]:
    weights = {guest: say[guest.id] for guest in room.present}
    if own and (others := sum(weights.values()) - weights[own]):
        weights[own] = others * _OWN_SAY / (1 - _OWN_SAY)
    return weights


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Tonight's group, put to a Recommender: the service's, or one over a list's ratings."""

    rec: Recommender
    room: Room
    imported: Mapping[int, Imported]

    @classmethod
    def of(cls, rec: Recommender, room: Room, imported: Mapping[int, Imported]) -> "Shortlist":
        if room.setup.entries is not None:
            likings = {menu.alias(guest): _likings(room, guest) for guest in room.present}
            table = {
                name: {entry: own.get(entry, _NEUTRAL) for entry in room.setup.entries}
                for name, own in likings.items()
            }
            rec = from_table(table, scale=(0, 1))
        return cls(rec, room, imported)

    def needs_taste(self, guest: Guest) -> bool:
        return menu.needs_taste(self.rec, self.room.setup, guest)

    def mask(self, items: Iterable[str]) -> Bools:
        marks = np.zeros(len(self.rec.data.items), bool)
        marks[menu.item_numbers(self.rec.data, items)] = True
        return marks

    @lazy
    def suitable(self) -> Bools:
        return menu.suitable(self.rec, self.room.setup, self.room.present)

    @lazy
    def offered(self) -> Bools:
        """What may be a finalist at all. An uploaded title never is, as that would reveal it."""
        room, mood = self.room, self.room.tonight.mood
        private = [item for own in self.imported.values() for item in own.likings]
        never = self.mask(
            [*room.vetoes, *room.tonight.passed, *private, *filter(None, [mood.like])]
        )
        allowed = self.suitable & ~never
        if not (room.setup.repeats or self.rec.data.allows_repeats):
            for guest in room.present:
                allowed[menu.stored_items(self.rec.data, guest)] = False
        return allowed & menu.matching_mood(self.rec, mood)

    @lazy
    def unseen(self) -> Bools:
        room, data = self.room, self.rec.data
        if room.setup.repeats:
            return self.offered
        seen = [item for guest in room.present for item in _said_seen(room, guest)]
        if room.setup.is_list or not data.allows_repeats:  # a series goes on
            seen += [evening.item for evening in room.past if evening.item]
        if not (room.setup.is_list or data.allows_repeats):
            seen += [item for guest in room.present for item in _likings(room, guest)]
        return self.offered & ~self.mask(seen)

    @lazy
    def fresh(self) -> Bools:
        """Without recent losers that nobody wanted, or that somebody refused."""
        resting = []
        for evening in self.room.past[-_REST:]:
            for finalist in evening.finalists:
                votes = {evening.of(guest).votes.get(finalist.item) for guest in self.room.present}
                if votes - {None} and ("no" in votes or "yes" not in votes):
                    resting.append(finalist.item)
        return self.unseen & ~self.mask(resting)

    def best(
        self, k: int, allowed: Bools, weights: Mapping[Guest, float], own: Guest | None = None
    ) -> list[Finalist]:
        if not allowed.any():
            return []
        present, people = self.room.present, self.rec.data.people
        # A stored person with no history speaks through their taps, but their limits still hold.
        members = {
            guest.person: 0.0 for guest in present if guest.person and guest.person in people
        }
        members |= {self._name(guest): weights.get(guest, 1.0) for guest in present}
        options = replace(self._options, where=menu.as_filter(allowed), weights=members)
        return [
            Finalist(
                pick.item,
                own.id if own else None,
                pick.details.get("channel"),
                pick.details["end"].isoformat() if "end" in pick.details else None,
            )
            for pick in self.rec.recommend(list(members), k, options=options)
        ]

    def ranked(self, found: list[Finalist], weights: Mapping[Guest, float]) -> list[Finalist]:
        """Order finalists as the model does for the whole group, which is what breaks a tie."""
        own = {finalist.item: finalist for finalist in found}
        return [own[each.item] for each in self.best(len(own), self.mask(own), weights)]

    @lazy
    def _options(self) -> RecommendOptions:
        room, data = self.room, self.rec.data
        guests = [guest for guest in room.present if self._name(guest) not in data.people]
        return RecommendOptions(
            guests={self._name(guest): self._profile(guest) for guest in guests},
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
