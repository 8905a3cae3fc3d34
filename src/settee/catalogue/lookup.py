"""What is known about a table's items, which it may call by their titles."""

from dataclasses import replace

import polars as pl

from settee.catalogue.ages import age_limits
from settee.data import merged

_PAIR = pl.Schema({"item": pl.String, "other": pl.String, "is_certain": pl.Boolean})


def catalogue_of(ids: pl.Series, items: pl.DataFrame) -> pl.DataFrame:
    """A row of `items` for each of `ids`, in order, with a title."""
    items = merged(items, "item")
    own = ids.to_frame().join(items, "item", "left", maintain_order="left")
    others = items.join(own, "item", "anti", maintain_order="left")
    if len(others) and len(untitled := own.filter(pl.col("title").is_null())):
        own = _with_namesakes(own, untitled, others)
    return own.with_columns(pl.col("title").fill_null(pl.col("item")))


def _with_namesakes(
    own: pl.DataFrame, untitled: pl.DataFrame, others: pl.DataFrame
) -> pl.DataFrame:
    """A sure match gives its title. Of all that an item could be, the strictest age limit holds."""
    from settee.catalogue.matching import Catalogue, described  # ingest is slow to import

    catalogue, pairs = Catalogue(), []
    for row in described(others):
        catalogue.add(row, row.id)
    for row, found, is_certain in catalogue.match(list(described(untitled))):
        candidates = found or catalogue.near(replace(row, year=None))
        pairs += [(row.id, candidate.id, is_certain) for candidate in candidates]
    facts = others.select("title", other="item", limit=_limits(others))
    met = pl.DataFrame(pairs, _PAIR, orient="row").join(facts, "other")
    title, limit = pl.col("title").filter("is_certain").first(), pl.col("limit").max()
    met = own.select("item").join(
        met.group_by("item").agg(title, limit), "item", "left", maintain_order="left"
    )
    return own.with_columns(
        title=own["title"].fill_null(met["title"]),
        age_limit=pl.max_horizontal(_limits(own), met["limit"]),
    )


def _limits(items: pl.DataFrame) -> pl.Expr:
    limits = age_limits(items)
    return pl.lit(0.0 if limits is None else limits)
