"""The rooms' tables, as the newest migration leaves them. room.py explains the fields."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from settee.service.store.schema import SERIAL, metadata

rooms = Table(
    "rooms",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("token", Text, nullable=False, unique=True),
    Column("host", Text, nullable=False, index=True),  # a digest of a browser's cookie
    Column("name", Text, nullable=False),
    Column("setup", JSON, nullable=False),
    Column("version", BigInteger, nullable=False),  # rises with every change
)
guests = Table(
    "guests",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("room", ForeignKey("rooms.id", ondelete="CASCADE"), nullable=False),
    Column("name", Text, nullable=False),
    Column("browser", Text, index=True),
    Column("claimant", Text),
    Column("person", Text, index=True),
    Column("age", Integer),
    Column("is_new", Boolean, nullable=False),
    UniqueConstraint("room", "name"),
    sqlite_autoincrement=True,  # a form that names a removed guest must not reach a later one
)
opinions = Table(
    "opinions",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), nullable=False),
    Column("item", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("liking", Double),  # from 0 to 1, so that it outlasts a change of scale
    UniqueConstraint("guest", "item"),
)
uploads = Table(
    "uploads",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("titles", Integer, nullable=False),
    Column("likings", JSON, nullable=False),  # by item; null for seen but not rated
    Column("watchlist", JSON, nullable=False),
    sqlite_autoincrement=True,
)
# Each room has exactly one evening whose stage is not "done": its last.
evenings = Table(
    "room_evenings",
    metadata,
    Column("id", SERIAL, primary_key=True),
    Column("room", ForeignKey("rooms.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("stage", Text, nullable=False),
    Column("time", Text, nullable=False),  # ISO 8601
    Column("mood", JSON, nullable=False),
    Column("finalists", JSON, nullable=False),
    Column("passed", JSON, nullable=False),
    Column("item", Text),
    Column("title", Text),
    sqlite_autoincrement=True,
)
attendance = Table(
    "attendance",
    metadata,
    Column("evening", ForeignKey("room_evenings.id", ondelete="CASCADE"), primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), primary_key=True),
    Column("is_here", Boolean, nullable=False),
    Column("votes", JSON, nullable=False),
    Column("expected", Double),
    Column("answer", Double),
)
