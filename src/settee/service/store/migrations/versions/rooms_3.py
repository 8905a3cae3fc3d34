"""Format 3: evenings with a final round, attendance, ages, and uploads apart from votes."""

from collections import defaultdict
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    old = sa.MetaData()
    old.reflect(op.get_bind(), only=["rooms", "guests", "votes", "evenings", "shares"])
    _move_uploads(old.tables["votes"])
    _move_evenings(old)

    rooms = old.tables["rooms"]
    for room in _rows(rooms):
        setup = {name: value for name, value in room.setup.items() if name != "strategy"}
        op.execute(rooms.update().where(rooms.c.id == room.id).values(setup=setup))
    op.drop_column("rooms", "revealed")

    op.rename_table("votes", "opinions")
    op.add_column("guests", sa.Column("claimant", sa.Text))
    op.add_column("guests", sa.Column("age", sa.Integer))
    op.add_column("guests", sa.Column("is_new", sa.Boolean, nullable=False, server_default="0"))
    op.execute("UPDATE guests SET is_new = (quota > 0 AND id NOT IN (SELECT guest FROM opinions))")
    op.drop_column("guests", "away")
    op.drop_column("guests", "quota")


def _move_uploads(votes: sa.Table) -> None:
    uploads = op.create_table(
        "uploads",
        sa.Column("id", SERIAL, primary_key=True),
        _owner("guest", "guests", index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("titles", sa.Integer, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("likings", "watchlist")),
        sqlite_autoincrement=True,
    )
    likings: dict[int, dict[str, float | None]] = defaultdict(dict)
    for vote in _rows(votes):
        if vote.kind == "imported":
            likings[vote.guest][vote.item] = vote.liking
    for guest, own in likings.items():
        row = {"guest": guest, "name": "Your export", "titles": len(own), "likings": own}
        op.execute(uploads.insert().values(**row, watchlist=[]))
    op.execute(votes.delete().where(votes.c.kind == "imported"))


def _move_evenings(old: sa.MetaData) -> None:
    """Each evening keeps the figures that it showed. Each room gains its open evening."""
    evenings = op.create_table(
        "room_evenings",
        sa.Column("id", SERIAL, primary_key=True),
        _owner("room", "rooms", index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("stage", "time")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("mood", "finalists", "passed")),
        *(sa.Column(name, sa.Text) for name in ("item", "title")),
        sqlite_autoincrement=True,
    )
    attendance = op.create_table(
        "attendance",
        _owner("evening", "room_evenings", primary_key=True),
        _owner("guest", "guests", primary_key=True),
        sa.Column("is_here", sa.Boolean, nullable=False),
        sa.Column("votes", sa.JSON, nullable=False),
        *(sa.Column(name, sa.Double) for name in ("expected", "answer")),
    )

    def add(**values: object) -> object:
        insert = evenings.insert().values(mood={}, finalists=[], passed=[], **values)
        return op.get_bind().scalar(insert.returning(evenings.c.id))

    def attend(**values: object) -> None:
        op.execute(attendance.insert().values(is_here=True, votes={}, **values))

    moved = {
        row.id: add(room=row.room, stage="done", time=row.time, item=row.item, title=row.title)
        for row in _rows(old.tables["evenings"])
    }
    for share in _rows(old.tables["shares"]):
        attend(evening=moved[share.evening], guest=share.guest, expected=share.share)
    now = datetime.now(UTC).isoformat()
    tonight = {
        room.id: add(room=room.id, stage="gathering", time=now)
        for room in _rows(old.tables["rooms"])
    }
    for guest in _rows(old.tables["guests"]):
        if not guest.away:
            attend(evening=tonight[guest.room], guest=guest.id)
    op.drop_table("shares")
    op.drop_table("evenings")


def _rows(table: sa.Table) -> list[sa.Row[tuple[object, ...]]]:
    return list(op.get_bind().execute(table.select().order_by(*table.primary_key)))


def _owner(name: str, table: str, index: bool = False, primary_key: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, SERIAL, key, nullable=False, index=index, primary_key=primary_key)
