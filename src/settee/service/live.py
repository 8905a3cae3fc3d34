"""Keep a Recommender up to date: the stored model, plus the journal rows written since."""

import ctypes
import logging
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from settee import __version__, bundle
from settee.data import Dataset, ReadReport
from settee.recommend import Recommender, fit, load
from settee.service.erasure import accounts_among, compact, ended_groups
from settee.service.replay import replay
from settee.service.rooms import records
from settee.service.store import UNAVAILABLE, Database, journal, models
from settee.service.store.schema import state
from settee.support.errors import SetteeError

_log = logging.getLogger("settee")
_POLL = 1.0  # seconds between looks at whether a refit is due


@dataclass(frozen=True)
class Snapshot:
    """Two workers with the same model and revision hold the same Recommender."""

    model: int
    revision: int
    origin: str
    fitted: Recommender
    recommender: Recommender


class Live:
    def __init__(self, database: Database, refit_every: float, on_refit: Callable[[str], None]):
        self.database = database
        self._on_refit = on_refit
        self._refit_every = refit_every
        self._snapshot: Snapshot | None = None
        self._catching_up = threading.Lock()

    def start(self, source: Dataset | Recommender, demo: bool, **options: Any) -> None:
        """Store a model of `source`, unless the database holds one. `options` are for `fit`."""
        origin = _fingerprint(source, options)
        with self.database.writing() as connection:
            found = _claim(connection, demo, self.database.name)
            later = {} if found.origin == origin else journal.since(connection, 0)
        if found.origin != origin:
            data = replay(source if isinstance(source, Dataset) else source.data, later)
            if isinstance(source, Dataset):
                self._store(fit(compact(data), **options), origin, found.revision, first=True)
            else:  # a saved model answers at once, and is refitted in the background
                self._store(source, origin, 0, first=True)
                if later:
                    self.ask_for_refit()

    def current(self) -> Recommender:
        """Return the Recommender, with every write that any worker has acknowledged."""
        return self.snapshot().recommender

    def cached_data(self) -> Dataset:
        """Return the data as this worker last saw it, without asking the database."""
        return (self._snapshot or self.snapshot()).recommender.data

    def snapshot(self) -> Snapshot:
        seen = self._snapshot
        model, revision = self.database.position()
        if seen and (seen.model, seen.revision) == (model, revision):
            return seen
        with self._catching_up:
            held = self._snapshot  # another thread may have caught up meanwhile
            if not held or held is seen or held.model < model or held.revision < revision:
                held = self._snapshot = self._caught_up(held)
        return held

    def append(self, kind: str, rows: Sequence[journal.Row]) -> int:
        with self.database.writing() as connection:
            return self.append_within(connection, kind, rows)

    def append_within(self, writer: sa.Connection, kind: str, rows: Sequence[journal.Row]) -> int:
        if news := journal.append(writer, kind, rows):
            models.ask_for_refit(writer, self._refit_every)
        return news

    def erase(self, person: str) -> None:
        data = self.current().data
        ended = ended_groups(data, [person])
        groups, accounts = data.groups.names.filter(ended).to_list(), accounts_among(data, ended)
        with self.database.writing() as connection:
            journal.erase(connection, person, groups)
            records.forget_person(connection, person)
            for account in accounts:
                journal.erase(connection, account, [])
            models.ask_for_refit(connection, 0)

    def ask_for_refit(self) -> None:
        with self.database.writing() as connection:
            models.ask_for_refit(connection, 0)

    def refit_if_due(self) -> None:
        """A refit that fails changes nothing, and is tried again later."""
        with self.database.reading() as connection:
            if not models.refit_is_due(connection):
                return
        with self.database.writing() as connection:
            if not models.claim_refit(connection):
                return
        outcome = "done"
        try:
            now = self.snapshot()
            refitted = now.fitted.refit(compact(now.recommender.data))
            self._store(refitted, now.origin, now.revision, first=False)
            _log.info("Refitted the model on revision %d.", now.revision)
        except Exception:
            outcome = "failed"
            _log.exception("The refit failed. The earlier model is still serving.")
        self._on_refit(outcome)
        with self.database.writing() as connection:
            models.release_refit(connection)
            if outcome == "failed":
                models.ask_for_refit(connection, self._refit_every)

    @contextmanager
    def refitting(self) -> Iterator[None]:
        """Refit in the background, and load other workers' models before a request has to."""
        stop = threading.Event()

        def watch() -> None:
            model = None
            while not stop.wait(_POLL):
                try:
                    self.refit_if_due()
                    earlier, model = model, self.snapshot().model
                    if model != earlier:
                        _return_memory()
                except UNAVAILABLE:
                    continue  # requests report it, and the next look may find it back
                except Exception:
                    _log.exception("Could not catch up with the database.")

        threading.Thread(target=watch, name="settee-refit", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _caught_up(self, held: Snapshot | None) -> Snapshot:
        """Always from the stored model, so that it does not matter when a worker looked."""
        with self.database.reading() as connection:
            found = connection.execute(state.select()).one()
            later = journal.since(connection, found.fitted)
            if held and held.model == found.model:
                fitted = held.fitted
            else:
                with models.scratch_folder() as folder:
                    models.get(connection, folder)
                    fitted = load(folder)
        recommender = fitted.with_data(replay(fitted.data, later)) if later else fitted
        return Snapshot(found.model, found.revision, found.origin, fitted, recommender)

    def _store(self, fitted: Recommender, origin: str, revision: int, first: bool) -> None:
        with models.scratch_folder() as folder:
            fitted.save(folder / "model")
            with self.database.writing() as connection:
                found = connection.execute(state.select()).one()
                same = found.origin == origin
                # Another worker may have stored a first model, a later one, or one of other DATA.
                if (not same) if first else (same and revision >= found.fitted):
                    models.put(connection, folder / "model", origin, revision)
        self.database.scrub()


def _return_memory() -> None:
    """glibc keeps what a fit has freed, often a fifth of the process, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _fingerprint(source: Dataset | Recommender, options: dict[str, Any]) -> str:
    with models.scratch_folder() as folder:
        if isinstance(source, Dataset):  # the report names paths, which differ between machines
            bundle.write(replace(source, report=ReadReport()), folder / "source")
        else:
            source.save(folder / "source")
        content = bundle.fingerprint(folder / "source")
    return journal.digest(content, repr(sorted(options.items())), __version__)


def _claim(connection: sa.Connection, demo: bool, name: str) -> sa.Row[Any]:
    """Rows about the demo's films would mean something else in a real catalogue."""
    found = connection.execute(state.select()).one()
    is_used = found.revision or records.any_exist(connection)
    if is_used and found.demo != demo:
        raise SetteeError(
            f"{name} was used with the generated demo. Name another --database for your own data."
            if found.demo
            else f"{name} was used with your own data. Name that DATA again, or another --database."
        )
    connection.execute(state.update().values(demo=demo))
    return found
