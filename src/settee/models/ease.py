"""EASE: each item as a ridge regression on all the others (Steck 2019)."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.linalg.inverse import invert
from settee.models.linalg.layout import unsigned_indices
from settee.models.linalg.matmul import sparse_matmul
from settee.models.linear import LinearScorer
from settee.models.memory import check_memory
from settee.models.popular import popularity
from settee.support.arrays import Columns, Floats, Ints, Sparse
from settee.support.errors import SetteeError, check_range
from settee.support.stored import stored
from settee.support.threads import over_ranges

_WORTH_COMPILING = 3_000_000  # co-occurrences; below this, scipy finishes before numba loads
_ROWS_A_JOB = 256


@MODELS.register("ease")
@dataclass(frozen=True)
class EASE:
    """Item-to-item weights in closed form, from who chose what. Ratings are not read.

    Memory grows with the square of the items; `items` keeps only that many of the most popular.
    """

    regularization: float = 250.0
    items: int | None = None

    def __post_init__(self) -> None:
        check_range("regularization", self.regularization, 1e-4, 10**9)
        if self.items is not None:
            check_range("items", self.items, 1, whole=True)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        shares = popularity(data)
        kept = np.sort(np.argsort(-shares, kind="stable")[: self.items])
        kept = kept[shares[kept] > 0]
        weights = ease_weights(_interactions(data.profiles, kept), self.regularization)
        return EASEScorer(shares, kept, weights)


@stored("ease")
@dataclass(frozen=True, eq=False)
class EASEScorer(LinearScorer):
    kept: Ints  # the items that have weights; the others score 0
    weights: Floats

    def encode(self, profiles: Profiles) -> Sparse:
        return _interactions(profiles, self.kept)

    def decode(self, encoded: Sparse, items: Columns) -> Floats:
        if len(self.kept) == len(self.popularity):
            return sparse_matmul(encoded, self.weights, items)
        places = np.full(len(self.popularity), -1)
        places[self.kept] = np.arange(len(self.kept))
        places = places[items]
        scores = np.zeros((encoded.shape[0], len(places)), np.float32)
        scores[:, places >= 0] = sparse_matmul(encoded, self.weights, places[places >= 0])
        return scores


def ease_weights(chosen: Sparse, regularization: float) -> Floats:
    """EASE's item-to-item weights for a binary CSR matrix. A row's scores are `row @ weights`."""
    height, width = chosen.shape
    by_people = 2 * height < width
    check_memory(
        4 * width * (width + (3 * height if by_people else 4 * _ROWS_A_JOB)),
        f"ease on {width:,} items",
        "Keep only the most popular ones, as in ease:items=10000, or use als or item-knn.",
    )
    if by_people:
        weights = _woodbury_precision(chosen, regularization)
    else:
        weights = _precision(chosen, regularization)
    factors = -1 / weights.diagonal()

    def rescale(start: int, stop: int) -> None:
        weights[start:stop] *= factors

    over_ranges(rescale, width, _ROWS_A_JOB)
    np.fill_diagonal(weights, 0)
    return weights


def _interactions(profiles: Profiles, kept: Ints) -> Sparse:
    return profiles.matrix() if len(kept) == profiles.width else profiles.matrix()[:, kept]


def _precision(chosen: Sparse, regularization: float) -> Floats:
    """The inverse of X'X + regularization I."""
    gram = _gram(chosen)
    np.fill_diagonal(gram, gram.diagonal() + regularization)
    try:
        invert(gram)
    except np.linalg.LinAlgError:
        raise SetteeError(
            f"ease cannot solve this data with regularization={regularization:g}. Raise it."
        ) from None
    return gram


def _woodbury_precision(chosen: Sparse, regularization: float) -> Floats:
    """`_precision` up to a factor, by the Woodbury identity, which inverts only rows x rows."""
    columns = chosen.T.tocsr()
    precision = _precision(columns, regularization)
    parts = over_ranges(lambda start, stop: columns[start:stop] @ precision, columns.shape[0], 1024)
    solved = np.ascontiguousarray(-np.concatenate(parts).T)
    whole = np.empty((columns.shape[0],) * 2, np.float32)

    def multiply(start: int, stop: int) -> None:
        whole[start:stop] = sparse_matmul(columns[start:stop], solved)

    over_ranges(multiply, len(whole), _ROWS_A_JOB)
    np.fill_diagonal(whole, np.maximum(whole.diagonal() + 1, 1e-7))
    return whole


def _gram(chosen: Sparse) -> Floats:
    """The Gram matrix X'X. Only its lower triangle is sure to be filled."""
    width = chosen.shape[1]
    if np.square(np.diff(chosen.indptr), dtype=float).sum() < _WORTH_COMPILING:
        small: Floats = (chosen.T @ chosen).toarray(order="C")
        return small
    from settee.models.kernels.gram import count_pairs

    gram = np.zeros((width, width), np.float32)
    cells = unsigned_indices(chosen if chosen.has_sorted_indices else chosen.sorted_indices())
    rows_in_cache = max(32, (1 << 18) // width)
    over_ranges(lambda start, stop: count_pairs(*cells, gram, start, stop), width, rows_in_cache)
    return gram
