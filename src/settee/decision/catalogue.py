"""What is known about a table's items, which it may call by their titles."""

import polars as pl

from settee.data import Tables, merged
from settee.social import age_limits
from settee.support.errors import SetteeError, quoted, some_of


def catalogue_of(ids: pl.Series, tables: Tables) -> pl.DataFrame:
    """A row for each of `ids`, in order, with a title."""
    rows = merged(tables["items"], "item")
    own = ids.to_frame().join(rows, "item", "left", maintain_order="left")
    others = rows.join(own, "item", "anti", maintain_order="left")
    if len(others) and own["title"].has_nulls():
        ages_matter = age_limits(others) is not None and tables["people"]["age"].count() > 0
        found = _matched(own.filter(pl.col("title").is_null()), others, ages_matter)
        more = others.with_columns(
            pl.col("item").replace_strict(found, default=None, return_dtype=pl.List(pl.String))
        )
        more = more.explode("item").drop_nulls("item")
        own = merged(pl.concat([own, more]), "item")
    return own.with_columns(pl.col("title").fill_null(pl.col("item")))


def _matched(
    untitled: pl.DataFrame, others: pl.DataFrame, ages_matter: bool
) -> dict[str, list[str]]:
    """For each of `others`, the items that mean it."""
    from settee.ingest.matching import Catalogue, described  # ingest is slow to import

    catalogue = Catalogue()
    meaning: dict[str, list[str]] = {}
    for row in described(others):
        catalogue.add(row, row.id)
    for row, candidates, is_certain in catalogue.match(list(described(untitled))):
        if is_certain:
            meaning.setdefault(candidates[0].id, []).append(row.id)
        elif candidates and ages_matter:
            raise SetteeError(
                f"{quoted(row.label)} could be {some_of([item.label for item in candidates])}. "
                "Give its year, so that the right age limit applies."
            )
    return meaning
