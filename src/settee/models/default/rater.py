"""The default model's predicted ratings: biased MF with side information about the items."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import Scorer
from settee.models.biased_mf import BiasedMF, RatingFactors
from settee.models.content.regression import ContentRegression
from settee.models.content.vectors import ItemVectors
from settee.models.fold_in import fingerprints
from settee.support.arrays import ALL, Columns, Floats, Ints
from settee.support.stored import stored
from settee.support.threads import over_ranges

_TRAIT, _POPULARITY = 0.9, 0.3  # the scale of a tag or an ALS factor, and of log popularity
_FACTORS = 31
_PERSON_VOTES, _ITEM_VOTES, _RIDGE = 2, 3, 10.0
_CONTENT_VOTES = 5  # an item with this many ratings takes half of its vector from its content
_ROUNDS = 3
_PEOPLE_A_JOB = 1024


def fit_factors(
    data: Dataset, tags: Iterable[Floats], als_items: Floats, seed: int
) -> RatingFactors:
    """Item factors that include their tags, ALS factors and popularity. People are folded in."""
    profiles, rated = data.profiles, data.profiles.rated()
    counts = np.bincount(rated.items, minlength=rated.width)
    traits = _traits(als_items, tags, counts)
    baseline = _baseline(rated, traits, counts)
    residuals = replace(profiles, ratings=profiles.ratings - baseline[profiles.items])
    plain = BiasedMF(_FACTORS).factorise(residuals, data.scale.midpoint, seed)

    # The principal components of the factors and the traits keep scoring as cheap as plain MF.
    combined = np.hstack([plain.items[:, 1:], traits])
    gram = (combined.T * np.sqrt(counts)) @ combined
    components = np.linalg.eigh(gram)[1][:, -_FACTORS:].astype(np.float32)
    items = np.hstack([plain.items[:, :1], combined @ components])
    return replace(
        plain,
        people=np.empty((0, items.shape[1]), np.float32),
        items=items,
        biases=plain.biases + baseline / plain.spread,
        fingerprints=plain.fingerprints[:0],
    )


@stored("content-ratings")
@dataclass(frozen=True, eq=False)
class ContentRatings(Scorer):
    """Rating factors that reach unrated and new items, by a regression from what they are."""

    on_scale = True

    factors: RatingFactors
    vectors: ItemVectors
    regression: ContentRegression  # onto an item's bias and factors

    @classmethod
    def fit(
        cls, factors: RatingFactors, data: Dataset, vectors: ItemVectors, seed: int, *, blend: bool
    ) -> Self:
        """With `blend`, items with few ratings move towards what the regression predicts."""
        counts = np.bincount(data.profiles.rated().items, minlength=len(data.items))
        own = factors.item_parameters()
        regression = ContentRegression.fit(vectors, own, np.flatnonzero(counts), seed)
        if blend:
            shares = (_CONTENT_VOTES / (_CONTENT_VOTES + counts)).astype(np.float32)
            own += shares[:, None] * (regression.predict(vectors) - own)
        return cls(factors.with_items(own), vectors, regression)

    def with_people(self, profiles: Profiles) -> Self:
        """Fold everyone in now, and not each time that they are asked for."""
        people = over_ranges(
            lambda start, stop: self.factors.vectors(profiles.take(np.arange(start, stop))),
            len(profiles),
            _PEOPLE_A_JOB,
        )
        cached = np.vstack([self.factors.people, *people])
        factors = replace(self.factors, people=cached, fingerprints=fingerprints(profiles))
        return replace(self, factors=factors)

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        return self.factors.score(profiles, items)

    def extended(self, data: Dataset, fitted_items: int) -> Self:
        """A new item starts from the regression, and is then folded in from its own ratings."""
        if fitted_items == len(data.items):
            return self
        vectors, old = self.vectors.extended(data.catalogue), fitted_items
        rows = data.ratings.from_item(old)
        raters = Profiles.of(
            rows.item - old, rows.who, rows.rating, (len(data.items) - old, len(data.people))
        )
        new = self.factors.fold_in_items(raters, self.regression.predict(vectors, slice(old, None)))
        return replace(self, factors=self.factors.with_items(new, old), vectors=vectors)


def _traits(als_items: Floats, tags: Iterable[Floats], counts: Ints) -> Floats:
    """Items x traits, centred on the item in an average row."""
    directions = als_items / np.maximum(np.linalg.norm(als_items, axis=1, keepdims=True), 1e-9)
    popularity = _POPULARITY * np.log1p(counts, dtype=np.float32)[:, None]
    traits = np.hstack([_TRAIT * np.hstack([directions, *map(np.sqrt, tags)]), popularity])
    traits -= counts @ traits / max(counts.sum(), 1)
    return traits


def _baseline(rated: Profiles, traits: Floats, counts: Ints) -> Floats:
    """Each item's bias as a ridge regression on its traits, alternated with the people's biases."""
    ratings = rated.ratings - rated.ratings.sum(dtype=np.float64) / max(len(rated.items), 1)
    weights = _ITEM_VOTES / (counts + _ITEM_VOTES)  # one item's ratings are not independent
    gram = (traits.T * (counts * weights)) @ traits + _RIDGE * np.eye(traits.shape[1])
    baseline = np.zeros(rated.width)
    for _ in range(_ROUNDS):
        left = np.bincount(rated.rows, ratings - baseline[rated.items], len(rated))
        biases = left / (rated.lengths + _PERSON_VOTES)
        totals = np.bincount(rated.items, ratings - biases[rated.rows], rated.width)
        baseline = traits @ np.linalg.solve(gram, (totals * weights) @ traits)
    return baseline.astype(np.float32)
