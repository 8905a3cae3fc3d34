"""Sync the libraries among the service's sources in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from settee.connectors import resync
from settee.connectors.snapshot import read_stamp
from settee.support.errors import SetteeError

_POLL = 2.0  # seconds between looks at the folders, which `settee connect` may change too
_log = logging.getLogger("settee")


class SyncSchedule:
    """Create it before the folders are first read, so that no later change is missed."""

    def __init__(self, folders: Sequence[Path], every: float) -> None:
        self._folders, self._every = folders, every
        self._loaded = self._tried = list(map(read_stamp, folders))
        self._due = 0.0 if every else float("inf")

    def tick(self, reload: Callable[[], None]) -> None:
        """Sync if it is time, and call `reload` if a folder has changed."""
        is_due = time.monotonic() >= self._due
        if is_due:
            self._due = time.monotonic() + self._every
            for folder in self._folders:
                try:
                    if (summary := resync(folder)).waiting:
                        _log.warning("Run `settee connect` for the new accounts. %s", summary)
                except SetteeError as error:
                    _log.warning("%s was not synced, and is served as it was. %s", folder, error)
        stamps = list(map(read_stamp, self._folders))
        if stamps != (self._loaded if is_due else self._tried):  # retry a failure only when due
            self._tried = stamps
            reload()
            self._loaded = stamps

    @contextmanager
    def running(self, reload: Callable[[], None]) -> Iterator[None]:
        stop = threading.Event()

        def watch() -> None:
            while self._folders and not stop.wait(_POLL):
                try:
                    self.tick(reload)
                except Exception:
                    _log.exception("Could not take in the library's changes.")

        threading.Thread(target=watch, name="settee-sync", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
