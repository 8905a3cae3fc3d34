"""Clear what deleted rows leave in the database's files.

The request is stored with the deletion, so a reader or a crash can delay it but never cancel it.
"""

from collections.abc import Collection

import psycopg
import sqlalchemy as sa

from settee.service.store.database import TIMEOUT, Database
from settee.service.store.schema import scrubs

_PATIENCE = 50  # milliseconds to wait for readers, since writers wait meanwhile
# A rewrite keeps the rows that an open transaction could still see, even if it never read them.
_ANY_OLDER_READER = """
    SELECT EXISTS (
        SELECT FROM pg_stat_activity, scrubs
        WHERE datname = current_database() AND age(backend_xmin) >= age(scrubs.xmin)
    )
"""


def ask(connection: sa.Connection, *tables: sa.Table) -> None:
    """Note that this transaction deletes personal data from these tables."""
    connection.execute(scrubs.insert(), [{"table_name": table.name} for table in tables])


def is_due(database: Database) -> bool:
    with database.reading() as connection:
        return connection.scalar(sa.select(scrubs.c.id).limit(1)) is not None


def begin(database: Database) -> None:
    """Scrub SQLite now. PostgreSQL's rewrite can take seconds, so it is left to the background."""
    if database.file:
        finish(database)


def finish(database: Database) -> None:
    """Scrub whatever is due, unless a reader prevents it."""
    with database.maintaining() as connection:
        if not (due := {row.id: row.table_name for row in connection.execute(scrubs.select())}):
            return
        if _empty_log(connection) if database.file else _rewrite(connection, set(due.values())):
            connection.execute(scrubs.delete().where(scrubs.c.id <= max(due)))


def _empty_log(connection: sa.Connection) -> bool:
    """SQLite overwrites deleted rows itself, but its write-ahead log holds pages as they were."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout={_PATIENCE}")
    try:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={TIMEOUT * 1000}")


def _rewrite(connection: sa.Connection, tables: Collection[str]) -> bool:
    """PostgreSQL keeps deleted rows in a table's free space until the table is rewritten."""
    if connection.exec_driver_sql(_ANY_OLDER_READER).scalar():
        return False
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, tables))
    connection.exec_driver_sql(f"SET lock_timeout = {_PATIENCE}")
    try:
        connection.exec_driver_sql(f"VACUUM FULL {names}")
    except sa.exc.OperationalError as error:
        if isinstance(error.orig, psycopg.errors.LockNotAvailable):
            return False
        raise
    finally:
        connection.exec_driver_sql(f"SET lock_timeout = '{TIMEOUT}s'")
    return True
