"""Fit the models that the database stores: the first one of some DATA, and later refits."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from settee import __version__, bundle
from settee.data import Dataset, ReadReport
from settee.data.overlay import flatten
from settee.ingest import provenance
from settee.models.default.auto import AutoScorer
from settee.recommend import Recommender, fit
from settee.service.erasure import compact
from settee.service.live import set_aside_bad_rows
from settee.service.replay import apply_erasures, apply_rows
from settee.service.rooms import records
from settee.service.snapshot import Snapshot, StoredModel
from settee.service.store import UNAVAILABLE, Database, journal, models, scrubbing
from settee.service.store.schema import state
from settee.support.errors import SetteeError
from settee.viewing.updates import LiveData

Source = Dataset | Recommender


@dataclass(frozen=True)
class PackedModel:
    files: dict[str, bytes]
    origin: str
    revision: int  # the last one that it was fitted on
    is_first: bool  # of its origin

    def store(self, database: Database) -> None:
        with database.writing() as connection:
            found = connection.execute(state.select()).one()
            same = found.origin == self.origin
            # Another worker may have stored a first model, a later one, or one of other DATA.
            if (not same) if self.is_first else (same and self.revision >= found.fitted):
                models.put(connection, self.files, self.origin, self.revision)
                if self.revision == 0 and found.revision and self.is_first:
                    models.ask_for_refit(connection, 0)
        scrubbing.finish(database)


def fit_source(
    database: Database, source: Source, demo: bool, same_ids: bool, options: dict[str, Any]
) -> PackedModel | None:
    """Fit DATA with the journal's rows, unless the database holds its model already.

    A saved model is not fitted: it answers at once, and is refitted in the background.
    """
    data = _drop_report(source if isinstance(source, Dataset) else source.data)
    source = data if isinstance(source, Dataset) else _with_rater(replace(source, data=data))
    files = bundle.pack(source)
    version = __version__, AutoScorer.revision  # an outdated model cannot answer
    origin = journal.digest(files[bundle.MANIFEST].decode(), repr(sorted(options.items())), version)
    with database.writing() as connection:
        found = connection.execute(state.select()).one()
        is_used = bool(found.revision) or records.any_exist(connection)
        if is_used and found.demo != demo:
            raise SetteeError(_describe_demo_mix(database.name, found.demo))
        connection.execute(state.update().values(demo=demo))
    if found.origin == origin:
        return None
    if is_used and found.model and not (same_ids or demo):
        _check_same_ids(database, data)
    with database.writing() as connection:
        journal.restore_set_aside(connection)
    if isinstance(source, Recommender):
        return PackedModel(files, origin, 0, is_first=True)
    del files
    try:
        current, revision = _apply_journal(database, data)
    except (*UNAVAILABLE, MemoryError):
        raise
    except Exception:
        set_aside_bad_rows(database, data, 0)
        current, revision = _apply_journal(database, data)
    return PackedModel(bundle.pack(_with_rater(fit(current, **options))), origin, revision, True)


def refit(database: Database) -> PackedModel:
    """Fit the stored model again, on all the rows so far."""
    with database.reading() as connection:
        model = StoredModel.read(connection)
        now = Snapshot.build(model, connection)
    rec = model.recommender.refit(_drop_report(compact(flatten(now.data))))
    return PackedModel(bundle.pack(_with_rater(rec)), model.origin, now.revision, is_first=False)


def _apply_journal(database: Database, data: Dataset) -> tuple[Dataset, int]:
    with database.reading() as connection:
        entries = journal.since(connection, 0)
        revision = connection.execute(sa.select(state.c.revision)).scalar_one()
    base = apply_erasures(data, entries)
    return _drop_report(compact(flatten(apply_rows(LiveData(base), entries, base).data))), revision


def _drop_report(data: Dataset) -> Dataset:
    """A report names people, who may be erased, and paths, which differ between machines."""
    return replace(data, report=ReadReport(notes=tuple(provenance(data.report))))


def _with_rater(rec: Recommender) -> Recommender:
    return replace(rec, rater=rec.rating_predictor)


def _describe_demo_mix(name: str, was_demo: bool) -> str:
    if was_demo:
        return f"{name} was used with the generated demo. Name another --database for your data."
    return f"{name} was used with your own data. Name that DATA again, or another --database."


def _check_same_ids(database: Database, data: Dataset) -> None:
    """Refuse DATA in which the ids of the stored rows would mean other people or items.

    A later export of the same system keeps most of its ratings and titles.
    """
    try:
        with database.reading() as connection:
            stored = StoredModel.read(connection).recommender.data
    except SetteeError as error:
        raise SetteeError(f"{error} To replace it with a model of DATA, add --same-ids.") from None
    old, new = (each.table("ratings").select("person", "item") for each in (stored, data))
    shared = len(old.join(new, old.columns, "semi"))
    titles = stored.catalogue.select("item", "title").join(data.catalogue["item", "title"], "item")
    titles = titles.filter(
        pl.col("title") != pl.col("item"), pl.col("title_right") != pl.col("item")
    )
    if 2 * (titles["title"] == titles["title_right"]).sum() < len(titles):
        reason = "most item ids now have other titles"
    elif 2 * shared < min(len(old), len(new)):
        reason = f"only {shared:,} of its {len(old):,} ratings are in this DATA"
    else:
        return
    raise SetteeError(
        f"{database.name} belongs to other data: {reason}. Name another --database. "
        "If the ids do mean the same people and items, start once with --same-ids."
    )
