"""Sparse TF-IDF vectors of the items, with a block of columns for each field."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from settee.models.content.fields import FIELDS, NUMBERS, Field
from settee.support.arrays import ALL, Columns, Floats, Ints, Sparse, offsets
from settee.support.lazy import lazy
from settee.support.stored import stored

_CHUNK = 50_000  # items whose terms are held at once
_FEW_ITEMS = 500  # a word in so few items is never a stop word


@stored("item-vectors")
@dataclass(frozen=True, eq=False)
class ItemVectors:
    """What the catalogue says about each item. The vocabulary is fixed at the fit."""

    terms: Sparse  # items x terms
    numbers: Floats  # items x `moments`, as z-scores; NaN where one is missing
    vocabulary: dict[str, pl.DataFrame]  # each field's `term` and `idf`, in column order
    moments: dict[str, tuple[float, float]]  # each number's mean and standard deviation
    fitted_items: int
    added: pl.DataFrame | None = None  # the catalogue's rows for the items after those

    @classmethod
    def fit(cls, catalogue: pl.DataFrame) -> Self:
        vocabulary = {
            name: _count_terms(field, catalogue[name])
            for name, field in FIELDS.items()
            if name in catalogue.columns
        }
        vocabulary = {name: terms for name, terms in vocabulary.items() if len(terms)}
        moments = {}
        for name in (name for name in NUMBERS if name in catalogue.columns):
            known = NUMBERS[name](catalogue[name]).drop_nulls().to_numpy()
            if len(known) and np.ptp(known) > 0:
                moments[name] = float(known.mean()), float(known.std())
        terms, numbers = _encode_terms(catalogue, vocabulary), _encode_numbers(catalogue, moments)
        return cls(terms, numbers, vocabulary, moments, len(catalogue))

    def extended(self, catalogue: pl.DataFrame) -> Self:
        """Encode the items that are new since the fit. Gives `self` if they have not changed."""
        from scipy.sparse import vstack

        old = self.fitted_items
        added = catalogue[old:]
        if added.is_empty() or (self.added is not None and added.equals(self.added)):
            return self
        terms = vstack([self.terms[:old], _encode_terms(added, self.vocabulary)], format="csr")
        numbers = np.vstack([self.numbers[:old], _encode_numbers(added, self.moments)])
        return replace(self, terms=terms, numbers=numbers, added=added)

    def take(self, items: Columns) -> Sparse:
        """`terms[items]`, with no copy of all of them."""
        return self.terms if items is ALL else self.terms[items]

    def cosines(self, items: Ints, others: Columns) -> dict[str, Floats]:
        """For each field, the cosines of items x others."""
        from scipy.sparse import csr_array

        if not (self.vocabulary and len(items)):
            return {}
        # One product serves every field: each query is split into a column for each.
        queries = self.terms[items].tocoo()
        fields = np.searchsorted(self._starts, queries.col, "right") - 1
        weights = np.array([FIELDS[name].weight for name in self.vocabulary], np.float32)
        cells = queries.col, (fields * len(items) + queries.row).astype(np.int32)
        shape = self.terms.shape[1], len(weights) * len(items)
        products = self.take(others) @ csr_array((queries.data / weights[fields], cells), shape)
        return dict(zip(self.vocabulary, np.split(products.toarray().T, len(weights)), strict=True))

    @lazy
    def genre_rarity(self) -> Floats:
        """The summed idf of each item's genres."""
        start = self._starts[[*self.vocabulary].index("genres")]
        idf = self.vocabulary["genres"]["idf"]
        rarity: Floats = self.terms[:, start : start + len(idf)].sign() @ idf.to_numpy()
        return rarity

    @lazy
    def _starts(self) -> Ints:
        """Each field's first column."""
        return offsets(np.array([len(terms) for terms in self.vocabulary.values()]))


def _count_terms(field: Field, cells: pl.Series) -> pl.DataFrame:
    """The field's vocabulary, with each term's inverse document frequency."""
    cells = cells.drop_nulls()
    cells = cells.gather_every(1 + len(cells) // field.sample)
    counts = field.split(cells).group_by("term").agg(items=pl.col("row").n_unique())
    items = pl.col("items")
    kept = counts.filter(items >= field.fewest_items).top_k(field.most_terms, by=("items", "term"))
    is_stop_word = items > max(field.largest_share * len(cells), _FEW_ITEMS)
    idf = pl.when(is_stop_word).then(0).otherwise((len(cells) / items).log1p())
    return kept.sort("items", "term").select("term", idf=idf.cast(pl.Float32))


def _encode_terms(catalogue: pl.DataFrame, vocabulary: dict[str, pl.DataFrame]) -> Sparse:
    from scipy.sparse import csr_array, hstack, vstack

    def encode(rows: pl.DataFrame) -> Sparse:
        blocks = (_encode_field(name, rows, terms) for name, terms in vocabulary.items())
        return hstack([csr_array((len(rows), 0), dtype=np.float32), *blocks], format="csr")

    starts = range(0, max(len(catalogue), 1), _CHUNK)
    return vstack([encode(catalogue[start : start + _CHUNK]) for start in starts], format="csr")


def _encode_field(name: str, rows: pl.DataFrame, vocabulary: pl.DataFrame) -> Sparse:
    """Each row's terms, weighted by idf and scaled to the field's length."""
    from scipy.sparse import csr_array

    field, shape = FIELDS[name], (len(rows), len(vocabulary))
    if name not in rows.columns:
        return csr_array(shape, dtype=np.float32)
    found, idf = field.split(rows[name]), vocabulary["idf"].to_numpy()
    known = found.join(vocabulary.with_row_index("column"), "term")
    row, column = (known[axis].cast(pl.Int32).to_numpy() for axis in ("row", "column"))
    block = csr_array((np.ones(len(known), np.float32), (row, column)), shape)
    block.data = idf[block.indices]  # a repeated term counts once
    block.eliminate_zeros()
    # Terms too rare to have a column still count towards the length, or else two texts whose only
    # known word is "the" would have a cosine of 1.
    rare = np.bincount(found["row"], minlength=len(rows)) - np.bincount(row, minlength=len(rows))
    squares = block.power(2).sum(axis=1) + rare * idf.max() ** 2
    block.data *= np.sqrt(field.weight / np.repeat(squares, np.diff(block.indptr)))
    return block


def _encode_numbers(catalogue: pl.DataFrame, moments: dict[str, tuple[float, float]]) -> Floats:
    numbers = np.full((len(catalogue), len(moments)), np.nan, np.float32)
    for place, (name, (mean, spread)) in enumerate(moments.items()):
        if name in catalogue.columns:
            numbers[:, place] = (NUMBERS[name](catalogue[name]).to_numpy() - mean) / spread
    return numbers.clip(-5, 5)  # a mistyped number must not dominate
