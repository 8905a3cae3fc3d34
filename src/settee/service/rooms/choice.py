"""Turn a room's votes and evenings into a request to its Recommender."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from settee.catalogue.names import listed
from settee.recommend import Recommender, RecommendOptions, from_table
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


def list_recommender(room: Room) -> Recommender | None:
    """Build a Recommender over the ratings that those present gave the list, if they gave any."""
    stars = {g.name: {v.item: v.stars for v in g.votes if v.stars} for g in room.present}
    rated = dict.fromkeys(item for own in stars.values() for item in own)
    items = [
        entry for entry in dict.fromkeys([*(room.setup.entries or ()), *rated]) if entry in rated
    ]
    table = {name: {item: own.get(item) for item in items} for name, own in stars.items() if own}
    return from_table(table, scale=(1, STARS)) if table else None


@dataclass(frozen=True, eq=False)
class Choice:
    rec: Recommender  # the service's, or one over the ratings of a pasted list
    room: Room
    voters: dict[str, Guest]  # the guests who have a say, by their name in the result

    @classmethod
    def of(cls, rec: Recommender, room: Room) -> "Choice":
        if room.setup.entries is None:
            people = rec.data.people
            # A guest who only shares a stored person's name must not be taken for them.
            names = (g.name + _UNSEEN * (g.name in people and not g.person) for g in room.present)
            return cls(rec, room, dict(zip(names, room.present, strict=True)))
        own = list_recommender(room)
        return cls(
            own or rec, room, {g.name: g for g in room.present if own and g.name in own.data.people}
        )

    @property
    def rules(self) -> dict[str | None, str]:
        """Those of `RULES` that work here: a model that merges profiles takes only some."""
        merges = APPROACHES[self.rec.approach].merge
        return {
            name: label
            for name, label in RULES.items()
            if not (merges and name) or can_merge(STRATEGIES.parse(name))
        }

    @property
    def hears_each(self) -> bool:
        """Whether guests are scored separately, so that whoever is losing can be repaid."""
        return not APPROACHES[self.rec.approach].one_voice

    @staticmethod
    def plain(text: str) -> str:
        """Remove the marks on `voters`, which would tell who has a stored namesake."""
        return text.replace(_UNSEEN, "")

    @lazy
    def options(self) -> RecommendOptions:
        """Tonight's request."""
        room, setup, data = self.room, self.room.setup, self.rec.data
        guests = {
            name: self._profile(guest)
            for name, guest in self.voters.items()
            if name not in data.people
        }
        past = [
            PastEvening(evening.item, [n for n, g in self.voters.items() if evening.missed_by(g)])
            for evening in room.evenings
            if evening.item in data.items
        ]
        excluded = room.vetoed | {
            v.item for g in room.present for v in g.votes if self._excludes(v)
        }
        if setup.entries is not None:
            excluded |= set(data.items).difference(setup.entries)
        elif not data.allows_repeats:
            excluded |= {evening.item for evening in room.evenings}
        too_old = data.items.names.filter(menu.too_old(self.rec, setup))
        return RecommendOptions(
            where=setup.where,
            at="now" if setup.on_air else None,
            exclude=[*filter(data.items.__contains__, excluded), *too_old],
            hide_seen="none" if setup.repeats else None,
            guests=guests,
            past=past or None,
        )

    def picks(self, k: int, options: RecommendOptions, passed: Iterable[str] = ()) -> Picks:
        exclude = [*listed(options.exclude, "items"), *passed]
        return self.rec.recommend(list(self.voters), k, options=replace(options, exclude=exclude))

    def alternatives(self, k: int, options: RecommendOptions) -> list[Pick]:
        """List `k` picks, each being the first if those before it are turned down.

        The long-term rule would instead take its own earlier picks as watched.
        """
        if options.strategy or not options.past:
            return list(self.picks(k, options))
        found: list[Pick] = []
        for _ in range(k):
            found += self.picks(1, options, [pick.item for pick in found])
        return found

    def tonight(self, k: int, strategy: str | None) -> tuple[Picks, RecommendOptions]:
        """Return the picks and their options. Seen films come back if nothing else is left."""
        options = replace(self.options, strategy=strategy)
        picks = self.picks(k, options)
        if picks or self.room.setup.is_list:
            return picks, options
        options = replace(options, hide_seen="none")
        return self.picks(k, options), options

    def _profile(self, guest: Guest) -> dict[str, float | None]:
        data = self.rec.data
        known = [
            v for v in guest.votes if v.item in data.items and v.kind not in ("unseen", "veto")
        ]
        if data.is_binary:  # such a model would read a dislike as an interest
            return {vote.item: None for vote in known if not self._excludes(vote)}
        return {
            vote.item: None
            if vote.liking is None
            else min(data.scale.at(vote.liking), data.scale.high)
            for vote in known
        }

    def _excludes(self, vote: Vote) -> bool:
        """Whether this vote rules its item out in a way that the guest's profile cannot."""
        is_dislike = vote.liking is not None and vote.liking < 0.5
        return vote.kind == "seen" or (is_dislike and self.rec.data.is_binary)
