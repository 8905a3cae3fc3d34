"""Merge successive guides: a later one replaces the programmes whose time it fills."""

from dataclasses import replace

import polars as pl

from settee.data import Tables, merge_rows
from settee.ingest.parsed import ParsedSource
from settee.viewing.cleaning import describe_series, drop_superseded
from settee.viewing.ratings import drop_derived


def with_latest_guide(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Drop from each source the programmes that a later source's guide replaces."""
    kept, later = [], Tables()
    for part in reversed(parts):
        if "guide" in part.tables:
            part = _supersede(part, later["guide"]) if "guide" in later else part
            later += Tables({"guide": part.tables["guide"]})
        kept.append(part)
    return kept[::-1]


def add_tables(earlier: Tables, later: Tables) -> Tables:
    """Concatenate. A guide's or a log's certificate joins an earlier one, so it cannot lower it."""
    known, aired = earlier["items"], later["items"]
    if ("guide" in later or "views" in later) and "age_limit" in known and "age_limit" in aired:
        columns = pl.col("item").alias("series"), pl.col("age_limit").cast(pl.String)
        given = aired.select(columns).drop_nulls()
        stated = merge_rows(known.select(columns), "series").drop_nulls()
        if len(stated := stated.filter(pl.col("series").is_in(given["series"].implode()))):
            given = given.join(stated, "series", "semi", maintain_order="left")
            later += Tables({"items": describe_series(pl.concat([stated, given]))})
    return earlier + later


def _supersede(part: ParsedSource, later: pl.DataFrame) -> ParsedSource:
    standing = drop_superseded(part.tables["guide"], later)
    if "views" in part.tables and not standing.equals(part.tables["guide"]):
        # Only the old guide can identify the ratings that an earlier import derived from it.
        part = replace(part, tables=drop_derived(part.tables))
    return part.keep_rows("guide", standing, "a programme whose time a later guide fills")
