"""A guest's own exports. They shape the finalists, and no page shows them after the upload."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from settee.data import Dataset
from settee.ingest import read_upload
from settee.service import limits
from settee.service.rooms.room import Guest
from settee.service.rooms.tables import uploads
from settee.service.store import scrubbing
from settee.support.errors import SetteeError

MOST_FILES = 20


@dataclass(frozen=True)
class Imported:
    likings: dict[str, float | None] = field(default_factory=dict)  # None: seen but not rated
    watchlist: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # titles; never stored

    @property
    def items(self) -> list[str]:
        return list(dict.fromkeys([*self.likings, *self.watchlist]))


def read(content: bytes, file: str, profile: str, data: Dataset) -> Imported:
    tables, scale = read_upload(content, file, data, profile), data.scale
    likings = {
        item: None if rating is None else (rating - scale.low) / scale.span
        for item, rating in tables["ratings"].select("item", "rating").rows()
    }
    missed = tables.report.unmatched["title", "year"].rows()
    unmatched = list({f"{title} ({year})" if year else title: None for title, year in missed})
    return Imported(
        likings, tables["watchlist"]["item"].unique(maintain_order=True).to_list(), unmatched
    )


def store(connection: sa.Connection, guest: Guest, name: str, imported: Imported) -> None:
    """Add a file, unless it is there already. Two services' files may well share a name."""
    stored = connection.execute(uploads.select().filter_by(guest=guest.id)).all()
    if any(
        (row.likings, row.watchlist) == (imported.likings, imported.watchlist) for row in stored
    ):
        return
    titles = len(imported.items) + sum(row.titles for row in stored)
    if len(stored) >= MOST_FILES or titles > limits.GUEST_VOTES:
        raise SetteeError(
            f"A guest may bring {MOST_FILES} files and {limits.GUEST_VOTES:,} titles at most. "
            "Forget an earlier file first."
        )
    contents = {"likings": imported.likings, "watchlist": imported.watchlist}
    insert = uploads.insert().values(guest=guest.id, name=name, titles=len(imported.items))
    connection.execute(insert.values(contents))


def forget(connection: sa.Connection, guest: Guest, upload: int) -> None:
    connection.execute(uploads.delete().filter_by(guest=guest.id, id=upload))
    scrubbing.ask(connection, uploads)


def load(connection: sa.Connection, guests: Sequence[Guest]) -> dict[int, Imported]:
    """Load and merge stored uploads, by guest id. An item keeps its last non-null rating."""
    found: dict[int, Imported] = {}
    theirs = uploads.c.guest.in_([guest.id for guest in guests])
    for row in connection.execute(uploads.select().where(theirs).order_by(uploads.c.id)):
        own = found.setdefault(row.guest, Imported())
        own.watchlist.extend(row.watchlist)
        for item, liking in row.likings.items():
            own.likings[item] = own.likings.get(item) if liking is None else liking
    return found
