"""Look up the items of a table of ratings in a catalogue, by id or by title."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.catalogue.ages import age_limits, certified_ages
from settee.catalogue.certificates import ADULT
from settee.catalogue.genres import item_genres
from settee.catalogue.index import TitleIndex
from settee.catalogue.matching import Matcher
from settee.data import merge_rows

_PAIR = pl.Schema(
    {"item": pl.String, "other": pl.String, "is_certain": pl.Boolean, "fits": pl.Boolean}
)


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
    """Take a certain match's title, and the strictest candidate's age limit and genres."""
    rows, pairs = TitleIndex(untitled).records(), []
    matcher = Matcher(TitleIndex(others), rows)
    for match in matcher.match(rows):
        candidates = match.candidates or matcher.near(replace(match.row, year=None))
        fits = bool(match.candidates)
        pairs += [(match.row.id, other.id, match.is_certain, fits) for other in candidates]
    limits = age_limits(others)
    facts = others.select(
        "title",
        other="item",
        genres=item_genres(others).list.join("|").replace("", None),
        limit=certified_ages(others),
        # Unrated is withheld from every child, but from no adult.
        strictness=pl.lit(0.0 if limits is None else np.nan_to_num(limits, nan=ADULT - 0.5)),
    )
    met = pl.DataFrame(pairs, _PAIR, orient="row").join(facts, "other").sort("strictness")
    met = own.select("item").join(
        met.unique("item", keep="last"), "item", "left", maintain_order="left"
    )
    # A namesake from another year is a reason to withhold an item, but never to offer it.
    met = met.with_columns(
        genres=pl.when(pl.col("fits") | (pl.col("strictness") > 0)).then("genres"),
        limit=pl.when("fits").then("limit").when(pl.col("limit") > 0).then(ADULT),
    )
    genres = item_genres(own).list.join("|").replace("", None)
    own = own.with_columns(genres=genres.fill_null(met["genres"]))
    return own.with_columns(
        title=own["title"].fill_null(met["title"].set(~met["is_certain"].fill_null(False), None)),
        age_limit=pl.Series(np.fmax(certified_ages(own), met["limit"].to_numpy())).fill_nan(None),
    )
