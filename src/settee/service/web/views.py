"""The pages of a room."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from settee.service.rooms import grid, menu
from settee.service.rooms.room import Guest
from settee.service.web.fields import RoomForm, Text
from settee.service.web.visit import Visit

pages = APIRouter(prefix="/r/{token}")

Seat = Annotated[int | None, Query(alias="as")]
Search = Annotated[Text, Query()]


def _intercept(visit: Visit) -> Response | None:
    """Return 204 if the polled page is unchanged, the join page for a non-member, else None."""
    if visit.is_current:
        return Response(status_code=204)
    return visit.page("join") if visit.is_outside else None


@pages.get("")
def tonight(request: Request, token: str, seat: Seat = None) -> Response:
    """Show whatever comes next on this phone: joining, taste, the lobby, voting or the result."""
    visit = Visit.to(request, token)
    if early := _intercept(visit):
        return early
    room, stage = visit.room, visit.room.tonight.stage
    if stage == "result":
        return visit.page("result", outcome=visit.state.outcome)
    here = [guest for guest in visit.seats if guest in room.present]
    if newcomer := next((g for g in here if menu.needs_taste(visit.rec, room.setup, g)), None):
        return visit.redirect(f"/taste?as={newcomer.id}")
    if stage == "gathering":
        return visit.page("lobby")
    return _ballot(visit, seat)


@pages.get("/vote")
def ballot(request: Request, token: str, seat: Seat = None) -> Response:
    """Show the ballot even after the result, for a change of mind."""
    visit = Visit.to(request, token)
    if early := _intercept(visit):
        return early
    return _ballot(visit, seat) if visit.room.tonight.finalists else visit.redirect()


def _ballot(visit: Visit, seat: int | None) -> Response:
    return visit.page("ballot", me=_whose_turn(visit, seat))


@pages.get("/taste")
def taste(request: Request, token: str, seat: Seat = None, q: Search = "") -> Response:
    visit = Visit.to(request, token)
    if early := _intercept(visit):
        return early
    rec, setup, me = visit.rec, visit.room.setup, _whose_turn(visit, seat)
    if me is None:
        return visit.redirect()
    if setup.entries is not None:
        items = setup.entries
    else:
        items = menu.search(rec, setup, q, me) if q.strip() else grid.next_screen(rec, setup, me)
    return visit.page("taste", me=me, items=items, query=q.strip())


@pages.get("/find/{purpose}")
def find(
    request: Request,
    token: str,
    purpose: Literal["like", "watched"],
    evening: int,
    q: Search = "",
) -> Response:
    """Search for "something like...", or for what was really watched."""
    visit = Visit.to(request, token)
    room, that = visit.as_leader(), visit.evening(evening)
    if room.setup.entries is not None:
        items = room.setup.entries
    elif q.strip():
        items = menu.search(visit.rec, room.setup, q)
    elif purpose == "watched":
        items = [finalist.item for finalist in that.finalists]
    else:
        items = menu.recent_favourites(visit.rec, room)
    return visit.page("find", purpose=purpose, evening=that, items=items, query=q.strip())


@pages.get("/people")
def people(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    return _intercept(visit) or visit.page("people")


@pages.get("/weeks")
def weeks(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    return _intercept(visit) or visit.page("weeks")


@pages.get("/you")
def you(request: Request, token: str, seat: Seat = None) -> Response:
    visit = Visit.to(request, token)
    if early := _intercept(visit):
        return early
    if not visit.seats:
        return visit.redirect("/people")
    return visit.page("you", me=visit.seats[0] if seat is None else visit.as_owner(seat))


@pages.get("/upload")
def upload(request: Request, token: str, seat: Annotated[int, Query(alias="as")]) -> Response:
    visit = Visit.to(request, token)
    return visit.page("upload", me=visit.as_owner(seat), results=[], profiles=[])


@pages.get("/play")
def play(request: Request, token: str, item: Text) -> Response:
    visit = Visit.to(request, token)
    visit.as_leader()
    return visit.page("play", item=item, players=visit.media().players())


@pages.get("/settings")
def settings(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    room = visit.as_host()
    form = RoomForm.of(room.name, room.setup)
    return visit.page("settings", form=form, filters=menu.filters(visit.rec))


@pages.get("/{action}")
def reloaded_form(request: Request, token: str) -> Response:
    """Redirect a GET of a form's URL, such as a reload after an error, to the room's page."""
    return Visit.to(request, token).redirect()


def _whose_turn(visit: Visit, seat: int | None) -> Guest | None:
    if seat is not None:
        return visit.as_guest(seat)
    return next(iter([g for g in visit.seats if g in visit.room.present] or visit.seats), None)
