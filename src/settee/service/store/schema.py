"""The tables as the newest migration leaves them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()
_SERIAL = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts up only an INTEGER key

# One row. Every writer locks it first, so revisions are committed in their order.
state = Table(
    "state",
    metadata,
    Column("revision", BigInteger, nullable=False),  # of the latest change to `journal`
    Column("model", BigInteger, nullable=False),  # how many models have been stored
    Column("fitted", BigInteger, nullable=False),  # the revision that the stored model holds
    Column("origin", Text),  # the fingerprint of the DATA behind it
    Column("demo", Boolean, nullable=False),
    Column("refit_due", Double),  # seconds since 1970
    Column("refit_lease", Double),  # until when a worker has the refit to itself
)
# The rows that the API was sent, laid over DATA. `kind` names a tidy table, or an erasure.
journal = Table(
    "journal",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # a digest of what makes it the same row
    Column("person", Text, index=True),
    Column("body", Text, nullable=False),  # JSON
)
# The files of the current saved model, in pieces.
model_parts = Table(
    "model_parts",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("file", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
rooms = Table(
    "rooms",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("token", Text, nullable=False, unique=True),
    Column("host", Text, nullable=False, index=True),  # a digest of a browser's cookie
    Column("name", Text, nullable=False),
    Column("setup", JSON, nullable=False),
    Column("revealed", Boolean, nullable=False),
    Column("version", BigInteger, nullable=False),  # rises with every change, for the pages
)
guests = Table(
    "guests",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("room", ForeignKey("rooms.id", ondelete="CASCADE"), nullable=False),
    Column("browser", Text, index=True),  # null once the host has freed the seat
    Column("name", Text, nullable=False),
    Column("person", Text, index=True),  # the stored profile that they picked
    Column("away", Boolean, nullable=False),
    Column("quota", Integer, nullable=False),  # how many cards they are dealt
    UniqueConstraint("room", "name"),
    sqlite_autoincrement=True,  # a form that names a removed guest must not reach a later one
)
votes = Table(
    "votes",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), nullable=False),
    Column("item", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("liking", Double),  # from 0 to 1, so that it outlasts a change of scale
    UniqueConstraint("guest", "item"),
)
evenings = Table(
    "evenings",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("room", ForeignKey("rooms.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("item", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("time", Text, nullable=False),  # ISO 8601
)
shares = Table(
    "shares",
    metadata,
    Column("evening", ForeignKey("evenings.id", ondelete="CASCADE"), primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), primary_key=True),
    Column("share", Double, nullable=False),  # the mean up to that evening, from 0 to 1
)
