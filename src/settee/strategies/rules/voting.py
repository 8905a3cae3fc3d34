"""Voting rules: approval, sequential PAV, Borda and plurality."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits, threshold_on
from settee.strategies.panel import Panel
from settee.strategies.ranking import above, is_max, ranks, weighted_sum
from settee.strategies.selection import ItemByItem, OneShot, PartialSlate, Step
from settee.strategies.wording import format_number
from settee.support.arrays import Bools, Floats


@dataclass(frozen=True)
class _Approving:
    threshold: float | None = None

    reads_ratings = True

    def _threshold(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.5)

    def _approvals(self, panel: Panel) -> Floats:
        return above(panel.ratings, self._threshold(panel)).astype(panel.ratings.dtype)

    def _approvers(self, case: PickContext) -> Bools:
        return above(case.ratings, self._threshold(case.panel))

    def _tally(self, case: PickContext) -> str:
        approvers = self._approvers(case)
        count = "everyone" if approvers.all() else f"{approvers.sum()} of the {len(approvers)}"
        return f"It is rated above {format_number(self._threshold(case.panel))} by {count}"


@STRATEGIES.register("approval")
@dataclass(frozen=True)
class Approval(_Approving, OneShot):
    """The number of ratings above `threshold` (the midpoint)."""

    traits = Traits("majority", "Masthoff 2004", weighted=True)
    aim = "Nothing left is liked by more people"
    coarse = True

    def merit(self, panel: Panel) -> Floats:
        return weighted_sum(panel.weights, self._approvals(panel))

    def reason(self, case: PickContext) -> str:
        return self._tally(case)


@STRATEGIES.register("seq-pav")
@dataclass(frozen=True)
class SequentialPav(_Approving, ItemByItem):
    """Approval above `threshold` (the midpoint), with each vote divided by 1 + the number of picks
    that its member already approves."""

    traits = Traits("proportional", "textbook", "kn", weighted=True)
    aim = "It is liked by those who have had least so far"

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        approvals = self._approvals(panel)
        served = np.zeros(panel.weights.shape)
        while True:
            votes = weighted_sum(panel.weights / (1 + served), approvals)
            yield partial.step_by_gain(votes, is_max(-served))
            served += partial.of_last_pick(approvals)

    def reason(self, case: PickContext) -> str:
        if not case.score:
            return "Nobody likes anything that is left, so the average decides"
        behind = case.who(case.focus & self._approvers(case))
        if case.focus.all() or not behind:
            return self._tally(case)
        return f"{self._tally(case)}, including {behind}, who had least so far"


@STRATEGIES.register("borda")
@dataclass(frozen=True)
class Borda(OneShot):
    """From each member, a point for each item rated lower and half for each rated equal.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 5, "B": 1}, "Jay": {"A": 2, "B": 2}}, "borda").scores
    [1.5, 0.5]
    """

    traits = Traits("majority", "Masthoff 2004", "n log n", weighted=True, pareto=True)
    aim = "Nothing left stands higher in everyone's own order"
    coarse = True

    def merit(self, panel: Panel) -> Floats:
        excluded = (~panel.allowed).sum(axis=1, dtype=np.float32)[:, None, None]
        return weighted_sum(panel.weights, ranks(panel.among_allowed(panel.scores)) - excluded)

    def reason(self, case: PickContext) -> str:
        most = case.panel.voices * (int(case.panel.allowed.sum()) - 1)
        points = format_number(case.score)
        return f"Everyone's own order gives it {points} of {most:,} {case.weighted}points"


@STRATEGIES.register("plurality")
@dataclass(frozen=True)
class Plurality(ItemByItem):
    """Each member votes for every item tied for their best; the winner is taken, and all vote
    again."""

    traits = Traits("majority", "Masthoff 2004", weighted=True, pareto=True)
    aim = "Nothing left is the favourite of more people"

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        partial.narrow(partial.favourites(partial.k))
        scores = partial.view(panel.scores)
        while True:
            votes = is_max(partial.mask_closed(scores)).astype(scores.dtype)
            yield partial.step_by_gain(weighted_sum(panel.weights, votes))

    def reason(self, case: PickContext) -> str:
        votes = f"{format_number(case.score)} of {case.panel.voices} {case.weighted}votes"
        return f"It wins this round with {votes}"
