"""Atomic writes of files and folders, which never replace what Settee did not write."""

import ctypes
import os
import platform
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from settee.support.errors import SetteeError, WriteError, quoted

StrPath = str | os.PathLike[str]
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_IGNORED = (".DS_Store", "Thumbs.db")  # caches that a file manager leaves in any folder it shows


def as_path(path: StrPath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise SetteeError(f"Give the name of a file or folder, not {quoted(path)}.")
    return Path(path)


@contextmanager
def new_file(path: StrPath, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """A scratch file to write, which replaces `path` if the block succeeds."""
    path = as_path(path).resolve()
    if path.exists() and not (path.is_file() and is_ours(path)):
        raise _not_ours(path)
    with _scratch_beside(path) as scratch:
        yield scratch
        _sync(scratch)
        scratch.replace(path)
        _sync(path.parent)


@contextmanager
def new_folder(path: StrPath, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """A scratch folder to fill, which replaces `path` if the block succeeds.

    `is_ours` is asked about each entry that `path` already holds.
    """
    path = check_folder(path, is_ours)
    _remove_abandoned(path.parent)
    with _scratch_beside(path) as scratch:
        scratch.mkdir()
        yield scratch
        for entry in [*scratch.rglob("*"), scratch]:
            _sync(entry)
        if path.exists():
            shutil.copymode(path, scratch)
            _exchange(scratch, path)
        else:
            scratch.rename(path)
        _sync(path.parent)


def check_folder(path: StrPath, is_ours: Callable[[Path], bool]) -> Path:
    """The full path, if `new_folder` may replace what is there."""
    path = as_path(path).resolve()
    if path.exists():
        if not path.is_dir():
            raise _not_ours(path)
        entries = (entry for entry in sorted(path.iterdir()) if entry.name not in _IGNORED)
        if foreign := [entry for entry in entries if not is_ours(entry)]:
            raise _not_ours(foreign[0])
        if path == Path.cwd():
            raise SetteeError("Name a folder for the output other than the current one.")
    return path


def _not_ours(path: Path) -> SetteeError:
    return SetteeError(
        f"{path} is in the way, and Settee did not write it as it stands. "
        "Move it, or choose another name for the output."
    )


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """An unused name next to `path`. Whatever has that name at the end is removed."""
    scratch = path.with_name(f".{path.name}.{_host()}-{os.getpid()}-{secrets.token_hex(2)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        failure = WriteError(f"Cannot write {path}: {error.strerror or error}.")
        failure.strerror = error.strerror
        raise failure from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.unlink()


def _remove_abandoned(parent: Path) -> None:
    """Remove the scratch folders of this host's processes that were killed while writing."""
    for scratch in parent.glob(f".*.{_host()}-*.partial"):
        import psutil

        owner = re.search(r"-([0-9]+)-\w+\.partial$", scratch.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(scratch, ignore_errors=True)


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(new: Path, old: Path) -> None:
    """Swap two folders: atomically on Linux, else by renames of which none can lose either."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap and swap(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(old), _RENAME_EXCHANGE) == 0:
        return
    aside = new.with_suffix(".earlier")
    old.rename(aside)
    new.rename(old)
    aside.rename(new)
