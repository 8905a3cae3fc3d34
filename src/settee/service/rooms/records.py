"""Read and write rooms in the database. Each function runs inside its caller's transaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from settee.service import limits
from settee.service.rooms.room import (
    Attendance,
    Evening,
    Finalist,
    Guest,
    Mood,
    Opinion,
    Room,
    Setup,
    Upload,
)
from settee.service.rooms.tables import attendance, evenings, guests, opinions, rooms, uploads
from settee.service.store import scrubbing
from settee.support.errors import SetteeError

_OF_GUESTS = (guests, opinions, uploads, attendance)


def create(connection: sa.Connection, token: str, host: str, name: str, setup: Setup) -> None:
    if connection.execute(sa.select(sa.func.count(rooms.c.id))).scalar_one() >= limits.ROOMS:
        raise SetteeError(f"This service has its {limits.ROOMS:,} rooms. Close an old one.")
    insert = rooms.insert().values(
        token=token, host=host, name=name, setup=asdict(setup), version=0
    )
    add_evening(connection, connection.execute(insert.returning(rooms.c.id)).scalar_one())


def find(connection: sa.Connection, token: str) -> Room | None:
    row = connection.execute(rooms.select().where(rooms.c.token == token)).first()
    return None if row is None else _load(connection, row)


def reload(connection: sa.Connection, room: Room) -> Room:
    """Read a room again, with this transaction's changes."""
    return _load(connection, connection.execute(rooms.select().filter_by(id=room.id)).one())


def every(connection: sa.Connection) -> list[Room]:
    rows = connection.execute(rooms.select().order_by(rooms.c.id)).all()
    return [_load(connection, row) for row in rows]


def any_exist(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(rooms.c.id).limit(1)) is not None


def version(connection: sa.Connection, token: str) -> int | None:
    found: int | None = connection.scalar(sa.select(rooms.c.version).where(rooms.c.token == token))
    return found


def listing(connection: sa.Connection, browser: str, everything: bool) -> Sequence[sa.RowMapping]:
    """List the token, name, `hosts` and `is_in` of a browser's rooms, or of all, newest first."""
    hosts = rooms.c.host == browser
    is_in = hosts | rooms.c.id.in_(sa.select(guests.c.room).where(guests.c.browser == browser))
    query = sa.select(rooms.c.token, rooms.c.name, hosts.label("hosts"), is_in.label("is_in"))
    query = query.where(sa.true() if everything else is_in).order_by(rooms.c.id.desc())
    return connection.execute(query).mappings().all()


def change(connection: sa.Connection, room: Room, **values: object) -> None:
    """Set any columns, and raise the version so that open pages refresh."""
    if isinstance(setup := values.get("setup"), Setup):
        values["setup"] = asdict(setup)
    update = rooms.update().where(rooms.c.id == room.id)
    connection.execute(update.values(version=rooms.c.version + 1, **values))


def close(connection: sa.Connection, room: Room) -> None:
    connection.execute(rooms.delete().where(rooms.c.id == room.id))
    scrubbing.ask(connection, rooms, evenings, *_OF_GUESTS)


def forget_person(connection: sa.Connection, person: str) -> None:
    """Remove a stored person's seats, and stop offering their profile."""
    seats = guests.delete().where(guests.c.person == person).returning(guests.c.room)
    seated = set(connection.scalars(seats))
    for number, setup in connection.execute(sa.select(rooms.c.id, rooms.c.setup)).all():
        if number in seated or person in setup["profiles"]:
            setup["profiles"] = [other for other in setup["profiles"] if other != person]
            update = rooms.update().values(setup=setup, version=rooms.c.version + 1)
            connection.execute(update.where(rooms.c.id == number))
    scrubbing.ask(connection, rooms, *_OF_GUESTS)


def add_guest(connection: sa.Connection, room: Room, **values: object) -> None:
    insert = guests.insert().values(room=room.id, **values).returning(guests.c.id)
    number = connection.execute(insert).scalar_one()
    _set_attendance(connection, room.tonight, number, Attendance(is_here=True))


def change_guest(connection: sa.Connection, guest: Guest, **values: object) -> None:
    connection.execute(guests.update().where(guests.c.id == guest.id).values(**values))


def remove_guest(connection: sa.Connection, guest: Guest) -> None:
    """Delete a guest with their opinions, uploads, votes and figures."""
    connection.execute(guests.delete().where(guests.c.id == guest.id))
    scrubbing.ask(connection, *_OF_GUESTS)


def set_opinions(
    connection: sa.Connection, guest: Guest, changes: Mapping[str, Opinion | None]
) -> None:
    """Replace a guest's opinions of these items. None deletes one."""
    new = {item: opinion for item, opinion in changes.items() if opinion}
    if len(guest.opinions.keys() | new.keys()) > limits.GUEST_VOTES:
        raise SetteeError(f"A guest may bring {limits.GUEST_VOTES:,} ratings at most.")
    own = opinions.c.guest == guest.id
    connection.execute(opinions.delete().where(own, opinions.c.item.in_(list(changes))))
    if rows := [{"guest": guest.id, "item": item, **vars(each)} for item, each in new.items()]:
        connection.execute(opinions.insert(), rows)


def add_evening(connection: sa.Connection, room: int) -> None:
    time = datetime.now(UTC).isoformat()
    blank: dict[str, object] = {"mood": {}, "finalists": [], "passed": []}
    connection.execute(evenings.insert().values(room=room, stage="gathering", time=time, **blank))


def change_evening(connection: sa.Connection, evening: Evening, **changes: Any) -> None:
    """Store `evening` with these fields replaced. `attend` stores its attendance."""
    values = asdict(replace(evening, attendance={}, **changes))
    del values["id"], values["attendance"]
    values["time"] = values["time"].isoformat()
    connection.execute(evenings.update().where(evenings.c.id == evening.id).values(values))


def remove_evening(connection: sa.Connection, evening: Evening) -> None:
    connection.execute(evenings.delete().where(evenings.c.id == evening.id))


def attend(connection: sa.Connection, evening: Evening, guest: Guest, **changes: Any) -> None:
    """Replace these fields of a guest's attendance."""
    _set_attendance(connection, evening, guest.id, replace(evening.of(guest), **changes))


def _set_attendance(
    connection: sa.Connection, evening: Evening, guest: int, values: Attendance
) -> None:
    connection.execute(attendance.delete().filter_by(evening=evening.id, guest=guest))
    connection.execute(attendance.insert().values(evening=evening.id, guest=guest, **vars(values)))


def _load(connection: sa.Connection, room: sa.Row[Any]) -> Room:
    *past, tonight = _load_evenings(connection, room.id)
    return Room(
        **{**room._asdict(), "setup": Setup(**room.setup)},
        guests=_load_guests(connection, room.id),
        past=past,
        tonight=tonight,
    )


def _load_guests(connection: sa.Connection, room: int) -> list[Guest]:
    rows, here = connection.execute, guests.c.room == room
    said: dict[int, dict[str, Opinion]] = defaultdict(dict)
    for row in rows(opinions.select().join(guests).where(here).order_by(opinions.c.id)):
        said[row.guest][row.item] = Opinion(row.kind, row.liking)
    files: dict[int, list[Upload]] = defaultdict(list)
    summary = sa.select(*uploads.c["id", "guest", "name", "titles"]).join(guests)
    for row in rows(summary.where(here).order_by(uploads.c.id)):
        files[row.guest].append(Upload(row.id, row.name, row.titles))
    return [
        Guest(
            g.id, g.name, g.browser, g.claimant, g.person, g.age, g.is_new, said[g.id], files[g.id]
        )
        for g in rows(guests.select().where(here).order_by(guests.c.id))
    ]


def _load_evenings(connection: sa.Connection, room: int) -> list[Evening]:
    rows, here = connection.execute, evenings.c.room == room
    came: dict[int, dict[int, Attendance]] = defaultdict(dict)
    for evening, guest, *values in rows(attendance.select().join(evenings).where(here)):
        came[evening][guest] = Attendance(*values)
    return [
        Evening(
            row.id,
            row.stage,
            datetime.fromisoformat(row.time),
            Mood(**row.mood),
            [Finalist(**finalist) for finalist in row.finalists],
            row.passed,
            row.item,
            row.title,
            came[row.id],
        )
        for row in rows(evenings.select().where(here).order_by(evenings.c.id))
    ]
