"""Build a catalogue of the well-known films and series from IMDb's data files."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from settee.data import Tables
from settee.support.errors import SetteeError
from settee.support.progress import track

FILES = "title.basics.tsv.gz", "title.ratings.tsv.gz"
MIN_VOTES = 5_000
_BLOCK_BYTES = 2**24  # of text, parsed at once
_KINDS = {"movie": "film", "tvMovie": "film", "tvSeries": "series", "tvMiniSeries": "series"}


def read_catalogue(basics: Path, ratings: Path, min_votes: int = MIN_VOTES) -> Tables:
    """The titles with at least `min_votes`, most voted first. Memory does not grow with a file."""
    marks = pl.concat(
        block.select(
            "tconst",
            votes=pl.col("numVotes").cast(pl.Int64, strict=False),
            public_rating=pl.col("averageRating").cast(pl.Float64, strict=False),
        ).filter(pl.col("votes") >= min_votes)
        for block in _read_blocks(ratings, ["tconst", "averageRating", "numVotes"])
    )
    columns = "tconst titleType primaryTitle isAdult startYear runtimeMinutes genres"
    is_wanted = pl.col("titleType").is_in(list(_KINDS)) & (pl.col("isAdult") == "0")
    titles = pl.concat(
        block.filter(is_wanted).join(marks, "tconst")
        for block in _read_blocks(basics, columns.split())
    )
    items = titles.sort(["votes", "tconst"], descending=[True, False]).select(
        item="tconst",
        title="primaryTitle",
        year=pl.col("startYear").cast(pl.Int64, strict=False),
        kind=pl.col("titleType").replace_strict(_KINDS),
        genres=pl.col("genres").str.replace_all(",", "|"),
        runtime=pl.col("runtimeMinutes").cast(pl.Int64, strict=False),
        imdb="tconst",
        votes="votes",
        public_rating="public_rating",
    )
    return Tables({"items": items})


def _read_blocks(path: Path, columns: list[str]) -> Iterator[pl.DataFrame]:
    """Stream a gzipped TSV as text columns. IMDb quotes nothing, and writes null as \\N."""
    try:
        with path.open("rb") as packed, gzip.open(packed) as file:
            header, size = file.readline(10_000), path.stat().st_size
            if missing := set(columns) - set(header.decode(errors="replace").split()):
                raise SetteeError(f"{path.name} has no column {min(missing)}.")
            for percent in track(range(1, 101), f"Reading {path.name}", 100):
                while (percent == 100 or packed.tell() * 100 < percent * size) and (
                    text := file.read(_BLOCK_BYTES) + file.readline()
                ):
                    yield _parse(header + text, columns)
            yield _parse(header, columns)  # so that a file with no rows gives its columns too
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError):
        raise SetteeError(f"{path.name} is damaged or cut short.") from None


def _parse(text: bytes, columns: list[str]) -> pl.DataFrame:
    return pl.read_csv(
        text,
        separator="\t",
        quote_char=None,
        null_values=r"\N",
        infer_schema=False,
        columns=columns,
        truncate_ragged_lines=True,
    )
