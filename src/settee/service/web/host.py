"""What only the host can do, and how the key's holder becomes the host."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from settee.service.rooms import evenings, menu, records, seats
from settee.service.store import scrubbing
from settee.service.web.browser import KeyCheck
from settee.service.web.fields import Id, RoomForm, Text
from settee.service.web.visit import Visit
from settee.support.errors import SetteeError

forms = APIRouter(prefix="/r/{token}")


@forms.post("/recover")
def recover(request: Request, token: str, key: Annotated[Text, Form()] = "") -> Response:
    check = KeyCheck(request, key)
    check.require("To take this room over, enter the service's key.")
    with Visit.changing(request, token) as (visit, connection):
        records.change(connection, visit.room, host=visit.browser)
    return check.remember(visit.redirect())


@forms.post("/seat")
def change_seat(
    request: Request,
    token: str,
    guest: Id,
    action: Annotated[Literal["admit", "refuse", "free", "remove", "host"], Form()],
    claimant: Annotated[Text, Form()] = "",
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room, who = visit.as_host(), visit.guest(guest)
        if action == "admit" and who.claimant == claimant:  # the request that was on the screen
            seats.hand_over(connection, room, who, claimant)
        elif action == "refuse":
            records.change_guest(connection, who, claimant=None)
        elif action == "free":
            records.change_guest(connection, who, browser=None, claimant=None)
        elif action == "remove":
            records.remove_guest(connection, who)
        elif action == "host":
            records.change(connection, room, host=who.browser or room.host)
        evenings.review_round(connection, visit.rec, room)
    if action == "remove":
        scrubbing.begin(visit.service.live.database)
    return visit.redirect("" if action in ("admit", "refuse") else "/people")


@forms.post("/profile")
def seat_profile(request: Request, token: str, person: Annotated[Text, Form()]) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room = visit.as_host()
        if person not in visit.unseated_profiles:
            raise SetteeError("That profile is not on offer here.")
        seats.add_profile(connection, room, person)
        evenings.review_round(connection, visit.rec, room)
    return visit.redirect()


@forms.post("/settings")
def change_settings(request: Request, token: str, form: Annotated[RoomForm, Form()]) -> Response:
    check = KeyCheck(request, form.key)
    try:
        with Visit.changing(request, token) as (visit, connection):
            room = visit.as_host()
            form.source = "list" if room.setup.is_list else "catalogue"
            setup = form.setup(visit.rec, room, check)
            records.change(connection, room, name=form.name or room.name, setup=setup)
            if renamed := form.renamed(room.setup):
                evenings.rename_entries(connection, room, renamed)
            evenings.review_round(connection, visit.rec, room)
    except SetteeError as error:
        values = {"form": form, "filters": menu.filters(visit.rec)}
        return check.remember(visit.page("settings", status=422, error=str(error), **values))
    return check.remember(visit.redirect())


@forms.post("/close")
def close(request: Request, token: str) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        records.close(connection, visit.as_host())
    request.app.state.rooms.drop(token)
    scrubbing.begin(visit.service.live.database)
    return RedirectResponse("/", 303)
