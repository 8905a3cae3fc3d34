"""What a guest does with their seat and their taste."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, File, Form, Query, Request, Response, UploadFile

from settee.ingest import SeveralProfilesError
from settee.service import limits
from settee.service.rooms import evenings, menu, records, seats, uploads
from settee.service.rooms.room import Guest, Opinion
from settee.service.store import scrubbing
from settee.service.web.fields import Age, Id, Name, Text, one_line
from settee.service.web.visit import Visit
from settee.support.errors import SetteeError

forms = APIRouter(prefix="/r/{token}")

Items = Annotated[list[Text], Form(default_factory=list, max_length=limits.ROOM_ENTRIES)]


@forms.post("/join")
def join(
    request: Request,
    token: str,
    name: Annotated[Name, Form()] = "",
    age: Annotated[Age, Form()] = None,
) -> Response:
    """Join by name. On a phone that has joined already, this adds someone who has no phone."""
    with Visit.changing(request, token) as (visit, connection):
        seats.join(connection, visit.room, visit.browser, name, age, visit.unseated_profiles)
        evenings.review_round(connection, visit.rec, visit.room)
    return visit.redirect()


@forms.post("/age")
def set_age(
    request: Request, token: str, guest: Id, age: Annotated[Age, Form()] = None
) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        records.change_guest(connection, visit.as_guest(guest), age=age)
        evenings.review_round(connection, visit.rec, visit.room)
    return visit.redirect("/people")


@forms.post("/taste")
def save_taste(
    request: Request,
    token: str,
    guest: Id,
    shown: Items,
    liked: Items,
    step: Annotated[Literal["more", "search", "upload", "done"], Form()],
    q: Annotated[Text, Form()] = "",
    searched: Annotated[bool, Form()] = False,
) -> Response:
    """Store a screen of the grid, and go on. Titles left untapped count as skipped."""
    with Visit.changing(request, token) as (visit, connection):
        me, changes = visit.as_guest(guest), dict[str, Opinion | None]()
        for item in shown:
            earlier = me.opinions.get(item)
            if not menu.offers(visit.rec, visit.room.setup, item):
                continue
            if item in liked:
                changes[item] = Opinion("rated", 1.0)
            elif (earlier and earlier.is_tap) or not (earlier or searched or step == "search"):
                changes[item] = Opinion("unseen")
        records.set_opinions(connection, me, changes)
        if step == "done":
            records.change_guest(connection, me, is_new=False)
            evenings.review_round(connection, visit.rec, visit.room)
    places = {
        "more": f"/taste?as={guest}",
        "search": f"/taste?{urlencode({'as': guest, 'q': q})}",
        "upload": f"/upload?as={guest}",
        "done": "",
    }
    return visit.redirect(places[step])


@forms.post("/veto")
def veto(request: Request, token: str, guest: Id, item: Annotated[Text, Form()]) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest(guest)
        if not menu.offers(visit.rec, visit.room.setup, item):
            raise SetteeError("That is not among this room's choices.")
        if me not in visit.room.present:
            raise SetteeError(f"{me.name} is not down as here tonight, so that was not counted.")
        liking = me.opinions[item].liking if item in me.opinions else None
        records.set_opinions(connection, me, {item: Opinion("veto", liking)})
    return visit.redirect()


@forms.post("/undo")
def undo(
    request: Request,
    token: str,
    guest: Id,
    item: Annotated[Text, Form()],
    kind: Annotated[Text, Form()],
    stay: Annotated[bool, Form()] = False,
) -> Response:
    """Take back an opinion, if it is still of the `kind` that was on the screen."""
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_guest(guest)
        if (opinion := me.opinions.get(item)) and opinion.kind == kind:
            had_rating = kind == "veto" and opinion.liking is not None
            restored = Opinion("rated", opinion.liking) if had_rating else None
            records.set_opinions(connection, me, {item: restored})
    return visit.redirect(f"/you?as={guest}" if stay else "")


@forms.post("/upload", max_body_size=limits.BODY_BYTES)
def upload(
    request: Request,
    token: str,
    guest: Annotated[int, Query(alias="as")],
    export: Annotated[list[UploadFile], File(max_length=uploads.MOST_FILES)],
    profile: Annotated[Text, Form()] = "",
) -> Response:
    """Store exports. This reply is the only page that ever lists their titles."""
    visit = Visit.to(request, token)
    me = _uploader(visit, guest)
    try:  # before the write begins, as a large export takes a moment
        results = [_read(visit, file, profile or me.name) for file in export]
    except SetteeError as error:
        profiles = error.profiles if isinstance(error, SeveralProfilesError) else ()
        message = None if profiles else str(error)
        return visit.page("upload", status=422, error=message, me=me, results=[], profiles=profiles)
    with Visit.changing(request, token) as (visit, connection):
        for name, imported in results:
            if imported.items:
                uploads.store(connection, _uploader(visit, guest), name, imported)
        evenings.review_round(connection, visit.rec, visit.room)
    visit = Visit.to(request, token)
    return visit.page("upload", me=visit.as_owner(guest), results=results, profiles=[])


def _uploader(visit: Visit, guest: int) -> Guest:
    me = visit.as_owner(guest)
    if not menu.takes_uploads(visit.rec, visit.room.setup, me):
        raise SetteeError("An export is for a guest with no history, in a room on the catalogue.")
    return me


def _read(visit: Visit, file: UploadFile, profile: str) -> tuple[str, uploads.Imported]:
    name = one_line(file.filename or "")[-limits.NAME_LENGTH :] or "export"
    return name, uploads.read(file.file.read(), name, profile, visit.rec.data)


@forms.post("/forget")
def forget_upload(request: Request, token: str, guest: Id, upload: Id) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        me = visit.as_owner(guest)
        uploads.forget(connection, me, upload)
        if not any(opinion.kind == "rated" for opinion in me.opinions.values()):
            records.change_guest(connection, me, is_new=True)  # unless another file remains
    scrubbing.begin(visit.service.live.database)
    return visit.redirect(f"/you?as={guest}")


@forms.post("/leave")
def leave(request: Request, token: str, guest: Id) -> Response:
    with Visit.changing(request, token) as (visit, connection):
        records.remove_guest(connection, visit.as_owner(guest))
        evenings.review_round(connection, visit.rec, visit.room)
    scrubbing.begin(visit.service.live.database)
    return visit.redirect()
