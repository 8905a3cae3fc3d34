"""Copeland's rule: pairwise majority comparisons between all items."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.panel import Panel
from settee.strategies.ranking import largest, ranks, tolerance
from settee.strategies.selection import Shortlisting
from settee.support.arrays import Floats, Ints
from settee.support.budget import checkpoint

# Items compared at once. Their results stay in the cache, and add up within a byte.
_BLOCK, _FULL_BLOCK = 32, 120
_FEW = 4  # with so few items for each pick, pruning saves nothing
_BUFFER = 256  # with NumPy's usual one, it copies short rows about before it compares them
_MAX_COMPARISONS = 16_000_000  # after so many, the items scored so far are the shortlist


@STRATEGIES.register("copeland")
@dataclass(frozen=True)
class Copeland(Shortlisting):
    """Wins minus losses against every other item. One item beats another if more members prefer
    it."""

    traits = Traits("majority", "Masthoff 2004", "n to n^2", weighted=True, pareto=True)
    aim = "Nothing left does better in one-against-one votes"
    coarse = True

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        points = 2 * ranks(panel.among_allowed(panel.scores))
        item_ranks = points.astype(np.min_scalar_type(2 * points.shape[-1]))
        merit, exact = np.full(panel.allowed.shape, -np.inf), True
        for group, allowed in enumerate(panel.allowed):
            candidates = item_ranks[group].compress(allowed, axis=1)
            if candidates.shape[1] <= _FEW * k:
                merit[group, allowed] = _net_wins(candidates, panel.weights[group])
            else:
                merit[group, allowed], settled = _top_net_wins(candidates, panel.weights[group], k)
                exact &= settled
        note = "copeland scored a shortlist of the strongest candidates, each against all the rest."
        return merit, () if exact else (note,)

    def reason(self, case: PickContext) -> str:
        if not case.score:
            return "In one-against-one votes, it wins as many as it loses"
        margin = f"{abs(case.score):,.0f} {'more' if case.score > 0 else 'fewer'}"
        return f"In one-against-one votes, it wins {margin} than it loses"


def _net_wins(item_ranks: Ints, weights: Floats) -> Ints:
    """Every item's net wins. Each pair is compared once."""
    net = np.zeros(item_ranks.shape[1], int)
    for start in range(0, len(net), _FULL_BLOCK):
        checkpoint()
        rest = start + _FULL_BLOCK
        results = _compare(item_ranks[:, start:rest], item_ranks[:, start:], weights)
        net[start:rest] += _row_sums(results)
        net[rest:] -= results[:, _FULL_BLOCK:].sum(axis=0, dtype=np.int8)
    return net


def _top_net_wins(item_ranks: Ints, weights: Floats, k: int) -> tuple[Floats, bool]:
    """Net wins, with -inf for pruned items, and whether the top k are exact.

    Branch and bound: score the likeliest winners first, until no other item can reach the top k.
    """
    count = item_ranks.shape[1]
    net, upper_bound = np.full(count, -np.inf), np.full(count, count - 1, np.float32)
    strength = weights @ item_ranks / (2 * count * len(weights))  # under 1
    majority = weights.sum() / 2 + tolerance(weights.sum())
    scored = np.empty(0, int)
    while waiting := count - len(scored):
        checkpoint()
        if len(scored) >= k:
            if upper_bound.max() < largest(net[scored], k)[0]:
                break
            if len(scored) * count >= _MAX_COMPARISONS:
                return net, False
        size = min(_BLOCK, waiting)
        block = np.argpartition(upper_bound + strength, -size)[-size:]
        own = item_ranks[:, block]
        # An item that a majority ranks below the whole block loses to it, with no comparison.
        below = (item_ranks < own.min(axis=1, keepdims=True)).astype(weights.dtype)
        close = np.flatnonzero(weights @ below <= majority)
        results = _compare(own, item_ranks.take(close, axis=1), weights)
        net[block] = _row_sums(results) + float(count - len(close))
        upper_bound -= 2 * size
        upper_bound[close] += size - results.sum(axis=0, dtype=np.int8)
        upper_bound[block] = -np.inf
        scored = np.append(scored, block)
    return net, True


def _row_sums(results: Ints) -> Ints:
    sums: Ints = results.sum(axis=1, dtype=np.min_scalar_type(-results.shape[1] - 1))
    return sums


@np.errstate()  # restores the buffer's size
def _compare(block: Ints, rivals: Ints, weights: Floats) -> Ints:
    """Block x rivals, from their ranks: 1 for a win, -1 for a loss and 0 for a draw."""
    np.setbufsize(_BUFFER)
    equal_say = bool((weights == weights[0]).all())
    kind = np.min_scalar_type(-len(weights) - 1) if equal_say else weights.dtype
    margins = np.zeros((block.shape[1], rivals.shape[1]), kind)
    for weight, own, theirs in zip(weights, block[:, :, None], rivals, strict=True):
        votes = (own > theirs).view(np.int8) - (own < theirs).view(np.int8)
        margins += votes if equal_say else weight * votes
    if not equal_say:
        margins *= np.abs(margins) > tolerance(weights.sum())
    results: Ints = np.sign(margins).astype(np.int8, copy=False)
    return results
