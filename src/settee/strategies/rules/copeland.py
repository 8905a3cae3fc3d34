"""Copeland's rule: a league in which every item plays every other."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.panel import Panel
from settee.strategies.ranking import largest, ranks, tolerance
from settee.strategies.selection import OneShot
from settee.support.arrays import Floats, Ints

# Items that play at once. Their results stay in the cache, and add up within a byte.
_ROUND, _LONG_ROUND = 32, 120
_FEW = 4  # with so few items for each pick, they may as well all play
_BUFFER = 256  # with NumPy's usual one, it copies short rows about before it compares them
_MATCHES = 16_000_000  # after so many, the items that have played count as the shortlist


@STRATEGIES.register("copeland")
@dataclass(frozen=True)
class Copeland(OneShot):
    """Wins minus losses against every other item. One item beats another if more members prefer
    it."""

    traits = Traits("majority", "Masthoff 2004", "n to n^2", weighted=True, pareto=True)
    aim = "Of what is left, it wins most head-to-head votes"
    coarse = True

    def merit(self, panel: Panel) -> Floats:
        return self.top_k_merit(panel, panel.allowed.shape[1])[0]

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        points = 2 * ranks(panel.among_allowed(panel.scores))
        standings = points.astype(np.min_scalar_type(2 * points.shape[-1]))
        merit, sure = np.full(panel.allowed.shape, -np.inf), True
        for group, allowed in enumerate(panel.allowed):
            entered = standings[group].compress(allowed, axis=1)
            if entered.shape[1] <= _FEW * k:
                merit[group, allowed] = _full_league(entered, panel.weights[group])
            else:
                merit[group, allowed], settled = _title_race(entered, panel.weights[group], k)
                sure &= settled
        note = "copeland scored a shortlist of the strongest candidates, each against all the rest."
        return merit, () if sure else (note,)

    def reason(self, case: PickContext) -> str:
        margin = f"{abs(case.score):,.0f} {'more' if case.score > 0 else 'fewer'}"
        lead = (
            f"{margin} head-to-head votes than" if case.score else "as many head-to-head votes as"
        )
        return f"It wins {lead} it loses"


def _full_league(standings: Ints, weights: Floats) -> Ints:
    """Every item's net wins. Each pair meets once."""
    net = np.zeros(standings.shape[1], int)
    for start in range(0, len(net), _LONG_ROUND):
        rest = start + _LONG_ROUND
        results = _results(standings[:, start:rest], standings[:, start:], weights)
        net[start:rest] += _row_sums(results)
        net[rest:] -= results[:, _LONG_ROUND:].sum(axis=0, dtype=np.int8)
    return net


def _title_race(standings: Ints, weights: Floats, k: int) -> tuple[Floats, bool]:
    """Net wins, -inf for items that need not play; and whether the k best are certain.

    The likeliest winners play first. Soon the rest have lost too often to catch up.
    """
    count = standings.shape[1]
    net, best_case = np.full(count, -np.inf), np.full(count, count - 1, np.float32)
    strength = weights @ standings / (2 * count * len(weights))  # under 1
    majority = weights.sum() / 2 + tolerance(weights.sum())
    played = np.empty(0, int)
    while waiting := count - len(played):
        if len(played) >= k:
            if best_case.max() < largest(net[played], k)[0]:
                break
            if len(played) * count >= _MATCHES:
                return net, False
        size = min(_ROUND, waiting)
        players = np.argpartition(best_case + strength, -size)[-size:]
        own = standings[:, players]
        # What a majority puts below all the players loses to them without a match.
        below = (standings < own.min(axis=1, keepdims=True)).astype(weights.dtype)
        close = np.flatnonzero(weights @ below <= majority)
        results = _results(own, standings.take(close, axis=1), weights)
        net[players] = _row_sums(results) + float(count - len(close))
        best_case -= 2 * size
        best_case[close] += size - results.sum(axis=0, dtype=np.int8)
        best_case[players] = -np.inf
        played = np.append(played, players)
    return net, True


def _row_sums(results: Ints) -> Ints:
    sums: Ints = results.sum(axis=1, dtype=np.min_scalar_type(-results.shape[1] - 1))
    return sums


@np.errstate()  # restores the buffer's size
def _results(players: Ints, rivals: Ints, weights: Floats) -> Ints:
    """Players x rivals, from their standings: 1 for a win, -1 for a loss and 0 for a draw."""
    np.setbufsize(_BUFFER)
    equal_say = bool((weights == weights[0]).all())
    kind = np.min_scalar_type(-len(weights) - 1) if equal_say else weights.dtype
    margins = np.zeros((players.shape[1], rivals.shape[1]), kind)
    for weight, own, theirs in zip(weights, players[:, :, None], rivals, strict=True):
        votes = (own > theirs).view(np.int8) - (own < theirs).view(np.int8)
        margins += votes if equal_say else weight * votes
    if not equal_say:
        margins *= np.abs(margins) > tolerance(weights.sum())
    results: Ints = np.sign(margins).astype(np.int8, copy=False)
    return results
