"""The base class of the linear ranking models: ALS, EASE and item-kNN."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from settee.data import Profiles, Scale
from settee.models.base import Scorer
from settee.support.arrays import ALL, Columns, Floats, Sparse

_LEAST_STRENGTH = 0.05  # even a badly rated item was chosen, which is weak positive feedback


@dataclass(frozen=True, eq=False)
class LinearScorer(Scorer):
    """A scorer that is linear in an encoding of the profile, so members can be averaged first.

    A profile whose encoding is zero is scored by popularity.
    """

    popularity: Floats

    @abstractmethod
    def encode(self, profiles: Profiles) -> Floats | Sparse:
        """Encode each profile as a row, which is zero if the model knows none of its items."""

    @abstractmethod
    def decode(self, encoded: Floats | Sparse, items: Columns) -> Floats:
        """Map encoded profiles linearly to scores."""

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        encoded = self.encode(profiles)
        scores = self.decode(encoded, items)
        scores[abs(encoded).sum(axis=1) == 0] = self.popularity[items]
        return scores

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats:
        encoded = self.encode(profiles)
        scores = self.decode(mix @ encoded, items)
        cold = mix @ (abs(encoded).sum(axis=1) == 0)
        scores[cold != 0] += np.outer(cold[cold != 0], self.popularity[items])
        return scores


def strengths(profiles: Profiles, scale: Scale) -> Sparse:
    """Ratings as implicit-feedback weights, rescaled to at most 1. Seen but unrated is 0.5."""
    fractions = (profiles.ratings - np.float32(scale.low)) / np.float32(scale.span)
    fractions[np.isnan(fractions)] = 0.5
    return profiles.matrix(fractions.clip(_LEAST_STRENGTH, 1, out=fractions))
