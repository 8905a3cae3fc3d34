"""Posters, playback and playlists, by the ids of the service's own data."""

import hmac
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from settee.connectors import MediaServer, Player, open_server
from settee.connectors.client import MediaServerError
from settee.connectors.snapshot import LibrarySnapshot, read_stamp
from settee.connectors.tables import list_copies, name_people
from settee.data import Dataset
from settee.support.errors import SetteeError, quoted

# The cache holds at most their product, 200 MB. A usual poster takes a tenth of the limit.
POSTERS_CACHED, POSTER_BYTES = 400, 500_000
_TIMEOUT = 10  # seconds: someone is waiting
_IMAGE_TYPES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PN": "image/png", b"RIF": "image/webp"}
_log = logging.getLogger("settee")


@dataclass(frozen=True)
class _Index:
    """What the folder's latest sync says, in the server's ids."""

    server: MediaServer
    accounts: dict[str, str]  # by name
    items: dict[str, tuple[str, str | None]]  # the id and image of each `library_id`


class MediaLibrary:
    """One synced folder and its server. Only `play` and `keep_playlist` write to the server.

    Its errors are fit to show on any phone: they never name the server's address.
    """

    def __init__(self, folder: Path, data: Callable[[], Dataset], secret: str) -> None:
        self._folder, self._data, self._secret = folder, data, secret.encode()
        self._cached_poster = lru_cache(POSTERS_CACHED)(self._fetch_poster)
        self._stamp = read_stamp(folder)
        self._index = self._read_index()

    def poster_url(self, item: str) -> str | None:
        """A signed path on this service, which an <img> can load with no key."""
        library_id = self._library_id(item)
        _, image = self._current().items.get(library_id, ("", None))
        return f"/posters/{library_id}/{self._sign(library_id, image)}" if image else None

    def poster(self, library_id: str, signature: str) -> tuple[bytes, str] | None:
        """The image and its media type, or None unless `poster_url` gave this path."""
        item, image = self._current().items.get(library_id, ("", None))
        if image and hmac.compare_digest(
            signature.encode(), self._sign(library_id, image).encode()
        ):
            return self._cached_poster(item, image)
        return None

    def people(self) -> list[str]:
        """The people who have an account on the server."""
        return [name for name in self._current().accounts if name in self._data().people]

    def players(self) -> list[Player]:
        with self._calling() as server:
            return server.players()

    def play(self, item: str, player: str, people: Sequence[str]) -> list[str]:
        """Start an item on a TV, and return those of `people` for whom the server counts it."""
        (held,), accounts = self._server_ids([item], people)
        with self._calling() as server:
            return [accounts[one] for one in server.play(held, player, list(accounts))]

    def keep_playlist(self, name: str, items: Sequence[str], people: Sequence[str]) -> None:
        """Add the items that it lacks to the playlist "Settee: NAME", which is not public."""
        held, accounts = self._server_ids(items, people)
        with self._calling() as server:  # the prefix keeps Settee out of people's own playlists
            server.add_to_playlist(f"Settee: {name.removeprefix('Settee: ')}", held, list(accounts))

    def _server_ids(
        self, items: Sequence[str], people: Sequence[str]
    ) -> tuple[list[str], dict[str, str]]:
        """The items' ids on the server, and {account id: name} of the people who have one."""
        index, held = self._current(), []
        blocked = self._data().table("blocked").filter(pl.col("person").is_in(list(people)))
        for item in dict.fromkeys(items):
            if (found := index.items.get(self._library_id(item))) is None:
                raise SetteeError(f"{quoted(item)} is not in the library.")
            if item in blocked["item"]:
                raise SetteeError(f"{quoted(item)} is blocked for someone here.")
            held.append(found[0])
        return held, {index.accounts[name]: name for name in people if name in index.accounts}

    def _library_id(self, item: str) -> str:
        data = self._data()
        if item not in data.items or "library_id" not in data.catalogue.columns:
            return ""
        return data.catalogue["library_id"][data.items.numbers[item]] or ""

    def _sign(self, library_id: str, image: str) -> str:
        return hmac.digest(self._secret, f"poster {library_id} {image}".encode(), "sha256")[
            :16
        ].hex()

    def _fetch_poster(self, item: str, image: str) -> tuple[bytes, str]:
        with self._calling() as server:
            content = server.poster(item, image)
            if len(content) > POSTER_BYTES or content[:3] not in _IMAGE_TYPES:
                raise MediaServerError(f"A poster is no image, or is over {POSTER_BYTES:,} bytes.")
        return content, _IMAGE_TYPES[content[:3]]

    @contextmanager
    def _calling(self) -> Iterator[MediaServer]:
        server = self._current().server
        try:
            yield server
        except MediaServerError as error:
            _log.warning("%s", error)
            raise MediaServerError(
                f"{server.name} did not answer as it should. The service's log says more."
            ) from None

    def _current(self) -> _Index:
        if (stamp := read_stamp(self._folder)) != self._stamp:
            try:
                self._index = self._read_index()
            except SetteeError as error:  # it was moved, or synced with another key
                _log.warning("Posters and playback go by an earlier sync. %s", error)
            self._stamp = stamp
        return self._index

    def _read_index(self) -> _Index:
        snapshot = LibrarySnapshot.load(self._folder)
        if snapshot is None:
            raise SetteeError(f"{self._folder} was not written by `settee connect`.")
        copies = list_copies(snapshot).filter("in_library").select("library_id", "id", "image")
        return _Index(
            open_server(snapshot.connection, _TIMEOUT),
            {name: account for account, name in name_people(snapshot.connection).items()},
            {library_id: (item, image) for library_id, item, image in copies.iter_rows()},
        )


def open_library(folder: str, data: Callable[[], Dataset], secret: str) -> MediaLibrary | None:
    """Open a synced folder's media library. On a SetteeError, log a warning and return None."""
    try:
        return MediaLibrary(Path(folder), data, secret)
    except SetteeError as error:
        _log.warning("No posters or playback for %s. %s", folder, error)
        return None
