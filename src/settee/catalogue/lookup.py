"""Look up the items of a table of ratings in a catalogue, by id or by title."""

from dataclasses import replace

import polars as pl

from settee.catalogue.ages import age_limits
from settee.catalogue.index import TitleIndex
from settee.catalogue.matching import Matcher
from settee.data import merge_rows

_PAIR = pl.Schema({"item": pl.String, "other": pl.String, "is_certain": pl.Boolean})


def catalogue_of(ids: pl.Series, items: pl.DataFrame) -> pl.DataFrame:
    """Select a row of `items` for each of `ids`, in order, each with a title."""
    items = merge_rows(items, "item")
    own = ids.to_frame().join(items, "item", "left", maintain_order="left")
    others = items.join(own, "item", "anti", maintain_order="left")
    if len(others) and len(untitled := own.filter(pl.col("title").is_null())):
        own = _fill_from_matches(own, untitled, others)
    return own.with_columns(pl.col("title").fill_null(pl.col("item")))


def _fill_from_matches(
    own: pl.DataFrame, untitled: pl.DataFrame, others: pl.DataFrame
) -> pl.DataFrame:
    """Take the title of a certain match, and the strictest age limit of all the candidates."""
    rows, pairs = TitleIndex(untitled).records(), []
    matcher = Matcher(TitleIndex(others), rows)
    for row, found, is_certain in matcher.match(rows):
        candidates = found or matcher.near(replace(row, year=None))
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
