"""Which items are alike, for reasons of the form "like a film that you loved"."""

from dataclasses import dataclass, field

import numpy as np

from settee.data import Dataset
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy

_AUDIENCE_SAMPLE, _NEIGHBOURS, _FEWEST_IN_COMMON = 150, 15, 2


@dataclass(frozen=True, eq=False)
class Likeness:
    """Items are alike when the same people have met them, and not disliked them."""

    data: Dataset
    _nearest: dict[int, Ints] = field(default_factory=dict)

    @lazy
    def sizes(self) -> Ints:
        return np.bincount(self.data.ratings.item, minlength=len(self.data.items))

    def most_like(self, item: int) -> Ints:
        """A few items, by falling cosine with this one."""
        if item not in self._nearest:
            rows = self.data.ratings.take(np.flatnonzero(self.data.ratings.item == item))
            audience = rows.who[self._is_content(rows.rating)]
            sample = audience[:: max(1, len(audience) // _AUDIENCE_SAMPLE)]
            met = self.data.profiles.take(sample)
            common = np.bincount(met.items[self._is_content(met.ratings)], minlength=item + 1)
            common[item] = 0
            others = np.flatnonzero(common >= _FEWEST_IN_COMMON)
            cosine: Floats = common[others] / np.sqrt(self.sizes[others])
            self._nearest[item] = others[np.argsort(-cosine, kind="stable")[:_NEIGHBOURS]]
        return self._nearest[item]

    def _is_content(self, ratings: Floats) -> Bools:
        return ~(ratings < (self.data.scale.midpoint if self.data.is_explicit else -np.inf))
