"""The journal: idempotent storage of the rows that the service has been sent."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from settee.service.store import scrubbing
from settee.service.store.schema import journal, state
from settee.support.budget import checkpoint

T = TypeVar("T")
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
    "guide": ("received",),  # one row holds a whole guide, which replaces parts of earlier ones
    ERASURE: ("digest",),
}
_CHUNK = 500  # keys or rows in one statement
_MANY = 1000  # rows
_BY_KEYS = sa.select(journal.c.key, journal.c.body, journal.c.problem).where(
    journal.c.key.in_(sa.bindparam("keys", expanding=True))
)


class Entry(NamedTuple):
    id: int  # the order in which rows were first written
    revision: int
    kind: str
    row: Row


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()


def append(connection: sa.Connection, kind: str, rows: Sequence[Row], again: bool = False) -> int:
    """Store rows of one tidy table as the next revision. Return how many changed.

    With `again`, a row counts as changed even if it is stored already.
    """
    keyed = list(_keyed(kind, rows))
    stored, aside = _stored(connection, [key for key, _ in keyed])
    now, latest = _now(), dict(stored)
    for key, row in keyed:
        latest[key] = _merge(kind, latest.get(key), row, stored.get(key), now)
    changed = {key: row for key, row in latest.items() if again or row != stored.get(key)}
    if not changed:
        return 0
    revision = _next_revision(connection)
    new, old = [], []
    for key, row in changed.items():
        values = {"revision": revision, "body": json.dumps(row)}
        if key in stored:
            old.append({**values, "found": key})
        else:
            new.append({**values, "key": key, "kind": kind, "person": row.get("person")})
    for some in _chunks(old):
        connection.execute(journal.update().where(journal.c.key == sa.bindparam("found")), some)
    for keys in _chunks([key for key in aside if key in changed]):
        connection.execute(journal.delete().where(journal.c.key.in_(keys)))
    for some in _chunks(new):
        connection.execute(journal.insert(), some)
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
    append(connection, ERASURE, [{"digest": digest(person), "time": _now()}], again=True)
    naming = journal.c.problem.is_not(None) & journal.c.problem.contains(person, autoescape=True)
    connection.execute(journal.update().where(naming).values(problem="It cannot be applied."))
    _reset(connection)
    scrubbing.ask(connection, journal)


def drop_erased(connection: sa.Connection, rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the rows that date from before their person's erasure, as a queue may send again."""
    dated = {row["person"] for row in rows if "person" in row and _event_time(row)}
    keys = {digest(ERASURE, digest(person)): person for person in dated}
    found, _ = _stored(connection, list(keys))
    if not (erased := {keys[key]: row.get("time", "") for key, row in found.items()}):
        return rows
    return [row for row in rows if not "" < _event_time(row) < erased.get(row["person"], "")]


def since(connection: sa.Connection, revision: int) -> list[Entry]:
    """Read the rows in use that are later than `revision`, in the order first written."""
    columns = sa.select(journal.c.id, journal.c.revision, journal.c.kind, journal.c.body)
    later = columns.where(journal.c.revision > revision, journal.c.problem.is_(None))
    entries: list[Entry] = []
    for found in connection.execute(later).partitions(_CHUNK):
        ids, revisions, kinds, bodies = zip(*found, strict=True)
        entries += map(Entry, ids, revisions, kinds, json.loads(f"[{','.join(bodies)}]"))
    return sorted(entries, key=attrgetter("id"))


def is_far_behind(connection: sa.Connection, revision: int) -> bool:
    """Whether catching up from `revision` takes a rebuild, or many rows."""
    later = sa.select(journal.c.revision).where(journal.c.revision > revision)
    has_many = later.limit(1).offset(_MANY).scalar_subquery().is_not(None)
    return bool(connection.scalar(sa.select((state.c.reset > revision) | has_many)))


def set_aside(connection: sa.Connection, problems: Mapping[int, str]) -> None:
    """Keep these rows, by id, but stop applying them."""
    values = [{"found": number, "problem": problem} for number, problem in problems.items()]
    connection.execute(journal.update().where(journal.c.id == sa.bindparam("found")), values)
    _next_revision(connection)
    _reset(connection)


def restore_set_aside(connection: sa.Connection) -> None:
    """Try the rows again, now that DATA or Settee has changed."""
    connection.execute(journal.update().where(journal.c.problem.is_not(None)).values(problem=None))


def list_set_aside(connection: sa.Connection, most: int) -> tuple[int, list[Row]]:
    """Count the rows that are set aside, and describe the first few."""
    is_aside = journal.c.problem.is_not(None)
    count = connection.execute(sa.select(sa.func.count()).where(is_aside)).scalar_one()
    first = connection.execute(journal.select().where(is_aside).order_by(journal.c.id).limit(most))
    return count, [
        {"table": r.kind, "row": json.loads(r.body), "problem": r.problem} for r in first
    ]


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _event_time(row: Row) -> str:
    return str(row.get("time") or row.get("start") or "")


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
    if kind in ("items", "people"):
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


def _stored(connection: sa.Connection, keys: Sequence[str]) -> tuple[dict[str, Row], list[str]]:
    """Fetch the rows in use that have these keys, and the keys of those that are set aside."""
    found = [row for some in _chunks(keys) for row in connection.execute(_BY_KEYS, {"keys": some})]
    stored = {key: json.loads(body) for key, body, problem in found if problem is None}
    return stored, [key for key, _, _ in found if key not in stored]


def _next_revision(connection: sa.Connection) -> int:
    step = state.update().values(revision=state.c.revision + 1).returning(state.c.revision)
    return int(connection.execute(step).scalar_one())


def _reset(connection: sa.Connection) -> None:
    """Make every worker start afresh, since rows that it has applied may be gone."""
    connection.execute(state.update().values(reset=state.c.revision))


def _chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(values), _CHUNK):
        checkpoint()
        yield values[start : start + _CHUNK]
