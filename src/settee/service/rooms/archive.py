"""Rooms as tidy tables, for the export."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from settee.data import Dataset, Scale
from settee.service.rooms import records, uploads
from settee.service.rooms.room import Room
from settee.service.rooms.uploads import Imported

_LIST_SCALE = Scale(1, 5)


def export(connection: sa.Connection, data: Dataset) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each room's tables, with their paths. A room's guests are its people."""
    for room in records.every(connection):
        scale = _LIST_SCALE if room.setup.is_list else data.scale
        for name, rows in _tables(room, uploads.load(connection, room.guests), scale).items():
            if rows:
                yield f"rooms/{room.id}/{name}.csv", pl.DataFrame(rows, infer_schema_length=None)


def _tables(
    room: Room, imported: dict[int, Imported], scale: Scale
) -> dict[str, list[dict[str, object]]]:
    tables: dict[str, list[dict[str, object]]] = {
        name: [] for name in ("ratings", "watchlist", "vetoes", "votes", "satisfaction")
    }
    for guest in room.guests:
        own, person = imported.get(guest.id, Imported()), {"person": guest.name}
        said = {
            item: each.liking
            for item, each in guest.opinions.items()
            if each.liking is not None or (each.kind == "seen" and item not in own.likings)
        }
        for item, liking in (own.likings | said).items():
            rating = None if liking is None else scale.at(liking)
            tables["ratings"].append({**person, "item": item, "rating": rating})
        tables["watchlist"] += [{**person, "item": item} for item in own.watchlist]
        vetoed = (item for item, each in guest.opinions.items() if each.kind == "veto")
        tables["vetoes"] += [{**person, "item": item} for item in vetoed]
        for evening in (*room.past, room.tonight):
            then, attended = {**person, "time": evening.time}, evening.of(guest)
            tables["votes"] += [{**then, "item": i, "vote": v} for i, v in attended.votes.items()]
            if evening.stage == "done" and attended.satisfaction is not None:
                tables["satisfaction"].append({**then, "satisfaction": attended.satisfaction})
    return tables | {
        "people": [{"person": g.name, "age": g.age} for g in room.guests if g.age is not None],
        "groups": [{"group": room.name, "person": guest.name} for guest in room.guests],
        "history": [
            {"group": room.name, "item": evening.item or evening.title, "time": evening.time}
            for evening in room.past
            if evening.title
        ],
        "items": [{"item": entry} for entry in room.setup.entries or ()],
    }
