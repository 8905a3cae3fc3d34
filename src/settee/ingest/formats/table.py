"""Any file or frame as a page of cells, before its header is known."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from settee.data import ReadReport
from settee.ingest.formats.files import File
from settee.support.errors import SetteeError, quoted

# The type that the column in each place probably has. One that may hold ids is hoped to be ID.
DtypeHints = Mapping[int, pl.DataType]
ID = pl.UInt32()
LINE = "line"
TOP_ROWS = 30  # how far down a header may be
MOST_CELLS = 50_000_000  # in a sheet, blanks included
_JSON_DEPTH = 4


@dataclass(frozen=True)
class RawTable:
    """`below(n)` gives the rows under `top[n]`: columns "0", "1"... and each row's LINE.

    LINE counts on by rows. Line breaks within cells are added only when an error needs them.
    """

    name: str
    top: list[list[str]]
    below: Callable[[int], pl.DataFrame]
    unit: str = "line"
    exact: bool = False  # written by a program, so its text needs no tidying
    facts: Mapping[str, Any] = field(default_factory=dict)  # what stands beside JSON rows
    report: ReadReport = field(default_factory=ReadReport)
    # Like `below`, but faster for knowing which columns may hold only numbers.
    typed_below: Callable[[int, DtypeHints], pl.DataFrame] | None = None

    @property
    def file_name(self) -> str:
        return re.split(r"[/\\]", self.name)[-1].lower()


def numbered(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    places = {name: str(place) for place, name in enumerate(frame.columns)}
    return frame.rename(places).with_row_index(LINE, first)


def check_cells(name: str, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise SetteeError(
            f"{name} spans {rows:,} rows by {columns:,} columns; the limit is {MOST_CELLS:,} "
            "cells. Delete stray cells, or save it as a table of person, item, rating."
        )


def frame_page(frame: Any, name: str) -> RawTable:
    """A polars or pandas frame."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        header, cells = frame.columns, frame
    else:
        frame = frame.to_frame(frame.name or "rating") if frame.ndim == 1 else frame
        is_counter = frame.index.dtype.kind == "i" and not any(frame.index.names)
        is_all_numbers = all(kind.kind in "iuf" for kind in frame.dtypes)
        if not is_counter or (is_all_numbers and type(frame.index).__name__ != "RangeIndex"):
            frame = frame.reset_index(allow_duplicates=True)
        header = [str(label) for label in frame.columns]
        columns = (frame.iloc[:, place] for place in range(len(header)))
        cells = pl.DataFrame({str(place): _series(column) for place, column in enumerate(columns)})
    return RawTable(name, [header], lambda _: numbered(cells, 1), "row", exact=True)


def _series(column: Any) -> pl.Series:
    """A pandas column, without pyarrow."""
    if getattr(column.dtype, "tz", None):
        return pl.Series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if column.dtype.kind in "biufmM" and (values := column.to_numpy()).dtype.kind != "O":
        kind = values.dtype.kind
        return pl.Series(values.astype(f"{kind}8[us]") if kind in "mM" else values)
    values = column.astype(object).where(column.notna(), None).tolist()
    return pl.Series([as_text(value) for value in values], dtype=pl.String)


def as_text(value: Any) -> str | None:
    """A Python value as a cell. A list becomes Drama|Crime."""
    if isinstance(value, list | tuple):
        return "|".join(map(str, value))
    if value is None:
        return None
    text = f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def parquet_page(file: File) -> RawTable:
    try:
        return frame_page(pl.read_parquet(file.path or file.read(), glob=False), file.name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise SetteeError(f"{file.name} is not sound Parquet: {quoted(error)}.") from None


def json_page(text: str, name: str) -> RawTable:
    """A JSON list of rows, which may stand under `response` and `data`."""
    try:
        rows = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise SetteeError(f"{name}, {where}: this is not JSON. {error.msg}.") from None
    except (RecursionError, ValueError):
        raise SetteeError(f"{name} nests too deeply, or holds too long a number.") from None
    facts: dict[str, Any] = {}
    while isinstance(rows, dict):
        facts, rows = rows, rows.get("response", rows.get("data"))
    if not isinstance(rows, list):
        raise SetteeError(f"{name} holds no JSON list of rows.")
    return records_page(rows, name, facts)


def records_page(rows: list[Any], name: str, facts: Mapping[str, Any] | None = None) -> RawTable:
    """A list of mappings. Nested keys are joined by dots."""
    if not all(isinstance(row, Mapping) for row in rows):
        raise SetteeError(f"Each row of {name} must map column names to values.")
    flat = [dict(_flattened(row, "", _JSON_DEPTH)) for row in rows]
    header = list(dict.fromkeys(key for row in flat for key in row))
    check_cells(name, len(flat), len(header))

    def below(_: int) -> pl.DataFrame:
        columns = {str(place): [row.get(key) for row in flat] for place, key in enumerate(header)}
        return numbered(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), 1)

    return RawTable(name, [header], below, "row", facts=facts or {})


def _flattened(row: Mapping[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if not isinstance(value, Mapping):
            is_nested = isinstance(value, list) and any(isinstance(v, list | dict) for v in value)
            yield f"{prefix}{as_text(key)}", None if is_nested else as_text(value)
        elif depth:
            yield from _flattened(value, f"{prefix}{as_text(key)}.", depth - 1)


def workbook_pages(file: File, parts: list[File]) -> dict[str, RawTable]:
    """A workbook's visible sheets by name. `parts` are the members of its archive."""
    import fastexcel

    for part in parts:
        if "worksheets" in part.place.parts:
            check_cells(file.name, *_extent(part.read()))
    try:
        book = fastexcel.read_excel(file.read())
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        frames = {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible"}
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise SetteeError(f"{file.name} is not a sound workbook: {quoted(error)}.") from None

    def page(name: str, cells: pl.DataFrame) -> RawTable:
        top = [[cell or "" for cell in row] for row in cells.head(TOP_ROWS).rows()]
        shown = f"{file.name}, sheet {quoted(name)}" if len(frames) > 1 else file.name
        return RawTable(shown, top, lambda row: numbered(cells[row + 1 :], row + 2), "row")

    return {name: page(name, cells) for name, cells in frames.items()}


def _extent(sheet: bytes) -> tuple[int, int]:
    """The rows and columns that the reader would set memory aside for: up to the last value."""
    rows, columns = 0, b""
    for cell in re.finditer(
        rb"""<[\w:]*c\s[^<>]{0,99}?\br=["'](\w+?)(\d{1,12})["'][^<>/]*>""", sheet
    ):
        rows, columns = max(rows, int(cell[2])), max(columns, cell[1].upper().rjust(8))
    letters = columns.strip()[:8][::-1]
    return rows, sum((letter - 64) * 26**place for place, letter in enumerate(letters))
