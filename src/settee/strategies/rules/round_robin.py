"""Round robin: members take turns to pick."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits
from settee.strategies.history import past_picks
from settee.strategies.panel import VOICES, Panel
from settee.strategies.selection import ItemByItem, PartialSlate, Step
from settee.support.arrays import Bools, Floats
from settee.support.errors import check_choice


@STRATEGIES.register("fairness")
@dataclass(frozen=True)
class Fairness(ItemByItem):
    """Members take `turns` to pick their best: `snake` (1 2 3 3 2 1) or `cyclic`. Their `ties` go
    to what is best for the `others`, or to the `first` item.

    >>> from settee import decide
    >>> decide({"Ada": {"A": 5, "B": 4, "C": 1}, "Bo": {"A": 3, "B": 3, "C": 4}}, "fairness").items
    ['A', 'C', 'B']
    """

    turns: Literal["snake", "cyclic"] = "snake"
    ties: Literal["others", "first"] = "others"

    traits = Traits("consensus", "Masthoff 2004", remembers=True, anonymous=False, pareto=True)
    aim = "It is the choice of the member whose turn it was"

    def __post_init__(self) -> None:
        check_choice("kind of turns", self.turns, ("snake", "cyclic"))
        check_choice("kind of ties", self.ties, ("others", "first"))

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        seats = np.arange(panel.speakers)
        cycle = np.concatenate([seats, seats[::-1]]) if self.turns == "snake" else seats
        taken = (past_picks(panel) >= 0).sum(axis=1)
        partial.narrow(partial.favourites(partial.k))
        scores, groups = partial.view(panel.scores), np.arange(len(taken))
        for turn in count():
            chooser = cycle[(taken + turn) % len(cycle)]
            choosing = chooser[:, None] == np.arange(panel.voices)
            yield Step(scores[groups, chooser], choosing, self._tiebreaks(scores, choosing))

    def reason(self, case: PickContext) -> str:
        return f"It is {case.who(case.focus)}'s turn to choose"

    def _tiebreaks(self, scores: Floats, choosing: Bools) -> Iterator[Floats]:
        if self.ties == "others" and choosing.shape[1] > 1:
            others = scores[~choosing].reshape(len(scores), -1, scores.shape[-1])
            yield others.min(axis=VOICES)
            yield others.sum(axis=VOICES)
