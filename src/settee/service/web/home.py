"""The first page, where a host opens a room."""

import secrets
from collections.abc import Sequence
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from settee.service.context import Service
from settee.service.rooms import menu, records
from settee.service.web.browser import Browser, KeyCheck
from settee.service.web.fields import RoomForm, Text
from settee.service.web.rendering import page
from settee.support.errors import SetteeError

pages, forms = APIRouter(), APIRouter()


@pages.get("/")
@pages.get("/rooms")
@pages.get("/key")
def home(request: Request) -> Response:
    return _page(KeyCheck(request), RoomForm())


@forms.post("/rooms")
def open_room(request: Request, form: Annotated[RoomForm, Form()]) -> Response:
    live, browser, check = (
        Service.of(request).live,
        Browser.of(request),
        KeyCheck(request, form.key),
    )
    token = browser.room_token(form.nonce or secrets.token_hex())
    try:
        if not _may_open(check, _rooms(check)):
            check.require("To open a room from this device, enter the service's key.")
        setup = form.setup(live.current(), None, check)
        with live.database.writing() as connection:
            if records.version(connection, token) is None:  # else the form was sent twice
                records.create(connection, token, browser.id, form.name or "Tonight", setup)
    except SetteeError as error:
        return check.remember(_page(check, form, status=422, error=str(error)))
    return check.remember(RedirectResponse(f"/r/{token}", 303))


@forms.post("/key")
def enter_key(request: Request, key: Annotated[Text, Form()] = "") -> Response:
    check = KeyCheck(request, key)
    check.require("Enter the service's key.")
    return check.remember(RedirectResponse("/", 303))


def _page(check: KeyCheck, form: RoomForm, **values: Any) -> Response:
    rooms = _rooms(check)
    return page(
        check.request,
        "home",
        form=form,
        nonce=secrets.token_hex(),
        rooms=rooms,
        filters=menu.filters(Service.of(check.request).live.current()),
        has_key=check.passes,
        may_open=_may_open(check, rooms),
        **values,
    )


def _rooms(check: KeyCheck) -> Sequence[sa.RowMapping]:
    """The key's holder sees every room, so that none is ever out of reach."""
    with Service.of(check.request).live.database.reading() as connection:
        return records.listing(connection, Browser.of(check.request).id, check.passes)


def _may_open(check: KeyCheck, rooms: Sequence[sa.RowMapping]) -> bool:
    """A room shows the model's predictions, which are not for a stranger on the network."""
    return check.passes or any(room["hosts"] for room in rooms)
