"""The pages of a room."""

from fastapi import APIRouter, Request, Response

from settee.service.context import Service
from settee.service.rooms import cards, menu, records
from settee.service.rooms.choice import Choice
from settee.service.rooms.fortunes import losing
from settee.service.rooms.verdict import Verdict
from settee.service.web.chart import Chart
from settee.service.web.fields import RoomForm
from settee.service.web.home import filters
from settee.service.web.visit import Visit, checked, no_room

pages = APIRouter(prefix="/r/{token}")


@pages.get("")
def tonight(request: Request, token: str, card: str = "") -> Response:
    """Whatever comes next for this visitor: joining, a card, waiting or the result."""
    visit = Visit.to(request, token)
    rec, room, me = visit.rec, visit.room, visit.me
    if visit.is_outside:
        return visit.page("join")
    if me and not visit.is_ready(me):
        # After an undo the same card comes back, whatever others have done meanwhile.
        if not menu.offers(rec, room.setup, card) or card in (vote.item for vote in me.votes):
            card = cards.next_card(rec, room, me)
        return visit.page("card", card=visit.card(card))
    if room.revealed:
        return visit.page("result", verdict=Verdict.of(rec, room, me))
    return visit.page("lobby")


@pages.get("/people")
def people(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    return visit.page("join" if visit.is_outside else "people")


@pages.get("/weeks")
def weeks(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    if visit.is_outside:
        return visit.page("join")
    room = visit.room
    is_heeded = Choice.of(visit.rec, room).hears_each
    return visit.page("weeks", chart=Chart.of(room), losing=losing(room), is_heeded=is_heeded)


@pages.get("/you")
def you(request: Request, token: str, skipped: int = 0) -> Response:
    visit = Visit.to(request, token)
    if visit.me is None:
        return visit.page("join")
    has_more = len(cards.undealt(visit.rec, visit.room, visit.me)) > 0
    return visit.page("you", has_more=has_more, skipped=skipped)


@pages.get("/settings")
def settings(request: Request, token: str) -> Response:
    visit = Visit.to(request, token)
    room = visit.as_host()
    return visit.page(
        "settings", form=RoomForm.of(room.name, room.setup), filters=filters(visit.rec)
    )


@pages.get("/version")
def version(request: Request, token: str) -> int:
    """Open pages ask this, and fetch themselves again when it changes."""
    with Service.of(request).live.database.reading() as connection:
        found = records.version(connection, checked(token))
    if found is None:
        raise no_room()
    return found
