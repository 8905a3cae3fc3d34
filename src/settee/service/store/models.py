"""Store the fitted model in the database, for all workers, and schedule its refits."""

import time
from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from settee.service.store import scrubbing
from settee.service.store.schema import model_parts, state

LEASE = 30  # seconds after which a worker that has stopped renewing its refit is taken to be dead
_PART_BYTES = 8 * 2**20


def put(connection: sa.Connection, files: Mapping[str, bytes], origin: str, revision: int) -> None:
    """Make a packed model, which holds the journal up to `revision`, the current one."""
    old = connection.execute(state.select()).one()
    if old.model and (old.origin != origin or old.fitted < old.reset):
        scrubbing.ask(connection, model_parts)  # the old model may hold people who have gone
    connection.execute(model_parts.delete())
    for name, content in sorted(files.items()):
        for start in range(0, len(content), _PART_BYTES):
            part = {"file": name, "content": content[start : start + _PART_BYTES]}
            connection.execute(model_parts.insert(), part)
    about = {"fitted": revision, "fitted_at": time.time(), "origin": origin}
    connection.execute(state.update().values(model=state.c.model + 1, **about))


def get(connection: sa.Connection) -> dict[str, bytes]:
    """Read the current model's files."""
    files = defaultdict(list)
    parts = sa.select(model_parts.c.id, model_parts.c.file).order_by(model_parts.c.id)
    for number, name in connection.execute(parts).all():
        content = sa.select(model_parts.c.content).where(model_parts.c.id == number)
        files[name].append(connection.execute(content).scalar_one())
    return {name: b"".join(files.pop(name)) for name in list(files)}


def ask_for_refit(connection: sa.Connection, within: float) -> None:
    due = time.time() + within
    is_sooner = state.c.refit_due.is_(None) | (state.c.refit_due > due)
    connection.execute(state.update().where(is_sooner).values(refit_due=due))


def refit_is_due(connection: sa.Connection) -> bool:
    due = sa.func.coalesce(state.c.refit_lease, state.c.refit_due)
    return bool(connection.scalar(sa.select(due <= time.time())))


def claim_refit(connection: sa.Connection) -> bool:
    """Take the lease if a refit is due. Return whether this worker now has it."""
    if is_due := refit_is_due(connection):
        connection.execute(state.update().values(refit_due=None))
        renew_refit(connection)
    return is_due


def renew_refit(connection: sa.Connection) -> None:
    connection.execute(state.update().values(refit_lease=time.time() + LEASE))


def release_refit(connection: sa.Connection) -> None:
    connection.execute(state.update().values(refit_lease=None))
