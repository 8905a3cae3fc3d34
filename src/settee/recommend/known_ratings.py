"""The scorer behind `decide`: known ratings as they are, and a baseline for empty cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from settee.data import Dataset, Profiles, Scale
from settee.models import Scorer, stored
from settee.support.arrays import ALL, Columns, Floats

Missing = Literal["estimate", "drop", "error"]


@stored("known-ratings")
@dataclass(frozen=True, eq=False)
class KnownRatingsScorer(Scorer):
    """Estimates a rating as the member's own mean plus the item's bias.

    Like every rating predictor, it is overruled wherever the profile holds a rating.
    """

    mean: float  # of all ratings, for a member who has none
    item_bias: Floats
    scale: Scale
    missing: Missing

    on_scale = True

    @classmethod
    def fit(cls, data: Dataset, missing: Missing) -> "KnownRatingsScorer":
        known = data.profiles
        mean = float(known.ratings.mean())
        deviations = known.ratings - _means(known, mean)[known.rows]
        # Shrunk as if one more member were indifferent, so that a single rating is not all.
        counts = np.bincount(known.items, minlength=known.width) + 1
        bias = np.bincount(known.items, deviations, known.width) / counts
        return cls(mean, bias, data.scale, missing)

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        means = _means(profiles.rated(), self.mean)
        return self.scale.clip(means[:, None] + self.item_bias[items])


def _means(profiles: Profiles, default: float) -> Floats:
    sums = np.bincount(profiles.rows, profiles.ratings, len(profiles))
    return np.where(profiles.lengths > 0, sums / profiles.lengths.clip(min=1), default)
