"""Plex Media Server, through its owner's token. docs/connectors.md lists what this relies on."""

import re
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, ClassVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from settee import __version__
from settee.connectors.base import (
    MAX_CAST,
    POSTER_WIDTH,
    Account,
    Listing,
    Page,
    PageRequest,
    Player,
    Row,
    join_list,
    without_skipped,
)
from settee.connectors.client import Client, MediaServerError, Query
from settee.support.errors import SetteeError

_Id = Annotated[str, Field(pattern=r"^[\w-]+$")]  # ids go into paths
_OWNER = "1"  # the owner's account id, on every server
_TYPES = {"movie": 1, "show": 2}
_LIBRARY = "com.plexapp.plugins.library"
# Current agents give "imdb://tt1"; older ones "com.plexapp.agents.imdb://tt1?lang=en".
_GUID = re.compile(r"\b(imdb|tmdb|themoviedb)://(\w+)")


class _Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Tag(_Element):
    id: str | None = None
    tag: str | None = None


class _Metadata(_Element):
    rating_key: _Id | None = None  # the history of a deleted item has none
    history_key: str | None = None
    grandparent_key: str | None = None
    account_id: str | None = Field(None, alias="accountID")
    type: str | None = None
    title: str | None = None
    year: int | None = None
    duration: int | None = None
    content_rating: str | None = None
    audience_rating: float | None = None
    rating: float | None = None
    user_rating: float | None = None
    summary: str | None = None
    thumb: str | None = None
    guid: str | None = None
    leaf_count: int | None = None
    viewed_leaf_count: int | None = None
    view_count: int | None = None
    viewed_at: int | None = None
    last_viewed_at: int | None = None
    guids: list[_Tag] = Field([], alias="Guid")
    genres: list[_Tag] = Field([], alias="Genre")
    roles: list[_Tag] = Field([], alias="Role")
    directors: list[_Tag] = Field([], alias="Director")
    collections: list[_Tag] = Field([], alias="Collection")


class _Section(_Element):
    key: _Id
    type: str = ""
    title: str = ""


class _SystemAccount(_Element):
    id: _Id
    name: str = ""


class _Device(_Element):
    machine_identifier: str = Field(pattern="^[!-~]+$")  # it goes into a header
    name: str = ""
    protocol_capabilities: str = "playback"


class _Container(_Element):
    size: int | None = None
    offset: int | None = None
    total_size: int | None = None
    machine_identifier: str = ""
    play_queue_id: int | None = Field(None, alias="playQueueID")
    metadata: list[_Metadata] = Field([], alias="Metadata")
    sections: list[_Section] = Field([], alias="Directory")
    accounts: list[_SystemAccount] = Field([], alias="Account")
    devices: list[_Device] = Field([], alias="Server")


class _Reply(BaseModel):
    container: _Container = Field(alias="MediaContainer")


class Plex:
    """The `MediaServer` for Plex."""

    name: ClassVar[str] = "Plex"
    key_advice: ClassVar[str] = "Use the X-Plex-Token of the server's owner."

    def __init__(self, address: str, key: str, timeout: float) -> None:
        app = {"Token": key, "Client-Identifier": "settee", "Product": "Settee"}
        headers = {f"X-Plex-{name}": value for name, value in app.items()}
        headers["X-Plex-Version"] = __version__
        self.client = Client(address, headers, self.key_advice, timeout)
        self._kept: list[_Section] = []  # the libraries of the latest `catalogue`

    def identify(self) -> tuple[str, list[Account]]:
        accounts = self._get("/accounts").accounts
        return self._identity(), [Account(one.id, one.name) for one in accounts if one.name]

    def catalogue(self, skip: Sequence[str]) -> list[Listing]:
        sections = self._get("/library/sections/all").sections
        kept = without_skipped({section.key: section.title for section in sections}, skip)
        self._kept = [one for one in sections if one.key in kept and one.type in _TYPES]
        return [Listing(f"items {one.key}", partial(self._fetch_items, one)) for one in self._kept]

    def visible(self, account: Account) -> None:
        """Return None: account restrictions are stored on plex.tv, which Settee never contacts."""

    def activity(self, account: Account) -> list[Listing]:
        query = {"accountID": account.id, "sort": "viewedAt:desc"}
        convert = partial(_to_play, account.id)
        history = partial(self._fetch, "/status/sessions/history/all", query, convert)
        listings = [Listing("history", history, newest_first=True)]
        # The items themselves carry the state of the token's owner: ratings, and "mark as played".
        for section in self._kept if account.id == _OWNER else ():
            for name, own in {
                "played": {"viewCount>>": 0, "sort": "lastViewedAt:desc"},
                "rated": {"userRating>>": 0, "sort": "lastRatedAt:desc"},
            }.items():
                fetch = partial(self._fetch_section, section, own, _to_owner_state)
                listings.append(Listing(f"{name} {section.key}", fetch, newest_first=True))
        return listings

    def poster(self, item: str, image: str) -> bytes:
        url = f"/library/metadata/{item}/thumb/{image}"
        query = {"url": url, "width": POSTER_WIDTH, "height": POSTER_WIDTH * 3 // 2}
        return self.client.send("GET", "/photo/:/transcode", query, {"Accept": "image/jpeg"}).data

    def players(self) -> list[Player]:
        devices = self._get("/clients").devices
        able = (device for device in devices if "playback" in device.protocol_capabilities)
        return [Player(device.machine_identifier, device.name) for device in able]

    def play(self, item: str, player: str, people: Sequence[str]) -> list[str]:
        """Plex counts a play only for whoever is signed in on the player."""
        if player not in dict(self.players()):
            raise SetteeError("That TV is not connected. Open Plex on it, and try again.")
        start, identity = self._next_to_play(item), self._identity()
        query = {"type": "video", "uri": _uri(identity, [start])}
        reply = self.client.send("POST", "/playQueues", query)
        queue = self.client.parse(_Reply, reply, "/playQueues").container.play_queue_id
        url = urlsplit(self.client.address)
        command = {  # with no token: the player uses its own
            "providerIdentifier": _LIBRARY,
            "machineIdentifier": identity,
            "protocol": url.scheme,
            "address": url.hostname,
            "port": url.port or (443 if url.scheme == "https" else 80),
            "type": "video",
            "offset": 0,
            "key": f"/library/metadata/{start}",
            "containerKey": f"/playQueues/{queue}?window=100&own=1",
            "commandID": int(time.time()),  # must rise
        }
        target = {"X-Plex-Target-Client-Identifier": player}
        self.client.send("GET", "/player/playback/playMedia", command, target, once=True)
        return []

    def add_to_playlist(self, name: str, items: Sequence[str], people: Sequence[str]) -> None:
        """A Plex playlist is private to the account of the token."""
        entries, identity = list(map(self._next_to_play, items)), self._identity()
        playlists = self._get("/playlists", {"playlistType": "video", "smart": 0}).metadata
        found = next((one.rating_key for one in playlists if one.title == name), None)
        if found is None:
            query = {"uri": _uri(identity, entries), "type": "video", "title": name, "smart": 0}
            self.client.send("POST", "/playlists", query)
            return
        path = f"/playlists/{found}/items"
        held = {entry.rating_key for entry in self._get(path).metadata}
        if new := [entry for entry in entries if entry not in held]:
            self.client.send("PUT", path, {"uri": _uri(identity, new)})

    def _identity(self) -> str:
        return self._get("/identity").machine_identifier

    def _next_to_play(self, item: str) -> str:
        """A film itself, or the first episode of a series that the owner has not played."""
        if [one.type for one in self._get(f"/library/metadata/{item}").metadata] != ["show"]:
            return item
        episodes = self._get(f"/library/metadata/{item}/allLeaves").metadata
        return next((one.rating_key or item for one in episodes if not one.view_count), item)

    def _get(self, path: str, query: Query | None = None) -> _Container:
        return self.client.get(_Reply, path, query).container

    def _fetch_items(self, section: _Section, request: PageRequest) -> Page:
        query: Query = {
            "sort": "addedAt,titleSort",  # so that what a scan adds comes last
            "updatedAt>>": request.since and int(request.since.timestamp()),
            **({"includeFields": "ratingKey"} if request.ids_only else {"includeGuids": 1}),
        }
        return self._fetch_section(section, query, _to_facts, request)

    def _fetch_section(
        self,
        section: _Section,
        query: Query,
        convert: Callable[[_Metadata], Row],
        request: PageRequest,
    ) -> Page:
        query = {"type": _TYPES[section.type], "excludeElements": "Media", **query}
        return self._fetch(f"/library/sections/{section.key}/all", query, convert, request)

    def _fetch(
        self, path: str, query: Query, convert: Callable[[_Metadata], Row], request: PageRequest
    ) -> Page:
        paging = {"X-Plex-Container-Start": request.start, "X-Plex-Container-Size": request.size}
        reply = self.client.send("GET", path, query, {k: str(v) for k, v in paging.items()})
        container = self.client.parse(_Reply, reply, path).container
        rows = list(map(convert, container.metadata))
        if any(row["id"] is None for row in rows):
            raise MediaServerError(f"Plex listed an entry of {path} without its key.")
        total = container.total_size
        if total is None:  # it is optional: then read on until a page has only the overlapping row
            if container.size != len(rows):
                raise MediaServerError(f"Plex did not say how many entries {path} has.")
            total = request.start + len(rows) + (container.offset is not None and len(rows) > 1)
        return Page(rows, total)


def _uri(server: str, items: Sequence[str]) -> str:
    return f"server://{server}/{_LIBRARY}/library/metadata/{','.join(items)}"


def _to_time(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _to_facts(item: _Metadata) -> Row:
    ids = dict(
        _GUID.findall(" ".join([item.guid or "", *(t.id or t.tag or "" for t in item.guids)]))
    )
    return {
        "id": item.rating_key,
        "title": item.title,
        "year": item.year,
        "kind": "series" if item.type == "show" else "film",
        "genres": join_list([tag.tag for tag in item.genres]),
        "runtime": round((item.duration or 0) / 60_000) or None,
        "age_limit": item.content_rating or None,
        "imdb": ids.get("imdb"),
        "tmdb": ids.get("tmdb") or ids.get("themoviedb"),
        "overview": item.summary or None,
        "cast": join_list([tag.tag for tag in item.roles][:MAX_CAST]),
        "directors": join_list([tag.tag for tag in item.directors]),
        "collection": join_list([tag.tag for tag in item.collections][:1]),
        "public_rating": item.audience_rating or item.rating,
        "episodes": item.leaf_count,
        "image": item.thumb and item.thumb.rpartition("/")[2],
    }


def _to_play(account: str, entry: _Metadata) -> Row:
    """Plex adds to the history only when something has been played to its end."""
    row: Row = {
        "id": entry.history_key,
        "person": entry.account_id or account,
        "time": _to_time(entry.viewed_at),
    }
    if entry.type == "episode":
        series = (entry.grandparent_key or "").rpartition("/")[2]
        return row | {"item": series, "episode": entry.rating_key}
    return row | {"item": entry.rating_key, "played": True}


def _to_owner_state(item: _Metadata) -> Row:
    is_finished = bool(item.leaf_count) and item.viewed_leaf_count == item.leaf_count
    return {
        "id": item.rating_key,
        "person": _OWNER,
        "item": item.rating_key,
        "played": is_finished if item.type == "show" else bool(item.view_count),
        "rating": item.user_rating,
        "time": _to_time(item.last_viewed_at),
    }
