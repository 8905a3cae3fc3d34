"""One browser in one room, and what it may do there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from settee.recommend import Recommender
from settee.service import access
from settee.service.context import Service
from settee.service.media.library import MediaLibrary
from settee.service.rooms import records
from settee.service.rooms.cache import RoomState
from settee.service.rooms.room import Evening, Guest, Room
from settee.service.web.browser import Browser
from settee.service.web.display import Display
from settee.service.web.rendering import page
from settee.support.errors import SetteeError
from settee.support.lazy import lazy

_TOKEN = re.compile(r"[\w-]{22}", re.ASCII)


@dataclass(frozen=True, eq=False)
class Visit:
    request: Request
    rec: Recommender
    state: RoomState
    browser: str

    @classmethod
    def to(cls, request: Request, token: str) -> "Visit":
        live = Service.of(request).live
        rec = live.current()
        with live.database.reading() as connection:
            return cls._find(request, rec, connection, token)

    @classmethod
    @contextmanager
    def changing(cls, request: Request, token: str) -> Iterator[tuple["Visit", sa.Connection]]:
        """Visit inside a write transaction, so that nobody else changes the room meanwhile."""
        live = Service.of(request).live
        rec = live.current()
        with live.database.writing() as connection:
            visit = cls._find(request, rec, connection, token)
            records.change(connection, visit.room)
            yield visit, connection

    @classmethod
    def _find(cls, request: Request, rec: Recommender, at: sa.Connection, token: str) -> "Visit":
        state = _TOKEN.fullmatch(token) and request.app.state.rooms.get(at, token)
        if not state:
            raise HTTPException(404, "There is no such room. It may have been closed.")
        return cls(request, rec, state, Browser.of(request).id)

    @property
    def room(self) -> Room:
        return self.state.room

    @property
    def service(self) -> Service:
        return Service.of(self.request)

    @lazy
    def seats(self) -> list[Guest]:
        return self.room.seats_of(self.browser)

    @property
    def is_host(self) -> bool:
        return self.room.host == self.browser

    @property
    def is_operator(self) -> bool:
        return access.is_operator(self.request)

    @property
    def is_outside(self) -> bool:
        return not (self.seats or self.is_host)

    @lazy
    def leads(self) -> bool:
        """Whether this browser may run the evening. Those present stand in for an absent host."""
        room, tonight = self.room, self.room.tonight
        hosts = room.seats_of(room.host)
        is_stale = tonight.stage != "gathering" and not tonight.is_recent
        host_is_out = is_stale or (bool(hosts) and hosts[0] not in room.present)
        return self.is_host or (host_is_out and any(g in room.present for g in self.seats))

    def acts_for(self, guest: Guest) -> bool:
        """Whether this guest may take a turn here. Anyone may on the host's phone."""
        return self.is_host or guest in self.seats

    @property
    def may_reopen(self) -> bool:
        """Whether this browser may undo the last evening's record, which it may have made."""
        last, hosts = self.room.past[-1], self.room.seats_of(self.room.host)
        host_was_out = bool(hosts) and not last.of(hosts[0]).is_here
        return self.leads or (host_was_out and any(last.of(g).is_here for g in self.seats))

    @property
    def unseated_profiles(self) -> list[str]:
        """List the stored people on offer here: with the key, the media server's too."""
        media = self.service.media
        people = [
            *self.room.setup.profiles,
            *(media.people() if media and self.is_operator else ()),
        ]
        seated = {guest.person for guest in self.room.guests}
        return [person for person in dict.fromkeys(people) if person not in seated]

    def media(self) -> MediaLibrary:
        if self.service.media is None or self.room.setup.is_list:
            raise SetteeError("This room has no media server.")
        return self.service.media

    def guest(self, number: int) -> Guest:
        if (found := self.room.guest(number)) is None:
            raise SetteeError("That guest is not in this room.")
        return found

    def evening(self, number: int) -> Evening:
        for evening in (*self.room.past, self.room.tonight):
            if evening.id == number:
                return evening
        raise SetteeError("That evening is no longer in this room.")

    def as_member(self) -> Room:
        if self.is_outside:
            raise HTTPException(403, "Join the room first.")
        return self.room

    def as_guest(self, number: int) -> Guest:
        """Return the guest whose turn it is."""
        self.as_member()
        if not self.acts_for(guest := self.guest(number)):
            raise HTTPException(403, "That seat is on another phone.")
        return guest

    def as_owner(self, number: int) -> Guest:
        """Return a guest whose seat is on this very phone."""
        self.as_member()
        if (guest := self.guest(number)) not in self.seats:
            raise HTTPException(403, "That seat is on another phone.")
        return guest

    def as_leader(self) -> Room:
        if not self.leads:
            raise HTTPException(403, "Only the host can do that.")
        return self.room

    def as_host(self) -> Room:
        if not self.is_host:
            raise HTTPException(403, "Only the host can do that.")
        return self.room

    @property
    def is_current(self) -> bool:
        """Whether this is an open page's poll, and the page already shows this version."""
        return self.request.headers.get("settee-version") == str(self.room.version)

    def page(self, name: str, /, **values: Any) -> Response:
        shared: dict[str, Any] = {
            "room": self.room,
            "tonight": self.room.tonight,
            "debts": self.state.debts,
        }
        return page(
            self.request,
            name,
            visit=self,
            show=Display(self.request, self.rec, self.room),
            **shared,
            **values,
        )

    def redirect(self, place: str = "") -> Response:
        return RedirectResponse(self.room.path + place, 303)
