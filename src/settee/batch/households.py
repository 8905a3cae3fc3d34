"""Shard ratings or logs that are split by household, and lay one shard over a model."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from settee.batch import parquet
from settee.catalogue.ages import member_ages
from settee.data import Dataset, ReadReport, Tables, extend
from settee.data.overlay import flatten
from settee.ingest import read_tables
from settee.ingest.schema.ages import check_ages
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
    stamps = list[object]([pl.__version__])  # its hash may change between versions
    joined: list[dict[Path, int]] = [{}]  # the rows of each file
    rows = 0
    for entry in entries:
        if rows >= SHARD_ROWS / 2:
            joined, rows = [*joined, {}], 0
        for file in _list_parquet(entry, source):
            if count := parquet.count_rows(file):
                joined[-1][file], rows = count, rows + count
            stamps.append((file.relative_to(source), file.stat().st_size, file.stat().st_mtime_ns))
    if rows < SHARD_ROWS / 10 and len(joined) > 1:  # alone, a few bad rows would fail the job
        rest = joined.pop()
        joined[-1] |= rest
    counts = [math.ceil(sum(files.values()) / SHARD_ROWS) for files in joined]
    shards = [
        Shard(tuple(files), number, count)
        for files, count in zip(joined, counts, strict=True)
        for number in range(count)
    ]
    if not shards:
        raise SetteeError(f"{source} holds no rows of Parquet.")
    return shards, stamps


def load_shard(rec: Recommender, shard: Shard) -> tuple[Recommender, pl.DataFrame, int]:
    """The model with this shard's people, their households, and the number of rows skipped."""
    try:
        scan = pl.concat(map(parquet.scan, shard.files), how="diagonal_relaxed")
        is_ours = pl.col("household").fill_null("").hash() % shard.out_of == shard.number
        read = scan.filter(is_ours).collect(engine="streaming")
        rows = read.drop_nulls(_IDS)
        members = _find_members(rows)
        data = extend(replace(rec.data, report=ReadReport()), _find_people(rows))
        add = _add_ratings if "item" in rows.columns else _add_log
        data, kept = add(data, rows.drop("age", "role", strict=False))
        if len(read) and not kept:
            raise SetteeError(" ".join([_NOTHING_USABLE, *data.report.notes]))
    except (SetteeError, OSError, pl.exceptions.PolarsError) as error:
        others = " or a file after it" if len(shard.files) > 1 else ""
        cause = str(error).partition("\n")[0][:300]
        raise SetteeError(f"{shard.files[0]}{others}: {cause}") from None
    return rec.with_data(data), members, len(read) - kept


def _find_members(rows: pl.DataFrame) -> pl.DataFrame:
    members = rows.select(_IDS).unique(maintain_order=True).rename({"household": "group"})
    shared = members["person"].filter(members["person"].is_duplicated())
    if 2 * len(shared) > len(members):
        raise SetteeError(
            f"{quoted(shared[0])} is in several households, as most members are, so strangers "
            "would be taken for one person. Give each person an id of their own, such as the "
            "household and the number together."
        )
    return members


def _find_people(rows: pl.DataFrame) -> Tables:
    """Each person, at the lowest age that any of their rows gives."""
    facts = rows.select(pl.selectors.by_name("person", "age", "role", require_all=False))
    people = Tables({"people": facts.unique(maintain_order=True)})["people"]
    check_ages([Tables({"people": people})])
    youngest = pl.col("age", "role").sort_by("least", nulls_last=True).first()
    by_person = people.with_columns(least=member_ages(people)).group_by(
        "person", maintain_order=True
    )
    return Tables({"people": by_person.agg(youngest)})


def _add_ratings(data: Dataset, rows: pl.DataFrame) -> tuple[Dataset, int]:
    """Also count the rows that are kept. An unknown item would be on offer in only one shard."""
    if data.is_explicit and "rating" not in rows.columns:
        raise SetteeError("The model has ratings, so add the column rating. Empty means only seen.")
    rows = rows.drop("household").filter(_is_known(pl.col("item"), data))
    if rows.is_empty():
        return data, 0
    ratings = read_tables(ratings=rows, scale=data.scale)["ratings"]
    return extend(data, Tables({"ratings": ratings})), ratings.n_unique(["person", "item"])


def _add_log(data: Dataset, rows: pl.DataFrame) -> tuple[Dataset, int]:
    """As `_add_ratings`. Only the rows that stay after cleaning count as kept, once each."""
    zone = LogRules.of(data.table("log_rules")).zone
    for local in rows.select(pl.selectors.starts_with(parquet.LOCAL)):
        times = to_utc(local, zone)[0].alias(name := local.name.removeprefix(parquet.LOCAL))
        rows = rows.with_columns(times.fill_null(rows.get_column(name, default=times)))
    rows = rows.drop(pl.selectors.starts_with(parquet.LOCAL))
    views = Tables({"views": rows})["views"]
    views, report = clean_views(views, data.table("guide"), zone, ReadReport())
    views, data = views.remove(~_is_known(pl.col("series"), data)), replace(data, report=report)
    if views.is_empty():
        return data, 0
    return flatten(LiveData(data).add(Tables({"views": views}), is_clean=True).data), len(views)


def _is_known(item: pl.Expr, data: Dataset) -> pl.Expr:
    return item.is_in(data.items.names.implode())


def _list_parquet(entry: Path, source: Path) -> list[Path]:
    """Without the hidden files and the markers, such as _SUCCESS, that Spark and Hive leave."""
    files = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
    return [
        file
        for file in files
        if not file.is_dir()
        and not any(name.startswith((".", "_")) for name in file.relative_to(source).parts)
    ]
