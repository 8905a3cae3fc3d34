"""What the models that only rank have in common."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from settee.data import Profiles, Scale
from settee.models.base import Scorer
from settee.support.arrays import ALL, Columns, Floats, Sparse

_LEAST_STRENGTH = 0.05  # choosing an item says something, whatever came of it


@dataclass(frozen=True, eq=False)
class LinearScorer(Scorer):
    """Scores are linear in some description of a profile, so members blend before scoring.

    A profile that says nothing to the model gets the items' popularity.
    """

    popularity: Floats

    @abstractmethod
    def describe(self, profiles: Profiles) -> Floats | Sparse:
        """A row for each profile: all zeros where the model knows none of its items."""

    @abstractmethod
    def project(self, descriptions: Floats | Sparse, items: Columns) -> Floats:
        """Scores from descriptions."""

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        descriptions = self.describe(profiles)
        scores = self.project(descriptions, items)
        scores[abs(descriptions).sum(axis=1) == 0] = self.popularity[items]
        return scores

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats:
        descriptions = self.describe(profiles)
        scores = self.project(mix @ descriptions, items)
        silent = mix @ (abs(descriptions).sum(axis=1) == 0)
        scores[silent != 0] += np.outer(silent[silent != 0], self.popularity[items])
        return scores


def strengths(profiles: Profiles, scale: Scale) -> Sparse:
    """How far up the scale each rating lies, from nearly 0 to 1. Seen but unrated is half."""
    fractions = (profiles.ratings - np.float32(scale.low)) / np.float32(scale.span)
    fractions[np.isnan(fractions)] = 0.5
    return profiles.matrix(fractions.clip(_LEAST_STRENGTH, 1, out=fractions))
