"""Rooms in the database. Each function runs inside its caller's transaction."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from settee.service import limits
from settee.service.rooms.room import Evening, Guest, Room, Setup, Vote
from settee.service.rooms.tables import evenings, guests, rooms, shares, votes
from settee.support.errors import SetteeError


def create(connection: sa.Connection, host: str, name: str, setup: Setup) -> str:
    """Gives the new room's token: 128 random bits."""
    if connection.execute(sa.select(sa.func.count(rooms.c.id))).scalar_one() >= limits.ROOMS:
        raise SetteeError(f"This service has its {limits.ROOMS:,} rooms. Close an old one.")
    token = secrets.token_urlsafe(16)
    connection.execute(
        rooms.insert().values(
            token=token, host=host, name=name, setup=asdict(setup), revealed=False, version=0
        )
    )
    return token


def find(connection: sa.Connection, token: str) -> Room | None:
    row = connection.execute(rooms.select().where(rooms.c.token == token)).first()
    return None if row is None else _whole(connection, row)


def every(connection: sa.Connection) -> list[Room]:
    rows = connection.execute(rooms.select().order_by(rooms.c.id)).all()
    return [_whole(connection, row) for row in rows]


def version(connection: sa.Connection, token: str) -> int | None:
    found: int | None = connection.scalar(sa.select(rooms.c.version).where(rooms.c.token == token))
    return found


def visited_by(connection: sa.Connection, browser: str) -> Sequence[sa.RowMapping]:
    """The token, name and `hosts` of each room that a browser is in, newest first."""
    hosts = rooms.c.host == browser
    joined = rooms.c.id.in_(sa.select(guests.c.room).where(guests.c.browser == browser))
    query = sa.select(rooms.c.token, rooms.c.name, hosts.label("hosts")).where(hosts | joined)
    return connection.execute(query.order_by(rooms.c.id.desc())).mappings().all()


def change(connection: sa.Connection, room: Room, **values: object) -> None:
    """Set any columns, and tell the open pages that something is new."""
    if isinstance(setup := values.get("setup"), Setup):
        values["setup"] = asdict(setup)
    update = rooms.update().where(rooms.c.id == room.id)
    connection.execute(update.values(version=rooms.c.version + 1, **values))


def close(connection: sa.Connection, room: Room) -> None:
    connection.execute(rooms.delete().where(rooms.c.id == room.id))


def any_exist(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(rooms.c.id).limit(1)) is not None


def forget_person(connection: sa.Connection, person: str) -> None:
    """Remove a stored person's seats, and stop offering their profile."""
    connection.execute(guests.delete().where(guests.c.person == person))
    for number, setup in connection.execute(sa.select(rooms.c.id, rooms.c.setup)).all():
        if person in setup["profiles"]:
            setup["profiles"].remove(person)
            change = rooms.update().values(setup=setup, version=rooms.c.version + 1)
            connection.execute(change.where(rooms.c.id == number))


def seat(connection: sa.Connection, room: Room, browser: str, name: str, stored: bool) -> None:
    """Seat a new guest, or one who returns to a seat that the host has freed."""
    namesake = next((g for g in room.guests if g.name.casefold() == name.casefold()), None)
    if namesake and (namesake.browser or stored != bool(namesake.person)):
        raise SetteeError(
            f"{namesake.name} is here already. Take another name, or if that is you on a new "
            "phone, ask the host to free your seat."
        )
    if namesake:
        change_guest(connection, namesake, browser=browser)
    elif len(room.guests) >= limits.ROOM_GUESTS:
        raise SetteeError(f"A room holds {limits.ROOM_GUESTS} guests, and this one is full.")
    else:
        who = {"browser": browser, "name": name, "person": name if stored else None}
        quota = 0 if stored and not room.setup.is_list else room.setup.cards
        connection.execute(guests.insert().values(room=room.id, away=False, quota=quota, **who))


def change_guest(connection: sa.Connection, guest: Guest, **values: object) -> None:
    connection.execute(guests.update().where(guests.c.id == guest.id).values(**values))


def remove(connection: sa.Connection, guest: Guest) -> None:
    """With their votes and shares."""
    connection.execute(guests.delete().where(guests.c.id == guest.id))


def cast(connection: sa.Connection, guest: Guest, cast_votes: Sequence[Vote]) -> None:
    """Each replaces the guest's earlier vote on its item."""
    earlier, items = {vote.item for vote in guest.votes}, {vote.item for vote in cast_votes}
    if len(earlier | items) > limits.GUEST_VOTES:
        raise SetteeError(f"A guest may bring {limits.GUEST_VOTES:,} ratings at most.")
    withdraw(connection, guest, sorted(earlier & items))
    if cast_votes:
        connection.execute(votes.insert(), [{"guest": guest.id, **vars(v)} for v in cast_votes])


def withdraw(connection: sa.Connection, guest: Guest, items: Sequence[str]) -> None:
    connection.execute(votes.delete().where(votes.c.guest == guest.id, votes.c.item.in_(items)))


def add_evening(connection: sa.Connection, room: Room, evening: Evening) -> None:
    time = evening.time.isoformat()
    insert = evenings.insert().values(
        room=room.id, item=evening.item, title=evening.title, time=time
    )
    number = connection.scalar(insert.returning(evenings.c.id))
    for guest, share in evening.shares.items():
        connection.execute(shares.insert().values(evening=number, guest=guest, share=share))


def _whole(connection: sa.Connection, room: sa.Row[tuple[object, ...]]) -> Room:
    rows, here = connection.execute, guests.c.room == room.id
    cast_by: dict[int, list[Vote]] = defaultdict(list)
    for vote in rows(votes.select().join(guests).where(here).order_by(votes.c.id)):
        cast_by[vote.guest].append(Vote(vote.item, vote.kind, vote.liking))
    shares_on: dict[int, dict[int, float]] = defaultdict(dict)
    for share in rows(shares.select().join(guests).where(here)):
        shares_on[share.evening][share.guest] = share.share
    return Room(
        **{**room._asdict(), "setup": Setup(**room.setup)},
        guests=[
            Guest(g.id, g.name, g.browser, g.person, g.away, g.quota, cast_by[g.id])
            for g in rows(guests.select().where(here).order_by(guests.c.id))
        ],
        evenings=[
            Evening(e.item, e.title, datetime.fromisoformat(e.time), shares_on[e.id])
            for e in rows(evenings.select().filter_by(room=room.id).order_by(evenings.c.id))
        ],
    )
