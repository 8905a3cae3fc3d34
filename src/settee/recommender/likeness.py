"""Which items are alike, for reasons of the form "like a film that you loved"."""

from dataclasses import dataclass, field

import numpy as np

from settee.data import Dataset
from settee.support.arrays import Floats, Ints
from settee.support.lazy import lazy

_AUDIENCE_SAMPLE, _NEIGHBOURS, _FEWEST_IN_COMMON = 150, 15, 2


@dataclass(frozen=True, eq=False)
class Likeness:
    """Items are alike when the same people have met them."""

    data: Dataset
    _nearest: dict[int, Ints] = field(default_factory=dict)

    @lazy
    def sizes(self) -> Ints:
        return np.bincount(self.data.ratings.item, minlength=len(self.data.items))

    def most_like(self, item: int) -> Ints:
        """A few items, by falling cosine with this one."""
        if item not in self._nearest:
            audience = self.data.ratings.who[np.flatnonzero(self.data.ratings.item == item)]
            sample = audience[:: max(1, len(audience) // _AUDIENCE_SAMPLE)]
            common = np.bincount(self.data.profiles.take(sample).items, minlength=item + 1)
            common[item] = 0
            others = np.flatnonzero(common >= _FEWEST_IN_COMMON)
            cosine: Floats = common[others] / np.sqrt(self.sizes[others])
            self._nearest[item] = others[np.argsort(-cosine, kind="stable")[:_NEIGHBOURS]]
        return self._nearest[item]
