"""One interface to files on disk, in archives and in memory. Nothing is unpacked to disk."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from settee.support.errors import SetteeError, nearest

MOST_UNPACKED = 2**30 * 3 // 2  # MovieLens 32M unpacks to under 1 GB
MOST_MEMBERS = 5_000
DEEPEST = 3
_SURELY_FINE, _MOST_COMPRESSION = 2**25, 100  # real tables pack to a tenth, workbooks a thirtieth
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


@dataclass(frozen=True)
class File:
    name: str  # as messages show it
    place: PurePosixPath  # the name of its folder or archive, then the way down to it
    size: int
    opener: Callable[[], Any]
    path: Path | None = None  # where polars can map it from
    is_packed: bool = False  # what comes out of an archive is not unpacked again
    limit: int = MOST_UNPACKED  # bytes that it may unpack to

    @classmethod
    def at(cls, path: Path, root: Path | None = None) -> "File":
        root = root or path.parent
        place = PurePosixPath(root.resolve().name, *path.relative_to(root).parts)
        if not path.is_file():  # a pipe can be read only once
            return cls.of(path.read_bytes(), str(path))
        return cls(str(path), place, path.stat().st_size, partial(path.open, "rb"), path)

    @classmethod
    def of(cls, content: bytes, name: str) -> "File":
        return cls(name, PurePosixPath(name), len(content), partial(io.BytesIO, content))

    @property
    def stem(self) -> str:
        return self.place.stem.lower()

    @property
    def is_zip(self) -> bool:
        return self.read(4) in (b"PK\x03\x04", b"PK\x05\x06")

    @property
    def is_xml(self) -> bool:
        start = self.read(200).replace(b"\0", b"")
        return re.match(rb"[\xef\xbb\xbf\xff\xfe\s]*<[?!t]", start) is not None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _readable(self.name), self.opener() as stream:
            yield stream

    def read(self, size: int | None = None) -> bytes:
        with self.open() as stream:
            return stream.read(self.size if size is None else size)


def existing(name: str | Path) -> Path:
    path = Path(name)
    try:
        path = path.expanduser()
        if str(name) and path.exists():
            return path
        match = nearest(path.name, [entry.name for entry in path.parent.iterdir()])
    except (OSError, ValueError, RuntimeError):
        match = None
    hint = f" Did you mean {path.with_name(match)}?" if match and path.name else ""
    raise SetteeError(f"There is no file or folder {str(name)[:300]!r}.{hint}")


def walk_levels(folder: Path) -> Iterator[list[File]]:
    """List a folder's files, then those one level down, and so on."""
    folders = [folder]
    for _ in range(DEEPEST):
        with _readable(str(folder)):
            entries = [entry for parent in folders for entry in sorted(parent.iterdir())]
        entries = [entry for entry in entries if not _is_hidden(entry.name)]
        yield [File.at(entry, folder) for entry in entries if entry.is_file()]
        folders = [entry for entry in entries if entry.is_dir()]


def open_archive(file: File) -> list[File] | None:
    """List the members of a ZIP archive. Give None for a workbook, or any other file."""
    members = list_members(file) if file.is_zip and not file.is_packed else None
    is_workbook = any(re.search(r"/xl/workbook\.\w+$", member.name) for member in members or ())
    return None if is_workbook else members


def list_members(file: File) -> list[File]:
    """List the files in a ZIP. Reading one stops at the size that the archive declares."""
    with _readable(file.name):
        archive = zipfile.ZipFile(file.path or io.BytesIO(file.read()))
    entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/"]
    if len(entries) > MOST_MEMBERS:
        raise SetteeError(f"{file.name} holds more than {MOST_MEMBERS:,} files.")
    _check_size(file, sum(entry.file_size for entry in entries))

    def opened(entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("an unusual kind of compression")  # these have no size limit
        return archive.open(entry)

    return [
        File(
            f"{file.name}/{entry.filename}",
            PurePosixPath(file.place.stem, entry.filename.replace("\\", "/").lstrip("/")),
            entry.file_size,
            partial(opened, entry),
            is_packed=True,
            limit=file.limit,
        )
        for entry in entries
        if not any(map(_is_hidden, PurePosixPath(entry.filename).parts))
    ]


def group_by_depth(files: list[File]) -> Iterator[list[File]]:
    for depth in range(DEEPEST):
        yield [file for file in files if len(file.place.parts) == depth + 2]


def gunzip(file: File) -> File:
    """Unpack a gzip file as it is read. Any other file is returned as it is."""
    if file.is_packed or file.read(2) != b"\x1f\x8b":
        return file

    @contextmanager
    def opened() -> Iterator[gzip.GzipFile]:
        with file.open() as packed, gzip.GzipFile(fileobj=packed) as stream:
            yield stream

    size = 0
    with opened() as stream:
        while chunk := stream.read(2**20):
            size += len(chunk)
            _check_size(file, size)
    place = file.place.with_suffix("") if file.place.suffix == ".gz" else file.place
    return File(file.name, place, size, opened, is_packed=True, limit=file.limit)


def _check_size(file: File, unpacked: int) -> None:
    limit = min(file.limit, max(_SURELY_FINE, _MOST_COMPRESSION * file.size))
    if unpacked > limit:
        raise SetteeError(
            f"{file.name} unpacks to more than {limit // 2**20:,} MB, the limit for an archive "
            "of its size. Unpack it yourself, and give the files that you need."
        )


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except SetteeError:
        raise
    except (*_DAMAGE, RuntimeError, ValueError, OverflowError) as error:  # zipfile raises them all
        raise SetteeError(f"{name} is damaged or locked: {error}.") from None
    except OSError as error:
        raise SetteeError(f"{name} cannot be read: {error.strerror or error}.") from None
