"""Partition a file of groups, whose people the model already holds."""

import math
from pathlib import Path

import polars as pl
from xxhash import xxh3_64

from settee.ingest import stream_groups
from settee.support.errors import SetteeError

_ROWS_A_PART = 8_000  # a few seconds' work, which is all that a kill can cost
_MEMBERS = pl.Schema({"group": pl.String, "person": pl.String})


def partition_groups(groups: Path, scratch: Path) -> tuple[list[Path], str]:
    """Hash the rows into a file for each part, so that a group's rows meet wherever they stood.

    Also returns a digest, which tells whether two runs split the same rows the same way.
    """
    count = math.ceil(sum(map(len, stream_groups(groups))) / _ROWS_A_PART)
    if not count:
        raise SetteeError(f"{groups} lists no groups. It needs the columns group and person.")
    files = [scratch / f"{number}.csv" for number in range(count)]
    for file in files:
        file.write_text("group,person\n")
    digests = [xxh3_64() for _ in files]
    for chunk in stream_groups(groups):
        numbered = chunk.select(*_MEMBERS, part=pl.col("group").hash() % count)
        for (number,), rows in numbered.group_by("part"):
            text = rows.drop("part").write_csv(include_header=False).encode()
            digests[number].update(text)
            with files[number].open("ab") as out:
                out.write(text)
    return files, xxh3_64(b"".join(digest.digest() for digest in digests)).hexdigest()


def read_members(file: Path) -> pl.DataFrame:
    return pl.read_csv(file, schema=_MEMBERS)
