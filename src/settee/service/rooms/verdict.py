"""What one guest is shown of the result."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from settee.recommend import Recommender
from settee.results import Pick, Picks
from settee.service.rooms import menu
from settee.service.rooms.choice import Choice
from settee.service.rooms.room import STARS, Guest, Room, Vote

_PICKS = 5
_LITTLE = 3  # ratings


class Liking(NamedTuple):
    guest: Guest
    stars: float
    is_guess: bool


class Shown(NamedTuple):
    card: menu.Card
    reason: str
    likings: list[Liking]
    gives_way: list[str]


class Rule(NamedTuple):
    name: str | None
    label: str
    title: str  # of its first pick


@dataclass(frozen=True)
class Verdict:
    ballots: dict[str, dict[int, Vote]]  # the votes cast by hand, by item and guest
    picks: list[Shown] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, rec: Recommender, room: Room, reader: Guest | None) -> "Verdict":
        choice, strategy, notes = Choice.of(rec, room), room.setup.strategy, []
        if not choice.voters:
            return cls(_ballots(room))
        picks, options = choice.tonight(_PICKS, strategy)
        if options.hide_seen != choice.options.hide_seen:
            notes.append("Nothing is new to all of you, so this is the best of what you know.")
        if not picks:
            return cls(_ballots(room))

        told = offered = choice.alternatives(len(picks), options)
        # A full reason quotes ratings and favourites, which may be from a profile or an export.
        if not room.setup.is_list and any(g.has_secrets and g != reader for g in room.present):
            told = choice.alternatives(len(picks), replace(options, private=True))
        shown = [
            Shown(
                _card(choice, pick),
                choice.plain(own.reason),
                _likings(choice, picks, pick, reader),
                [choice.voters[name].name for name in pick.gives_way],
            )
            for pick, own in zip(offered, told, strict=True)
        ]
        rules = [
            Rule(name, label, _card(choice, first).title)
            for name, label in choice.rules.items()
            if name != "average" or room.evenings or picks.strategy != name or room.setup.strategy
            for first in choice.picks(1, replace(options, strategy=name))
        ]
        return cls(_ballots(room), shown, rules, notes + _about_voters(choice, picks))


def _card(choice: Choice, pick: Pick) -> menu.Card:
    card = menu.describe(choice.rec, choice.room.setup, pick.item)
    if airing := pick.details:
        return card._replace(facts=(airing["channel"], f"until {airing['end']:%H:%M}", *card.facts))
    return card


def _likings(choice: Choice, picks: Picks, pick: Pick, reader: Guest | None) -> list[Liking]:
    if not choice.rec.data.is_explicit:
        return []  # a share of episodes is no measure of liking
    return [
        Liking(
            guest,
            1 + (STARS - 1) * (pick.ratings[name] - picks.scale.low) / picks.scale.span,
            name in pick.estimated,
        )
        for name, guest in choice.voters.items()
        if choice.room.setup.is_list or guest == reader or not guest.has_secrets
    ]


def _about_voters(choice: Choice, picks: Picks) -> list[str]:
    if silent := [g.name for g in choice.room.present if g not in choice.voters.values()]:
        return [f"Not counted, having rated nothing: {', '.join(silent)}."]
    if little := [
        choice.voters[name].name for name, n in (picks.known or {}).items() if n < _LITTLE
    ]:
        return [f"Settee knows little about {', '.join(little)}. More ratings would help."]
    return []


def _ballots(room: Room) -> dict[str, dict[int, Vote]]:
    ballots: dict[str, dict[int, Vote]] = {}
    for guest in room.present:
        for vote in guest.votes:
            if vote.kind in ("rated", "veto"):
                ballots.setdefault(vote.item, {})[guest.id] = vote
    return ballots
