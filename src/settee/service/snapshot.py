"""A Recommender at one revision: the stored model, with later journal rows laid over its data."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import sqlalchemy as sa

from settee import bundle
from settee.data import Dataset
from settee.recommend import Recommender
from settee.service.replay import apply_erasures, apply_rows
from settee.service.store import journal, models
from settee.service.store.schema import state
from settee.viewing.updates import LiveData


@dataclass(frozen=True, eq=False)
class StoredModel:
    number: int
    revision: int  # the last one that it was fitted on
    origin: str
    fitted_at: float
    recommender: Recommender

    @classmethod
    def read(cls, connection: sa.Connection) -> Self:
        found = connection.execute(state.select()).one()
        rec = bundle.unpack(models.get(connection))
        assert isinstance(rec, Recommender)
        return cls(found.model, found.fitted, found.origin, found.fitted_at, rec)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Two workers with the same model and revision give the same answers."""

    model: StoredModel
    revision: int
    recommender: Recommender
    waiting: int  # rows written since the fit
    set_aside: int  # stored rows that cannot be applied
    base: Dataset  # the model's data, less those erased since
    live: LiveData

    @classmethod
    def build(cls, model: StoredModel, connection: sa.Connection) -> Self:
        """Apply all the rows that the model has not seen."""
        entries = journal.since(connection, model.revision)
        base = apply_erasures(model.recommender.data, entries)
        live = apply_rows(LiveData(base).indexed(), entries, base)
        revision = connection.execute(sa.select(state.c.revision)).scalar_one()
        aside, _ = journal.list_set_aside(connection, 0)
        rec = model.recommender.with_data(live.data)
        return cls(model, revision, rec, len(entries), aside, base, live)

    def advance(self, connection: sa.Connection) -> Self:
        """Apply only the rows written since this snapshot."""
        revision, reset = connection.execute(sa.select(state.c.revision, state.c.reset)).one()
        if revision == self.revision:
            return self
        if reset > self.revision:
            return self.build(self.model, connection)
        entries = journal.since(connection, self.revision)
        live = apply_rows(self.live, entries, self.base)
        if live.former_people(self.live):  # an id cannot be taken back, so start without it
            return self.build(self.model, connection)
        rec, waiting = self.recommender.with_data(live.data), self.waiting + len(entries)
        return replace(self, revision=revision, recommender=rec, waiting=waiting, live=live)

    @property
    def data(self) -> Dataset:
        return self.live.data

    @property
    def guide_end(self) -> datetime | None:
        end = self.data.table("guide")["end"].max()
        return end if isinstance(end, datetime) else None
