"""Jellyfin 10.10 to 12, through an API key. docs/connectors.md lists what this relies on."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from hashlib import sha256
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, RootModel
from pydantic.alias_generators import to_pascal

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
from settee.connectors.paging import count_rows
from settee.support.errors import SetteeError

_Id = Annotated[str, Field(pattern=r"^[\w-]+$")]  # ids go into paths
_TICKS_A_MINUTE = 600_000_000
_ADULT = 18
_FIELDS = "ProviderIds,Overview,Genres,People,Tags,CustomRating"
_VIDEO_LIBRARIES = ("movies", "tvshows", None)  # None is mixed content


class _Dto(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class _UserData(_Dto):
    played: bool = False
    is_favorite: bool = False
    rating: float | None = None
    last_played_date: datetime | None = None


class _Credit(_Dto):
    name: str | None = None
    type: str | None = None


class _ItemDto(_Dto):
    id: _Id
    name: str | None = None
    type: str | None = None
    collection_type: str | None = None
    production_year: int | None = None
    parent_index_number: int | None = None  # an episode's season
    run_time_ticks: int | None = None
    official_rating: str | None = None
    custom_rating: str | None = None
    community_rating: float | None = None
    overview: str | None = None
    genres: list[str] | None = None
    tags: list[str] | None = None
    people: list[_Credit] | None = None
    provider_ids: dict[str, str | None] | None = None
    image_tags: dict[str, str] | None = None
    recursive_item_count: int | None = None
    user_data: _UserData | None = None


class _Items(_Dto):
    items: list[_ItemDto]
    total_record_count: int


class _User(_Dto):
    id: _Id
    name: str
    server_id: str | None = None
    policy: dict[str, JsonValue] | None = None


class _SessionUser(_Dto):
    user_id: _Id


class _Session(_Dto):
    id: _Id
    user_id: str | None = None
    device_name: str | None = None
    client: str | None = None
    supports_remote_control: bool = False
    additional_users: list[_SessionUser] | None = None


class Jellyfin:
    """The `MediaServer` for Jellyfin."""

    name: ClassVar[str] = "Jellyfin"
    key_advice: ClassVar[str] = "Make a key in Jellyfin's dashboard, under API Keys."

    def __init__(self, address: str, key: str, timeout: float) -> None:
        app = f'Client="Settee", Device="Settee", DeviceId="settee", Version="{__version__}"'
        headers = {"Authorization": f'MediaBrowser {app}, Token="{key}"'}
        self.client = Client(address, headers, self.key_advice, timeout)

    def identify(self) -> tuple[str, list[Account]]:
        users = self.client.get(RootModel[list[_User]], "/Users").root
        active = [user for user in users if not (user.policy or {}).get("IsDisabled")]
        return next((user.server_id or "" for user in users), ""), list(map(_to_account, active))

    def catalogue(self, skip: Sequence[str]) -> list[Listing]:
        if not skip:
            return [Listing("items", partial(self._fetch_items, {}, _FIELDS))]
        folders = self.client.get(_Items, "/Library/MediaFolders").items
        names = {folder.id: folder.name or "" for folder in folders}
        kept = without_skipped(names, skip)
        return [
            Listing(f"items {f.id}", partial(self._fetch_items, {"parentId": f.id}, _FIELDS))
            for f in folders
            if f.id in kept and f.collection_type in _VIDEO_LIBRARIES
        ]

    def visible(self, account: Account) -> Listing | None:
        # With no parentId: given one, the server opens that library to an API key for any user.
        everything, own = (
            Listing(f"visible {account.policy}", partial(self._fetch_items, scope, None))
            for scope in ({}, {"userId": account.id})
        )
        return None if count_rows(own) == count_rows(everything) else own

    def activity(self, account: Account) -> list[Listing]:
        # Before version 12, `isPlayed` finds series only when they are asked for alone.
        # There is no filter for "rated": a low rating comes with its item's play.
        played = {"isPlayed": "true", "includeItemTypes": "Movie"}
        return [
            Listing(name, partial(self._fetch_activity, account.id, query), name == "played")
            for name, query in {
                "played": played | {"sortBy": "DatePlayed,SortName"},
                "played series": played | {"includeItemTypes": "Series"},
                "favourite": {"isFavorite": "true"},
                "liked": {"filters": "Likes"},
            }.items()
        ]

    def poster(self, item: str, image: str) -> bytes:
        query = {"maxWidth": POSTER_WIDTH, "tag": image, "format": "Jpg"}
        path = f"/Items/{item}/Images/Primary"
        return self.client.send("GET", path, query, {"Accept": "image/jpeg"}).data

    def players(self) -> list[Player]:
        return [Player(s.id, s.device_name or s.client or s.id) for s in self._sessions()]

    def play(self, item: str, player: str, people: Sequence[str]) -> list[str]:
        session = next((session for session in self._sessions() if session.id == player), None)
        if session is None:
            raise SetteeError("That TV is not connected. Open Jellyfin on it, and try again.")
        start = self._next_to_play(item, people[0] if people else session.user_id)
        # Additional users outlast a playback, so whoever watched last time must be taken off.
        joined = [user.user_id for user in session.additional_users or ()]
        for person in joined:
            if person not in people:
                self.client.send("DELETE", f"/Sessions/{player}/User/{person}")
        for person in people:
            if person not in (*joined, session.user_id):
                self.client.send("POST", f"/Sessions/{player}/User/{person}")
        query = {"playCommand": "PlayNow", "itemIds": start}
        self.client.send("POST", f"/Sessions/{player}/Playing", query)
        return list(people)

    def add_to_playlist(self, name: str, items: Sequence[str], people: Sequence[str]) -> None:
        if not people:
            raise SetteeError("A playlist needs an owner who has an account on Jellyfin.")
        owner, *others = sorted(people)  # the same owner, whatever order the group is named in
        entries = [self._next_to_play(item, owner) for item in items]
        query = {"userId": owner, "recursive": "true", "includeItemTypes": "Playlist"}
        playlists = self.client.get(_Items, "/Items", query).items
        found = next((playlist.id for playlist in playlists if playlist.name == name), None)
        if found is None:
            shares = [{"UserId": person, "CanEdit": True} for person in others]
            body = {"Name": name, "Ids": entries, "UserId": owner, "Users": shares}
            self.client.send("POST", "/Playlists", json=body | {"IsPublic": False})
            return
        path = f"/Playlists/{found}/Items"
        held = {entry.id for entry in self.client.get(_Items, path, {"userId": owner}).items}
        if new := [entry for entry in entries if entry not in held]:
            self.client.send("POST", path, {"ids": ",".join(new), "userId": owner})

    def _sessions(self) -> list[_Session]:
        sessions = self.client.get(RootModel[list[_Session]], "/Sessions").root
        return [session for session in sessions if session.supports_remote_control]

    def _next_to_play(self, item: str, person: str | None) -> str:
        """A film itself, or the first unplayed episode of a series, leaving out specials."""
        found = self.client.get(_Items, "/Items", {"ids": item}).items
        if not found:
            raise SetteeError("That title is no longer in the library.")
        if found[0].type != "Series" or person is None:
            return item
        query = {"userId": person, "parentId": item, "recursive": "true", "isPlayed": "false"}
        query |= {"includeItemTypes": "Episode", "isMissing": "false"}
        query |= {"sortBy": "ParentIndexNumber,IndexNumber", "enableImages": "false"}
        episodes = self.client.get(_Items, "/Items", query).items
        return next((one.id for one in episodes if one.parent_index_number != 0), item)

    def _query(self, request: PageRequest, query: Query) -> _Items:
        common = {
            "recursive": "true",
            "includeItemTypes": "Movie,Series",
            "collapseBoxSetItems": "false",
            "sortBy": "DateCreated,SortName",  # so that what a scan adds comes last
            "startIndex": request.start,
            "limit": request.size,
            "minDateLastSaved": request.since and f"{request.since:%Y-%m-%dT%H:%M:%SZ}",
        }
        return self.client.get(_Items, "/Items", {**common, **query})

    def _fetch_items(self, scope: Query, fields: str | None, request: PageRequest) -> Page:
        fields = None if request.ids_only else fields
        detail = {"fields": fields, "enableImages": None if fields else "false"}
        reply = self._query(request, {**scope, **detail, "enableUserData": "false"})
        rows: list[Row] = [_to_facts(item) if fields else {"id": item.id} for item in reply.items]
        return Page(rows, reply.total_record_count)

    def _fetch_activity(self, person: str, query: Query, request: PageRequest) -> Page:
        own = {"userId": person, "enableUserData": "true", "enableImages": "false"}
        detail = {"fields": "RecursiveItemCount", "sortOrder": "Descending"}
        reply = self._query(request, {**own, **detail, **query})
        return Page([_to_activity(person, item) for item in reply.items], reply.total_record_count)


def _to_account(user: _User) -> Account:
    policy = user.policy or {}
    limit = policy.get("MaxParentalRating")  # a score, which is an age up to that of an adult
    age = limit if isinstance(limit, int) and 0 <= limit < _ADULT else None
    return Account(user.id, user.name, age, sha256(repr(policy).encode()).hexdigest()[:16])


def _to_facts(item: _ItemDto) -> Row:
    ids = {name.lower(): value or None for name, value in (item.provider_ids or {}).items()}
    people = item.people or []
    return {
        "id": item.id,
        "title": item.name,
        "year": item.production_year,
        "kind": "series" if item.type == "Series" else "film",
        "genres": join_list(item.genres or []),
        "runtime": round((item.run_time_ticks or 0) / _TICKS_A_MINUTE) or None,
        "age_limit": item.custom_rating or item.official_rating or None,
        "imdb": ids.get("imdb"),
        "tmdb": ids.get("tmdb"),
        "overview": item.overview,
        "cast": join_list([person.name for person in people if person.type == "Actor"][:MAX_CAST]),
        "directors": join_list([person.name for person in people if person.type == "Director"]),
        "keywords": join_list(item.tags or []),
        "collection": ids.get("tmdbcollection"),
        "public_rating": item.community_rating,
        "image": (item.image_tags or {}).get("Primary"),
    }


def _to_activity(person: str, item: _ItemDto) -> Row:
    if item.user_data is None:
        raise MediaServerError("Jellyfin left UserData out, so who played what is not known.")
    # The server calls a series with no episodes played, by everyone.
    is_empty = item.type == "Series" and item.recursive_item_count == 0
    return {
        "id": item.id,
        "person": person,
        "item": item.id,
        "played": item.user_data.played and not is_empty,
        "favourite": item.user_data.is_favorite,
        "rating": item.user_data.rating,
        "time": item.user_data.last_played_date,
    }
