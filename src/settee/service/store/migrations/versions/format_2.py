"""Format 2: sign-in links, journal rows that are set aside, and the model's age."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("state", sa.Column("reset", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("state", sa.Column("fitted_at", sa.Double))
    op.add_column("journal", sa.Column("problem", sa.Text))
    is_set_aside = sa.text("problem IS NOT NULL")
    op.create_index(
        "ix_journal_set_aside",
        "journal",
        ["id"],
        sqlite_where=is_set_aside,
        postgresql_where=is_set_aside,
    )
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("expires", sa.Double, nullable=False),
    )
    # A model of format 1 may hold notes that name erased people, so the next start replaces it.
    op.execute("UPDATE state SET origin = NULL")
