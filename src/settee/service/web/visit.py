"""One browser in one room, and what it may do there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import segno
import sqlalchemy as sa
from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from markupsafe import Markup

from settee.recommend import Recommender
from settee.service import access
from settee.service.context import Service
from settee.service.rooms import cards, menu, records
from settee.service.rooms.room import Guest, Room
from settee.service.web.browser import Browser
from settee.service.web.rendering import page

_TOKEN = re.compile(r"[\w-]{22}", re.ASCII)


@dataclass(frozen=True)
class Visit:
    request: Request
    rec: Recommender
    room: Room
    browser: str

    @classmethod
    def to(cls, request: Request, token: str) -> "Visit":
        live = Service.of(request).live
        rec = live.current()
        with live.database.reading() as connection:
            return cls._found(request, rec, connection, token)

    @classmethod
    @contextmanager
    def changing(cls, request: Request, token: str) -> Iterator[tuple["Visit", sa.Connection]]:
        """The room cannot change between this look at it and the end of the block."""
        live = Service.of(request).live
        rec = live.current()
        with live.database.writing() as connection:
            visit = cls._found(request, rec, connection, token)
            records.change(connection, visit.room)
            yield visit, connection

    @classmethod
    def _found(cls, request: Request, rec: Recommender, at: sa.Connection, token: str) -> "Visit":
        room = records.find(at, checked(token))
        if room is None:
            raise no_room()
        return cls(request, rec, room, Browser.of(request).id)

    @property
    def is_host(self) -> bool:
        return self.room.host == self.browser

    @property
    def me(self) -> Guest | None:
        return self.room.guest_at(self.browser)

    @property
    def is_outside(self) -> bool:
        return not (self.me or self.is_host)

    @property
    def link(self) -> str:
        """The room's address for others, who cannot use this computer's name for itself."""
        return access.base_url(self.request) + self.room.path

    @property
    def is_reachable(self) -> bool:
        return access.is_shareable(self.request)

    @property
    def qr_code(self) -> Markup:
        code = segno.make(self.link, micro=False)
        return Markup(code.svg_inline(omitsize=True, border=2, dark="#241b2f", light="#fff"))

    @property
    def ready(self) -> list[Guest]:
        return [guest for guest in self.room.present if self.is_ready(guest)]

    def card(self, item: str) -> menu.Card:
        return menu.describe(self.rec, self.room.setup, item)

    def is_ready(self, guest: Guest) -> bool:
        return not cards.has_cards(self.rec, self.room, guest)

    def as_guest(self) -> Guest:
        if self.me is None:
            raise HTTPException(403, "Join the room first.")
        return self.me

    def as_host(self) -> Room:
        if not self.is_host:
            raise HTTPException(403, "Only the host can do that.")
        return self.room

    def page(self, name: str, /, **values: Any) -> Response:
        return page(self.request, name, visit=self, room=self.room, me=self.me, **values)

    def redirect(self, place: str = "") -> Response:
        return RedirectResponse(self.room.path + place, 303)


def checked(token: str) -> str:
    if not _TOKEN.fullmatch(token):
        raise no_room()
    return token


def no_room() -> HTTPException:
    return HTTPException(404, "There is no such room. It may have been closed.")
