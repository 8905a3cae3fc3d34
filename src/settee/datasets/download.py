"""Download public film ratings and catalogues from their publishers, through a cache."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests

from settee.data import Dataset, Tables
from settee.datasets import imdb
from settee.ingest.formats import files
from settee.ingest.reading import read
from settee.ingest.writing import check_output, write_tables
from settee.support.errors import SetteeError, check_choice, check_range, quoted
from settee.support.files import StrPath
from settee.support.progress import track

_TIMEOUT = 30  # seconds of silence
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Release:
    home: str
    files: tuple[str, ...]
    terms: str
    has_md5: bool = False  # whether FILE.md5 stands beside each file
    fresh_for: float = float("inf")  # seconds for which a cached copy will do


def _movielens(name: str) -> Release:
    return Release(
        "https://files.grouplens.org/datasets/movielens",
        (f"{name}.zip",),
        "MovieLens is from GroupLens, University of Minnesota. It is for research, and not for "
        "commercial use without their permission. Cite Harper & Konstan 2015, The MovieLens "
        "Datasets: History and Context. The README that comes with it has the full terms.",
        has_md5=True,
    )


_MOVIELENS = ("latest-small", "latest", "100k", "1m", "10m", "20m", "25m", "32m")
RELEASES = {
    **{f"ml-{size}": _movielens(f"ml-{size}") for size in _MOVIELENS},
    "movietweetings": Release(
        "https://raw.githubusercontent.com/sidooms/MovieTweetings/master/latest",
        ("ratings.dat", "movies.dat"),
        "MovieTweetings is by Simon Dooms, under the MIT licence. Cite Dooms et al. 2013.",
    ),
    "imdb": Release(
        "https://datasets.imdbws.com",
        imdb.FILES,
        "These facts are from IMDb's data files, which are for personal and non-commercial use "
        "only. IMDb publishes the full terms with the files.",
        fresh_for=86_400,
    ),
}


def release(name: str) -> Release:
    check_choice("data set", name, RELEASES)
    return RELEASES[name]


def download(
    name: str, folder: StrPath, mirror: str | None = None, min_votes: int | None = None
) -> dict[str, int]:
    """Write a release as tidy files, with its terms, and give each file's rows."""
    wanted = release(name)
    if min_votes is not None:
        if name != "imdb":
            raise SetteeError("--min-votes is only for imdb.")
        check_range("--min-votes", min_votes, 1, whole=True)
    check_output(folder)
    paths = _fetch(name, wanted, (mirror or wanted.home).rstrip("/"))
    data: Dataset | Tables
    try:
        if name == "imdb":
            data = imdb.read_catalogue(paths[0], paths[1], min_votes or imdb.MIN_VOTES)
        else:
            data = read(paths[0] if len(paths) == 1 else paths[0].parent)
    except SetteeError as error:
        for path in paths:  # or every later try would meet the same damaged copy
            path.unlink()
        raise SetteeError(f"The download was not {name}: {error} Try again.") from None
    if isinstance(data, Tables) and "items" not in data:
        raise SetteeError("No film or series has so many votes. Lower --min-votes.")
    beside = {"TERMS.txt": f"{wanted.terms}\n".encode()}
    if paths[0].suffix == ".zip":
        members = files.list_members(files.File.at(paths[0]))
        beside |= {file.place.name: file.read() for file in members if file.stem == "readme"}
    return write_tables(data, folder, beside)


def _fetch(name: str, wanted: Release, home: str) -> list[Path]:
    if urlsplit(home).scheme not in ("http", "https"):
        raise SetteeError(f"A mirror is an http or https address, not {quoted(home)}.")
    pooch.get_logger().setLevel("WARNING")
    cache = Path(os.environ.get("SETTEE_CACHE") or pooch.os_cache("settee"))
    folder = cache / pooch.utils.unique_file_name(f"{home}/{name}")
    for file in wanted.files:
        path, url = folder / file, f"{home}/{file}"
        if path.exists() and time.time() - path.stat().st_mtime < wanted.fresh_for:
            continue
        path.unlink(missing_ok=True)
        try:
            checksum = _fetch_md5(url) if wanted.has_md5 else None
            pooch.retrieve(url, checksum, file, folder, downloader=_stream)
        except (OSError, ValueError) as error:  # those of requests are OSErrors
            cause = str(error)[:200] if isinstance(error, OSError) else "its checksum is wrong"
            by_hand = f" Or fetch {' and '.join(wanted.files)} yourself, and give that as DATA."
            raise SetteeError(
                f"{name} could not be fetched from {home} ({cause}). Try again, or name another "
                f"address with --mirror.{'' if name == 'imdb' else by_hand}"
            ) from None
    return [folder / file for file in wanted.files]


def _fetch_md5(url: str) -> str | None:
    """The checksum beside a file, in GNU's or BSD's form. None if there is none, as on a mirror."""
    reply = requests.get(f"{url}.md5", timeout=_TIMEOUT)
    if reply.status_code in (403, 404):
        return None
    reply.raise_for_status()
    found = re.search(r"\b[0-9a-f]{32}\b", reply.text.lower())
    return f"md5:{found[0]}" if found else None


def _stream(url: str, path: str, _: object) -> None:
    """A downloader for pooch that reports its progress."""
    with requests.get(url, stream=True, timeout=_TIMEOUT) as reply, Path(path).open("wb") as file:
        reply.raise_for_status()
        chunks = int(reply.headers.get("Content-Length", 0)) // _CHUNK_BYTES + 1
        label = f"Fetching {url.rpartition('/')[2]}"
        file.writelines(track(reply.iter_content(_CHUNK_BYTES), label, chunks))
