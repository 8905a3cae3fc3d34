"""A room's votes and evenings, put to `recommend` or to `decide`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.decision import decide
from settee.recommender import Recommender
from settee.results import Picks
from settee.service.rooms import menu
from settee.service.rooms.room import STARS, Guest, Room, Vote
from settee.support.errors import SetteeError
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

    @staticmethod
    def plain(text: str) -> str:
        """Without the marks on `voters`, which would tell who has a stored namesake."""
        return text.replace(_UNSEEN, "")

    def picks(self, k: int, strategy: str | None, **options: Any) -> Picks:
        """`options` are those that `recommend` and `decide` share, or `hide_seen`."""
        barred = self.room.vetoed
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

    def moods_after(self, item: str) -> dict[int, float]:
        """Each voter's satisfaction, from -1 to 1, once this item follows the earlier evenings."""
        if not (self.voters and menu.offers(self.rec, self.room.setup, item)):
            raise SetteeError("That is not among this room's choices.")
        if self.room.setup.is_list:
            picks = self._decide(set(), k=1).instead([item])
        elif self.rec.data.feedback == "ratings":
            picks = self._recommend(k=1, among=[item]).instead([item])
        else:
            picks = self._by_standing([*self._watched, item])
        most = (picks.scale.span / 2) ** 2
        return {self.voters[name].id: own[-1] / most for name, own in picks.satisfaction.items()}

    def _by_standing(self, items: list[str]) -> Picks:
        """These evenings, each rated by the share of the catalogue that a voter wants less.

        Chances of watching are all near 0, so as ratings they would make every evening a misery.
        """
        every = self._recommend(k=None, strategy="average", hide_seen="none")
        table = {}
        for name, shown in every.instead(items).ratings.items():
            others = np.sort(every.ratings[name] or shown)
            places = others.searchsorted(shown) + others.searchsorted(shown, "right")
            table[name] = dict(enumerate(places / (2 * len(others))))
        return decide(table, scale=(0, 1), k=1).instead(range(len(items)))

    @property
    def _watched(self) -> list[str]:
        return [
            evening.item for evening in self.room.evenings if evening.item in self.rec.data.items
        ]

    def _recommend(self, **options: Any) -> Picks:
        data = self.rec.data
        guests = {
            name: self._profile(guest)
            for name, guest in self.voters.items()
            if guest.person not in data.people
        }
        past = [[item] for item in self._watched]
        return self.rec.recommend(list(self.voters), guests=guests, past=past or None, **options)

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
        rated = set().union(*stars.values())
        if not room.setup.repeats:
            barred = barred | {evening.item for evening in room.evenings}
        offered = {e: e for e in room.setup.entries or () if e in rated and e not in barred}
        past = {f"{n}\n": e.item for n, e in enumerate(room.evenings) if e.item in rated}
        table = {
            name: {column: own.get(item) for column, item in (offered | past).items()}
            for name, own in stars.items()
        }
        evenings = [[column] for column in past] or None
        return decide(table, scale=(1, STARS), past=evenings, **options)

    @staticmethod
    def _stars(guest: Guest) -> dict[str, int]:
        return {vote.item: vote.stars for vote in guest.votes if vote.stars}
