"""The first page, where a host opens a room."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from settee.recommend import Recommender
from settee.service import access
from settee.service.context import Service
from settee.service.rooms import menu, records
from settee.service.rooms.room import Setup
from settee.service.web.browser import Browser
from settee.service.web.fields import RoomForm
from settee.service.web.rendering import page
from settee.support.errors import SetteeError

pages, forms = APIRouter(), APIRouter()


@pages.get("/")
def home(request: Request) -> Response:
    return _page(request, RoomForm())


@forms.post("/rooms")
def open_room(request: Request, form: Annotated[RoomForm, Form()]) -> Response:
    service = Service.of(request)
    try:
        has_key = gave_key(request, form)
        if not (has_key or _may_host(request, _rooms(request))):
            raise SetteeError("To open a room from this device, enter the service's key.")
        setup = form.setup(service.live.current(), Setup(), has_key)
        with service.live.database.writing() as connection:
            token = records.create(
                connection, Browser.of(request).id, form.name or "Tonight", setup
            )
    except SetteeError as error:
        return _page(request, form, status=422, error=str(error))
    response = RedirectResponse(f"/r/{token}", 303)
    return access.grant(request, response) if has_key else response


def gave_key(request: Request, form: RoomForm) -> bool:
    if form.key and not Service.of(request).key.matches(form.key.encode()):
        raise SetteeError("That is not the service's key.")
    return bool(form.key)


def filters(rec: Recommender) -> dict[str, Any]:
    """What this catalogue can be filtered by."""
    catalogue = rec.data.catalogue
    return {
        "items": len(catalogue),
        "genres": menu.genres(catalogue),
        "year": "year" in catalogue.columns,
        "runtime": "runtime" in catalogue.columns,
        "age": rec.age_limits is not None,
        "guide": "guide" in rec.data.frames,
    }


def _page(request: Request, form: RoomForm, **values: Any) -> Response:
    rooms, offered = _rooms(request), filters(Service.of(request).live.current())
    needs_key = not _may_host(request, rooms)
    return page(
        request, "home", form=form, rooms=rooms, filters=offered, needs_key=needs_key, **values
    )


def _rooms(request: Request) -> Any:
    with Service.of(request).live.database.reading() as connection:
        return records.visited_by(connection, Browser.of(request).id)


def _may_host(request: Request, rooms: Any) -> bool:
    """A room shows the model's predictions, which are not for a stranger on the network."""
    return access.is_operator(request) or any(room["hosts"] for room in rooms)
