"""Proportional strategies: each member gets a fair part of the list's total utility."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.history import count_evenings, past_picks, sum_over_picks
from settee.strategies.panel import ITEMS, VOICES, Panel
from settee.strategies.ranking import (
    above,
    additive_mask,
    gather,
    is_max,
    near_top_k,
    top_k,
    weighted_sum,
)
from settee.strategies.selection import ItemByItem, PartialSlate, Step
from settee.support.arrays import Floats, Ints
from settee.support.errors import check_range


@STRATEGIES.register("gfar")
@dataclass(frozen=True)
class Gfar(ItemByItem):
    """The item most likely to be a first hit for someone, where the chance of a hit falls with its
    rank among that member's `top` items."""

    top: int = 20

    traits = Traits("proportional", "Kaya et al. 2020", weighted=True)
    aim = "It is likeliest to be a hit with those who have not yet had one"

    def __post_init__(self) -> None:
        check_range("top", self.top, 1, whole=True)

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        by_mean = near_top_k(panel.among_allowed(panel.total()), partial.k)
        partial.narrow(partial.favourites(self.top) | by_mean)
        chances = self._chances(
            partial.mask_closed(partial.view(panel.scores)), panel.allowed.sum(1)
        )
        unserved = np.ones(panel.weights.shape)
        while True:
            gain = weighted_sum(panel.weights * unserved, chances)
            yield partial.step_by_gain(gain, is_max(unserved))
            unserved *= 1 - partial.of_last_pick(chances)

    def reason(self, case: PickContext) -> str | None:
        if not case.score:
            return "Nothing left is near the top for anyone who is waiting, so the average decides"
        if case.focus.all():
            return "Nothing left is likelier to be a hit"
        return f"So far the list is least likely to hold a hit for {case.who(case.focus)}"

    def _chances(self, scores: Floats, candidates: Ints) -> Floats:
        rows = scores.reshape(-1, scores.shape[ITEMS])
        columns = top_k(rows, min(self.top, rows.shape[1]))
        falling = gather(rows, columns) + additive_mask(columns >= 0)
        drops = np.zeros(columns.shape, bool)
        drops[:, 1:] = above(falling[:, :-1], falling[:, 1:])
        better = np.maximum.accumulate(drops * np.arange(columns.shape[1]), axis=1)
        top = np.repeat(candidates.clip(max=min(self.top, 2**31)), scores.shape[VOICES])[:, None]
        points = np.where(columns >= 0, top - 1 - better, 0)
        chances = np.zeros((len(rows), rows.shape[1] + 1))  # the padding writes to the last column
        shares = points / np.maximum(points.sum(axis=1, keepdims=True), 1)
        np.put_along_axis(chances, columns, shares, axis=1)
        return chances[:, :-1].reshape(scores.shape)


class _Apportioning(ItemByItem):
    """An item counts for a member only as far as they are still owed their share of the total."""

    aim = "It gives most to those who are still owed their share"

    def reason(self, case: PickContext) -> str:
        if case.focus.any():
            return f"The list shares things out, and so far it owes most to {case.who(case.focus)}"
        return "It gives as much as it can while keeping the shares even"

    def _apportion(
        self, partial: PartialSlate, scores: Floats, got: Floats, rate: Floats | float = 1.0
    ) -> Iterator[Step]:
        """`got` is what each voice starts with; a pick adds its scores to that, times `rate`."""
        partial.prune(scores.clip(0, np.inf).sum(axis=VOICES))
        scores = partial.view(scores)
        due = partial.panel.weights.astype(float) / partial.panel.voices
        growth = np.maximum(scores.sum(axis=VOICES), 0)[:, None]
        claims = due[:, :, None].astype(scores.dtype) * growth
        signed = bool((scores < 0).any())
        counted = np.empty_like(scores)
        while True:
            owed = due * got.sum(axis=1, keepdims=True) - got
            np.add(claims, owed[:, :, None].astype(scores.dtype), out=counted)
            harm = np.minimum(scores - counted, 0) * (scores < 0) if signed else None
            np.minimum(counted, scores, out=counted).clip(0, np.inf, out=counted)
            gain = counted.sum(axis=VOICES) if harm is None else (counted + harm).sum(axis=VOICES)
            yield partial.step_by_gain(gain, is_max(owed) & above(owed, 0))
            got = got + rate * partial.of_last_pick(scores)


@STRATEGIES.register("ep-fuzzda")
@dataclass(frozen=True)
class EpFuzzDa(_Apportioning):
    """The highest total, counting each member's rating only up to what they are owed: their share
    of all that the list would then have given."""

    traits = Traits("proportional", "Malecek & Peska 2021", "kn", weighted=True, pareto=True)

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        return self._apportion(partial, panel.gains, np.zeros(panel.weights.shape))


@STRATEGIES.register("ltp")
@dataclass(frozen=True)
class LongTermProportional(_Apportioning):
    """As `ep-fuzzda`, with what each member got carried over from past evenings and divided by
    their number. Negative ratings count against an item."""

    traits = Traits("long-term", "Dokoupil & Peska 2026", "kn", weighted=True, remembers=True)

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        rate = 1 / np.maximum(count_evenings(panel), 1)[:, None]
        got = sum_over_picks(panel.scores, past_picks(panel)) * rate
        return self._apportion(partial, panel.scores, got, rate)
