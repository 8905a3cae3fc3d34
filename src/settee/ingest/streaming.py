"""Reading less than a data set: one person's upload, or a list of groups in chunks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

from settee.data import Dataset, Scale, Tables
from settee.ingest.discovery import in_file
from settee.ingest.formats import files
from settee.ingest.formats.delimited import plain_start
from settee.ingest.formats.files import File
from settee.ingest.formats.table import RawTable, frame_page, numbered
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.combining import combine
from settee.ingest.merge.scales import rescale
from settee.ingest.options import ReadOptions
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.parsing import Reader
from settee.ingest.profiles import named, only
from settee.ingest.schema import tidy
from settee.ingest.schema.corners import Known
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted
from settee.support.files import StrPath
from settee.viewing import derive_ratings

MOST_UPLOADED = 64 * 2**20  # unpacked
_CHUNK = 100_000


def read_upload(content: bytes, filename: str, data: Dataset, person: str = "me") -> Tables:
    """One person's `ratings` and `watchlist` from their export, on the scale and ids of `data`.

    Items that `data` lacks are skipped. Of several profiles, the one named `person` is read.
    """
    name = PurePosixPath(filename.replace("\\", "/")).name or "upload"
    reader = Reader(ReadOptions(), Known([pl.Series([person])]), MOST_UPLOADED)
    parts = in_file(File.of(content, name), reader)
    profiles = people_in([part.tables for part in parts if part.owner is None])
    if len(profiles) > 1 and person.casefold() not in map(str.casefold, profiles):
        raise SetteeError(
            f"{name} holds several profiles: {quoted(', '.join(profiles))}. "
            "Use the name of yours, or upload a file with only that one."
        )
    parts = [only(part, person) for part in named(parts, person, None, name)]
    catalogue = ParsedSource("the catalogue", Tables({"items": data.catalogue}))
    own = [replace(part, owner=person) for part in parts]
    tables = derive_ratings(combine([catalogue, *own], None, Aliases()))
    if tables["ratings"]["rating"].count():
        found = Scale.of(tables["ratings"]["rating"].to_numpy(), tables.scale)
        tables = rescale(ParsedSource(name, tables), found, data.scale).tables

    known = pl.col("item").is_in(data.items.names.implode())
    ratings = tables["ratings"].sort(pl.col("rating").is_not_null(), "time", maintain_order=True)
    ratings = ratings.unique("item", keep="last", maintain_order=True)
    frames = {"ratings": ratings.filter(known), "watchlist": tables["watchlist"].filter(known)}
    report = tables.report.skip("not in the catalogue", len(ratings) - len(frames["ratings"]))
    return Tables(frames, report, data.scale)


def stream_groups(path: StrPath) -> Iterator[pl.DataFrame]:
    """A `groups` table in chunks. `person` is null if the file lists only groups."""
    try:
        page, chunks = _chunked(File.at(files.existing(str(path))))
        header = _header(page)
        for chunk in chunks:
            sheet = Sheet(replace(page, below=_giving(chunk)), header, ReadOptions())
            yield tidy.read_tidy(sheet, "groups")["groups"]
    except pl.exceptions.PolarsError as error:
        raise SetteeError(f"{path} cannot be read: {quoted(error)}.") from None


def _chunked(file: File) -> tuple[RawTable, Iterator[pl.DataFrame]]:
    if file.read(4) == b"PAR1":
        rows = pl.scan_parquet(file.path or file.read(), glob=False)
        page = frame_page(rows.head(0), file.name)
        return page, _counted(rows.collect_batches(chunk_size=_CHUNK))
    reader = Reader(ReadOptions(), Known())
    page, _ = next(reader.pages(file := reader.unpacked(file), "groups"))
    if page.typed_below and (start := plain_start(file, reader.options)):
        return page, start.scan(_header(page), {}).collect_batches(chunk_size=_CHUNK)
    return page, iter([page.below(_header(page))])


def _giving(rows: pl.DataFrame) -> Callable[[int], pl.DataFrame]:
    return lambda _: rows


def _counted(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    first = 1
    for frame in frames:
        yield numbered(frame, first)
        first += len(frame)


def _header(page: RawTable) -> int:
    for row, names in enumerate(page.top):
        if "group" in tidy.places([cells.key(name) for name in names], "groups"):
            return row
    raise tidy.lacking(page.name, page.top[0] if page.top else [], "groups")
