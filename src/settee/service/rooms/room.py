"""A room as it stands at one moment."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

# From a card: rated, unseen or veto. From a pick: seen or veto. From an export: imported.
Kind = Literal["rated", "unseen", "veto", "seen", "imported"]

STARS = 5
_CARDS, _WHOLE_LIST = 10, 15


@dataclass(frozen=True)
class Setup:
    """What the host chose."""

    entries: list[str] | None = None  # a pasted list, in place of the catalogue
    genres: list[str] = field(default_factory=list)
    from_year: int | None = None
    to_year: int | None = None
    longest: int | None = None  # minutes
    youngest: int | None = None  # years
    on_air: bool = False
    repeats: bool = False  # whether what is already seen, or chosen, may be offered
    profiles: list[str] = field(default_factory=list)  # the stored people that guests may pick
    strategy: str | None = None

    @property
    def is_list(self) -> bool:
        return self.entries is not None

    @property
    def where(self) -> dict[str, object]:
        """The filters, for `recommend`."""
        conditions = {
            "genres": self.genres or None,
            "year": (self.from_year, self.to_year),
            "runtime": (None, self.longest),
        }
        return {k: wanted for k, wanted in conditions.items() if wanted not in (None, (None, None))}

    @property
    def cards(self) -> int:
        """How many a new guest is dealt."""
        return len(self.entries) if self.entries and len(self.entries) <= _WHOLE_LIST else _CARDS


@dataclass(frozen=True)
class Vote:
    item: str
    kind: Kind
    liking: float | None = None  # from 0 to 1

    @property
    def stars(self) -> int | None:
        return None if self.liking is None else round(1 + self.liking * (STARS - 1))


@dataclass(frozen=True)
class Guest:
    id: int
    name: str
    browser: str | None
    person: str | None
    away: bool
    quota: int
    votes: list[Vote]  # oldest first

    @property
    def answers(self) -> list[Vote]:
        """The votes that they gave by hand."""
        return [vote for vote in self.votes if vote.kind != "imported"]

    @property
    def imported(self) -> int:
        return len(self.votes) - len(self.answers)

    @property
    def has_secrets(self) -> bool:
        """Whether the room knows ratings of theirs that they did not cast here."""
        return self.person is not None or self.imported > 0


@dataclass(frozen=True)
class Evening:
    item: str
    title: str
    time: datetime
    shares: dict[int, float]  # for each guest who was there, their mean share so far

    def missed_by(self, guest: Guest) -> bool:
        """Tonight has no shares yet, and nobody who is here has missed it."""
        return bool(self.shares) and guest.id not in self.shares


@dataclass(frozen=True)
class Room:
    id: int
    token: str
    host: str
    name: str
    setup: Setup
    revealed: bool
    version: int
    guests: list[Guest]
    evenings: list[Evening]  # oldest first

    @property
    def path(self) -> str:
        return f"/r/{self.token}"

    @property
    def present(self) -> list[Guest]:
        return [guest for guest in self.guests if not guest.away]

    @property
    def vetoed(self) -> set[str]:
        return {vote.item for guest in self.present for vote in guest.votes if vote.kind == "veto"}

    @property
    def free_profiles(self) -> list[str]:
        taken = {guest.name.casefold() for guest in self.guests if guest.browser}
        return [person for person in self.setup.profiles if person.casefold() not in taken]

    def guest_at(self, browser: str) -> Guest | None:
        return next((guest for guest in self.guests if guest.browser == browser), None)

    def progress(self, guest: Guest) -> float:
        """Cards answered. In a catalogue, one not seen tells little, and counts as half."""
        if entries := self.setup.entries:
            return sum(vote.item in entries for vote in guest.votes)
        return sum(0.5 if vote.kind == "unseen" else 1 for vote in guest.answers)

    def quota_after(self, guest: Guest, cards: int) -> int:
        """The quota that leaves a guest this many more cards."""
        return math.floor(self.progress(guest)) + cards
