"""What a sync saves beside the tidy files: the connection, and the rows that it fetched."""

import io
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel, ValidationError

from settee.connectors.base import ROW, Account
from settee.support.errors import SetteeError

SNAPSHOT = ".settee-library.parquet"  # hidden, so that readers of the folder pass over it


class Connection(BaseModel, frozen=True):
    """A folder's server, and how it was synced. It never holds the key."""

    format: Literal[1] = 1
    kind: Literal["jellyfin", "plex"]
    address: str
    signature: str  # of the address, by the key
    server_id: str
    accounts: list[Account]
    skip: list[str]
    ages: dict[str, float]  # by account id
    timeout: float
    synced_at: datetime  # by the server's clock, as is the next
    fully_synced_at: datetime


@dataclass(frozen=True, eq=False)
class LibrarySnapshot:
    """All that one sync fetched, in the server's own ids."""

    connection: Connection
    rows: pl.DataFrame  # the columns of ROW, with `role`, `account` and `listing`

    def select(self, role: str) -> pl.DataFrame:
        """The rows of one role: item, visible, activity, gone item or gone activity."""
        return self.rows.filter(role=role)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        self.rows.write_parquet(file, metadata={"settee": self.connection.model_dump_json()})
        return file.getvalue()

    @classmethod
    def load(cls, folder: Path) -> "LibrarySnapshot | None":
        connection = find_connection(folder)
        if connection is None:
            return None
        return cls(connection, pl.read_parquet(folder / SNAPSHOT, glob=False))


def label_rows(rows: pl.DataFrame, role: str, account: str = "", listing: str = "") -> pl.DataFrame:
    labels = {"role": role, "account": account, "listing": listing}
    return rows.select(*ROW).with_columns(**{name: pl.lit(text) for name, text in labels.items()})


def find_connection(folder: Path) -> Connection | None:
    """The connection of a folder that `settee connect` wrote, or None for any other path."""
    if not (folder / SNAPSHOT).is_file():
        return None
    try:
        with (folder / SNAPSHOT).open("rb") as file:
            return Connection.model_validate_json(pl.read_parquet_metadata(file)["settee"])
    except (pl.exceptions.PolarsError, KeyError, ValidationError):
        raise SetteeError(
            f"{folder / SNAPSHOT} is damaged, or from a newer Settee. Upgrade, or connect again "
            "into a new folder."
        ) from None


def read_stamp(folder: Path) -> tuple[int, int] | None:
    """A value that changes whenever a sync writes the folder. None if it holds no library."""
    try:
        found = (folder / SNAPSHOT).stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns
