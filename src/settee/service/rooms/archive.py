"""Rooms as tidy tables, for the export."""

from datetime import datetime

import polars as pl

from settee.data import Dataset
from settee.service.rooms.room import STARS, Room


def tables(room: Room, data: Dataset) -> dict[str, pl.DataFrame]:
    """Its guests are the people. A list is rated from 1 to 5, the catalogue on its own scale."""
    low, span = (1, STARS - 1) if room.setup.is_list else (data.scale.low, data.scale.span)
    votes = [(guest.name, vote) for guest in room.guests for vote in guest.votes]
    rows: dict[str, list[dict[str, str | float | datetime | None]]] = {
        "ratings": [
            {
                "person": name,
                "item": vote.item,
                "rating": None if vote.liking is None else low + span * vote.liking,
            }
            for name, vote in votes
            if vote.liking is not None or vote.kind in ("seen", "imported")
        ],
        "groups": [{"group": room.name, "person": guest.name} for guest in room.guests],
        "history": [{"group": room.name, "item": e.item, "time": e.time} for e in room.evenings],
        "items": [{"item": entry} for entry in room.setup.entries or ()],
        "vetoes": [{"person": name, "item": v.item} for name, v in votes if v.kind == "veto"],
    }
    return {name: pl.DataFrame(own, infer_schema_length=None) for name, own in rows.items() if own}
