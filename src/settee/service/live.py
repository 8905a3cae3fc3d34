"""Keep a worker's snapshot up to date, and commit only writes that can be applied to it.

Snapshots are immutable, so readers take no lock. A writer builds the next one aside, inside its
transaction, and publishes it once that has committed. Only after another worker's erasure or large
batch do threads wait, for the one that is building the snapshot that they all need.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

import sqlalchemy as sa

from settee.data import Dataset
from settee.recommend import Recommender
from settee.service.erasure import accounts_among, ended_groups
from settee.service.replay import find_problems
from settee.service.rooms import records
from settee.service.snapshot import Snapshot, StoredModel
from settee.service.store import UNAVAILABLE, Database, journal, models, scrubbing
from settee.support.budget import Budget, checkpoint
from settee.support.errors import SetteeError

_log = logging.getLogger("settee")
_DAY = 86_400
_RETRY = 30  # seconds before a model that failed to load is tried again


class Live:
    def __init__(self, database: Database, refit_every: float | None = None) -> None:
        self.database = database
        self.refit_every = refit_every
        self._held: Snapshot | None = None
        self._publishing = threading.Lock()
        self._loading = threading.Lock()
        self._rebuilding = threading.Lock()
        self._next_load = 0.0

    def current(self) -> Recommender:
        """Return the Recommender, with every write that any worker has acknowledged."""
        return self.snapshot().recommender

    def cached(self) -> Snapshot:
        """Return the snapshot as this worker last saw it, without asking the database."""
        return self._held or self.snapshot()

    def cached_data(self) -> Dataset:
        return self.cached().data

    def snapshot(self) -> Snapshot:
        seen = self._held
        model, revision = self.database.position()
        if not seen or seen.model.number != model or seen.revision > revision:
            self._load(seen)
        held = self._held
        assert held
        return held if held.revision >= revision else self._catch_up(held)

    def append(
        self, kind: str, rows: Sequence[journal.Row], items: Sequence[journal.Row] = ()
    ) -> int:
        """Store rows, with any `items` that they describe. Return how many rows changed."""
        self.snapshot()  # so that little is left to do while other writers wait
        with self.database.writing() as writer:
            before = self.cached().advance(writer)
            described = journal.append(writer, "items", items)
            changed = journal.append(writer, kind, journal.drop_erased(writer, rows))
            if not (changed or described):
                return 0
            try:
                after = _record_new_ids(writer, kind, before.data, before.advance(writer))
            except SetteeError as error:
                raise SetteeError(f"{error} Nothing was stored.") from None
            models.ask_for_refit(writer, self.refit_every or _DAY)
            checkpoint()
        self._publish(after)
        return changed

    def erase(self, person: str) -> None:
        self.snapshot()
        with self.database.writing() as connection:
            before = self.cached().advance(connection)
            data, after = before.data, before
            ended = ended_groups(data, [person])
            groups, accounts = (
                data.groups.names.filter(ended).to_list(),
                accounts_among(data, ended),
            )
            for name in (person, *accounts):
                journal.erase(connection, name, groups if name == person else [])
                records.forget_person(connection, name)
            models.ask_for_refit(connection, 0)
            with suppress(SetteeError):  # `snapshot` sets aside rows that now cannot be applied
                after = before.advance(connection)
        self._publish(after)
        scrubbing.begin(self.database)
        self.snapshot()

    def ask_for_refit(self, within: float = 0) -> None:
        with self.database.writing() as connection:
            models.ask_for_refit(connection, within)

    def _catch_up(self, held: Snapshot) -> Snapshot:
        with self.database.reading() as connection:
            is_long = journal.is_far_behind(connection, held.revision)
        # Threads that each need the same long rebuild would only slow one another, and fill memory.
        turn: AbstractContextManager[object] = self._rebuilding if is_long else nullcontext()
        with turn:
            latest = self._held or held
            return self._publish(self._apply(latest.model, latest.advance))

    def _load(self, seen: Snapshot | None) -> None:
        """Switch to the stored model. Meanwhile, other threads answer from the one that is held."""
        if (seen and time.monotonic() < self._next_load) or not self._loading.acquire(not seen):
            return
        try:
            if self._held is None or (seen and self._held.model is seen.model):
                with self.database.reading() as connection:
                    model = StoredModel.read(connection)
                loaded = self._apply(model, lambda connection: Snapshot.build(model, connection))
                if seen:
                    _warm_up(loaded.recommender)
                with self._publishing:
                    self._held = loaded
        except UNAVAILABLE:
            raise
        except Exception:
            if not seen:
                raise
            _log.exception("Could not load the new model. The earlier one is still serving.")
            self._next_load = time.monotonic() + _RETRY
        finally:
            self._loading.release()

    def _apply(self, model: StoredModel, step: Callable[[sa.Connection], Snapshot]) -> Snapshot:
        """Run `step`. If stored rows cannot be applied, set them aside and run it again."""
        with Budget().applied():  # every later request needs this, so no client may stop it
            try:
                with self.database.reading() as connection:
                    return step(connection)
            except (*UNAVAILABLE, MemoryError):
                raise
            except Exception:
                set_aside_bad_rows(self.database, model.recommender.data, model.revision)
            with self.database.reading() as connection:
                return step(connection)

    def _publish(self, new: Snapshot) -> Snapshot:
        with self._publishing:
            held = self._held
            if held and held.model is new.model and held.revision < new.revision:
                self._held = new
        return new


def set_aside_bad_rows(database: Database, data: Dataset, revision: int) -> None:
    """Set aside those of the rows after `revision` that cannot be applied to `data`."""
    with database.reading() as connection:
        entries = journal.since(connection, revision)
    if problems := find_problems(data, entries):
        with database.writing() as connection:
            journal.set_aside(connection, problems)
        _log.warning(
            "Set aside %d stored rows that cannot be applied: see /v1/status.", len(problems)
        )


def _record_new_ids(writer: sa.Connection, kind: str, before: Dataset, after: Snapshot) -> Snapshot:
    """Journal the items and groups that a write implied, so all workers number them alike."""
    data = after.data
    items = [{"item": data.items[n]} for n in range(len(before.items), len(data.items))]
    groups = [
        {"group": data.groups[n], "members": data.people.decode(data.membership[n]).to_list()}
        for n in range(len(before.groups), len(data.groups))
        if len(data.membership[n])
    ]
    revision = after.revision
    for implied, rows in (("items", items), ("groups", groups)):
        if rows and not kind == implied == "items":  # which has listed them itself
            revision += bool(journal.append(writer, implied, rows))
    return replace(after, revision=revision)


def _warm_up(rec: Recommender) -> None:
    """Build the indexes that answers need, before any request has to."""
    with suppress(SetteeError):
        rec.recommend(rec.data.people.names[:1].to_list()).to_dict()
