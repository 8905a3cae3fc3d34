"""Item-based collaborative filtering: more like what you liked."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles, Scale
from settee.models.base import MODELS, Scorer
from settee.models.linalg.layout import take_columns
from settee.models.linalg.neighbours import Search, unpack
from settee.models.linear import LinearScorer, strengths
from settee.models.popular import popularity
from settee.support.arrays import Columns, Floats, Sparse, offsets
from settee.support.errors import check_range
from settee.support.stored import stored


@MODELS.register("item-knn")
@dataclass(frozen=True)
class ItemKNN:
    """An item scores its cosines with those of its `k` nearest items that are in the profile.

    Cosines are of who chose what. Better rated items have more say, and every profile's items
    have the same say in all.
    """

    k: int = 100

    def __post_init__(self) -> None:
        check_range("k", self.k, 1, whole=True)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        from scipy.sparse import csr_array

        profiles = data.profiles
        lengths = np.sqrt(np.bincount(profiles.items, minlength=profiles.width).clip(min=1))
        by_person = profiles.matrix((1 / lengths)[profiles.items])
        keys = Search(by_person.T.tocsr(), by_person).all_nearest(self.k, "items")
        others, cosines = unpack(keys[keys > 0])
        starts = offsets(np.count_nonzero(keys, axis=1)).astype(np.int32)
        similar = csr_array((cosines, others.view(np.int32), starts), (profiles.width,) * 2)
        return ItemNeighbours(popularity(data), similar.T.tocsr(), data.scale)


@stored("item-knn")
@dataclass(frozen=True, eq=False)
class ItemNeighbours(LinearScorer):
    similar: Sparse  # column j holds the cosines of item j's nearest
    scale: Scale

    def describe(self, profiles: Profiles) -> Sparse:
        is_neighbour = self.similar.indptr[profiles.items + 1] > self.similar.indptr[profiles.items]
        voting = profiles.keep(is_neighbour)
        votes = strengths(voting, self.scale)
        votes.data /= votes.sum(axis=1)[voting.rows]
        return votes

    def project(self, descriptions: Sparse, items: Columns) -> Floats:
        return take_columns((descriptions @ self.similar).toarray(), items)
