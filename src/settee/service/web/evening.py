"""The forms of an evening. Each names its evening, so a stale tap never lands on a later one."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from settee.service.rooms import evenings, menu, records
from settee.service.rooms.room import Room, Vote
from settee.service.web.fields import Id, Text, Whole, one_line
from settee.service.web.visit import Visit
from settee.support.errors import SetteeError

forms = APIRouter(prefix="/r/{token}")

FACES = 5


@forms.post("/here")
def set_presence(
    request: Request, token: str, evening: Id, guest: Id, here: Annotated[bool, Form()]
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        who = visit.guest(guest) if visit.leads else visit.as_guest(guest)
        _check_open(visit.room, evening)
        records.attend(connection, visit.room.tonight, who, is_here=here)
        evenings.review_round(connection, visit.rec, visit.room)
    return visit.redirect()


@forms.post("/mood")
def set_mood(
    request: Request,
    token: str,
    evening: Id,
    part: Annotated[Literal["longest", "genre", "like"], Form()],
    on: Annotated[bool, Form()],
    value: Annotated[Text, Form()] = "",
    minutes: Annotated[Whole, Form()] = None,
) -> Response:
    """Turn one part of tonight's mood on or off."""
    with Visit.changing(request, token) as (visit, connection):
        room, mood = visit.as_leader(), visit.room.tonight.mood
        _check_open(room, evening)
        if room.setup.is_list:
            raise SetteeError("A room on a list has no mood to set.")
        if room.tonight.stage != "gathering":
            raise SetteeError("The voting has begun. Go back to the start to change the mood.")
        filters = menu.tonights_filters(visit.rec, room)
        if part == "longest" and (filters.runtime or not on):
            mood = replace(mood, longest=minutes if on else None)
        elif part == "genre" and (value in filters.genres or not on):
            others = [genre for genre in mood.genres if genre != value]
            mood = replace(mood, genres=[*others, value] if on else others)
        elif part == "like" and (value in visit.rec.data.items or not on):
            mood = replace(mood, like=value if on else None)
        else:
            raise SetteeError("That is not among this room's choices.")
        records.change_evening(connection, room.tonight, mood=mood)
    return visit.redirect()


@forms.post("/round")
def move_round(
    request: Request,
    token: str,
    evening: Id,
    step: Annotated[Literal["start", "others", "result", "restart"], Form()],
    first: Annotated[Text, Form()] = "",
) -> Response:
    """Move the final round on or back. `first` is the finalist that led the screen, if any."""
    with Visit.changing(request, token) as (visit, connection):
        room, tonight = visit.as_leader(), visit.room.tonight
        _check_open(room, evening)
        leading = tonight.finalists[0].item if tonight.finalists else ""
        if step == "restart":
            evenings.restart(connection, tonight)
        elif step == "result" and tonight.finalists:
            records.change_evening(connection, tonight, stage="result")
        elif step != "result" and first == leading:  # else the form was sent twice
            evenings.start_round(connection, visit.rec, room)
    return visit.redirect()


@forms.post("/vote")
def vote(
    request: Request,
    token: str,
    evening: Id,
    guest: Id,
    item: Annotated[Text, Form()],
    vote: Annotated[Vote, Form()],
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me, room = visit.as_guest(guest), visit.room
        _check_open(room, evening)
        evenings.cast_vote(connection, room, me, item, vote)
    return visit.redirect(f"{'/vote' if room.tonight.stage == 'result' else ''}?as={guest}")


@forms.post("/watched")
def record_watched(
    request: Request,
    token: str,
    evening: Id,
    item: Annotated[Text, Form()] = "",
    title: Annotated[Text, Form()] = "",
    correct: Annotated[bool, Form()] = False,
) -> Response:
    """Record an item, a title that the room does not know, or with neither, nothing."""
    with Visit.changing(request, token) as (visit, connection):
        room, that = visit.room, visit.evening(evening)
        if that.stage == "done" and not correct and not visit.is_outside:  # someone was quicker
            return visit.redirect()
        visit.as_host() if correct else visit.as_leader()
        if item and not menu.offers(visit.rec, room.setup, item):
            raise SetteeError("That is not among this room's choices.")
        name = menu.describe(visit.rec, room.setup, item).title if item else one_line(title)
        evenings.record_watched(connection, room, that, item or None, name or None)
    return visit.redirect("/weeks" if correct else "")


@forms.post("/reopen")
def reopen(request: Request, token: str, evening: Id) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        room, that = visit.as_member(), visit.evening(evening)
        if that.stage == "done":
            if not visit.may_reopen:
                visit.as_host()
            evenings.reopen(connection, room, that)
    return visit.redirect()


@forms.post("/answer")
def answer(
    request: Request,
    token: str,
    evening: Id,
    guest: Id,
    face: Annotated[int, Form(ge=0, le=FACES)],
    stay: Annotated[bool, Form()] = False,
) -> Response:
    """Store how an evening was for a guest. Face 0 takes the answer back."""
    with Visit.changing(request, token) as (visit, connection):
        me, that = visit.as_guest(guest), visit.evening(evening)
        if not (that.stage == "done" and that.title and that.of(me).is_here):
            raise SetteeError(f"{me.name} did not watch anything on that evening.")
        records.attend(connection, that, me, answer=(face - 1) / (FACES - 1) if face else None)
    return visit.redirect("/weeks" if stay else "")


@forms.post("/unrecord")
def delete_evening(request: Request, token: str, evening: Id) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        for that in visit.as_host().past:
            if that.id == evening:
                records.remove_evening(connection, that)
    return visit.redirect("/weeks")


@forms.post("/play")
def play(
    request: Request, token: str, item: Annotated[Text, Form()], player: Annotated[Text, Form()]
) -> Response:
    visit = Visit.to(request, token)
    people = _media_people(visit, item)
    counted = visit.media().play(item, player, people)
    whose = f" It counts as watched for {' and '.join(counted)}." if counted else ""
    return visit.page("sent", item=item, message=f"It is starting on the TV.{whose}")


@forms.post("/playlist")
def add_to_playlist(request: Request, token: str, item: Annotated[Text, Form()]) -> Response:
    visit = Visit.to(request, token)
    people = _media_people(visit, item)
    visit.media().keep_playlist(visit.room.name, [item], people)
    return visit.page("sent", item=item, message=f"It is in the playlist “{visit.room.name}”.")


def _media_people(visit: Visit, item: str) -> list[str]:
    """Check that this browser may send `item` to the media server, and say for whom."""
    room = visit.as_leader()
    if item not in (finalist.item for finalist in room.tonight.finalists):
        raise SetteeError("That is no longer a finalist.")
    return [guest.person for guest in room.present if guest.person]


def _check_open(room: Room, evening: int) -> None:
    if evening != room.tonight.id:
        raise SetteeError("That evening is over, so this tap was not counted.")
