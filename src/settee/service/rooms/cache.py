"""Keep the latest version of each busy room, so that its phones share the work on it."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

import sqlalchemy as sa

from settee.service.rooms import records
from settee.service.rooms.debts import Debts
from settee.service.rooms.outcome import Outcome, count_votes
from settee.service.rooms.room import Room

_KEPT = 64  # rooms


@dataclass(frozen=True)
class RoomState:
    """A room, with what follows from it."""

    room: Room
    debts: Debts
    outcome: Outcome | None  # once the final round is over

    @classmethod
    def of(cls, room: Room) -> "RoomState":
        debts = Debts.of(room)
        return cls(
            room, debts, count_votes(room, debts) if room.tonight.stage == "result" else None
        )


class RoomCache:
    def __init__(self) -> None:
        self._states: OrderedDict[str, RoomState] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, connection: sa.Connection, token: str) -> RoomState | None:
        """Return the room as committed. Call it before the transaction has changed the room."""
        version = records.version(connection, token)
        with self._lock:  # phones that ask together wait for the first one's work
            state = self._states.pop(token, None)
            if version is None:
                return None
            if state is None or state.room.version != version:
                room = records.find(connection, token)
                if room is None:
                    return None
                state = RoomState.of(room)
            self._states[token] = state
            if len(self._states) > _KEPT:
                self._states.popitem(last=False)
            return state

    def drop(self, token: str) -> None:
        with self._lock:
            self._states.pop(token, None)
