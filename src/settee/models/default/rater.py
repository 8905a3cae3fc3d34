"""Predicted ratings: biased MF, helped by what items are and by who else chose them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.als import ALS
from settee.models.biased_mf import BiasedMF, RatingFactors
from settee.models.fold_in import fingerprints
from settee.support.arrays import Floats, Ints
from settee.support.threads import over_ranges

_TRAIT, _FAME = 0.9, 0.3  # how far a person may lean towards a tag or ALS factor, and popularity
_FACTORS = 31
_PERSON_VOTES, _ITEM_VOTES, _RIDGE = 2, 3, 10.0
_ROUNDS = 3
_PEOPLE_A_JOB = 1024


def fit_rater(data: Dataset, tags: Iterable[Floats], seed: int, *, everyone: bool) -> RatingFactors:
    """With `everyone`, each person's factors are worked out now and not when they are asked for."""
    profiles, rated = data.profiles, data.profiles.rated()
    counts = np.bincount(rated.items, minlength=rated.width)
    traits = _traits(profiles, tags, counts, seed)
    expected = _expected(rated, traits, counts)
    surprises = replace(profiles, ratings=profiles.ratings - expected[profiles.items])
    plain = BiasedMF(_FACTORS).factorise(surprises, data.scale.midpoint, seed)

    # The strongest directions among the factors and the traits keep scoring as cheap as plain MF.
    described = np.hstack([plain.items[:, 1:], traits])
    gram = (described.T * np.sqrt(counts)) @ described
    strongest = np.linalg.eigh(gram)[1][:, -_FACTORS:].astype(np.float32)
    items = np.hstack([plain.items[:, :1], described @ strongest])
    rater = replace(
        plain,
        people=np.empty((0, items.shape[1]), np.float32),
        items=items,
        biases=plain.biases + expected / plain.spread,
        fingerprints=plain.fingerprints[:0],
    )
    if not (everyone and len(profiles)):
        return rater
    people = over_ranges(
        lambda start, stop: rater.vectors(profiles.take(np.arange(start, stop))),
        len(profiles),
        _PEOPLE_A_JOB,
    )
    return replace(rater, people=np.vstack(people), fingerprints=fingerprints(profiles))


def _traits(profiles: Profiles, tags: Iterable[Floats], counts: Ints, seed: int) -> Floats:
    """Items x traits, centred on the item in an average row."""
    factors = ALS().factorise(profiles.matrix(), seed).columns
    directions = factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-9)
    fame = np.log1p(counts, dtype=np.float32)[:, None]
    traits = np.hstack([_TRAIT * np.hstack([directions, *map(np.sqrt, tags)]), _FAME * fame])
    traits -= counts @ traits / max(counts.sum(), 1)
    return traits


def _expected(rated: Profiles, traits: Floats, counts: Ints) -> Floats:
    """How far above the mean each item's traits alone put it: all there is for a rare item."""
    ratings = rated.ratings - rated.ratings.sum(dtype=np.float64) / max(len(rated.items), 1)
    weights = _ITEM_VOTES / (counts + _ITEM_VOTES)  # one item's ratings are not independent
    gram = (traits.T * (counts * weights)) @ traits + _RIDGE * np.eye(traits.shape[1])
    expected = np.zeros(rated.width)
    for _ in range(_ROUNDS):
        left = np.bincount(rated.rows, ratings - expected[rated.items], len(rated))
        biases = left / (rated.lengths + _PERSON_VOTES)
        totals = np.bincount(rated.items, ratings - biases[rated.rows], rated.width)
        expected = traits @ np.linalg.solve(gram, (totals * weights) @ traits)
    return expected.astype(np.float32)
