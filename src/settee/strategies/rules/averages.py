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
    aim = "Nothing left has a higher total"

    def merit(self, panel: Panel) -> Floats:
        return panel.total()

    def reason(self, case: PickContext) -> str | None:
        total = case.figures.format(case.panel.weights[0] @ case.figures.shown(case.scores))
        return f"Its {case.weighted}{case.figures.nouns} add up to {total}"


@STRATEGIES.register("average")
@dataclass(frozen=True)
class Average(OneShot):
    """The mean rating.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 3}, "Jay": {"A": 2}}, "average").scores
    [2.5]
    """

    traits = _CLASSIC
    aim = "Nothing left has a higher average"

    def merit(self, panel: Panel) -> Floats:
        return panel.mean()

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        known = ~np.isnan(ratings)
        weights = np.where((known * weights).any(axis=1, keepdims=True), known * weights, known)
        merged: Floats = np.nansum(ratings * weights, axis=1) / weights.sum(axis=1)
        return merged

    def reason(self, case: PickContext) -> str | None:
        return _averages(case)


@STRATEGIES.register("multiplicative")
@dataclass(frozen=True)
class Multiplicative(OneShot):
    """The product of the ratings, so one low rating costs more than in a sum.

    >>> from settee import decide
    >>> decide({"Emma": {"A": 5, "B": 3}, "Jay": {"A": 1, "B": 3}}, "multiplicative").scores
    [9.0, 5.0]
    """

    traits = Traits("consensus", "Masthoff 2004", weighted=True)
    aim = "Nothing left does better when everyone's figures are multiplied together"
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
        if not case.figures.are_ratings or case.figures.low < 0 or self._overflows(case.panel):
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
    aim = "Of what makes nobody miserable, nothing left has a higher average"
    reads_ratings = True

    def merit(self, panel: Panel) -> Floats:
        return panel.mean() + additive_mask(self._passes(panel, panel.ratings.min(axis=VOICES)))

    def reason(self, case: PickContext) -> str | None:
        floor = format_number(self._threshold(case.panel))
        return f"{_averages(case)}, and nobody rates it below {floor}"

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
    aim = "Nothing left does better for the person in the middle"

    def merit(self, panel: Panel) -> Floats:
        rising = sort_voices(panel.scores)
        return (rising[:, (panel.voices - 1) // 2] + rising[:, panel.voices // 2]) / 2

    def merge(self, ratings: Floats, weights: Floats) -> Floats:
        merged: Floats = np.nanmedian(ratings, axis=1)
        return merged

    def reason(self, case: PickContext) -> str | None:
        return f"Its middle {case.figures.noun} is {case.figures.text(case.score)}"


@STRATEGIES.register("consensus")
@dataclass(frozen=True)
class Consensus(OneShot):
    """`relevance` x the mean + the rest x (1 - disagreement), on ratings scaled to 0..1.
    The `disagreement` is the mean `pairwise` difference, or the `variance`."""

    relevance: float = 0.8
    disagreement: Literal["pairwise", "variance"] = "pairwise"

    traits = Traits("consensus", "Amer-Yahia et al. 2009", weighted=True)
    aim = "Nothing left is better at both pleasing people and getting them to agree"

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
        figures = case.figures
        if figures.text(case.scores.min()) == figures.text(case.scores.max()):
            return f"{_averages(case)}, and everyone agrees"
        low, high = figures.text(case.scores.min()), figures.text(case.scores.max())
        return f"{_averages(case)}, and its {figures.nouns} run from {low} to {high}"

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
    mean = case.figures.text(case.panel.mean()[0, case.column])
    return f"Its weighted average is {mean}" if case.weighted else f"It averages {mean}"
