"""The tables as the newest migration leaves them. Those of rooms are in rooms/tables.py."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()
SERIAL = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts up only an INTEGER key

# One row. Every writer locks it first, so revisions are committed in their order.
state = Table(
    "state",
    metadata,
    Column("revision", BigInteger, nullable=False),  # of the latest change to `journal`
    Column("model", BigInteger, nullable=False),  # how many models have been stored
    Column("fitted", BigInteger, nullable=False),  # the revision that the stored model holds
    Column("fitted_at", Double),  # seconds since 1970, like the other times
    # The last revision that removed journal rows. A worker that is behind it must start afresh.
    Column("reset", BigInteger, nullable=False, server_default="0"),
    Column("origin", Text),  # the fingerprint of the DATA behind it
    Column("demo", Boolean, nullable=False),
    Column("refit_due", Double),
    Column("refit_lease", Double),  # until when a worker has the refit to itself
)
# The rows that the API was sent, laid over DATA. `kind` names a tidy table, or an erasure.
journal = Table(
    "journal",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # a digest of what makes it the same row
    Column("person", Text, index=True),
    Column("body", Text, nullable=False),  # JSON
    Column("problem", Text),  # why the row is set aside; null if it is in use
)
_SET_ASIDE = text("problem IS NOT NULL")
Index("ix_journal_set_aside", journal.c.id, sqlite_where=_SET_ASIDE, postgresql_where=_SET_ASIDE)
# Tables whose files may still hold personal data that was deleted. See scrubbing.py.
scrubs = Table(
    "scrubs",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("table_name", Text, nullable=False),
    sqlite_autoincrement=True,
)
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)
# The files of the current saved model, in pieces.
model_parts = Table(
    "model_parts",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("file", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
