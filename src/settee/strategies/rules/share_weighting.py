"""`satisfaction-weighted:by=share` (ours): more say for the members who have had less."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from settee.strategies.history import (
    list_satisfaction,
    own_scores,
    past_picks,
    past_satisfaction,
    share_of,
    sum_over_picks,
)
from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import largest, tolerance, weighted_sum
from settee.strategies.repayment import find_leads, find_urgency, say_for_leads
from settee.strategies.selection import PartialSlate, Step
from settee.support.arrays import Bools, Floats


class Deficits(NamedTuple):
    """How far each voice trails the best-off member. The history stands at the members' mean."""

    behind: Floats  # groups x voices; 0 throughout where all are level
    last: Bools  # groups x voices: who is furthest behind; nobody where all are level

    @classmethod
    def of(cls, panel: Panel, levels: Floats) -> "Deficits":
        """From groups x members of how well each has done."""
        levels = levels[:, : panel.speakers]
        gaps = levels.max(axis=1, keepdims=True) - levels
        widest = gaps.max(axis=1, keepdims=True)
        error = tolerance(1 + np.abs(levels).max(axis=1, keepdims=True).astype(panel.scores.dtype))
        gaps *= widest > error
        behind, last = np.empty(panel.weights.shape), np.zeros(panel.weights.shape, bool)
        behind[:, : panel.speakers] = gaps
        behind[:, panel.speakers :] = gaps.mean(axis=1, keepdims=True)
        last[:, : panel.speakers] = (gaps > 0) & (gaps >= widest - error)
        return cls(behind, last)

    @property
    def widest(self) -> Floats:
        widest: Floats = self.behind.max(axis=1, keepdims=True)
        return widest

    def favour(self, ratio: float) -> Floats:
        """Rises evenly from 1 for the best-off to `ratio` for the worst-off."""
        lag: Floats = self.behind / np.where(self.widest > 0, self.widest, 1)
        return 1 + (ratio - 1) * lag


def voice_weights(panel: Panel, favour: Floats | float = 1.0) -> Floats:
    """Groups x voices, summing to 1: the weights times `favour`."""
    weights = panel.weights * favour
    parts: Floats = weights / weights.sum(axis=1, keepdims=True)
    return parts


def share_weighted_steps(panel: Panel, partial: PartialSlate) -> Iterator[Step]:
    """Rank by a mean of the scores, in which each member's say falls with their lead."""
    earlier = (past_picks(panel) >= 0).sum(axis=1, keepdims=True)
    for owed in _share_deficits(panel, partial):
        urgency = find_urgency(earlier + partial.size)
        say = voice_weights(panel, say_for_leads(owed.widest - owed.behind, urgency))
        mean = weighted_sum(say, panel.scores)
        yield Step(mean, owed.last, partial.mean_tiebreak(not panel.on_scale), mean, say)


def _share_deficits(panel: Panel, partial: PartialSlate) -> Iterator[Deficits]:
    """Yield the deficits before each pick, in satisfaction summed over all earlier picks."""
    gains = own_scores(panel)
    ideal = np.cumsum(-np.sort(-largest(panel.among_allowed(gains), partial.k)), ITEMS, float)
    got: Floats = np.zeros(ideal.shape[:2])
    earlier = got
    if panel.past is not None:
        earlier = find_leads(past_satisfaction(panel) * (panel.past >= 0).sum(axis=2)[:, None])
    heard, levels = panel.weights[:, : panel.speakers] > 0, earlier
    while True:
        top = np.max(levels, axis=1, where=heard, initial=-1e9, keepdims=True)
        yield Deficits.of(panel, np.where(heard, levels, top))  # with no weight, none is owed
        got = got + sum_over_picks(gains, partial.latest)
        shares = share_of(got, ideal[:, :, partial.size - 1])[:, :, None]
        tonight = list_satisfaction(panel, partial.items[:, None, : partial.size], shares)
        levels = earlier + partial.size * tonight[:, :, 0]
