"""The popularity baseline, which the ranking models also use for an empty profile."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.support.arrays import ALL, Columns, Floats, Sparse
from settee.support.errors import check_choice
from settee.support.stored import stored

_ENOUGH_HISTORY = 100  # rows of group history; with fewer, people's rows are counted


@MODELS.register("popular")
@dataclass(frozen=True)
class Popular:
    """Ranks items by how often people, or groups, have chosen them."""

    among: str = "auto"

    def __post_init__(self) -> None:
        check_choice("choice of among", self.among, ("auto", "people", "groups"))

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        plenty = len(data.history) >= max(_ENOUGH_HISTORY, len(data.items))
        if self.among == "groups" or (self.among == "auto" and plenty):
            counts = np.bincount(data.history.item, minlength=len(data.items))
            return Popularity((counts / counts.max(initial=1)).astype(np.float32))
        return Popularity(popularity(data))


@stored("popularity")
@dataclass(frozen=True, eq=False)
class Popularity(Scorer):
    shares: Floats

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        return np.tile(self.shares[items], (len(profiles), 1))

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats:
        return np.outer(mix.sum(axis=1), self.shares[items])


def popularity(data: Dataset) -> Floats:
    """The share of people who have each item; of history rows, where nobody has any."""
    rows, total = (
        (data.ratings, len(data.people)) if len(data.ratings) else (data.history, len(data.history))
    )
    return (np.bincount(rows.item, minlength=len(data.items)) / max(total, 1)).astype(np.float32)
