"""The journal: idempotent storage of the rows that the service has been sent."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from settee.service.store.schema import journal, state

Row = dict[str, Any]
ERASURE = "erasure"

# A later row with the same values in these columns replaces the earlier one.
_IDENTITY = {
    "ratings": ("person", "item"),
    "items": ("item",),
    "people": ("person",),
    "groups": ("group",),
    "history": ("group", "item", "rating", "time"),
    "views": ("person", "start", "end", "household", "channel", "episode", "series"),
    ERASURE: ("digest",),
}
_CHUNK = 500  # keys in one query


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()


def append(connection: sa.Connection, kind: str, rows: Sequence[Row], again: bool = False) -> int:
    """Store rows of one tidy table as the next revision. Return how many changed.

    With `again`, a row counts as changed even if it is stored already.
    """
    keyed = list(_keyed(kind, rows))
    stored = _stored(connection, [key for key, _ in keyed])
    now = datetime.now(UTC).isoformat()
    latest = dict(stored)
    for key, row in keyed:
        latest[key] = _merge(kind, latest.get(key), row, stored.get(key), now)
    changed = {key: row for key, row in latest.items() if again or row != stored.get(key)}
    if not changed:
        return 0
    for keys in _chunks([key for key in changed if key in stored]):
        connection.execute(journal.delete().where(journal.c.key.in_(keys)))
    step = state.update().values(revision=state.c.revision + 1).returning(state.c.revision)
    shared = {"revision": connection.scalar(step), "kind": kind}
    connection.execute(
        journal.insert(),
        [
            {**shared, "key": key, "person": row.get("person"), "body": json.dumps(row)}
            for key, row in changed.items()
        ],
    )
    return len(changed)


def erase(connection: sa.Connection, person: str, groups: Sequence[str]) -> None:
    """Delete all that is stored about a person, and about the `groups` that end with them.

    A digest of the id remains, by which they are kept out of DATA.
    """
    connection.execute(journal.delete().where(journal.c.person == person))
    for name in (*groups, person):
        listing = sa.select(journal.c.id, journal.c.body).where(
            journal.c.kind.in_(["groups", "history"]),
            journal.c.body.contains(json.dumps(name), autoescape=True),
        )
        for number, body in connection.execute(listing).all():
            row, this = json.loads(body), journal.c.id == number
            if row["group"] in groups:
                connection.execute(journal.delete().where(this))
            elif person in row.get("members", ()):
                row["members"].remove(person)
                connection.execute(journal.update().where(this).values(body=json.dumps(row)))
    append(connection, ERASURE, [{"digest": digest(person)}], again=True)


def since(connection: sa.Connection, revision: int) -> dict[str, list[Row]]:
    """The rows of each kind that are later than `revision`, oldest first."""
    later = sa.select(journal.c.kind, journal.c.body).where(journal.c.revision > revision)
    bodies = defaultdict(list)
    for kind, body in connection.execute(later.order_by(journal.c.revision, journal.c.id)):
        bodies[kind].append(body)
    return {kind: json.loads(f"[{','.join(texts)}]") for kind, texts in bodies.items()}


def _keyed(kind: str, rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    undated: Counter[str] = Counter()
    for row in rows:
        key = digest(kind, *map(row.get, _IDENTITY[kind]))
        if kind == "history" and "time" not in row:  # alike rows in one batch are each an occasion
            undated[key] += 1
            key = digest(key, undated[key])
        yield key, row


def _merge(kind: str, earlier: Row | None, row: Row, stored: Row | None, now: str) -> Row:
    """Merge `row` with the earlier one that has its key."""
    if kind == "items":
        return {**(earlier or {}), **row}
    if kind not in ("ratings", "history"):
        return row
    if "time" not in row:
        if stored and stored.get("rating") == row.get("rating"):
            return stored
        row = {**row, "time": max(now, earlier["time"]) if earlier else now}
    if earlier is None:
        return row
    # As in files, a rating outlasts a mere "seen", and otherwise the latest wins.
    return max(row, earlier, key=lambda each: ("rating" in each, each["time"]))


def _stored(connection: sa.Connection, keys: Sequence[str]) -> dict[str, Row]:
    query = sa.select(journal.c.key, journal.c.body)
    return {
        key: json.loads(body)
        for chunk in _chunks(keys)
        for key, body in connection.execute(query.where(journal.c.key.in_(chunk)))
    }


def _chunks(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + _CHUNK] for start in range(0, len(keys), _CHUNK))
