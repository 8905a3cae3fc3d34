"""Public film ratings, fetched from their publishers and kept in a cache."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from settee.ingest.formats import files
from settee.ingest.reading import read
from settee.ingest.writing import check_output, write_tables
from settee.support.errors import SetteeError, check_choice, quoted
from settee.support.files import StrPath

_TIMEOUT = 30  # seconds of silence


@dataclass(frozen=True)
class Release:
    home: str
    files: tuple[str, ...]
    terms: str


def _movielens(name: str) -> Release:
    return Release(
        "https://files.grouplens.org/datasets/movielens",
        (f"{name}.zip",),
        "MovieLens is from GroupLens, University of Minnesota. It is for research, and not for "
        "commercial use without their permission. Cite Harper & Konstan 2015, The MovieLens "
        "Datasets: History and Context. The README that comes with it has the full terms.",
    )


_MOVIELENS = ("latest-small", "latest", "100k", "1m", "10m", "20m", "25m", "32m")
RELEASES = {
    **{f"ml-{size}": _movielens(f"ml-{size}") for size in _MOVIELENS},
    "movietweetings": Release(
        "https://raw.githubusercontent.com/sidooms/MovieTweetings/master/latest",
        ("ratings.dat", "movies.dat"),
        "MovieTweetings is by Simon Dooms, under the MIT licence. Cite Dooms et al. 2013.",
    ),
}


def release(name: str) -> Release:
    check_choice("data set", name, RELEASES)
    return RELEASES[name]


def download(name: str, folder: StrPath, mirror: str | None = None) -> dict[str, int]:
    """Write a release as tidy files, with its terms, and give each file's rows."""
    wanted = release(name)
    check_output(folder)
    paths = _fetch(name, wanted, (mirror or wanted.home).rstrip("/"))
    try:
        data = read(paths[0] if len(paths) == 1 else paths[0].parent)
    except SetteeError as error:
        for path in paths:  # or every later try would meet the same damaged copy
            path.unlink()
        raise SetteeError(f"The download was not {name}: {error} Try again.") from None
    beside = {"TERMS.txt": f"{wanted.terms}\n".encode()}
    if paths[0].suffix == ".zip":
        members = files.list_members(files.File.at(paths[0]))
        beside |= {file.place.name: file.read() for file in members if file.stem == "readme"}
    return write_tables(data, folder, beside)


def _fetch(name: str, wanted: Release, home: str) -> list[Path]:
    import pooch

    if urlsplit(home).scheme not in ("http", "https"):
        raise SetteeError(f"A mirror is an http or https address, not {quoted(home)}.")
    pooch.get_logger().setLevel("WARNING")
    cache = Path(os.environ.get("SETTEE_CACHE") or pooch.os_cache("settee"))
    folder = cache / pooch.utils.unique_file_name(f"{home}/{name}")
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=2**20)
    try:
        return [
            Path(pooch.retrieve(f"{home}/{file}", None, file, folder, downloader=downloader))
            for file in wanted.files
        ]
    except (OSError, ValueError) as error:  # the errors of requests are among them
        raise SetteeError(
            f"{name} could not be fetched from {home} ({str(error)[:200]}). Try again, or fetch "
            f"{' and '.join(wanted.files)} yourself: Settee reads them as they are."
        ) from None
