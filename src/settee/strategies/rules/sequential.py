"""Sequential group recommendation: members' weights depend on their past satisfaction."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.history import count_evenings, score_shares
from settee.strategies.panel import Panel
from settee.strategies.ranking import above, is_max, weighted_sum
from settee.strategies.selection import OneShot
from settee.support.arrays import Floats
from settee.support.errors import check_range


class _PastWeighted(OneShot):
    """A weighted sum whose weights come from the past. With no past, it is the average."""

    aim = "It does best when those who gave way before get more say"

    def merit(self, panel: Panel) -> Floats:
        if panel.past is None:
            return panel.mean()
        return weighted_sum(self._weights(panel), panel.scores)

    def reason(self, case: PickContext) -> str:
        say, usual = self._weights(case.panel)[0], case.panel.weights[0] / case.panel.voices
        boost = np.divide(say / say.sum(), usual, out=np.zeros_like(say), where=usual > 0)
        if not above(boost, 1).any():
            return "Nobody is owed anything from earlier evenings, so the average decides"
        owed = is_max(boost)
        share = say[owed].sum() / say.sum()
        return f"{case.who(owed)} gave way before, so {share:.0%} of the say is theirs tonight"

    def _weights(self, panel: Panel) -> Floats:
        """Groups x voices: tonight's weights."""
        usual: Floats = panel.weights.astype(float) / panel.voices
        if panel.past is None:
            return usual
        had = count_evenings(panel)[:, None]
        shares = np.nan_to_num(score_shares(panel))
        say = self._reweight(panel, shares[:, :, -1], shares.sum(axis=2) / np.maximum(had, 1))
        return np.where((had > 0) & above(say, 0).any(axis=1, keepdims=True), say, usual)

    @abstractmethod
    def _reweight(self, panel: Panel, last: Floats, overall: Floats) -> Floats:
        """Each voice's weight, from the members' satisfaction last time and over all evenings."""


@STRATEGIES.register("sdaa")
@dataclass(frozen=True)
class Sdaa(_PastWeighted):
    """The mean, moved towards last evening's least satisfied member by the gap between them and the
    most satisfied."""

    traits = Traits("long-term", "Stratigi et al. 2020", weighted=True, remembers=True, pareto=True)

    def _reweight(self, panel: Panel, last: Floats, overall: Floats) -> Floats:
        gap, least = np.ptp(last, axis=1, keepdims=True), is_max(-last)
        say: Floats = (1 - gap) * panel.weights / panel.voices
        say[:, : panel.speakers] += gap * least / least.sum(axis=1, keepdims=True)
        return say


@STRATEGIES.register("siaa")
@dataclass(frozen=True)
class Siaa(_PastWeighted):
    """A sum in which each member weighs (1 - `recency`) x their dissatisfaction over all evenings +
    `recency` x how far they trailed the best-off last time."""

    recency: float = 0.2

    traits = Traits("long-term", "Stratigi et al. 2022", weighted=True, remembers=True, pareto=True)

    def __post_init__(self) -> None:
        check_range("recency", self.recency, 0, 1)

    def _reweight(self, panel: Panel, last: Floats, overall: Floats) -> Floats:
        trailing = last.max(axis=1, keepdims=True) - last
        owed = (1 - self.recency) * (1 - overall) + self.recency * trailing
        history = owed.mean(axis=1, keepdims=True).repeat(panel.voices - panel.speakers, axis=1)
        say: Floats = np.hstack([owed, history]) * panel.weights
        return say
