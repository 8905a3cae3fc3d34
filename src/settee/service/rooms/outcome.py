"""Count the final round's votes, weighted by the room's debts, and explain the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from settee.service.rooms.debts import Debts
from settee.service.rooms.room import VOTE_VALUES, Finalist, Guest, Room, Vote

_NAMED = 5  # a longer list of names is given as a count
_PHRASES: dict[Vote, str] = {
    "yes": "said yes",
    "maybe": "said maybe",
    "seen": "had seen it",
    "no": "said no",
}


@dataclass(frozen=True)
class Tally:
    finalist: Finalist
    voters: dict[Vote, list[Guest]]  # best vote first, without the votes that nobody cast
    score: float  # the votes' mean value, weighted by each guest's say
    plain_score: float  # with an equal say for all

    @property
    def is_unanimous(self) -> bool:
        return self.plain_score == 1 and len(self.voters["yes"]) > 1

    @property
    def quote(self) -> str:
        said = [f"{names(guests)} {_PHRASES[vote]}." for vote, guests in self.voters.items()]
        return " ".join(said) or "Nobody voted on it."


@dataclass(frozen=True)
class Outcome:
    ranking: list[Tally]  # the pick first; empty if every finalist is vetoed
    rival: Tally | None = None  # the best of those that only the debts put behind the pick
    debt: str = ""  # a clause that says whose say tipped the balance

    def explain(self, title: Callable[[str], str]) -> str:
        """Quote the pick's votes, and say whether debts or a tie decided."""
        pick, *others = self.ranking
        sentences = ["Everyone said yes." if pick.is_unanimous else pick.quote]
        if rival := self.rival:
            verdict = "better" if rival.plain_score > pick.plain_score else "as well"
            sentences.append(
                f"{title(rival.finalist.item)} did {verdict} on votes alone, but {self.debt}."
            )
        if tied := [tally for tally in others if tally.score == pick.score]:
            whom = f"{len(tied)} others" if tied[1:] else title(tied[0].finalist.item)
            fewer_noes = all(_noes(pick) < _noes(tally) for tally in tied)
            why = "fewer of you said no to it" if fewer_noes else "Settee broke the tie"
            sentences.append(f"It tied with {whom}, and {why}.")
        return " ".join(sentences)


def count_votes(room: Room, debts: Debts) -> Outcome:
    """Rank by weighted score, then by fewest noes, then in the model's order."""
    standing = [each for each in room.tonight.finalists if each.item not in room.vetoes]
    tallies = [_tally(room, debts, finalist) for finalist in standing]
    ranking = sorted(tallies, key=lambda tally: (-tally.score, _noes(tally)))
    behind = [tally for tally in ranking if tally.score < ranking[0].score]
    rival = max(behind, key=lambda tally: tally.plain_score, default=None)
    if rival is None or rival.plain_score < ranking[0].plain_score:
        return Outcome(ranking)
    return Outcome(ranking, rival, _describe_debt(room, debts, ranking[0], rival))


def names(guests: Sequence[Guest]) -> str:
    if len(guests) > _NAMED:
        return f"{len(guests)} of you"
    *others, last = (guest.name for guest in guests)
    return f"{', '.join(others)} and {last}" if others else last


def _tally(room: Room, debts: Debts, finalist: Finalist) -> Tally:
    cast = {guest: room.tonight.of(guest).votes.get(finalist.item) for guest in room.present}
    values = {guest: _value(room, guest, finalist) for guest in cast}
    voters = {vote: [guest for guest in cast if cast[guest] == vote] for vote in VOTE_VALUES}
    weighted = sum(debts.say[guest.id] * value for guest, value in values.items())
    return Tally(
        finalist,
        {vote: guests for vote, guests in voters.items() if guests},
        round(weighted / (sum(debts.say[guest.id] for guest in cast) or 1), 9),
        sum(values.values()) / (len(values) or 1),
    )


def _value(room: Room, guest: Guest, finalist: Finalist) -> float:
    """A missing vote counts as a maybe."""
    return VOTE_VALUES[room.tonight.of(guest).votes.get(finalist.item, "maybe")]


def _noes(tally: Tally) -> int:
    return len(tally.voters.get("no", ()))


def _describe_debt(room: Room, debts: Debts, pick: Tally, rival: Tally) -> str:
    """Name the pick's backers who have most say, or for newcomers, the rival's who have least."""

    def backers(first: Tally, second: Tally) -> dict[Guest, float]:
        ahead = (
            g
            for g in room.present
            if _value(room, g, first.finalist) > _value(room, g, second.finalist)
        )
        return {guest: debts.say[guest.id] for guest in ahead}

    ours, theirs = backers(pick, rival), backers(rival, pick)
    owed = [g for g, say in ours.items() if say == max(ours.values()) and g.id in debts.means]
    named = owed or [guest for guest, say in theirs.items() if say == min(theirs.values())]
    had, counts = ("less", "more") if owed else ("more", "less")
    return (
        f"{names(named)} {'have' if named[1:] else 'has'} had {had} of what they wanted so far, "
        f"so their vote counts for {counts} tonight"
    )
