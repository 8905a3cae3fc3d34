"""The scorer behind `decide`: known ratings as they are, and a baseline for empty cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from settee.data import Profiles, Scale
from settee.models import Scorer, stored
from settee.support.arrays import ALL, Columns, Floats
from settee.support.lazy import lazy

Missing = Literal["estimate", "drop", "error"]


@stored("known-ratings")
@dataclass(frozen=True, eq=False)
class KnownRatingsScorer(Scorer):
    """Estimates a rating as the member's own mean plus the item's bias.

    Like every rating predictor, it is overruled wherever the profile holds a rating.
    """

    table: Profiles
    scale: Scale
    missing: Missing

    on_scale = True

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        return self.scale.clip(self._means(profiles.rated())[:, None] + self._item_bias[items])

    @lazy
    def _item_bias(self) -> Floats:
        """Each item's mean deviation from its raters' means, shrunk by adding 1 to the count."""
        table = self.table
        deviations = table.ratings - self._means(table)[table.rows]
        counts = np.bincount(table.items, minlength=table.width)
        bias: Floats = np.bincount(table.items, deviations, table.width) / (counts + 1)
        return bias

    def _means(self, profiles: Profiles) -> Floats:
        """Each profile's mean rating, or the table's for one with no rating."""
        sums = np.bincount(profiles.rows, profiles.ratings, len(profiles))
        means: Floats = sums / profiles.lengths.clip(min=1)
        means[profiles.lengths == 0] = self.table.ratings.mean()
        return means


def is_complete(profiles: Profiles) -> bool:
    return len(profiles.items) == len(profiles) * profiles.width
