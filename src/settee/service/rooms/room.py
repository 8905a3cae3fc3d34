"""A room's state at one version: its settings, guests and evenings."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal

from settee.support.lazy import lazy

Stage = Literal["gathering", "voting", "result", "done"]
Vote = Literal["yes", "maybe", "seen", "no"]

# The satisfaction that each vote stands for, from 0 to 1. "Seen it" is a mild no.
VOTE_VALUES: dict[Vote, float] = {"yes": 1.0, "maybe": 0.5, "seen": 0.25, "no": 0.0}
FINALISTS = 6
_LONGEST_EVENING = timedelta(hours=6)


@dataclass(frozen=True)
class Setup:
    """The host's settings, which hold for every evening."""

    entries: list[str] | None = None  # a pasted list, in place of the catalogue
    genres: list[str] = field(default_factory=list)
    from_year: int | None = None
    to_year: int | None = None
    longest: int | None = None  # minutes
    youngest: int | None = None  # years
    unrated: bool = False  # whether a child may be offered titles with no certificate
    on_air: bool = False
    repeats: bool = False  # whether what is already seen, or chosen, may be offered
    profiles: list[str] = field(default_factory=list)  # the stored people that guests may take

    @property
    def is_list(self) -> bool:
        return self.entries is not None

    @property
    def is_short_list(self) -> bool:
        """Whether every entry can be a finalist, so that nobody's taste need be known."""
        return self.entries is not None and len(self.entries) <= FINALISTS


@dataclass(frozen=True)
class Mood:
    """Filters for one evening, on top of the room's."""

    longest: int | None = None  # minutes
    genres: list[str] = field(default_factory=list)
    like: str | None = None  # an item


@dataclass(frozen=True)
class Opinion:
    """What a guest has said about an item, outside any final round."""

    kind: Literal["rated", "unseen", "seen", "veto"]  # unseen: shown on the grid, and not tapped
    liking: float | None = None  # from 0 to 1; a veto keeps it, for when the veto is undone

    @property
    def is_tap(self) -> bool:
        """Whether the grid shows it as tapped."""
        return self.kind == "rated" and self.liking == 1


@dataclass(frozen=True)
class Upload:
    """An uploaded file. Its contents are private, and only `uploads.load` reads them."""

    id: int
    name: str
    titles: int


@dataclass(frozen=True, eq=False)
class Guest:
    id: int
    name: str
    browser: str | None  # the phone that holds the seat; None if the seat is free
    claimant: str | None  # another phone that has asked for it
    person: str | None  # their stored profile
    age: int | None
    is_new: bool  # has yet to finish the taste grid
    opinions: dict[str, Opinion]  # by item, oldest first
    uploads: list[Upload]


@dataclass(frozen=True)
class Finalist:
    item: str
    guest: int | None = None  # whom it was picked for
    channel: str | None = None
    ends: str | None = None  # ISO 8601, for what is on air


@dataclass(frozen=True)
class Attendance:
    """One guest on one evening."""

    is_here: bool = False
    votes: dict[str, Vote] = field(default_factory=dict)  # by item
    expected: float | None = None  # their vote on what was watched, fixed when that was recorded
    answer: float | None = None  # to "How was it?", from 0 to 1

    @property
    def satisfaction(self) -> float | None:
        return self.expected if self.answer is None else self.answer


@dataclass(frozen=True, eq=False)
class Evening:
    id: int
    stage: Stage
    time: datetime  # when its final round began
    mood: Mood
    finalists: list[Finalist]  # the model's best first
    passed: list[str]  # earlier finalists, which the room swapped for others
    item: str | None  # what was watched, if the catalogue or the list has it
    title: str | None  # None if nothing was watched
    attendance: dict[int, Attendance]  # by guest

    @property
    def is_recent(self) -> bool:
        return datetime.now(UTC) - self.time < _LONGEST_EVENING

    def of(self, guest: Guest) -> Attendance:
        return self.attendance.get(guest.id, Attendance())

    def votes_left(self, guest: Guest) -> int:
        votes = self.of(guest).votes
        return sum(finalist.item not in votes for finalist in self.finalists)


@dataclass(frozen=True, eq=False)
class Room:
    id: int
    token: str
    host: str  # a browser
    name: str
    setup: Setup
    version: int
    guests: list[Guest]
    past: list[Evening]  # oldest first
    tonight: Evening

    @property
    def path(self) -> str:
        return f"/r/{self.token}"

    @lazy
    def present(self) -> list[Guest]:
        return [guest for guest in self.guests if self.tonight.of(guest).is_here]

    @lazy
    def yet_to_vote(self) -> list[Guest]:
        return [guest for guest in self.present if self.tonight.votes_left(guest)]

    @lazy
    def vetoes(self) -> dict[str, list[Guest]]:
        """The items that someone present has vetoed, each with who did."""
        found: dict[str, list[Guest]] = {}
        for guest in self.present:
            for item, opinion in guest.opinions.items():
                if opinion.kind == "veto":
                    found.setdefault(item, []).append(guest)
        return found

    def guest(self, number: int | None) -> Guest | None:
        return next((guest for guest in self.guests if guest.id == number), None)

    def seats_of(self, browser: str) -> list[Guest]:
        """The phone's owner, then anyone who takes turns on it."""
        return [guest for guest in self.guests if guest.browser == browser]
