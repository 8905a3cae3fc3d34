"""Store the fitted model in the database, for all workers, and schedule its refits."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from settee.service.store.schema import model_parts, state

_PART_BYTES = 8 * 2**20
_LEASE = 300  # seconds after which a worker that began a refit is taken to be dead


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a temporary folder. Arrays that are memory-mapped from it outlive it."""
    with TemporaryDirectory(prefix="settee-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def put(connection: sa.Connection, folder: Path, origin: str, revision: int) -> None:
    """Make the saved model in `folder`, which holds the journal up to `revision`, the current."""
    connection.execute(model_parts.delete())
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            while content := file.read(_PART_BYTES):
                connection.execute(model_parts.insert(), {"file": path.name, "content": content})
    connection.execute(
        state.update().values(model=state.c.model + 1, fitted=revision, origin=origin)
    )


def get(connection: sa.Connection, folder: Path) -> None:
    """Write the current model's files into `folder`."""
    parts = sa.select(model_parts.c.id, model_parts.c.file).order_by(model_parts.c.id)
    for number, name in connection.execute(parts).all():
        content = sa.select(model_parts.c.content).where(model_parts.c.id == number)
        with (folder / Path(name).name).open("ab") as file:
            file.write(connection.execute(content).scalar_one())


def ask_for_refit(connection: sa.Connection, within: float) -> None:
    due = time.time() + within
    is_sooner = state.c.refit_due.is_(None) | (state.c.refit_due > due)
    connection.execute(state.update().where(is_sooner).values(refit_due=due))


def refit_is_due(connection: sa.Connection) -> bool:
    due = sa.func.coalesce(state.c.refit_lease, state.c.refit_due)
    return bool(connection.scalar(sa.select(due <= time.time())))


def claim_refit(connection: sa.Connection) -> bool:
    """Whether a refit is due and this worker is the one to do it."""
    if is_due := refit_is_due(connection):
        connection.execute(state.update().values(refit_due=None, refit_lease=time.time() + _LEASE))
    return is_due


def release_refit(connection: sa.Connection) -> None:
    connection.execute(state.update().values(refit_lease=None))
