"""The figures that a result shows: the ones that its strategy ranked by."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from settee.strategies.wording import format_number
from settee.support.arrays import Floats

Scores = TypeVar("Scores", float, Floats)


@dataclass(frozen=True, eq=False)
class Figures:
    """One group's scores, and the straight line that turns them into matches from 0 to 100.

    All voices share the line, so that a mean, a minimum or a vote over the matches puts the items
    in the same order as over the scores.
    """

    scores: Floats  # voices x items
    low: float  # the score that is a match of 0
    high: float  # and of 100
    are_ratings: bool  # known ratings are shown as they are

    @property
    def noun(self) -> str:
        return "rating" if self.are_ratings else "match"

    @property
    def nouns(self) -> str:
        return "ratings" if self.are_ratings else "matches"

    def match(self, scores: Floats | float) -> Floats:
        return self._rescale(np.asarray(scores, float)).clip(0, 100)

    def shown(self, scores: Floats | float) -> Floats:
        """The scores in the unit of the table."""
        return np.asarray(scores, float) if self.are_ratings else self.match(scores)

    def format(self, shown: float | Floats) -> str:
        """A figure in the unit of the table, as text. A match under 10 has a decimal.

        >>> matches = Figures(np.empty(0), 0, 1, are_ratings=False)
        >>> matches.format(54.3), matches.format(7.26), matches.format(9.97)
        ('54', '7.3', '10')
        """
        value = float(shown)
        if self.are_ratings:
            return format_number(value)
        return f"{value:.1f}" if 0 < round(value, 1) < 10 else f"{value:,.0f}"

    def text(self, score: float | Floats) -> str:
        """A score as the table prints it."""
        value = float(score)
        return self.format(value if self.are_ratings else min(max(self._rescale(value), 0), 100))

    def _rescale(self, scores: Scores) -> Scores:
        return 100 * (scores - self.low) / (self.high - self.low or 1)
