"""What a guest can do, always as the guest whom their cookie names."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile

from settee.service import limits
from settee.service.rooms import menu, records
from settee.service.rooms.room import STARS, Vote
from settee.service.rooms.uploads import imported_votes
from settee.service.web.fields import Item, Name
from settee.service.web.visit import Visit
from settee.support.errors import SetteeError

forms = APIRouter(prefix="/r/{token}")

Answer = Literal["1", "2", "3", "4", "5", "unseen", "seen", "veto"]
_MORE = 5


@forms.post("/join")
def join(
    request: Request,
    token: str,
    name: Annotated[Name, Form()] = "",
    profile: Annotated[Item, Form()] = "",
) -> Response:
    try:
        with Visit.changing(request, token) as (visit, connection):
            if visit.me:  # the form was sent twice
                return visit.redirect()
            if profile and profile not in visit.room.setup.profiles:
                raise SetteeError("The host has not offered that profile.")
            if not (profile or name):
                raise SetteeError("Type a name, so that the others know who you are.")
            records.seat(connection, visit.room, visit.browser, profile or name, bool(profile))
    except SetteeError as error:
        return visit.page("join", status=422, error=str(error))
    return visit.redirect()


@forms.post("/vote")
def vote(
    request: Request, token: str, item: Annotated[Item, Form()], answer: Annotated[Answer, Form()]
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest()
        if not menu.offers(visit.rec, visit.room.setup, item):
            raise SetteeError("That is not among this room's choices.")
        if answer in ("unseen", "seen", "veto"):  # a rating is kept, for when the veto is undone
            liking = next((vote.liking for vote in me.answers if vote.item == item), None)
            cast = Vote(item, answer, liking if answer == "veto" else None)
        else:
            cast = Vote(item, "rated", (int(answer) - 1) / (STARS - 1))
        records.cast(connection, me, [cast])
    return visit.redirect()


@forms.post("/undo")
def undo(
    request: Request,
    token: str,
    item: Annotated[Item, Form()],
    stay: Annotated[bool, Form()] = False,
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest()
        vote = next((vote for vote in me.answers if vote.item == item), None)
        if vote and vote.kind == "veto" and vote.liking is not None:
            records.cast(connection, me, [Vote(item, "rated", vote.liking)])
        elif vote:
            records.withdraw(connection, me, [item])
    return visit.redirect("/you" if stay else f"?{urlencode({'card': item})}")


@forms.post("/deal")
def deal(request: Request, token: str, more: Annotated[bool, Form()]) -> Response:
    """A few more cards, or no more."""
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest()
        records.change_guest(connection, me, quota=visit.room.quota_after(me, _MORE * more))
    return visit.redirect()


@forms.post("/upload", max_body_size=limits.BODY_BYTES)
def upload(request: Request, token: str, export: UploadFile) -> Response:
    visit = Visit.to(request, token)
    me = visit.as_guest()
    if me.person or visit.room.setup.is_list:
        raise SetteeError("An export is for a guest with no profile, in a room on the catalogue.")
    # Read before the write begins, as a large export takes a moment.
    votes, skipped = imported_votes(
        export.file.read(), export.filename or "", me.name, visit.rec.data
    )
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest()
        by_hand = {vote.item for vote in me.answers if vote.kind != "unseen"}
        records.cast(connection, me, [vote for vote in votes if vote.item not in by_hand])
        if sum(vote.liking is not None for vote in votes) >= visit.room.setup.cards:
            records.change_guest(connection, me, quota=0)
    return visit.redirect(f"/you?skipped={skipped}")


@forms.post("/forget")
def forget_upload(request: Request, token: str) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest()
        records.withdraw(connection, me, [v.item for v in me.votes if v.kind == "imported"])
    return visit.redirect("/you")


@forms.post("/leave")
def leave(request: Request, token: str) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        records.remove(connection, visit.as_guest())
    return visit.redirect()
