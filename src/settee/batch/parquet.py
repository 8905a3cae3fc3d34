"""Read a Parquet file of households' rows with the tidy names and types, whoever wrote it."""

import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from settee.data import SCHEMAS, TIME
from settee.ingest.schema.ages import may_mark_children
from settee.ingest.schema.headings import find_columns
from settee.ingest.values import cells
from settee.support.errors import SetteeError, quoted

LOCAL = "local "  # before the name of a log's time that has no zone
_HIVE_KEY = re.compile(r"([^/\\=]+)=([^/\\]+)[/\\]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def count_rows(file: Path) -> int:
    """Count from the footer, and check the columns unless the file is empty."""
    try:
        if count := int(_open(file).select(pl.len()).collect().item()):
            scan(file)
    except pl.exceptions.PanicException:
        advice = "If its times have an offset such as +05:30, write them in UTC."
        raise SetteeError(f"{file} has a type that cannot be read. {advice}") from None
    except pl.exceptions.PolarsError as error:
        raise SetteeError(f"{file} cannot be read as Parquet: {quoted(error)}.") from None
    return count


def scan(file: Path) -> pl.LazyFrame:
    """The columns that a batch reads: from the file, or else from its Hive folders."""
    rows = _open(file)
    types, folders = rows.collect_schema(), dict(_HIVE_KEY.findall(str(file)))
    table = "views" if "start" in _find_roles(types, "views") else "ratings"
    columns: dict[str, tuple[pl.Expr, pl.DataType]] = {
        role: (pl.lit(unquote(folders[name])).replace(_HIVE_NULL, None), pl.String())
        for role, name in _find_roles(folders, table).items()
        if role != "time"  # date=... is the day of an export
    }
    columns |= {role: (pl.col(n), types[n]) for role, n in _find_roles(types, table).items()}
    _check_roles(file, columns, [*types, *folders])
    return rows.select(_convert(file, role, *columns[role]) for role in columns)


def _find_roles(headings: Collection[str], table: str) -> dict[str, str]:
    """The heading of each column of `table`, and of the household, the age and the role."""
    names, keys = list(headings), list(map(cells.key, headings))
    wanted = {"views": ("household",), "people": ("age", "role"), table: SCHEMAS[table]}
    return {
        role: names[position]
        for kind, roles in wanted.items()
        for role, position in find_columns(keys, kind).items()
        if role in roles
    }


def _check_roles(file: Path, roles: Collection[str], headings: list[str]) -> None:
    if "start" not in roles and "item" not in roles:
        raise SetteeError(f"{file} needs the column item, for ratings, or start, for a log.")
    for role in ("household", "person", "end" if "start" in roles else "item"):
        if role not in roles:
            raise SetteeError(f"{file} needs the column {role}.")
    if "age" not in roles and (name := next(filter(may_mark_children, headings), None)):
        raise SetteeError(
            f"{file} has no column age, and {quoted(name)} may say who is a child. If it holds "
            "ages, name it age. If not, add a column age, which may be empty for adults."
        )


def _convert(file: Path, role: str, column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if role in ("start", "end"):
        if not isinstance(kind, pl.Datetime):
            raise SetteeError(f"{file} needs the column {role}, as timestamps.")
        if kind.time_zone is None:
            return column.dt.cast_time_unit("us").alias(LOCAL + role)
    if role in ("start", "end", "time"):
        return (column.cast(TIME) if kind.is_temporal() else column).alias(role)
    if kind.is_nested() or kind == pl.Binary:
        raise SetteeError(f"{file} needs the column {role} as text or numbers, not as {kind}.")
    if role in ("age", "rating") and kind.is_numeric():
        return column.cast(pl.Float64).fill_nan(None).alias(role)
    text = cells.float_ids(column) if kind.is_float() else column.cast(pl.String)
    if not kind.is_numeric():
        text = pl.when(text.str.contains(r"\S")).then(text)
    return (text.cast(pl.Float64) if role == "age" else text).alias(role)


def _open(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)
