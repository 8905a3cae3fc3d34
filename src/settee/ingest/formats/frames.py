"""Data frames, Parquet files and JSON records as a `RawTable`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from settee.ingest.formats.files import File
from settee.ingest.formats.table import Header, RawTable, check_cells, number_rows, sample_rows
from settee.support.errors import SetteeError, quoted

_JSON_DEPTH = 4


def read_frame(frame: Any, name: str) -> RawTable:
    """Read a polars or pandas frame."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        headings, cells = frame.columns, frame
    else:
        frame = frame.to_frame(frame.name or "rating") if frame.ndim == 1 else frame
        is_counter = frame.index.dtype.kind == "i" and not any(frame.index.names)
        is_all_numbers = all(kind.kind in "iuf" for kind in frame.dtypes)
        if not is_counter or (is_all_numbers and type(frame.index).__name__ != "RangeIndex"):
            frame = frame.reset_index(allow_duplicates=True)
        headings = [str(label) for label in frame.columns]
        cells = pl.DataFrame({str(n): _from_pandas(frame.iloc[:, n]) for n in range(len(headings))})
    rows = number_rows(cells, 1)
    return RawTable(name, sample_rows(cells), lambda *_: rows, Header(-1, headings), exact=True)


def _from_pandas(column: Any) -> pl.Series:
    """Convert a pandas column without needing pyarrow."""
    if getattr(column.dtype, "tz", None):
        return pl.Series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if column.dtype.kind in "biufmM" and (values := column.to_numpy()).dtype.kind != "O":
        kind = values.dtype.kind
        return pl.Series(values.astype(f"{kind}8[us]") if kind in "mM" else values)
    values = column.astype(object).where(column.notna(), None).tolist()
    return pl.Series([as_text(value) for value in values], dtype=pl.String)


def as_text(value: object) -> str | None:
    """Format a Python value as a cell. A list becomes Drama|Crime."""
    if isinstance(value, list | tuple):
        return "|".join(map(str, value))
    if value is None:
        return None
    text = f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def read_parquet(file: File) -> RawTable:
    try:
        return read_frame(pl.read_parquet(file.path or file.read(), glob=False), file.name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise SetteeError(f"{file.name} is not valid Parquet: {quoted(error)}.") from None


def read_json(text: str, name: str) -> RawTable:
    """Read a JSON list of rows, which may be nested under `response` and `data`."""
    try:
        rows = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise SetteeError(f"{name}, {where}: this is not JSON. {error.msg}.") from None
    except (RecursionError, ValueError):
        raise SetteeError(f"{name} nests too deeply, or holds too long a number.") from None
    facts = {}
    while isinstance(rows, dict):
        facts, rows = rows, rows.get("response", rows.get("data"))
    if not isinstance(rows, list):
        raise SetteeError(f"{name} holds no JSON list of rows.")
    return replace(read_records(rows, name), facts=facts)


def read_records(rows: Sequence[Any], name: str) -> RawTable:
    """Read a list of mappings. Nested keys are joined by dots."""
    if not all(isinstance(row, Mapping) for row in rows):
        raise SetteeError(f"Each row of {name} must map column names to values.")
    flat = [dict(_flatten(row, "", _JSON_DEPTH)) for row in rows]
    keys = dict.fromkeys((key for row in flat for key in row), pl.String)
    check_cells(name, len(flat), len(keys))
    frame = pl.DataFrame({key: [row.get(key) for row in flat] for key in keys}, keys)
    return replace(read_frame(frame, name), exact=False)


def _flatten(row: Mapping[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, str | None]]:
    for key, value in row.items():
        if not isinstance(value, Mapping):
            is_nested = isinstance(value, list) and any(isinstance(v, list | dict) for v in value)
            yield f"{prefix}{as_text(key)}", None if is_nested else as_text(value)
        elif depth:
            yield from _flatten(value, f"{prefix}{as_text(key)}.", depth - 1)
