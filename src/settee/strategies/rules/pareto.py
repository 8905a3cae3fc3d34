"""XPO: selection by Pareto dominance."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.panel import Panel
from settee.strategies.ranking import above, at_least, largest, top_k
from settee.strategies.selection import Shortlisting
from settee.support.arrays import Floats, Ints
from settee.support.budget import checkpoint
from settee.support.errors import check_range

_DRAWS = 200
_CELLS = 2**22  # compared at once


@STRATEGIES.register("xpo")
@dataclass(frozen=True)
class Xpo(Shortlisting):
    """Of the members' k best, keep the lowest Pareto level that holds k items. Take those most
    often in the top k under random weights, drawn from `seed`."""

    seed: int = 0

    traits = Traits("package", "Sacharidis 2019", "n + k^2", weighted=True, prefix=False)
    aim = "It does well whoever gets the most say"

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, whole=True)

    def breaks_ties_by_mean(self, panel: Panel) -> bool:
        return True

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        groups, voices, items = panel.scores.shape
        rows = panel.among_allowed(panel.scores).reshape(-1, items)
        by_mean = np.repeat(panel.total(), voices, axis=0)
        favourites = top_k(rows, min(k, items), lambda: by_mean).reshape(groups, -1)
        draws = np.random.default_rng(self.seed).dirichlet(np.ones(voices), _DRAWS)
        merit = np.full((groups, items), -np.inf)
        for group, columns in enumerate(favourites):
            columns = np.unique(columns[columns >= 0])
            if len(columns) <= k:
                merit[group, columns] = 1
                continue
            levels = _count_dominating(panel.scores[group][:, columns])
            columns = columns[levels <= np.partition(levels, k - 1)[k - 1]]
            weighted = panel.scores[group][:, columns] * panel.weights[group, :, None]
            # Voices are sorted by their scores, so that the order of the members does not matter.
            totals = draws.astype(weighted.dtype) @ weighted[np.lexsort(weighted.T)]
            merit[group, columns] = at_least(totals, largest(totals, k)[:, :1]).mean(axis=0)
        return merit, ()

    def reason(self, case: PickContext) -> str:
        return (
            f"When the say is shared out at random, it makes the list {case.score:.0%} of the time"
        )


def _count_dominating(scores: Floats) -> Ints:
    """For each item, how many others are as good for every voice and better for one."""
    counts = []
    for own in np.array_split(scores[:, :, None], scores.shape[1] ** 2 // _CELLS + 1, axis=1):
        checkpoint()
        no_worse, better = at_least(scores[0], own[0]), above(scores[0], own[0])
        for theirs, its in zip(scores[1:], own[1:], strict=True):
            if np.count_nonzero(no_worse) == len(no_worse):  # in a large group, soon only itself
                break
            no_worse &= at_least(theirs, its)
            better |= above(theirs, its)
        counts.append((no_worse & better).sum(axis=1))
    return np.concatenate(counts)
