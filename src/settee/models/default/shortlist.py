"""For large catalogues: which items are worth scoring, and a sample that stands for the rest."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from settee.support.arrays import Bools, Floats, Ints
from settee.support.stored import stored

LARGE = 16_000  # items; fewer are quicker to score than to shortlist
HEAD = 1000  # of the best items for a newcomer, which are always scored
_SAMPLE = 300


class Depth(NamedTuple):
    """How many items a shortlist takes from each source."""

    head: int  # the best for a newcomer
    nominees: int  # from each nominating feature


@stored("catalogue-summary")
@dataclass(frozen=True, eq=False)
class CatalogueSummary:
    """The head of the catalogue and a weighted sample of its tail.

    Sums over them estimate sums over the catalogue, which is how scores are normalised.
    """

    order: Ints  # every item of the fit, best first for someone with no ratings
    items: Ints  # the head and the sample, ascending
    weights: Floats  # how many items each of them stands for

    @classmethod
    def of(cls, utility: Floats, rng: np.random.Generator) -> Self:
        """`utility` is each item's, for someone with no ratings."""
        order = np.lexsort((rng.random(len(utility)), -utility)).astype(np.int32)
        # Systematic sampling. The square root allows for tastes that differ from a newcomer's.
        sizes = np.exp((utility[order[HEAD:]] - utility[order[HEAD]]).clip(-60) / 2, dtype=float)
        step = sizes.sum() / _SAMPLE
        drawn = np.searchsorted(sizes.cumsum(), (np.arange(_SAMPLE) + 0.5) * step)
        weights = np.bincount(order[HEAD + drawn], step / sizes[drawn], len(order))
        weights[order[:HEAD]] = 1
        items = np.flatnonzero(weights)
        return cls(order, items, weights[items].astype(np.float32))

    def best_allowed(self, allowed: Bools, count: int) -> Bools:
        """Groups x items: the best `count` of those allowed, and all added since the fit."""
        best = np.zeros_like(allowed)
        for marks, open_ in zip(best, allowed, strict=True):
            items = self.order[: 2 * count]
            if np.count_nonzero(open_[items]) < count:
                items = self.order
            marks[items[open_[items]][:count]] = True
        best[:, len(self.order) :] = True
        return best
