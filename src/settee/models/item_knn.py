"""Item-based collaborative filtering with cosine similarity."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles, Scale
from settee.models.base import MODELS, Scorer
from settee.models.linalg.layout import take_columns
from settee.models.linalg.neighbours import NeighbourSearch, transpose_keys
from settee.models.linear import LinearScorer, strengths
from settee.models.popular import popularity
from settee.support.arrays import Columns, Floats, Sparse
from settee.support.errors import check_range
from settee.support.stored import stored


@MODELS.register("item-knn")
@dataclass(frozen=True)
class ItemKNN:
    """Scores an item by its similarity to those of its `k` nearest items that are in the profile.

    Similarity is the cosine of the binary interaction vectors. The profile's items are weighted by
    rating, and the weights sum to 1.
    """

    k: int = 100

    def __post_init__(self) -> None:
        check_range("k", self.k, 1, whole=True)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        profiles = data.profiles
        norms = np.sqrt(np.bincount(profiles.items, minlength=profiles.width).clip(min=1))
        by_person = profiles.matrix((1 / norms)[profiles.items])
        search = NeighbourSearch(by_person.T.tocsr(), by_person, binary=True)
        similar = transpose_keys(search.all_nearest(self.k, "items", ordered=False))
        return ItemNeighbours(popularity(data), similar, data.scale)


@stored("item-knn")
@dataclass(frozen=True, eq=False)
class ItemNeighbours(LinearScorer):
    similar: Sparse  # column j holds the cosines of item j's nearest
    scale: Scale

    def encode(self, profiles: Profiles) -> Sparse:
        is_neighbour = self.similar.indptr[profiles.items + 1] > self.similar.indptr[profiles.items]
        voting = profiles.keep(is_neighbour)
        votes = strengths(voting, self.scale)
        votes.data /= votes.sum(axis=1)[voting.rows]
        return votes

    def decode(self, encoded: Sparse, items: Columns) -> Floats:
        return take_columns((encoded @ self.similar).toarray(), items)
