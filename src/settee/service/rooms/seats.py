"""Join a room, and move seats between phones."""

import sqlalchemy as sa

from settee.service import limits
from settee.service.rooms import records
from settee.service.rooms.room import Guest, Room
from settee.support.errors import SetteeError


def join(
    connection: sa.Connection,
    room: Room,
    browser: str,
    name: str,
    age: int | None,
    profiles: list[str],
) -> None:
    """Seat a guest on this phone, or ask for the seat of that name.

    The name of one of these stored `profiles` brings that profile.
    """
    if not name:
        raise SetteeError("Type a name, so that the others know who it is.")
    if namesake := _find(room, name):
        claim(connection, room, browser, namesake, age)
    else:
        offered = {person.casefold(): person for person in profiles}
        person = name if name in profiles else offered.get(name.casefold())
        _add(connection, room, name=person or name, person=person, browser=browser, age=age)


def add_profile(connection: sa.Connection, room: Room, person: str) -> None:
    """Give a stored profile to the guest of that name, or else a free seat of its own."""
    if namesake := _find(room, person):
        records.change_guest(connection, namesake, person=person)
    else:
        _add(connection, room, name=person, person=person)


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


def _find(room: Room, name: str) -> Guest | None:
    return next((guest for guest in room.guests if guest.name.casefold() == name.casefold()), None)


def _add(connection: sa.Connection, room: Room, **values: object) -> None:
    if len(room.guests) >= limits.ROOM_GUESTS:
        raise SetteeError(f"A room holds {limits.ROOM_GUESTS} guests, and this one is full.")
    records.add_guest(connection, room, is_new=True, **values)
