"""One interface to SQLite and PostgreSQL: one writer at a time, and readers with a snapshot."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from settee.service.store.schema import state
from settee.support.errors import SetteeError, quoted

# The database cannot be reached, is locked for too long, or is full. The request may be repeated.
UNAVAILABLE = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.TimeoutError,
    sqlite3.OperationalError,
    psycopg.OperationalError,
)
VERSION_TABLE = "settee_format"
_NOT_FILES = (None, "", ":memory:")
TIMEOUT = 30  # seconds to wait for a lock, or for a free connection
_MIGRATION_LOCK = int.from_bytes(b"settee")
# Transactions are begun by hand, below. Errors never quote parameters, which hold room tokens.
_ENGINE = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 16,
    "pool_timeout": TIMEOUT,
}


class Database:
    """Opens the database at `url`, creating or upgrading its tables."""

    def __init__(self, url: str) -> None:
        address = _parse_url(url)
        is_sqlite = address.get_backend_name() == "sqlite"
        self.file = Path(str(address.database)).resolve() if is_sqlite else None
        self.url = str(self.file or url)
        # Without the query too, since a password may be given there.
        self.name = str(self.file or address.set(query={}).render_as_string(hide_password=True))
        self.engine = _sqlite(self.file) if self.file else _postgresql(address)
        self._writer = threading.Lock()  # a fair queue; SQLite's own lock is polled for
        try:
            self._migrate()
        except sa.exc.DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]
            raise SetteeError(f"Cannot use the database {self.name}: {reason}") from None
        except CommandError:
            raise SetteeError(f"{self.name} is from a newer Settee: upgrade Settee.") from None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Open a read transaction with snapshot isolation."""
        begin = "BEGIN" if self.file else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Open a write transaction, exclusive across all workers and durable once it ends."""
        with self._writer, self._exclusive() as connection:
            connection.execute(sa.select(state.c.revision).with_for_update())
            yield connection

    @contextmanager
    def maintaining(self) -> Iterator[sa.Connection]:
        """Take this worker's turn to write, but outside any transaction."""
        with self._writer, self.engine.connect() as connection:
            yield connection

    def position(self) -> tuple[int, int]:
        """Read the current model and revision. Every answer asks, so this skips SQLAlchemy."""
        with closing(self.engine.raw_connection()) as connection:
            try:
                cursor = connection.cursor()
                cursor.execute("SELECT model, revision FROM state")
                model, revision = cursor.fetchall()[0]
            except UNAVAILABLE:
                connection.invalidate()
                raise
        return model, revision

    def close(self) -> None:
        self.engine.dispose()

    def _exclusive(self) -> Any:
        return self._transaction(
            "BEGIN IMMEDIATE" if self.file else "BEGIN ISOLATION LEVEL READ COMMITTED"
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:  # which rolls back whatever is left open
            connection.exec_driver_sql(begin)
            yield connection
            connection.exec_driver_sql("COMMIT")

    def _migrate(self) -> None:
        with self._exclusive() as connection:
            if not self.file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            tables = sa.inspect(connection).get_table_names()
            if tables and VERSION_TABLE not in tables:
                raise SetteeError(
                    f"{self.name} holds tables that Settee did not make, such as "
                    f"{quoted(tables[0])}. Give Settee a database or a schema of its own."
                )
            config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
            scripts = str(Path(__file__).with_name("migrations"))
            config.set_main_option("script_location", scripts.replace("%", "%%"))
            command.upgrade(config, "head")
        if self.file:
            # The mode is kept in the file. It is busy only if another worker is setting it too.
            with self.engine.connect() as connection, suppress(sa.exc.OperationalError):
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")


def _parse_url(url: str) -> sa.URL:
    with suppress(sa.exc.ArgumentError, ValueError):
        address = sa.make_url(url) if "://" in url else sa.URL.create("sqlite", database=url)
        if address.get_backend_name() in ("postgres", "postgresql"):
            return address.set(drivername="postgresql+psycopg")
        if address.get_backend_name() == "sqlite" and address.database not in _NOT_FILES:
            return address
    raise SetteeError(
        "Give the database as sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."
    )


def _sqlite(file: Path) -> sa.Engine:
    file.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):  # never open it otherwise: closing would drop SQLite's locks
        file.touch(mode=0o600, exist_ok=False)
    identity = file.stat()

    def connect() -> sqlite3.Connection:
        check_in_place()
        connection = sqlite3.connect(
            f"{file.as_uri()}?mode=rw", TIMEOUT, uri=True, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
        )
        return connection

    def check_in_place(*_: object) -> None:
        """Raise if the database file was moved, replaced or deleted, as writes would be lost."""
        with suppress(OSError):
            if file.stat().st_ino == identity.st_ino:
                return
        raise sqlite3.OperationalError("the database file was moved, replaced or deleted")

    engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, **_ENGINE)
    sa.event.listen(engine, "checkout", check_in_place)
    return engine


def _postgresql(address: sa.URL) -> sa.Engine:
    timeouts = {"connect_timeout": "5", "tcp_user_timeout": "10000"}
    engine = sa.create_engine(
        address.set(query=timeouts | dict(address.query)), pool_pre_ping=True, **_ENGINE
    )

    @sa.event.listens_for(engine, "connect")
    def set_timeouts(connection: Any, _: object) -> None:
        """A worker that hangs while it holds the lock must not stop the others for good."""
        connection.execute(f"SET lock_timeout = '{TIMEOUT}s'")
        connection.execute(f"SET idle_in_transaction_session_timeout = '{2 * TIMEOUT}s'")

    return engine
