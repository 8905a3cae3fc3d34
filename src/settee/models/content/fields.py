"""The catalogue's columns as terms (words, names, genres, periods) and as numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.catalogue.genres import split_genres
from settee.support.arrays import Bools

# Columns that say more about an item than its genres and year do.
DETAILS = ("overview", "cast", "directors", "keywords", "collection", "votes", "public_rating")

_LONGEST_TEXT = 1500  # characters that are read of an overview
_PERIODS = ((3, 0), (6, 1), (12, 0), (12, 6), (24, 3))  # length and offset, in years


@dataclass(frozen=True)
class Field:
    """How one column is split into terms, and how much they count."""

    split: Callable[[pl.Series], pl.DataFrame]  # gives a `row, term` table
    weight: float  # the squared length of this field's part of an item's vector
    fewest_items: int = 2  # a rarer term gets no column
    most_terms: int = 200_000  # the commonest are kept
    largest_share: float = 1  # a term that a larger share of the items have is a stop word
    sample: int = 2_000_000  # items from which the vocabulary is taken


def _explode(lists: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"term": lists}).with_row_index("row").explode("term").drop_nulls()


def _split_names(cells: pl.Series) -> pl.DataFrame:
    return _explode(split_genres(cells)).with_columns(pl.col("term").str.to_lowercase())


def _split_text(cells: pl.Series) -> pl.DataFrame:
    """Words, and pairs of adjacent words."""
    text = cells.cast(pl.String).str.head(_LONGEST_TEXT).str.to_lowercase()
    words, row, term = _explode(text.str.extract_all(r"\w\w+")), pl.col("row"), pl.col("term")
    pairs = words.with_columns(term=term + " " + term.shift(-1)).filter(row == row.shift(-1))
    return pl.concat([words, pairs])


def _split_periods(cells: pl.Series) -> pl.DataFrame:
    """Overlapping periods of several lengths, so that nearer years share more terms."""
    years = pl.DataFrame({"year": _to_number(cells).cast(pl.Int16, strict=False).cast(pl.Int32)})
    years = years.with_row_index("row").drop_nulls()
    return pl.concat(
        years.select("row", term=(pl.col("year") + offset) // length * len(_PERIODS) + place)
        for place, (length, offset) in enumerate(_PERIODS)
    )


FIELDS = {
    "genres": Field(_split_names, 0.04, fewest_items=1),
    "year": Field(_split_periods, 0.1),
    "cast": Field(_split_names, 0.35),
    "directors": Field(_split_names, 0.2),
    "keywords": Field(_split_names, 0.5),
    "collection": Field(_split_names, 0.3),
    "overview": Field(_split_text, 4, most_terms=40_000, largest_share=0.25, sample=50_000),
}


def _to_number(cells: pl.Series) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite(), None)


def _log(counts: pl.Series) -> pl.Series:
    return _to_number(counts).clip(lower_bound=0).log1p()


# Numbers by column. More is written, and more names are listed, about better-known items.
NUMBERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "votes": _log,
    "public_rating": _to_number,
    "overview": lambda text: _log(text.cast(pl.String).str.len_chars()),
    "cast": lambda names: _log(split_genres(names).list.len().replace(0, None)),
}


def find_detailed(catalogue: pl.DataFrame) -> Bools:
    """Mark the items of which the catalogue says more than their genres and year."""
    detailed = np.zeros(len(catalogue), bool)
    for name in set(DETAILS).intersection(catalogue.columns):
        detailed |= catalogue[name].is_not_null().to_numpy()
    return detailed


def has_details(catalogue: pl.DataFrame) -> bool:
    return bool(find_detailed(catalogue).any())
