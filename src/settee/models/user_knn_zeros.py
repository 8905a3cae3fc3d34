"""User-based collaborative filtering over whole vectors, in which an unrated item is 0."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import Scorer
from settee.models.linalg.layout import row_sums, take_columns
from settee.models.linalg.neighbours import NeighbourSearch, unpack
from settee.support.arrays import ALL, Columns, Floats, Sparse
from settee.support.stored import stored


@stored("user-knn-zeros")
@dataclass(frozen=True, eq=False)
class ZeroFilledNeighbours(Scorer):
    """`user-knn:unrated=zero`. Every neighbour has an opinion of every item."""

    on_scale = True
    unrated_is_zero = True

    search: NeighbourSearch
    ratings: Sparse  # people x items
    k: int

    @classmethod
    def fit(cls, data: Dataset, k: int) -> "ZeroFilledNeighbours":
        people = data.profiles.rated()
        rows = _pearson_rows(people, sign=1)
        search = NeighbourSearch(rows, rows.T.tocsr(), precision="float32")
        return cls(search, people.matrix(people.ratings), k)

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        from scipy.sparse import csr_array

        profiles = profiles.rated()
        keys = self.search.nearest(_pearson_rows(profiles, sign=-1), profiles.people, self.k)
        neighbours, similarities = unpack(keys)
        row, place = np.nonzero(similarities)
        weights = similarities[row, place] / similarities.sum(axis=1)[row]
        shape = len(profiles), self.ratings.shape[0]
        cells = row.astype(np.int32), neighbours[row, place].astype(np.int32)
        scores: Floats = (csr_array((weights, cells), shape=shape) @ self.ratings).toarray()
        if (alone := ~similarities.any(axis=1)).any():
            scores[alone] = self.ratings.sum(axis=0) / max(shape[1], 1)
        own_mean = row_sums(profiles.starts, profiles.ratings) / profiles.width
        scores += (own_mean - scores.mean(axis=1))[:, None].astype(np.float32)
        return take_columns(scores, items)


def _pearson_rows(profiles: Profiles, sign: int) -> Sparse:
    """Sparse rows whose dot products, between opposite signs, are Pearson correlations.

    Centring would fill the zeros, so one extra column carries the product of the means.
    """
    from scipy.sparse import csr_array, hstack

    values = profiles.ratings.astype(np.float64)
    mean_term = row_sums(profiles.starts, values) / np.sqrt(profiles.width)
    variance = row_sums(profiles.starts, values**2) - mean_term**2
    scale = np.where(variance > 1e-9, variance, np.inf) ** -0.5
    extra = csr_array((sign * mean_term * scale)[:, None])
    return hstack([profiles.matrix(values * scale[profiles.rows]), extra], "csr")
