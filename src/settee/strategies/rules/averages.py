"""Consensus-based strategies: sums, means, products and medians of the members' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Traits, threshold_on
from settee.strategies.panel import ITEMS, VOICES, Panel
from settee.strategies.ranking import additive_mask, at_least, gather, sort_voices, weighted_sum
from settee.strategies.selection import OneShot
from settee.strategies.wording import format_number
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import check_range

_CLASSIC = Traits("consensus", "Masthoff 2004", weighted=True, pareto=True)
_LOG_ZERO = -1e30  # finite, because a product of 0 comes last but is not dropped
_MAX_DIGITS = 300  # of a product that a float can hold
_PROBABILITY_DIGITS = 10


@STRATEGIES.register("additive")
@dataclass(frozen=True)
class Additive(OneShot):
    """The sum of the ratings."""

    traits = _CLASSIC
    aim = "It has the highest total of what is left"

    def merit(self, panel: Panel) -> Floats:
        return panel.total()

    def reason(self, case: PickContext) -> str | None:
        total = f"Its {case.weighted}ratings add up to {format_number(case.score)}"
        return total if case.on_scale else None


@STRATEGIES.register("average")
@dataclass(frozen=True)
class Average(OneShot):
    """The mean rating.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 3}, "Jay": {"A": 2}}, "average").scores
    [2.5]
    """

    traits = _CLASSIC
    aim = "On average it appeals most of what is left"

    def merit(self, panel: Panel) -> Floats:
        return panel.mean()

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        known = ~np.isnan(ratings)
        weights = np.where((known * weights).any(axis=1, keepdims=True), known * weights, known)
        merged: Floats = np.nansum(ratings * weights, axis=1) / weights.sum(axis=1)
        return merged

    def reason(self, case: PickContext) -> str | None:
        return _averages(case) if case.on_scale else None


@STRATEGIES.register("multiplicative")
@dataclass(frozen=True)
class Multiplicative(OneShot):
    """The product of the ratings, so one low rating costs more than in a sum.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 5, "B": 3}, "Jay": {"A": 1, "B": 3}}, "multiplicative").scores
    [9.0, 5.0]
    """

    traits = Traits("consensus", "Masthoff 2004", weighted=True)
    aim = "It does best of what is left when one member's dislike weighs heavily"
    coarse = True  # every item that someone scores 0 or less has the same product

    def merit(self, panel: Panel) -> Floats:
        with np.errstate(divide="ignore"):
            logarithms = np.log(panel.gains).clip(_LOG_ZERO, np.inf)
        total = weighted_sum(panel.weights, logarithms)
        return np.where(total < _LOG_ZERO * 1e-20, _LOG_ZERO, total)

    def scores(self, panel: Panel, items: Ints, merits: Floats) -> Floats:
        powers = panel.weights / panel.voices if self._overflows(panel) else panel.weights
        products: Floats = np.prod(
            gather(panel.gains, items).astype(float) ** powers[:, :, None], axis=VOICES
        )
        return products

    def reason(self, case: PickContext) -> str | None:
        if not case.on_scale or self._overflows(case.panel):
            return None
        return f"Its {case.weighted}ratings multiply to {format_number(case.score)}"

    def notes(self, panel: Panel) -> Sequence[str]:
        note = "A product over so many members is too long to show: scores are geometric means."
        return [note] if self._overflows(panel) else []

    def _overflows(self, panel: Panel) -> bool:
        top = panel.scale.high - min(panel.scale.low, 0)
        digits = max(abs(np.log10(top)), 1) if panel.on_scale else _PROBABILITY_DIGITS
        return bool(panel.voices * digits > _MAX_DIGITS)


@STRATEGIES.register("average-without-misery")
@dataclass(frozen=True)
class AverageWithoutMisery(OneShot):
    """The mean, but an item is dropped if any rating is below `threshold` (40% up the scale)."""

    threshold: float | None = None

    traits = _CLASSIC
    aim = "On average it appeals most of what is left, and it makes nobody miserable"

    def merit(self, panel: Panel) -> Floats:
        return panel.mean() + additive_mask(self._passes(panel, panel.ratings.min(axis=VOICES)))

    def reason(self, case: PickContext) -> str | None:
        lead = _averages(case) if case.on_scale else Average.aim
        return f"{lead}, and nobody rates it below {format_number(self._threshold(case.panel))}"

    def objection(self, case: PickContext) -> str | None:
        miserable = case.who(~self._passes(case.panel, case.ratings))
        floor = format_number(self._threshold(case.panel))
        return f"It is below the threshold of {floor} for {miserable}" if miserable else None

    def notes(self, panel: Panel) -> Sequence[str]:
        if (self._passes(panel, panel.ratings.min(axis=VOICES)) & panel.allowed).any():
            return []
        return [
            f"Each is below {format_number(self._threshold(panel))} for someone. Lower that with "
            "average-without-misery:threshold=NUMBER, or use least-misery."
        ]

    def _passes(self, panel: Panel, ratings: Floats) -> Bools:
        return at_least(ratings, self._threshold(panel))

    def _threshold(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.4)


@STRATEGIES.register("median")
@dataclass(frozen=True)
class Median(OneShot):
    """The middle rating, so that one extreme member does not sway it."""

    traits = Traits("consensus", "textbook", pareto=True)
    aim = "The member in the middle likes it most of what is left"

    def merit(self, panel: Panel) -> Floats:
        rising = sort_voices(panel.scores)
        return (rising[:, (panel.voices - 1) // 2] + rising[:, panel.voices // 2]) / 2

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        merged: Floats = np.nanmedian(ratings, axis=1)
        return merged

    def reason(self, case: PickContext) -> str | None:
        return f"Its middle rating is {case.shown(case.score)}" if case.on_scale else None


@STRATEGIES.register("consensus")
@dataclass(frozen=True)
class Consensus(OneShot):
    """`relevance` x the mean + the rest x (1 - disagreement), on ratings scaled to 0..1.
    The `disagreement` is the mean `pairwise` difference, or the `variance`."""

    relevance: float = 0.8
    disagreement: Literal["pairwise", "variance"] = "pairwise"

    traits = Traits("consensus", "Amer-Yahia et al. 2009", weighted=True)
    aim = "It best combines appeal and agreement, of what is left"

    def __post_init__(self) -> None:
        check_range("relevance", self.relevance, 0, 1)

    def merit(self, panel: Panel) -> Floats:
        low, span = self._extent(panel)
        voices = panel.voices
        if self.disagreement == "variance":
            apart = panel.scores.var(axis=VOICES) / span**2
        else:  # in rising order, a score is added for each one below it and taken for each above
            signs = np.arange(1 - voices, voices, 2)[None] / max(voices * (voices - 1) / 2, 1)
            apart = weighted_sum(signs, sort_voices(panel.scores)) / span
        appeal = (panel.mean() - low) / span
        merit: Floats = self.relevance * appeal + (1 - self.relevance) * (1 - apart)
        return merit

    def reason(self, case: PickContext) -> str | None:
        if not case.on_scale:
            return None
        apart = format_number(float(np.ptp(case.scores)))
        return f"{_averages(case)}, and no two ratings differ by more than {apart}"

    def _extent(self, panel: Panel) -> tuple[Floats | float, Floats | float]:
        """The scale; or, where scores have none, each group's own range over its candidates."""
        if panel.on_scale:
            return panel.scale.low, panel.scale.span
        high, depth = (
            panel.among_allowed(side).max(axis=(VOICES, ITEMS))[:, None]
            for side in (panel.scores, -panel.scores)
        )
        spread = high + depth > 0
        return np.where(spread, -depth, 0), np.where(spread, high + depth, 1)


def _averages(case: PickContext) -> str:
    mean = case.shown(case.panel.mean()[0, case.column])
    return f"Its weighted average is {mean}" if case.weighted else f"It averages {mean}"
