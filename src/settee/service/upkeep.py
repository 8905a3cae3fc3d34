"""A worker's background work: refit when that is due, load new models, and finish erasures."""

import ctypes
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager

from settee.service import fitting
from settee.service.live import Live
from settee.service.store import UNAVAILABLE, models, scrubbing
from settee.service.store.schema import state
from settee.service.subprocesses import BackgroundFit

_log = logging.getLogger("settee")
_POLL = 0.5  # seconds
_ENOUGH = 0.02  # the share of new rows, against the fitted ones, that is worth a refit
_PAUSE = 60  # seconds until a refit that enough rows call for, or until a failed one is repeated


class Upkeep:
    def __init__(self, live: Live, on_refit: Callable[[str], None]) -> None:
        self._live = live
        self._database = live.database
        self._on_refit = on_refit
        self._stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._stop.clear()
        thread = threading.Thread(target=self._watch, name="settee-upkeep", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            thread.join(5)

    def refit_if_due(self) -> None:
        """A refit that fails changes nothing, and is tried again later."""
        self._ask_if_enough_changed()
        with self._database.reading() as connection:
            if not models.refit_is_due(connection):
                return
        with self._database.writing() as connection:
            if not models.claim_refit(connection):
                return
        again: float | None = None
        try:
            if model := self._fit():
                model.store(self._database)
                _log.info("Refitted the model on revision %d.", model.revision)
                self._on_refit("done")
            else:
                again = 0  # this worker is stopping, so another may take over at once
        except Exception:
            _log.exception("The refit failed. The earlier model is still serving.")
            self._on_refit("failed")
            again = self._live.refit_every or _PAUSE
        with self._database.writing() as connection:
            models.release_refit(connection)
            if again is not None:
                models.ask_for_refit(connection, again)

    def _ask_if_enough_changed(self) -> None:
        now = self._live.snapshot()
        rows = len(now.base.ratings) + len(now.base.history)
        if self._live.refit_every or not now.waiting or now.waiting < _ENOUGH * rows:
            return
        with self._database.reading() as connection:
            found = connection.execute(state.select()).one()
        is_soon = found.refit_due is not None and found.refit_due <= time.time() + _PAUSE
        if found.model == now.model.number and found.refit_lease is None and not is_soon:
            self._live.ask_for_refit(_PAUSE)

    def _fit(self) -> fitting.PackedModel | None:
        """Wait for a background fit, renewing the lease. Give None if this worker must stop."""
        fit, renewed = BackgroundFit(fitting.refit, self._database), time.monotonic()
        try:
            while not wait([fit.result], _POLL).done:
                if self._stop.is_set():
                    return None
                if time.monotonic() - renewed > models.LEASE / 3:
                    with self._database.writing() as connection:
                        models.renew_refit(connection)
                    renewed = time.monotonic()
            return fit.result.result()
        finally:
            fit.cancel()

    def _watch(self) -> None:
        model = None
        while not self._stop.wait(_POLL):
            try:
                self.refit_if_due()
                earlier, model = model, self._live.snapshot().model.number
                if model != earlier:
                    _return_memory()
                if scrubbing.is_due(self._database):
                    scrubbing.finish(self._database)
            except UNAVAILABLE:
                continue  # requests report it, and the next look may find it back
            except Exception:
                _log.exception("Could not catch up with the database.")


def _return_memory() -> None:
    """glibc keeps what an old model has freed, often a fifth of the process, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
