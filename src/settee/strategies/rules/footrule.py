"""Rank aggregation by Spearman's footrule distance."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, Traits
from settee.strategies.panel import Panel
from settee.strategies.ranking import ranks, top_k
from settee.strategies.selection import Shortlisting
from settee.support.arrays import Floats, Ints
from settee.support.budget import checkpoint
from settee.support.errors import check_range


@STRATEGIES.register("footrule")
@dataclass(frozen=True)
class Footrule(Shortlisting):
    """The order with the least total distance from the members' own rankings. It orders the
    `shortlist` best by average, and any others follow."""

    shortlist: int = 100

    traits = Traits("majority", "Baltrunas et al. 2010", "n + shortlist^3", weighted=True)
    aim = "Putting it here keeps the list closest to everyone's own order"

    def __post_init__(self) -> None:
        check_range("shortlist", self.shortlist, 1, 2000, whole=True)

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        """An item's merit is the number of candidates placed below it."""
        counts = panel.allowed.sum(axis=1)
        by_mean = top_k(panel.among_allowed(panel.total()), max(k, self.shortlist))
        merit = np.full(panel.allowed.shape, -np.inf)
        for group in np.flatnonzero(counts):
            order = by_mean[group, : counts[group]]
            short = np.sort(order[: self.shortlist])
            order[: len(short)] = short[
                _assign_positions(panel.scores[group][:, short], panel.weights[group])
            ]
            merit[group, order] = counts[group] - 1 - np.arange(len(order))
        note = f"footrule ordered a shortlist: the {self.shortlist:,} best by average."
        return merit, (note,) if counts.max() > self.shortlist else ()


def _assign_positions(scores: Floats, weights: Floats) -> Ints:
    """The item for each position, by minimum-cost assignment."""
    from scipy.optimize import linear_sum_assignment

    places = np.arange(scores.shape[1], dtype=float)
    # Too small to outweigh a real difference: of equal orders, it favours earlier items first.
    cost = np.outer(places, places) * (-1e-4 / len(places) ** 3)
    for share, own in zip(weights / len(weights), ranks(-scores), strict=True):
        checkpoint()
        cost += float(share) * np.abs(places[:, None] - own)
    order: Ints = linear_sum_assignment(np.round(cost, 14))[1]
    return order
