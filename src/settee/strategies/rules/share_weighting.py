"""Making up to whoever has had the smallest share of what they wanted. The method is ours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from settee.strategies.history import own_ratings, own_scores, past_shares, share_of, sum_over_picks
from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import largest, tolerance, weighted_sum
from settee.strategies.selection import PartialSlate, Step
from settee.support.arrays import Bools, Floats

# docs/satisfaction.md states what these give. They were chosen on other groups than it reports.
_URGENCY = 10  # a lead of a tenth of one pick divides a member's say by e
_LEAST_SAY = 0.01  # is kept by even the best-off, so that near ties go their way
_SCORE_SAY = 10  # of whoever has had least by the scores, against whoever has had most
_PULL = 45  # what the whole scale of ratings is worth, in the logarithm of a score
_COUNTED = 0.75  # the part of the group's mean rating that is taken as counted in the scores
_DISLIKE = 3  # its weight in a tilt, which would otherwise welcome dislike by the best-off


class Standing(NamedTuple):
    """How far each voice trails the best-off member. The history stands at the members' mean."""

    behind: Floats  # groups x voices; 0 throughout where all are level
    last: Bools  # groups x voices: who is furthest behind; nobody where all are level

    @classmethod
    def of(cls, panel: Panel, levels: Floats) -> "Standing":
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


def say(panel: Panel, favour: Floats | float = 1.0) -> Floats:
    """Groups x voices, summing to 1: the weights times `favour`."""
    weights = panel.weights * favour
    parts: Floats = weights / weights.sum(axis=1, keepdims=True)
    return parts


def repaying(panel: Panel, evening: PartialSlate) -> Iterator[Step]:
    """Debts are counted in the ratings that members are shown, and weigh those ratings."""
    standings = _standings(panel, evening, own_ratings(panel))
    if not panel.on_scale:
        yield from _tilted(panel, evening, standings)
        return
    for owed in standings:
        mean = weighted_sum(_due(panel, owed), panel.ratings)
        yield Step(mean, owed.last, score=mean)


def _tilted(panel: Panel, evening: PartialSlate, standings: Iterator[Standing]) -> Iterator[Step]:
    """A model that ranks by the chance of being chosen rates many obscure items highly. So its
    scores stay in charge, with debts of their own, and the ratings tilt them towards who is owed.
    """
    usual = say(panel)
    against = _COUNTED * weighted_sum(usual, panel.ratings) + _DISLIKE * weighted_sum(
        usual, _dislikes(panel)
    )
    by_scores = _standings(panel, evening, own_scores(panel))
    for owed, scored in zip(standings, by_scores, strict=True):
        appeal = weighted_sum(say(panel, scored.favour(_SCORE_SAY)), panel.scores)
        merit = np.log(appeal.clip(np.finfo(appeal.dtype).tiny, np.inf))
        merit += (weighted_sum(_due(panel, owed), panel.ratings) - against) * (
            _PULL / panel.scale.span
        )
        yield Step(merit, owed.last, evening.by_mean(), appeal)


def _due(panel: Panel, owed: Standing) -> Floats:
    return say(panel, _LEAST_SAY + np.exp(_URGENCY * (owed.behind - owed.widest)))


def _dislikes(panel: Panel) -> Floats:
    """How far each rating is below both the midpoint and that voice's mean over the candidates."""
    counts = np.maximum(panel.allowed.sum(axis=1), 1)[:, None, None]
    sums = np.sum(panel.ratings, ITEMS, float, keepdims=True, where=panel.allowed[:, None])
    usual = np.minimum(sums / counts, panel.scale.midpoint).astype(panel.ratings.dtype)
    below: Floats = (usual - panel.ratings).clip(0, np.inf)
    return below


def _standings(panel: Panel, evening: PartialSlate, gains: Floats) -> Iterator[Standing]:
    """Before each pick, by the sum of each evening's share times its length, tonight included."""
    ideal = np.cumsum(-np.sort(-largest(panel.among_allowed(gains), evening.k)), ITEMS, float)
    earlier = got = np.zeros(ideal.shape[:2])
    if panel.past is not None:
        earlier = np.nansum(
            past_shares(panel, gains) * (panel.past >= 0).sum(axis=2)[:, None], axis=2
        )
    heard, levels = panel.weights[:, : panel.speakers] > 0, earlier
    while True:
        top = np.max(levels * heard, axis=1, keepdims=True)  # with no weight, one is owed nothing
        yield Standing.of(panel, np.where(heard, levels, top))
        got = got + sum_over_picks(gains, evening.latest)
        levels = earlier + evening.made * share_of(got, ideal[:, :, evening.made - 1])
