"""The routes for a media server: posters, players, playback and playlists."""

from asyncio import get_running_loop
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from settee.connectors.client import MediaServerError
from settee.service import limits
from settee.service.api.fields import Body, Id, Members, example
from settee.service.context import Service
from settee.service.media.library import MediaLibrary
from settee.support.errors import check_choice

router = APIRouter(prefix="/v1/media", tags=["Media server"])
posters = APIRouter(include_in_schema=False)
# Its own threads, so that a media server that hangs cannot hold up any other request.
_fetching = ThreadPoolExecutor(4, "settee-posters")


class PlayBody(Body):
    model_config = example(item="tt0133093", player="tv1", members=["Ada", "Kit"])

    item: Id
    """An id or a title."""
    player: Id
    """An id from /v1/media/players."""
    members: Members = Field([])
    """Who is watching."""


class PlaylistBody(Body):
    model_config = example(name="Friday", items=["tt0133093"], members=["Ada", "Kit"])

    name: Id
    """On the server it is "Settee: NAME"."""
    items: Annotated[list[Id], Field(min_length=1, max_length=limits.PLAYLIST_ITEMS)]
    """Ids or titles. A series adds its next episode."""
    members: Members = Field([])
    """Who may see it, on Jellyfin. On Plex only the owner can."""


class PlayerReply(BaseModel):
    id: str = Field(description="For /v1/media/play.")
    name: str = Field(description="The device's name.")


class PlayReply(BaseModel):
    counted_for: list[str] = Field(description="The members for whom the server counts the play.")


@router.get("/players")
def list_players(request: Request) -> list[PlayerReply]:
    """The TVs and other devices on which the media server can start something now."""
    with _using_library(request) as library:
        return [PlayerReply(id=player.id, name=player.name) for player in library.players()]


@router.post("/play")
def play(request: Request, body: PlayBody) -> PlayReply:
    """Start a film, or the next episode of a series, on a player."""
    with _using_library(request) as library:
        (item,) = _resolve(request, [body.item], body.members)
        return PlayReply(counted_for=library.play(item, body.player, body.members))


@router.post("/playlist", status_code=204)
def add_to_playlist(request: Request, body: PlaylistBody) -> None:
    """Add items to a private playlist, which is created if need be. Nothing is added twice."""
    with _using_library(request) as library:
        library.keep_playlist(body.name, _resolve(request, body.items, body.members), body.members)


@router.get("/poster", status_code=307, response_class=RedirectResponse)
def find_poster(request: Request, item: Id) -> Response:
    """Redirect to an item's poster, at a path that needs no key."""
    with _using_library(request) as library:
        if (url := library.poster_url(*_resolve(request, [item], []))) is None:
            raise HTTPException(404, "That item has no poster.")
        return RedirectResponse(url)


@posters.get("/posters/{library_id}/{signature}")
async def send_poster(request: Request, library_id: str, signature: str) -> Response:
    with _using_library(request) as library:
        loop = get_running_loop()
        found = await loop.run_in_executor(_fetching, library.poster, library_id, signature)
    if found is None:
        raise HTTPException(404, "There is no such poster.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}  # a new one has a new path
    return Response(found[0], headers=headers, media_type=found[1])


@contextmanager
def _using_library(request: Request) -> Iterator[MediaLibrary]:
    if (library := Service.of(request).media) is None:
        raise HTTPException(404, "No media server is connected. See `settee connect --help`.")
    try:
        yield library
    except MediaServerError as error:
        raise HTTPException(502, str(error)) from None


def _resolve(request: Request, items: list[str], members: list[str]) -> list[str]:
    """Check the members, and give the items' ids."""
    rec = Service.of(request).live.current()
    for name in members:
        check_choice("person", name, rec.data.people.numbers)
    return [rec.data.items[number] for number in rec.item_names.numbers(items)]
