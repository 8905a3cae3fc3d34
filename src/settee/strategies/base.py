"""The strategy interface: its protocol, registry, declared properties and result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from settee.data import Scale
from settee.strategies.figures import Figures
from settee.strategies.panel import Panel
from settee.strategies.wording import format_member, join_names
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import SetteeError
from settee.support.specs import Registry


@dataclass(frozen=True, eq=False)
class Slate:
    """A strategy's result: a ranked list for each group of a panel."""

    items: Ints  # groups x k: columns of the panel, best first, padded with -1
    scores: Floats  # groups x k: the strategy's score for each pick
    focus: Bools | None = None  # groups x picks x voices: the voices that each pick favours
    notes: tuple[str, ...] = ()
    say: Floats | None = None  # groups x picks x voices: the weights of each pick's mean, or NaN


class Strategy(Protocol):
    def select(self, panel: Panel, k: int) -> Slate: ...


STRATEGIES: Registry[Strategy] = Registry("strategy", "select")


@dataclass(frozen=True)
class Traits:
    """A strategy's declared properties, for `settee strategies`, the docs and `check_strategy`."""

    family: str = "custom"
    source: str = ""
    cost: str = "n"  # for n candidates and k picks
    weighted: bool = False  # members' weights can change the result
    remembers: bool = False  # earlier evenings can change the result
    anonymous: bool = True  # the order of the members cannot
    pareto: bool = False  # an item that all prefer to another is never picked after it
    prefix: bool = True  # a longer list begins with the shorter one


@dataclass(frozen=True, eq=False)
class PickContext:
    """One item of a single-group panel, with what a strategy needs to explain it.

    A sentence may quote only what the table shows, so it formats scores with `figures`.
    """

    panel: Panel
    figures: Figures
    column: int
    score: float
    focus: Bools  # by voice
    say: Floats | None = None  # by voice, summing to 1, if the pick has the best weighted mean

    @property
    def voices(self) -> list[str]:
        return [*map(format_member, self.panel.names[0]), "the group's history"]

    @property
    def scores(self) -> Floats:
        return self.panel.scores[0, :, self.column]

    @property
    def ratings(self) -> Floats:
        return self.panel.ratings[0, :, self.column]

    @property
    def weighted(self) -> str:
        """The word "weighted " if the voices' weights differ, else nothing."""
        return "weighted " if np.ptp(self.panel.weights) > 0 else ""

    def who(self, chosen: Bools) -> str:
        return join_names([name for name, is_in in zip(self.voices, chosen, strict=False) if is_in])


class BaseStrategy(ABC):
    """A strategy with traits and explanations. Its docstring's first paragraph defines it."""

    traits: ClassVar[Traits] = Traits()
    # The generic reason for a pick. It has no number or name, so private results can show it.
    aim: ClassVar[str] = "The rule puts nothing that is left above it"
    reads_ratings: bool = False  # it compares ratings with a threshold, so results show them
    scores_group: bool = False  # it ranks by the learned ranker's one score for the whole group

    @abstractmethod
    def select(self, panel: Panel, k: int) -> Slate: ...

    def reason(self, case: PickContext) -> str | None:
        """A more specific reason than `aim`, if there is one, without the full stop."""
        return None

    def objection(self, case: PickContext) -> str | None:
        """Why the strategy excludes this item, or None if it does not."""
        return None

    def notes(self, panel: Panel) -> Sequence[str]:
        """Caveats to show with the result, for a single-group panel."""
        return ()


def threshold_on(scale: Scale, given: float | None, fraction: float) -> float:
    """The `given` threshold, or by default one that lies `fraction` of the way up the scale."""
    if given is None:
        return scale.at(fraction)
    if not scale.low <= given <= scale.high:
        raise SetteeError(
            f"The threshold {given:g} is outside the scale, {scale}. Change it, or give the scale."
        )
    return given
