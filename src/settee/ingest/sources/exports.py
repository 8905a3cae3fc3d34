"""Turns the columns that an export's reader returns into tidy tables, with unmatched items."""

import polars as pl

from settee.catalogue.index import IDENTITY
from settee.catalogue.titles import YEAR
from settee.data import Tables
from settee.ingest.sources import Source
from settee.ingest.sources.base import ENTRY
from settee.ingest.values.dates import after
from settee.ingest.values.sheet import Sheet


def read_export(sheet: Sheet, source: Source, person: str) -> Tables:
    sheet.scale = source.scale
    sheet.skip_summaries()
    declared = source.read(sheet)
    rows = pl.DataFrame({"item": pl.int_range(len(sheet), eager=True)}).with_columns(
        pl.lit(values).alias(name) for name, values in {"person": person, **declared}.items()
    )
    kinds = {**ENTRY, **dict.fromkeys(IDENTITY, pl.String())}
    rows = rows.with_columns(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in kinds.items()
    )
    is_named = pl.any_horizontal(pl.col("title", "imdb", "tmdb", "isbn").is_not_null())
    entries = _number_items(rows.filter(is_named, pl.col("person").is_not_null()))
    report = sheet.report.skip("no title or no person", len(rows) - len(entries))
    described = [name for name in entries.columns if name not in ENTRY]
    frames = {"items": entries.select(described).unique("item", keep="first", maintain_order=True)}
    if "start" in declared:
        end = after(entries["start"], entries["seconds"])
        frames["views"] = entries.select("person", "start", "episode", end=end, series="item")
    else:
        wanted = pl.col("wanted").fill_null(False)
        seen = pl.col("seen").fill_null(pl.col("rating").is_not_null() | ~wanted)
        frames["ratings"] = entries.filter(seen).select("person", "item", "rating", "time")
        frames["watchlist"] = entries.filter(wanted).select("person", "item")
    return Tables(frames, report, source.scale)


def _number_items(rows: pl.DataFrame) -> pl.DataFrame:
    """Normalise years and IMDb ids, and give one item number to rows that agree in them all."""
    year = pl.col("year").str.replace_all(r"[\s,.](\d{3})$", "$1").cast(pl.Float64, strict=False)
    year = year.cast(pl.Int64, strict=False).replace(0, None)
    rows = rows.with_columns(
        year=year.fill_null(pl.col("title").str.extract(YEAR).cast(pl.Int64, strict=False)),
        imdb="tt" + pl.col("imdb").str.extract(r"^(?:tt)?([0-9]+)(?:\.0)?$").str.zfill(7),
    )
    return rows.with_columns(pl.col("item").first().over(IDENTITY).cast(pl.String))
