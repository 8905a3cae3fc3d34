"""Reads a table of groups in chunks, for batches too large for memory."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from settee.ingest.formats import files
from settee.ingest.formats.delimited import LargeCsv
from settee.ingest.formats.frames import read_frame
from settee.ingest.formats.table import LINE
from settee.ingest.options import ReadOptions
from settee.ingest.parsing import read_raw
from settee.ingest.schema.headings import find_columns
from settee.ingest.schema.infer import find_header
from settee.ingest.schema.infer_long import lacking
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.schema.tidy import read_tidy
from settee.ingest.values.cells import key
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted
from settee.support.files import StrPath

_CHUNK = 100_000


def stream_groups(path: StrPath) -> Iterator[pl.DataFrame]:
    """Yield a `groups` table in chunks. `person` is null if the file lists only groups."""
    try:
        file = files.gunzip(files.File.at(files.existing(str(path))))
        if file.read(4) == b"PAR1":
            rows = pl.scan_parquet(file.path or file.read(), glob=False)
            table = read_frame(rows.head(0), file.name)
            header = find_header(table)
            rows = rows.rename(
                {old: str(n) for n, old in enumerate(header.headings)}
            ).with_row_index(LINE, 1)
        elif not file.is_zip and (large := LargeCsv.open(file)):
            table = large.head
            rows = large.scan(header := find_header(table), {})
        else:
            table, _ = next(read_raw(file, ReadOptions(), "groups"))
            rows = table.below(header := find_header(table), {}).lazy()
        keys = [key(heading) for heading in header.headings]
        if "group" not in (columns := find_columns(keys, "groups")):
            raise lacking(table.name, header.headings, "groups", ["group"])
        for chunk in rows.collect_batches(chunk_size=_CHUNK):
            sheet = Sheet(replace(table, below=lambda *_, rows=chunk: rows), header)
            yield read_tidy(sheet, ReadPlan("long", header, "groups", columns))["groups"]
    except pl.exceptions.PolarsError as error:
        raise SetteeError(f"{path} cannot be read: {quoted(error)}.") from None
