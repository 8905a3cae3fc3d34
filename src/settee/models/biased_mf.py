"""Biased matrix factorisation: a global mean, person and item biases, and latent factors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.fold_in import cached_or_fold_in, fingerprints
from settee.models.linalg import ridge
from settee.models.linalg.layout import aligned_zeros, item_rows
from settee.support.arrays import ALL, Columns, Floats, Ints, Sparse
from settee.support.progress import track
from settee.support.stored import stored
from settee.support.threads import in_parallel

_BASE_RIDGE = 5.0
_BIAS_INPUT = 1.5  # the bias's constant input; above 1, biases are regularised less than factors


@MODELS.register("biased-mf")
@dataclass(frozen=True)
class BiasedMF:
    """Alternating least squares on standardised ratings, so one set of options fits any scale.

    A person or item with n ratings has a ridge of 5 + `regularization` x n.
    """

    factors: int = 31  # with the bias, a whole number of vector registers
    iterations: int = 8
    regularization: float = 0.06

    def __post_init__(self) -> None:
        ridge.check_options(self.factors, self.iterations, self.regularization)

    def fit(self, data: Dataset, seed: int = 0) -> "RatingFactors":
        return self.factorise(data.profiles, data.scale.midpoint, seed)

    def factorise(self, profiles: Profiles, midpoint: float, seed: int = 0) -> "RatingFactors":
        """Row p of `profiles` is person p. `midpoint` is the prediction if nothing is rated."""
        rated = profiles.rated()
        mean = float(rated.ratings.mean(dtype=np.float64)) if len(rated.items) else midpoint
        spread = float(rated.ratings.std(dtype=np.float64)) if len(rated.items) else 0.0
        spread = spread or 1.0
        ratings = _standardised(rated, mean, spread)
        width = 1 + min(self.factors, *ratings.shape)
        people, items = ridge.initial_factors(ratings.shape, width, seed)
        items[:, 0] = 0
        by_person, by_item = in_parallel(
            lambda matrix: _regressions(matrix.tocsr(), self.regularization), (ratings, ratings.T)
        )
        for _ in track(range(self.iterations), "Fitting biased-mf", self.iterations):
            _half_sweep(by_person, people, items, ridge.QUICK_STEPS)
            _half_sweep(by_item, items, people, ridge.QUICK_STEPS)
        _half_sweep(by_person, people, items, ridge.FINAL_STEPS)
        return RatingFactors(
            people[:, :width].copy(),
            *_as_inputs(items[:, :width]),
            mean,
            spread,
            self.regularization,
            fingerprints(profiles),
        )


@stored("biased-mf")
@dataclass(frozen=True, eq=False)
class RatingFactors(Scorer):
    """A rating is `mean + spread * (people @ items.T + biases)`."""

    on_scale = True

    people: Floats  # the first column is each person's bias
    items: Floats
    biases: Floats
    mean: float
    spread: float
    regularization: float
    fingerprints: Ints

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        ratings: Floats = (self.vectors(profiles) * self.spread) @ item_rows(self.items, items).T
        ratings += self.biases[items] * self.spread + self.mean
        return ratings

    def vectors(self, profiles: Profiles) -> Floats:
        """Each profile's bias and factors."""
        return cached_or_fold_in(profiles, self.fingerprints, self.people, self._fold_in)

    def item_parameters(self) -> Floats:
        """A new array of each item's bias, then its factors."""
        return np.column_stack([self.biases, self.items[:, 1:]])

    def with_items(self, parameters: Floats, first: int = 0) -> Self:
        """The same model with other items from `first` on, as `item_parameters` gives them."""
        inputs, biases = _as_inputs(parameters)[0], np.append(self.biases[:first], parameters[:, 0])
        if np.array_equal(inputs, self.items[first:]):  # spare copying a large catalogue
            return replace(self, biases=biases)
        items = aligned_zeros((len(biases), inputs.shape[1]))
        items[:first], items[first:] = self.items[:first], inputs
        return replace(self, items=items, biases=biases)

    def fold_in_items(self, raters: Profiles, prior: Floats) -> Floats:
        """Parameters for new items, shrunk towards `prior`. `raters` is items x people.

        Someone who is new since the fit counts as an average person.
        """
        rated = raters.rated()
        people = np.zeros((len(rated.items), prior.shape[1]), np.float32)  # one for each rating
        known = rated.items < len(self.people)
        people[known] = self.people[rated.items[known]]
        inputs, offsets = _as_inputs(people)
        offsets += prior[rated.rows, 0] + (inputs * prior[rated.rows])[:, 1:].sum(axis=1)
        cells = replace(rated, items=np.arange(len(people), dtype=np.int32), width=len(people))
        ratings = _standardised(cells, self.mean, self.spread)
        change = _regressions(ratings, self.regularization).solve(inputs, offsets)
        change[:, 0] *= _BIAS_INPUT
        return prior + change

    def _fold_in(self, profiles: Profiles) -> Floats:
        ratings = _standardised(profiles.rated(), self.mean, self.spread)
        return _regressions(ratings, self.regularization).solve(self.items, self.biases)


def _standardised(rated: Profiles, mean: float, spread: float) -> Sparse:
    return rated.matrix((rated.ratings - mean) / spread)


def _regressions(ratings: Sparse, regularization: float) -> ridge.RidgeProblems:
    ridges = (_BASE_RIDGE + regularization * np.diff(ratings.indptr)).astype(np.float32)
    return ridge.RidgeProblems(ratings, np.ones_like(ratings.data), ratings.data, ridges)


def _as_inputs(vectors: Floats) -> tuple[Floats, Floats]:
    """Split factors into regression inputs, with a constant in the bias column, and the biases."""
    inputs = aligned_zeros(vectors.shape)
    inputs[:] = vectors
    inputs[:, 0] = _BIAS_INPUT
    return inputs, _BIAS_INPUT * vectors[:, 0]


def _half_sweep(regressions: ridge.RidgeProblems, free: Floats, fixed: Floats, steps: int) -> None:
    inputs, biases = _as_inputs(fixed)

    def refine(rows: slice) -> None:
        regressions.refine(rows, free[rows], inputs, biases, steps)

    list(in_parallel(refine, regressions.jobs))
