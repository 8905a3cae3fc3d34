"""The rooms' tables, as the newest migration leaves them."""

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
    Column("revealed", Boolean, nullable=False),
    Column("version", BigInteger, nullable=False),  # rises with every change, for the pages
)
guests = Table(
    "guests",
    metadata,
    Column("id", SERIAL, primary_key=True),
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
    Column("id", SERIAL, primary_key=True),
    Column("guest", ForeignKey("guests.id", ondelete="CASCADE"), nullable=False),
    Column("item", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("liking", Double),  # from 0 to 1, so that it outlasts a change of scale
    UniqueConstraint("guest", "item"),
)
evenings = Table(
    "evenings",
    metadata,
    Column("id", SERIAL, primary_key=True),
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
