"""Format 1. A released migration never changes: a later format gets a file of its own."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    state = op.create_table(
        "state",
        *(
            sa.Column(name, sa.BigInteger, nullable=False)
            for name in ("revision", "model", "fitted")
        ),
        sa.Column("origin", sa.Text),
        sa.Column("demo", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Double) for name in ("refit_due", "refit_lease")),
    )
    op.bulk_insert(state, [{"revision": 0, "model": 0, "fitted": 0, "demo": False}])
    _table(
        "journal",
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
        *_texts("kind", "key", "body"),
        sa.Column("person", sa.Text, index=True),
        sa.UniqueConstraint("key"),
    )
    _table("model_parts", *_texts("file"), sa.Column("content", sa.LargeBinary, nullable=False))
    _table(
        "rooms",
        *_texts("token", "name"),
        sa.Column("host", sa.Text, nullable=False, index=True),
        sa.Column("setup", sa.JSON, nullable=False),
        sa.Column("revealed", sa.Boolean, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("token"),
    )
    _table(
        "guests",
        _owner("room"),
        *_texts("name"),
        *(sa.Column(name, sa.Text, index=True) for name in ("browser", "person")),
        sa.Column("away", sa.Boolean, nullable=False),
        sa.Column("quota", sa.Integer, nullable=False),
        sa.UniqueConstraint("room", "name"),
    )
    _table(
        "votes",
        _owner("guest"),
        *_texts("item", "kind"),
        sa.Column("liking", sa.Double),
        sa.UniqueConstraint("guest", "item"),
    )
    _table("evenings", _owner("room", index=True), *_texts("item", "title", "time"))
    op.create_table(
        "shares",
        *(_owner(name, primary_key=True) for name in ("evening", "guest")),
        sa.Column("share", sa.Double, nullable=False),
    )


def _table(name: str, *parts: sa.schema.SchemaItem) -> None:
    key = sa.Column("id", SERIAL, primary_key=True)
    op.create_table(name, key, *parts, sqlite_autoincrement=name == "guests")


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _owner(name: str, index: bool = False, primary_key: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{name}s.id", ondelete="CASCADE")
    return sa.Column(name, SERIAL, key, nullable=False, index=index, primary_key=primary_key)
