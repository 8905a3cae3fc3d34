"""Copeland's rule: a league in which every item plays every other."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, Case, Traits
from settee.strategies.loops import OneShot
from settee.strategies.panel import Panel
from settee.strategies.ranking import largest, ranks, slack
from settee.support.arrays import Floats, Ints

# Items that play at once. Their results stay in the cache, and add up within a byte.
_ROUND, _LONG_ROUND = 32, 120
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
        return self.leaders(panel, panel.allowed.shape[1])[0]

    def leaders(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        points = 2 * ranks(panel.among_allowed(panel.scores))
        standings = points.astype(np.min_scalar_type(2 * points.shape[-1]))
        merit, sure = np.full(panel.allowed.shape, -np.inf), True
        for group, allowed in enumerate(panel.allowed):
            entered = standings[group].compress(allowed, axis=1)
            merit[group, allowed], settled = _league(entered, panel.weights[group], k)
            sure &= settled
        note = "copeland scored a shortlist of the strongest candidates, each against all the rest."
        return merit, () if sure else (note,)

    def reason(self, case: Case) -> str:
        margin = f"{abs(case.score):,.0f} {'more' if case.score > 0 else 'fewer'}"
        lead = (
            f"{margin} head-to-head votes than" if case.score else "as many head-to-head votes as"
        )
        return f"It wins {lead} it loses"


def _league(standings: Ints, weights: Floats, k: int) -> tuple[Floats, bool]:
    """Net wins, -inf for items that need not play; and whether the k best are certain.

    The likeliest winners play first. Soon the rest have lost too often to catch up.
    """
    count = standings.shape[1]
    strength = weights.astype(float) @ standings / (2 * count * len(weights) or 1)  # under 1
    net, played = np.zeros(count), np.zeros(count, bool)
    waiting, size = np.arange(count), _ROUND if 4 * k < count else _LONG_ROUND
    while len(waiting):
        if k < count and len(waiting) > size:
            waiting = waiting[np.argpartition(-(net + strength)[waiting], size)]
        results = _results(standings.take(waiting, axis=1), weights, size)
        players, waiting = waiting[:size], waiting[size:]
        net[players] += results.sum(axis=1, dtype=np.min_scalar_type(-count - 1))
        net[waiting] -= results[:, size:].sum(axis=0, dtype=np.int8)
        played[players] = True
        if len(waiting) and (done := count - len(waiting)) >= k:
            if net[waiting].max() + len(waiting) - 1 < largest(net[played], k)[0]:
                break
            if done * count >= _MATCHES:
                return np.where(played, net, -np.inf), False
    return np.where(played, net, -np.inf), True


@np.errstate()  # restores the buffer's size
def _results(standings: Ints, weights: Floats, size: int) -> Ints:
    """The first `size` items against all of them: 1 for a win, -1 for a loss and 0 for a draw."""
    np.setbufsize(_BUFFER)
    equal_say = bool((weights == weights[0]).all())
    kind = np.min_scalar_type(-len(weights) - 1) if equal_say else weights.dtype
    margins = np.zeros((min(size, standings.shape[1]), standings.shape[1]), kind)
    for weight, voice in zip(weights, standings, strict=True):
        players = voice[:size, None]
        votes = (players > voice).view(np.int8) - (players < voice).view(np.int8)
        margins += votes if equal_say else weight * votes
    if not equal_say:
        margins *= np.abs(margins) > slack(weights.sum())
    results: Ints = np.sign(margins).astype(np.int8, copy=False)
    return results
