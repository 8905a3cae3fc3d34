"""Strategies that take one member's score for each item: the "borderline" family."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from settee.data import as_id
from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.panel import VOICES, Panel
from settee.strategies.ranking import is_max
from settee.strategies.selection import OneShot
from settee.strategies.wording import format_member
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import unknown

_BORDERLINE = Traits("borderline", "Masthoff 2004", pareto=True)


@STRATEGIES.register("least-misery")
@dataclass(frozen=True)
class LeastMisery(OneShot):
    """The lowest rating: a group is as happy as its least happy member.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 3}, "Jay": {"A": 2}}, "least-misery").scores
    [2.0]
    """

    traits = _BORDERLINE
    aim = "Nothing left is better for whoever likes it least"

    def merit(self, panel: Panel) -> Floats:
        lowest: Floats = panel.scores.min(axis=VOICES)
        return lowest

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        lowest: Floats = np.nanmin(ratings, axis=1)
        return lowest

    def reason(self, case: PickContext) -> str:
        lowest = case.figures.text(case.score)
        if case.figures.are_ratings:
            return f"Nobody rates it below {lowest}"
        return f"Nobody's match is below {lowest}"


@STRATEGIES.register("most-pleasure")
@dataclass(frozen=True)
class MostPleasure(OneShot):
    """The highest rating."""

    traits = _BORDERLINE
    aim = "Nothing left is better for whoever likes it most"

    def merit(self, panel: Panel) -> Floats:
        highest: Floats = panel.scores.max(axis=VOICES)
        return highest

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        highest: Floats = np.nanmax(ratings, axis=1)
        return highest

    def reason(self, case: PickContext) -> str:
        return f"It gets {case.figures.text(case.score)} from {case.who(is_max(case.scores))}"


@STRATEGIES.register("most-respected")
@dataclass(frozen=True)
class MostRespected(OneShot):
    """The ratings of one `member`; by default, of the member with most weight."""

    member: str | None = None

    traits = Traits("borderline", "Masthoff 2004", weighted=True, pareto=True)
    aim = "Nothing left is better for the person who decides"

    def merit(self, panel: Panel) -> Floats:
        return panel.scores[np.arange(len(panel.scores)), self._respected(panel)]

    def reason(self, case: PickContext) -> str:
        voice = int(self._respected(case.panel)[0])
        return f"{case.voices[voice]} decides, and gives it {case.figures.text(case.score)}"

    def notes(self, panel: Panel) -> Sequence[str]:
        if self.member is not None or self._heaviest(panel).sum() == 1:
            return []
        name = format_member(panel.names[0, self._respected(panel)[0]])
        return [
            f"No one member has most weight, so {name} decides, as the first by name. "
            "Choose with most-respected:member=NAME."
        ]

    def _respected(self, panel: Panel) -> Ints:
        if panel.merged:
            return np.zeros(len(panel.names), int)
        if self.member is None:  # by name, so that the order of the members does not matter
            by_name = np.argsort(np.argsort(panel.names, axis=1), axis=1)
            respected: Ints = np.where(self._heaviest(panel), by_name, panel.members).argmin(axis=1)
            return respected
        named = panel.names == as_id(self.member)
        if not named.any(axis=1).all():
            raise unknown("member", self.member, list(panel.names[named.any(axis=1).argmin()]))
        return np.nonzero(named)[1]

    def _heaviest(self, panel: Panel) -> Bools:
        return is_max(panel.weights[:, : panel.speakers])
