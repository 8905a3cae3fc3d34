"""What only the host can do."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from settee.service.context import Service
from settee.service.rooms import fortunes, menu, records
from settee.service.rooms.choice import Choice
from settee.service.rooms.room import Evening
from settee.service.web.fields import Item, RoomForm
from settee.service.web.home import filters, gave_key
from settee.service.web.visit import Visit
from settee.support.errors import SetteeError, check_choice

forms = APIRouter(prefix="/r/{token}")


@forms.post("/reveal")
def reveal(request: Request, token: str) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room = visit.as_host()
        if not room.present:
            raise SetteeError("Nobody has joined yet.")
        for guest in room.present:  # so that those still rating see the result too
            records.change_guest(connection, guest, quota=0)
        records.change(connection, room, revealed=True)
    return visit.redirect()


@forms.post("/rule")
def use_rule(request: Request, token: str, rule: Annotated[Item, Form()] = "") -> Response:
    """No rule means Settee's own choice."""
    with Visit.changing(request, token) as (visit, connection):
        room = visit.as_host()
        if rule:
            check_choice("rule", rule, list(filter(None, Choice.of(visit.rec, room).rules)))
        records.change(connection, room, setup=replace(room.setup, strategy=rule or None))
    return visit.redirect()


@forms.post("/watched")
def watched(
    request: Request, token: str, item: Annotated[Item, Form()], evening: Annotated[int, Form()]
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room = visit.as_host()
        if room.revealed and evening == len(room.evenings):  # else the form was sent twice
            if not (Choice.of(visit.rec, room).voters and menu.offers(visit.rec, room.setup, item)):
                raise SetteeError("That is not among this room's choices.")
            tonight = Evening(item, visit.card(item).title, datetime.now(UTC), {})
            records.add_evening(connection, room, fortunes.settled(visit.rec, room, tonight))
            _tell_the_model(visit, connection, item, tonight.time.isoformat())
            # A rule taken for one evening gives way to the one that remembers.
            setup = replace(room.setup, strategy=None)
            records.change(connection, room, revealed=False, setup=setup)
    return visit.redirect("/weeks")


@forms.post("/seat")
def change_seat(
    request: Request,
    token: str,
    guest: Annotated[int, Form()],
    action: Annotated[Literal["away", "back", "free", "remove", "host"], Form()],
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room = visit.as_host()
        found = next((each for each in room.guests if each.id == guest), None)
        if found is None:
            raise SetteeError("That guest is not in this room.")
        match action:
            case "away" | "back":
                records.change_guest(connection, found, away=action == "away")
            case "free":
                records.change_guest(connection, found, browser=None)
            case "remove":
                records.remove(connection, found)
            case "host":
                records.change(connection, room, host=found.browser or room.host)
    return visit.redirect("/people")


@forms.post("/settings")
def change_settings(request: Request, token: str, form: Annotated[RoomForm, Form()]) -> Response:
    try:
        with Visit.changing(request, token) as (visit, connection):
            room = visit.as_host()
            form.source = "list" if room.setup.is_list else "catalogue"
            setup = form.setup(visit.rec, room.setup, gave_key(request, form))
            records.change(connection, room, name=form.name or room.name, setup=setup)
            if added := len(set(setup.entries or ()).difference(room.setup.entries or ())):
                changed = replace(room, setup=setup)
                for guest in room.guests:
                    quota = changed.quota_after(guest, min(added, setup.cards))
                    records.change_guest(connection, guest, quota=max(quota, guest.quota))
    except SetteeError as error:
        values = {"form": form, "filters": filters(visit.rec)}
        return visit.page("settings", status=422, error=str(error), **values)
    return visit.redirect()


@forms.post("/close")
def close(request: Request, token: str) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        records.close(connection, visit.as_host())
    return RedirectResponse("/", 303)


def _tell_the_model(visit: Visit, connection: sa.Connection, item: str, time: str) -> None:
    """An evening of stored people is their group's history outside the room too."""
    data, room, live = visit.rec.data, visit.room, Service.of(visit.request).live
    people = [guest.person or "" for guest in room.present]
    if room.setup.is_list or not all(person in data.people for person in people):
        return
    numbers = frozenset(map(data.people.number, people))
    if known := data.membership.by_people.get(numbers):
        group = data.groups[known[0]]
    else:
        group = f"room-{room.id}-{time[:23]}"
        live.append_within(connection, "groups", [{"group": group, "members": people}])
    live.append_within(connection, "history", [{"group": group, "item": item, "time": time}])
