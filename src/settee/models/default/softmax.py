"""A softmax over items whose score is quadratic in the features, fitted by Newton's method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from settee.support.arrays import Floats
from settee.support.stored import stored
from settee.support.threads import in_parallel

# The ridge on a weight and on a product's weight: a fixed part, and one that fades with the data.
RIDGE = np.array([0.001, 0.003])
TREND_RIDGE = np.array([0.01, 0.1])  # however many choose, a few hits in each cut are the evidence
_SMALL_DATA_RIDGE = np.array([5.0, 30.0])
_LEAST_SPREAD = 0.5  # so that a feature that hardly varies is not blown up
_CELLS = 8192  # candidates that are worked on at once, to stay in the cache
_VALUES = 2**18  # features x candidates that are scored at once; with fewer, threads queue up
_STEPS, _HALVINGS, _SETTLED = 20, 12, 1e-3


@dataclass(frozen=True, eq=False)
class Choices:
    """Occasions on which something was chosen from a set of candidates."""

    features: Floats  # features x occasions x candidates
    chosen: Floats  # occasions x candidates: how much each choice counts, else 0
    offsets: Floats  # the log of how many items a candidate stands for; -inf for padding


@stored("choice-utility")
@dataclass(frozen=True, eq=False)
class Utility:
    """The score `linear . x + x' quadratic x`, where x is the features within their bounds."""

    linear: Floats
    quadratic: Floats
    bounds: Floats  # 2 x features: inputs are clipped, as a quadratic extrapolates badly

    @classmethod
    def of(cls, linear: Floats) -> "Utility":
        """A plain weighted sum."""
        count = len(linear)
        bounds = np.repeat(np.array([[-np.inf], [np.inf]], np.float32), count, axis=1)
        return cls(linear.astype(np.float32), np.zeros((count, count), np.float32), bounds)

    def __call__(self, features: Floats) -> Floats:
        """One score for each cell of `features[0]`."""
        flat = features.reshape(len(features), -1)
        scores = np.empty(flat.shape[1], np.float32)
        step = _VALUES // len(features)
        for first in range(0, len(scores), step):
            cells = slice(first, first + step)
            bounded = flat[:, cells].clip(*self.bounds[:, :, None])
            slopes = self.quadratic @ bounded
            slopes += self.linear[:, None]
            np.einsum("sc,sc->c", slopes, bounded, out=scores[cells])
        return scores.reshape(features.shape[1:])


def fit_utility(blocks: Sequence[Choices], prior: Floats, ridge: Floats = RIDGE) -> Utility:
    """Maximise the likelihood, with a ridge towards the linear weights `prior`."""
    if not blocks:
        return Utility.of(prior)
    centre, spread, bounds = _summary(blocks)
    standard = [
        replace(block, features=(block.features - centre[:, None, None]) / spread[:, None, None])
        for block in _rebatched(blocks)
    ]
    count, pairs = len(prior), np.triu_indices(len(prior))
    start = np.append(prior * spread, np.zeros(len(pairs[0])))
    weights = _newton(standard, start, ridge)

    quadratic = np.zeros((count, count))
    quadratic[pairs] = weights[count:]
    quadratic /= np.outer(spread, spread)
    linear = weights[:count] / spread - (quadratic + quadratic.T) @ centre
    return Utility(linear.astype(np.float32), quadratic.astype(np.float32), bounds)


def ridges(features: int, choices: float, fixed: Floats = RIDGE) -> Floats:
    """The penalty on each weight, per choice: first the features', then their products'."""
    return np.repeat(
        fixed + _SMALL_DATA_RIDGE / choices, [features, features * (features + 1) // 2]
    )


def _rebatched(blocks: Sequence[Choices]) -> Iterator[Choices]:
    """The same occasions, in blocks of a size that suits the cache."""
    for width in sorted({block.chosen.shape[1] for block in blocks}):
        alike = [block for block in blocks if block.chosen.shape[1] == width]
        features = np.concatenate([block.features for block in alike], axis=1)
        chosen = np.concatenate([block.chosen for block in alike])
        offsets = np.concatenate([block.offsets for block in alike])
        step = max(_CELLS // width, 1)
        for first in range(0, len(chosen), step):
            rows = slice(first, first + step)
            yield Choices(features[:, rows], chosen[rows], offsets[rows])


def _summary(blocks: Sequence[Choices]) -> tuple[Floats, Floats, Floats]:
    """Each feature's mean, spread and bounds. One that never varied keeps its prior, unbounded."""
    values = np.hstack([block.features[:, np.isfinite(block.offsets)] for block in blocks])
    low, high = values.min(axis=1), values.max(axis=1)
    spread = np.maximum(values.std(axis=1), _LEAST_SPREAD)
    margin = np.where(high > low, spread, np.inf)
    return values.mean(axis=1), spread, np.array([low - margin, high + margin], np.float32)


def _newton(blocks: Sequence[Choices], start: Floats, fixed: Floats) -> Floats:
    total = sum(float(block.chosen.sum()) for block in blocks)
    ridge = total * ridges(len(blocks[0].features), total, fixed)

    def loss(weights: Floats) -> float:
        misfit = sum(in_parallel(lambda block: _likelihood(weights, block)[0], blocks))
        return misfit + float(ridge @ (weights - start) ** 2) / 2

    weights, best = start, loss(start)
    for _ in range(_STEPS):
        gradient, hessian = ridge * (weights - start), np.diag(ridge)
        for slope, curvature in in_parallel(partial(_derivatives, weights), blocks):
            gradient += slope
            hessian += curvature
        step = np.linalg.solve(hessian, gradient)
        for _ in range(_HALVINGS):
            if (tried := loss(weights - step)) < best:
                break
            step /= 2
        else:
            break
        weights, best = weights - step, tried
        if gradient @ step < _SETTLED * total:
            break
    return weights


def _likelihood(weights: Floats, block: Choices) -> tuple[float, Floats]:
    """The negative log-likelihood of a block, and each candidate's probability."""
    count = len(block.features)
    utility = Utility.of(weights[:count])
    utility.quadratic[np.triu_indices(count)] = weights[count:]
    scores = utility(block.features)
    odds = scores + block.offsets
    top = odds.max(axis=1, keepdims=True)
    odds = np.exp((odds - top).clip(min=-60))  # smaller numbers would slow the products down
    sums = odds.sum(axis=1, keepdims=True)
    return float((block.chosen * (top + np.log(sums) - scores)).sum(dtype=np.float64)), odds / sums


def _derivatives(weights: Floats, block: Choices) -> tuple[Floats, Floats]:
    _, chances = _likelihood(weights, block)
    terms = _with_products(block.features)
    terms -= np.einsum("toc,oc->to", terms, chances)[:, :, None]
    flat = terms.reshape(len(terms), -1)
    gradient = -(flat @ block.chosen.ravel())
    flat *= np.sqrt(chances * block.chosen.sum(axis=1, keepdims=True)).ravel()
    return gradient, flat @ flat.T


def _with_products(features: Floats) -> Floats:
    """The features, then their products in the order of `triu_indices`."""
    count = len(features)
    terms = np.empty((count * (count + 3) // 2, *features.shape[1:]), np.float32)
    terms[:count] = features
    place = count
    for first in range(count):
        np.multiply(features[first], features[first:], out=terms[place : place + count - first])
        place += count - first
    return terms
