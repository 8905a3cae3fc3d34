"""Shard ratings or logs that are split by household, and lay one shard over a model."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from settee.data import Dataset, ReadReport, Tables, extend
from settee.data.overlay import flatten
from settee.ingest import read_tables
from settee.recommend import Recommender
from settee.support.errors import SetteeError, quoted
from settee.viewing import to_utc
from settee.viewing.cleaning import clean_views
from settee.viewing.rules import LogRules
from settee.viewing.updates import LiveData

SHARD_ROWS = 500_000  # sets a worker's memory
_IDS = "household", "person"
_NOTHING_USABLE = "No row is both sound and about an item or a channel that the model knows."


class Shard(NamedTuple):
    """The households of some files whose ids hash to `number`, modulo `out_of`."""

    files: tuple[Path, ...]
    number: int = 0
    out_of: int = 1


def plan_shards(source: Path) -> tuple[list[Shard], list[object]]:
    """Join small parts and split large ones, reading only the files' footers.

    A part is a file or a subfolder of `source`. Also returns what identifies the files' content.
    """
    source = source.resolve()
    entries = sorted(source.iterdir()) if source.is_dir() else [source]
    shards, stamps = [], list[object]([pl.__version__])  # its hash may change between versions
    files, rows = list[Path](), 0
    for entry in entries:
        for file in _list_parquet(entry, source):
            rows += _count_rows(file)
            files.append(file)
            stamps.append((file.name, file.stat().st_size, file.stat().st_mtime_ns))
        if rows >= SHARD_ROWS / 2 or (rows and entry is entries[-1]):
            count = math.ceil(rows / SHARD_ROWS)
            shards += [Shard(tuple(files), number, count) for number in range(count)]
            files, rows = [], 0
    if not shards:
        raise SetteeError(f"{source} holds no rows of Parquet.")
    return shards, stamps


def load_shard(rec: Recommender, shard: Shard) -> tuple[Recommender, pl.DataFrame, int]:
    """The model with this shard's people, their households, and the number of rows skipped."""
    try:
        scan = pl.concat(map(_scan, shard.files), how="diagonal_relaxed")
        is_ours = pl.col("household").fill_null("").hash() % shard.out_of == shard.number
        read = scan.filter(is_ours).collect(engine="streaming")
        rows = read.drop_nulls(_IDS)
        members = rows.select(_IDS).unique(maintain_order=True).rename({"household": "group"})
        data = replace(rec.data, report=ReadReport())
        if "age" in rows.columns:
            people = rows.group_by("person", maintain_order=True).agg(pl.min("age"))
        else:
            people = members.select("person").unique(maintain_order=True)
        data, rows = extend(data, Tables({"people": people})), rows.drop("age", strict=False)
        data, kept = (_add_log if "start" in rows.columns else _add_ratings)(data, rows)
        if len(read) and not kept:
            raise SetteeError(" ".join([_NOTHING_USABLE, *data.report.notes]))
    except (SetteeError, OSError, pl.exceptions.PolarsError) as error:
        others = " or a file after it" if len(shard.files) > 1 else ""
        raise SetteeError(f"{shard.files[0]}{others}: {str(error)[:300]}") from None
    return rec.with_data(data), members, len(read) - kept


def _add_ratings(data: Dataset, rows: pl.DataFrame) -> tuple[Dataset, int]:
    """Also count the rows that are kept. An unknown item would be on offer in only one shard."""
    rows = rows.drop("household").filter(_is_known(pl.col("item"), data))
    if rows.is_empty():
        return data, 0
    ratings = read_tables(ratings=rows, scale=data.scale)["ratings"]
    return extend(data, Tables({"ratings": ratings})), len(rows)


def _add_log(data: Dataset, rows: pl.DataFrame) -> tuple[Dataset, int]:
    """As `_add_ratings`. Only the rows that stay after cleaning count as kept, once each."""
    zone = LogRules.of(data.table("log_rules")).zone
    naive = rows.select(pl.selectors.datetime(time_zone=None))
    rows = rows.with_columns(to_utc(times, zone)[0].alias(times.name) for times in naive)
    views = Tables({"views": rows})["views"]
    views, report = clean_views(views, data.table("guide"), zone, ReadReport())
    views, data = views.remove(~_is_known(pl.col("series"), data)), replace(data, report=report)
    if views.is_empty():
        return data, 0
    return flatten(LiveData(data).add(Tables({"views": views}), is_clean=True).data), len(views)


def _is_known(item: pl.Expr, data: Dataset) -> pl.Expr:
    return item.cast(pl.String).is_in(data.items.names.implode())


def _list_parquet(entry: Path, source: Path) -> list[Path]:
    """Without the hidden files and the markers, such as _SUCCESS, that Spark and Hive leave."""
    files = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
    return [
        file
        for file in files
        if not file.is_dir()
        and not any(name.startswith((".", "_")) for name in file.relative_to(source).parts)
    ]


def _count_rows(file: Path) -> int:
    try:
        scan = _scan(file)
        columns = set(scan.collect_schema())
        if not ("item" in columns or "start" in columns):
            raise SetteeError(f"{file} needs the column item, for ratings, or start, for a log.")
        for edge in ("start", "end") if "start" in columns else ():
            if not isinstance(scan.collect_schema().get(edge), pl.Datetime):
                raise SetteeError(f"{file} needs the column {edge}, as timestamps.")
        return int(scan.select(pl.len()).collect().item())
    except pl.exceptions.PolarsError as error:
        raise SetteeError(f"{file} cannot be read as Parquet: {quoted(error)}.") from None


def _scan(file: Path) -> pl.LazyFrame:
    scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    columns = scan.collect_schema().names()
    if "household" not in columns and (named := re.search(r"\bhousehold=([^/\\]+)", str(file))):
        scan = scan.with_columns(household=pl.lit(unquote(named[1])))  # a Hive partition
    elif missing := [name for name in _IDS if name not in columns]:
        raise SetteeError(f"{file} needs the column {missing[0]}.")
    return scan.with_columns(pl.col(_IDS).cast(pl.String))
