"""A room's votes and evenings, put to `recommend` or to `decide`."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from settee.recommend import Recommender, decide
from settee.recommend.approaches import APPROACHES
from settee.recommend.past import PastEvening
from settee.results import Pick, Picks
from settee.service.rooms import menu
from settee.service.rooms.room import STARS, Guest, Room, Vote
from settee.strategies import STRATEGIES, can_merge
from settee.support.lazy import lazy

# The rules that a host may switch to, in a family's words. None is Settee's own choice.
RULES = {
    None: "Settee's choice",
    "average": "Best on average",
    "least-misery": "Nobody suffers",
    "most-pleasure": "Somebody is thrilled",
    "copeland": "The majority wins",
}
_UNSEEN = "\N{WORD JOINER}"


@dataclass(frozen=True, eq=False)
class Choice:
    rec: Recommender
    room: Room

    @lazy
    def voters(self) -> dict[str, Guest]:
        """The guests who have a say, by the name that the result gives them."""
        if self.room.setup.is_list:
            return {g.name: g for g in self.room.present if self._stars(g)}
        people = self.rec.data.people
        # A guest who only shares a stored person's name must not be taken for them.
        return {
            guest.name + _UNSEEN * (guest.name in people and not guest.person): guest
            for guest in self.room.present
        }

    @property
    def rules(self) -> dict[str | None, str]:
        """Those of `RULES` that work here: a model that merges profiles takes only some."""
        merges = not self.room.setup.is_list and APPROACHES[self.rec.approach].merge
        return {
            name: label
            for name, label in RULES.items()
            if not (merges and name) or can_merge(STRATEGIES.parse(name))
        }

    @property
    def hears_each(self) -> bool:
        """Whether guests have voices of their own, so that whoever is losing can be repaid."""
        return self.room.setup.is_list or not APPROACHES[self.rec.approach].one_voice

    @staticmethod
    def plain(text: str) -> str:
        """Without the marks on `voters`, which would tell who has a stored namesake."""
        return text.replace(_UNSEEN, "")

    def picks(
        self, k: int, strategy: str | None, passed: Iterable[str] = (), **options: Any
    ) -> Picks:
        """`options` are those that `recommend` and `decide` share, or `hide_seen`."""
        barred = self.room.vetoed.union(passed)
        if self.room.setup.is_list:
            return self._decide(barred, strategy=strategy, k=k, **options)
        setup, data = self.room.setup, self.rec.data
        barred |= {evening.item for evening in self.room.evenings if data.feedback != "viewing"}
        for guest in self.room.present:
            barred |= {vote.item for vote in guest.votes if self._bars(vote)}
        too_old = data.items.names.filter(menu.too_old(self.rec, setup))
        return self._recommend(
            k=k,
            strategy=strategy,
            where=setup.where,
            at="now" if setup.on_air else None,
            exclude=[*filter(data.items.__contains__, barred), *too_old],
            **{"hide_seen": "none" if setup.repeats else None, **options},
        )

    def alternatives(self, first: Picks, strategy: str | None, **options: Any) -> list[Pick]:
        """As many as `first` has, each being the pick if those before it are turned down.

        The rule that remembers would instead take its own earlier picks as watched.
        """
        if strategy or not self._past:
            return list(first)
        found = first[:1]
        for _ in first[1:]:
            found += self.picks(1, strategy, [pick.item for pick in found], **options)
        return found

    def tonight(self, k: int, strategy: str | None) -> tuple[Picks, dict[str, str]]:
        """The picks and their options: what has been seen comes back if nothing else is left."""
        picks = self.picks(k, strategy)
        if picks or self.room.setup.is_list:
            return picks, {}
        options = {"hide_seen": "none"}
        return self.picks(k, strategy, **options), options

    @lazy
    def _past(self) -> list[PastEvening]:
        """Each evening whose item the voters have a view of, and which of them missed it."""
        known: Container[str] = self._rated if self.room.setup.is_list else self.rec.data.items
        return [
            PastEvening(evening.item, [n for n, g in self.voters.items() if evening.missed_by(g)])
            for evening in self.room.evenings
            if evening.item in known
        ]

    @lazy
    def _rated(self) -> set[str]:
        return {item for guest in self.voters.values() for item in self._stars(guest)}

    def _recommend(self, **options: Any) -> Picks:
        data = self.rec.data
        guests = {
            name: self._profile(guest)
            for name, guest in self.voters.items()
            if guest.person not in data.people
        }
        past = self._past or None
        return self.rec.recommend(list(self.voters), guests=guests, past=past, **options)

    def _profile(self, guest: Guest) -> dict[str, float | None]:
        data = self.rec.data
        known = [
            v for v in guest.votes if v.item in data.items and v.kind not in ("unseen", "veto")
        ]
        if data.feedback == "consumed":  # such a model would read a dislike as an interest
            return {vote.item: None for vote in known if not self._bars(vote)}
        return {
            vote.item: None
            if vote.liking is None
            else min(data.scale.at(vote.liking), data.scale.high)
            for vote in known
        }

    def _bars(self, vote: Vote) -> bool:
        """Whether this vote rules its item out in a way that the guest's profile cannot."""
        is_dislike = vote.liking is not None and vote.liking < 0.5
        return vote.kind == "seen" or (is_dislike and self.rec.data.feedback == "consumed")

    def _decide(self, barred: set[str], **options: Any) -> Picks:
        """Each earlier evening has a column of its own, so that its item can be chosen again."""
        room = self.room
        stars = {name: self._stars(guest) for name, guest in self.voters.items()}
        if not room.setup.repeats:
            barred = barred | {evening.item for evening in room.evenings}
        offered = {e: e for e in room.setup.entries or () if e in self._rated and e not in barred}
        past = {f"{n}\n": evening.items for n, evening in enumerate(self._past)}
        table = {
            name: {column: own.get(item) for column, item in (offered | past).items()}
            for name, own in stars.items()
        }
        evenings = [
            old._replace(items=column) for column, old in zip(past, self._past, strict=True)
        ]
        return decide(table, scale=(1, STARS), past=evenings or None, **options)

    @staticmethod
    def _stars(guest: Guest) -> dict[str, int]:
        return {vote.item: vote.stars for vote in guest.votes if vote.stars}
