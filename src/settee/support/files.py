"""Output appears whole or not at all, and never replaces what Settee did not write."""

import ctypes
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from settee.support.errors import SetteeError

StrPath = str | os.PathLike[str]
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def new_file(path: StrPath, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """A scratch file to write, which replaces `path` once the block ends well."""
    path = Path(path).resolve()
    if path.exists() and not (path.is_file() and is_ours(path)):
        raise _not_ours(path)
    scratch = _beside(path)
    try:
        yield scratch
        _sync(scratch)
        scratch.replace(path)
        _sync(path.parent)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: StrPath, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """A scratch folder to fill, which replaces `path` once the block ends well.

    `is_ours` is asked about each entry that `path` already holds.
    """
    path = check_folder(path, is_ours)
    scratch = _beside(path)
    scratch.mkdir()
    try:
        yield scratch
        for entry in [*scratch.rglob("*"), scratch]:
            _sync(entry)
        if path.exists():
            shutil.copymode(path, scratch)
            _exchange(scratch, path)
        else:
            scratch.rename(path)
        _sync(path.parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_folder(path: StrPath, is_ours: Callable[[Path], bool]) -> Path:
    """The full path, if `new_folder` may replace what is there."""
    path = Path(path).resolve()
    if path.exists():
        if not path.is_dir():
            raise _not_ours(path)
        if foreign := [entry for entry in sorted(path.iterdir()) if not is_ours(entry)]:
            raise _not_ours(foreign[0])
        if path == Path.cwd():
            raise SetteeError("Name a folder for the output other than the current one.")
    return path


def _not_ours(path: Path) -> SetteeError:
    return SetteeError(
        f"{path} is in the way, and Settee did not write it as it stands. "
        "Move it, or choose another name for the output."
    )


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(new: Path, old: Path) -> None:
    """Swap two folders: in one step where the system can, else so that a kill loses neither."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap and swap(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(old), _RENAME_EXCHANGE) == 0:
        return
    aside = new.with_suffix(".earlier")
    old.rename(aside)
    new.rename(old)
    aside.rename(new)
