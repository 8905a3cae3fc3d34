"""Which items are alike: by what they are, helped by who liked both."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from settee.data import Dataset
from settee.models.base import Scorer
from settee.models.content.vectors import ItemVectors
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, column_count
from settee.support.budget import checkpoint
from settee.support.lazy import lazy

ALIKE = 0.5  # from this similarity up, it is true to say that one item is like another

# How much of each kind of evidence would, on its own, make two items of the same genres alike.
_ENOUGH_COSINE = {
    "overview": 0.05,
    "keywords": 0.2,
    "cast": 0.35,
    "directors": 1.0,
    "collection": 0.3,
    "year": 3.0,
}
_ENOUGH_GENRES = 4.5  # the summed idf of the shared genres: two or three usual ones
_ENOUGH_AUDIENCE = 0.27  # the correlation of who liked each item
_NO_SHARED_GENRE, _UNKNOWN_GENRES = 0.35, 0.75  # the most that such a pair can reach
_AUDIENCE_SAMPLE, _SHRINKAGE = 200, 5  # people
_CELLS = 2**21  # compared at once
_NEIGHBOURS = 200  # items whose audiences are remembered for each item


@dataclass(frozen=True, eq=False)
class ItemSimilarity:
    """The agreement of two items' genres, times the evidence that the items are related.

    Evidence comes from the catalogue and from the people who liked both. Genres cap it, so a
    shared audience cannot make a cartoon like a thriller.
    """

    vectors: ItemVectors
    _audiences: "_Audiences"

    @classmethod
    def of(cls, data: Dataset, scorer: Scorer | None = None) -> Self:
        """Reads the catalogue, unless `scorer` has done so already, as the default model has."""
        vectors = (scorer and scorer.item_vectors()) or ItemVectors.fit(data.catalogue)
        return cls(vectors.extended(data.catalogue), _Audiences(data))

    def extended(self, data: Dataset) -> Self:
        """This similarity for `data`, which has gained rows and items. New rows are not read."""
        return replace(self, vectors=self.vectors.extended(data.catalogue))

    def between(self, items: Ints, others: Columns = ALL) -> Floats:
        """Items x others, from 0 to 1. Ask once, for a few `items` and many `others`."""
        items, width = np.asarray(items, np.intp), self.vectors.terms.shape[0]
        cosines = self.vectors.cosines(items, others)
        evidence = np.zeros((len(items), column_count(others, width)), np.float32)
        for row, item in zip(evidence, items.tolist(), strict=True):
            row += (self._audiences.correlations(item, width)[others] / _ENOUGH_AUDIENCE) ** 2
        for name in filter(cosines.__contains__, _ENOUGH_COSINE):
            evidence += (cosines[name] / _ENOUGH_COSINE[name]) ** 2
        agreement: Floats | float = _UNKNOWN_GENRES
        if (genres := cosines.get("genres")) is not None:
            rarity = self.vectors.genre_rarity
            evidence += genres**2 * rarity[items, None] / _ENOUGH_GENRES
            shared = _NO_SHARED_GENRE + (1 - _NO_SHARED_GENRE) * np.sqrt(genres.clip(max=1))
            agreement = np.where(np.outer(rarity[items], rarity[others]) > 0, shared, agreement)
        similarity: Floats = agreement * evidence / (1 + evidence)
        similarity[items[:, None] == np.arange(width)[others]] = 1
        return similarity

    def nearest_of(self, items: Ints) -> Floats:
        """How alike each item of the catalogue is to the nearest of `items`."""
        likeness = np.zeros(self.vectors.terms.shape[0], np.float32)
        step = max(1, _CELLS // len(likeness))
        for start in range(0, len(items), step):
            checkpoint()
            likeness = np.maximum(likeness, self.between(items[start : start + step]).max(axis=0))
        return likeness


@dataclass(frozen=True, eq=False)
class _Audiences:
    """Who met each item and did not dislike it."""

    data: Dataset
    _nearest: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)

    def correlations(self, item: int, width: int) -> Floats:
        """How far each item's audience overlaps this one's beyond chance; 0 outside the best."""
        if item not in self._nearest:
            self._nearest[item] = self._find_nearest(item)
        others, values = self._nearest[item]
        row = np.zeros(width, np.float32)
        row[others] = values
        return row

    def _find_nearest(self, item: int) -> tuple[Ints, Floats]:
        rows = self.data.ratings.take(np.flatnonzero(self.data.ratings.item == item))
        audience = rows.who[self._not_disliked(rows.rating)]
        sample = audience[:: 1 + len(audience) // _AUDIENCE_SAMPLE]
        met = self.data.profiles.take(sample)
        common = np.bincount(met.items[self._not_disliked(met.ratings)])
        others = np.flatnonzero(common > 1)
        products = len(audience) * self._sizes[others].astype(np.float64)
        excess = common[others] * len(audience) / max(len(sample), 1)
        excess -= products / len(self.data.people)
        values = excess.clip(min=0) / (np.sqrt(products) + _SHRINKAGE)
        best = np.argsort(-values, kind="stable")[:_NEIGHBOURS]
        return others[best].astype(np.int32), values[best].astype(np.float32)

    @lazy
    def _sizes(self) -> Ints:
        rows = self.data.ratings
        return np.bincount(
            rows.item[self._not_disliked(rows.rating)], minlength=len(self.data.items)
        )

    def _not_disliked(self, ratings: Floats) -> Bools:
        return ~(ratings < (self.data.scale.midpoint if self.data.is_explicit else -np.inf))
