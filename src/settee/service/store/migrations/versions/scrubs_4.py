"""Format 4: scrubs that outlast a restart, and no personal data in PostgreSQL's statistics."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

_PERSONAL = {
    "journal": ("person", "body", "problem"),
    "model_parts": ("content",),
    "rooms": ("name",),
    "guests": ("name", "person"),
    "opinions": ("item",),
    "uploads": ("name",),
    "room_evenings": ("item", "title"),
    "attendance": (),
}


def upgrade() -> None:
    scrubs = op.create_table(
        "scrubs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("table_name", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    connection = op.get_bind()
    if connection.exec_driver_sql("SELECT model FROM state").scalar():  # it has been in use
        op.bulk_insert(scrubs, [{"table_name": table} for table in _PERSONAL])
    if connection.dialect.name == "postgresql":
        for table, columns in _PERSONAL.items():
            for column in columns:
                # Stating the type again drops the values that were sampled so far.
                alter = f"ALTER TABLE {table} ALTER {column}"
                op.execute(f"{alter} TYPE {'bytea' if column == 'content' else 'text'}")
                op.execute(f"{alter} SET STATISTICS 0")
