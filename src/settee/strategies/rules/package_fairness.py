"""Package-to-group fairness: greedy strategies that optimise the list as a whole."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.panel import VOICES, Panel
from settee.strategies.ranking import (
    at_least,
    is_max,
    largest,
    sort_voices,
    sum_of_best,
    weighted_sum,
)
from settee.strategies.selection import ItemByItem, PartialSlate, Step
from settee.support.arrays import Bools, Floats
from settee.support.errors import check_range

_XIAO = Traits("package", "Xiao et al. 2017", "kn", weighted=True, prefix=False)
_SERBOS = Traits("package", "Serbos et al. 2017", "kn", weighted=True)


@dataclass(frozen=True)
class _UtilityGreedy(ItemByItem):
    """A member's utility is what the list gives them, over the sum of their own k best."""

    relevance: float

    aim = "It is good for the group, and keeps the list fair to each person"

    def __post_init__(self) -> None:
        check_range("relevance", self.relevance, 0, 1)

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        ideal = sum_of_best(panel.among_allowed(panel.gains), partial.k)
        worth = panel.gains / np.where(ideal > 0, ideal, 1)[:, :, None].astype(panel.gains.dtype)
        say = self.relevance * panel.weights / panel.voices
        merit = self._merit(worth, say)
        utility = np.zeros(panel.weights.shape, worth.dtype)
        while True:
            yield Step(merit(utility), is_max(-utility) & ~is_max(utility))
            utility += partial.of_last_pick(worth)

    def reason(self, case: PickContext) -> str | None:
        if not case.focus.any():
            return None
        return f"The list has done least for {case.who(case.focus)} so far, which counts here"

    @abstractmethod
    def _merit(self, worth: Floats, say: Floats) -> Callable[[Floats], Floats]:
        """Build a function from the utilities so far to the objective after adding each item.

        What does not depend on the utilities is worked out once.
        """


@STRATEGIES.register("greedy-lm")
@dataclass(frozen=True)
class GreedyLeastMisery(_UtilityGreedy):
    """`relevance` x the mean + the rest x the minimum of the members' utilities: what the list
    gives each, over the sum of their own k best."""

    relevance: float = 0.5

    traits = replace(_XIAO, pareto=True)

    def _merit(self, worth: Floats, say: Floats) -> Callable[[Floats], Floats]:
        rest = 1 - self.relevance
        if_least = worth * rest  # what an item adds, if this voice then has least
        if_least += weighted_sum(say, worth)[:, None]
        least, own = np.empty_like(worth[:, 0]), np.empty_like(worth[:, 0])

        def merit(utility: Floats) -> Floats:
            start = rest * utility + weighted_sum(say, utility[:, :, None])
            np.add(if_least[:, 0], start[:, :1], out=least)
            for voice in range(1, worth.shape[VOICES]):  # one at a time, to stay in the cache
                np.minimum(least, np.add(if_least[:, voice], start[:, [voice]], out=own), out=least)
            return least

        return merit


@STRATEGIES.register("greedy-var")
@dataclass(frozen=True)
class GreedyVariance(_UtilityGreedy):
    """As `greedy-lm`, with 1 - the variance of the utilities in place of their minimum."""

    relevance: float = 0.8

    traits = _XIAO

    def _merit(self, worth: Floats, say: Floats) -> Callable[[Floats], Floats]:
        rest = 1 - self.relevance
        alone = weighted_sum(say, worth) + rest * (1 - worth.var(axis=VOICES))

        def merit(utility: Floats) -> Floats:
            # var(utility + worth) = var(utility) + 2 cov(utility, worth) + var(worth)
            lead = utility - utility.mean(axis=1, keepdims=True)
            total = weighted_sum(lead * (-2 * rest / lead.shape[1]), worth)
            total += alone
            variance = utility.var(axis=1, keepdims=True)
            total += weighted_sum(say, utility[:, :, None]) - rest * variance
            return total

        return merit


@dataclass(frozen=True)
class _CoverageGreedy(ItemByItem):
    top: int

    traits = _SERBOS
    aim = "It is for those who have had nothing yet, and after that the average decides"

    def __post_init__(self) -> None:
        check_range("top", self.top, 1, whole=True)

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        serves = self._serves(panel).astype(panel.scores.dtype)
        waiting = np.ones(panel.weights.shape, bool)
        while (waiting & (panel.weights > 0)).any():
            gain = weighted_sum(panel.weights * waiting, serves)
            yield Step(gain, waiting, partial.mean_tiebreak())
            waiting = waiting & (partial.of_last_pick(serves) == 0)
        nothing = np.zeros_like(panel.total())
        while True:
            yield Step(panel.total(), score=nothing)

    def reason(self, case: PickContext) -> str:
        if not case.focus.any():
            return "Everyone has had a pick, so the average decides"
        if not case.score:
            return f"Nothing left is just right for {case.who(case.focus)}, so the average decides"
        served = case.focus & self._serves(case.panel)[0, :, case.column]
        return f"It is the first pick that is meant for {case.who(served)}"

    @abstractmethod
    def _serves(self, panel: Panel) -> Bools: ...


@STRATEGIES.register("sp-greedy")
@dataclass(frozen=True)
class ProportionalGreedy(_CoverageGreedy):
    """The item that serves most members not yet served, by being among their `top` items. Ties go
    by average."""

    top: int = 3

    def _serves(self, panel: Panel) -> Bools:
        return at_least(panel.scores, largest(panel.among_allowed(panel.scores), self.top)[..., :1])


@STRATEGIES.register("ef-greedy")
@dataclass(frozen=True)
class EnvyFreeGreedy(_CoverageGreedy):
    """As `sp-greedy`, where an item serves the `top` members who rate it highest."""

    top: int = 1

    def _serves(self, panel: Panel) -> Bools:
        cut = max(panel.voices - self.top, 0)
        return at_least(panel.scores, sort_voices(panel.scores)[:, cut, None])
