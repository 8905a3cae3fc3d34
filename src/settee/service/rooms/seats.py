"""Join a room, and move seats between phones."""

import sqlalchemy as sa

from settee.service import limits
from settee.service.rooms import records
from settee.service.rooms.room import Guest, Room
from settee.support.errors import SetteeError


def join(connection: sa.Connection, room: Room, browser: str, name: str, age: int | None) -> None:
    """Seat a guest on this phone, or ask for the seat of that name.

    A name that the host has offered as a stored profile brings that profile.
    """
    if not name:
        raise SetteeError("Type a name, so that the others know who it is.")
    if namesake := next((g for g in room.guests if g.name.casefold() == name.casefold()), None):
        claim(connection, room, browser, namesake, age)
        return
    offered = {person.casefold(): person for person in room.setup.profiles}
    person = name if name in room.setup.profiles else offered.get(name.casefold())
    add(connection, room, person or name, person, browser, age)


def add(
    connection: sa.Connection,
    room: Room,
    name: str,
    person: str | None,
    browser: str | None = None,
    age: int | None = None,
) -> None:
    if len(room.guests) >= limits.ROOM_GUESTS:
        raise SetteeError(f"A room holds {limits.ROOM_GUESTS} guests, and this one is full.")
    who = {"name": name, "person": person, "browser": browser, "age": age}
    records.add_guest(connection, room, is_new=True, **who)


def claim(
    connection: sa.Connection, room: Room, browser: str, guest: Guest, age: int | None = None
) -> None:
    """Take a free seat. One that another phone holds needs the host's consent."""
    if guest.browser in (None, browser) or browser == room.host:
        hand_over(connection, room, guest, browser)
        if age is not None:
            records.change_guest(connection, guest, age=age)
    else:
        records.change_guest(connection, guest, claimant=browser)


def hand_over(connection: sa.Connection, room: Room, guest: Guest, browser: str) -> None:
    records.change_guest(connection, guest, browser=browser, claimant=None)
    records.attend(connection, room.tonight, guest, is_here=True)


def initials(guests: list[Guest]) -> dict[int, str]:
    """Give each guest one or two letters that no other guest has: Mu, Ma and Mi."""
    firsts = [guest.name[0].upper() for guest in guests]
    found: dict[int, str] = {}
    for place, (guest, first) in enumerate(zip(guests, firsts, strict=True), 1):
        pairs = [first + letter for letter in guest.name[1:] if letter.isalnum()]
        choices = [first] if firsts.count(first) == 1 else [*pairs, first]
        found[guest.id] = next((c for c in choices if c not in found.values()), f"{first}{place}")
    return found
