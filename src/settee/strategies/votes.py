"""Rules that count votes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, Case, Traits, figure, threshold_on
from settee.strategies.loops import Evening, ItemByItem, OneShot, Step
from settee.strategies.panel import Panel
from settee.strategies.ranking import above, ranks, tops, weigh
from settee.support.arrays import Bools, Floats


@dataclass(frozen=True)
class _Approving:
    threshold: float | None = None

    def _bar(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.5)

    def _approvals(self, panel: Panel) -> Floats:
        return above(panel.ratings, self._bar(panel)).astype(panel.ratings.dtype)

    def _approvers(self, case: Case) -> Bools:
        return above(case.ratings, self._bar(case.panel))

    def _tally(self, case: Case) -> str:
        approvers = self._approvers(case)
        count = "everyone" if approvers.all() else f"{approvers.sum()} of the {len(approvers)}"
        return f"It is rated above {figure(self._bar(case.panel))} by {count}"


@STRATEGIES.register("approval")
@dataclass(frozen=True)
class Approval(_Approving, OneShot):
    """The number of ratings above `threshold` (the midpoint)."""

    traits = Traits("majority", "Masthoff 2004", weighted=True)
    aim = "Nothing left has more members' approval"
    coarse = True

    def merit(self, panel: Panel) -> Floats:
        return weigh(panel.weights, self._approvals(panel))

    def reason(self, case: Case) -> str:
        return self._tally(case)


@STRATEGIES.register("seq-pav")
@dataclass(frozen=True)
class SequentialPav(_Approving, ItemByItem):
    """Approval above `threshold` (the midpoint), with each vote divided by 1 + the number of picks
    that its member already approves."""

    traits = Traits("proportional", "textbook", "kn", weighted=True)
    aim = "It has most approval among those who have had least so far"

    def steps(self, panel: Panel, evening: Evening) -> Iterator[Step]:
        approvals = self._approvals(panel)
        served = np.zeros(panel.weights.shape)
        while True:
            yield evening.gaining(weigh(panel.weights / (1 + served), approvals), tops(-served))
            served += evening.of_last_pick(approvals)

    def reason(self, case: Case) -> str:
        if not case.score:
            return "Nobody approves of anything left, so the average decides"
        behind = case.who(case.focus & self._approvers(case))
        if case.focus.all() or not behind:
            return self._tally(case)
        return f"{self._tally(case)}, including {behind}, least served so far"


@STRATEGIES.register("borda")
@dataclass(frozen=True)
class Borda(OneShot):
    """From each member, a point for each item rated lower and half for each rated equal."""

    traits = Traits("majority", "Masthoff 2004", "n log n", weighted=True, pareto=True)
    aim = "It stands highest of what is left in the members' own rankings"
    coarse = True

    def merit(self, panel: Panel) -> Floats:
        barred = (~panel.allowed).sum(axis=1, dtype=np.float32)[:, None, None]
        return weigh(panel.weights, ranks(panel.among_allowed(panel.scores)) - barred)

    def reason(self, case: Case) -> str:
        most = case.panel.voices * (int(case.panel.allowed.sum()) - 1)
        return (
            f"The members' {case.weighted}rankings give it {figure(case.score)} of {most:,} points"
        )


@STRATEGIES.register("plurality")
@dataclass(frozen=True)
class Plurality(ItemByItem):
    """Each member votes for every item tied for their best; the winner is taken, and all vote
    again."""

    traits = Traits("majority", "Masthoff 2004", weighted=True, pareto=True)
    aim = "It is the first choice of the most members, of what is left"

    def steps(self, panel: Panel, evening: Evening) -> Iterator[Step]:
        evening.narrow(evening.favourites(evening.k))
        scores = evening.view(panel.scores)
        while True:
            votes = tops(evening.still_open(scores)).astype(scores.dtype)
            yield evening.gaining(weigh(panel.weights, votes))

    def reason(self, case: Case) -> str:
        votes = f"{figure(case.score)} of {case.panel.voices} {case.weighted}votes"
        return f"It wins this round with {votes}"
