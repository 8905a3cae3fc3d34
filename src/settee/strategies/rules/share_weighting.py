"""`satisfaction-weighted:by=share` (ours): more weight for members with a smaller past share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from settee.strategies.history import own_ratings, own_scores, past_shares, share_of, sum_over_picks
from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import largest, masked_mean, tolerance, weighted_sum
from settee.strategies.selection import PartialSlate, Step
from settee.support.arrays import Bools, Floats

# docs/satisfaction.md states what these give. They were chosen on other groups than it reports.
_URGENCY = 10  # a lead of a tenth of one pick divides a member's weight by e
_MIN_WEIGHT = 0.01  # kept by even the best-off, so that near ties go their way
_SCORE_RATIO = 10  # the weight of the member with the least share of scores, over the best-off's
_TILT = 45  # what the whole scale of ratings is worth, in the logarithm of a score
_COUNTED = 0.75  # the part of the group's mean rating that is taken as counted in the scores
_DISLIKE = 3  # without this penalty, the tilt would reward dislike by the best-off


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
    """Weight the ratings by each member's deficit, which is measured in displayed ratings."""
    if not panel.on_scale:
        yield from _tilted_steps(panel, partial)
        return
    for owed in _share_deficits(panel, partial, own_ratings(panel)):
        mean = weighted_sum(_deficit_weights(panel, owed), panel.ratings)
        yield Step(mean, owed.last, score=mean)


def _tilted_steps(panel: Panel, partial: PartialSlate) -> Iterator[Step]:
    """Rank by the model's scores, tilted by the ratings towards the members who are behind.

    Predicted ratings alone would favour obscure items. The scores have deficits of their own.
    """
    usual = voice_weights(panel)
    against = _COUNTED * weighted_sum(usual, panel.ratings)
    against = against + _DISLIKE * weighted_sum(usual, _dislikes(panel))
    by_ratings = _share_deficits(panel, partial, own_ratings(panel))
    by_scores = _share_deficits(panel, partial, own_scores(panel))
    for owed, scored in zip(by_ratings, by_scores, strict=True):
        appeal = weighted_sum(voice_weights(panel, scored.favour(_SCORE_RATIO)), panel.scores)
        merit = np.log(appeal.clip(np.finfo(appeal.dtype).tiny, np.inf))
        tilt = weighted_sum(_deficit_weights(panel, owed), panel.ratings) - against
        merit += tilt * (_TILT / panel.scale.span)
        yield Step(merit, owed.last, partial.mean_tiebreak(), appeal)


def _deficit_weights(panel: Panel, owed: Deficits) -> Floats:
    return voice_weights(panel, _MIN_WEIGHT + np.exp(_URGENCY * (owed.behind - owed.widest)))


def _dislikes(panel: Panel) -> Floats:
    """How far each rating is below both the midpoint and that voice's mean over the candidates."""
    usual = np.minimum(masked_mean(panel.ratings, panel.allowed), panel.scale.midpoint)
    below: Floats = (usual.astype(panel.ratings.dtype) - panel.ratings).clip(0, np.inf)
    return below


def _share_deficits(panel: Panel, partial: PartialSlate, gains: Floats) -> Iterator[Deficits]:
    """Yield the deficits before each pick, from each evening's share times its length."""
    ideal = np.cumsum(-np.sort(-largest(panel.among_allowed(gains), partial.k)), ITEMS, float)
    earlier = got = np.zeros(ideal.shape[:2])
    if panel.past is not None:
        lengths = (panel.past >= 0).sum(axis=2)[:, None]
        earlier = np.nansum(past_shares(panel, gains) * lengths, axis=2)
    heard, levels = panel.weights[:, : panel.speakers] > 0, earlier
    while True:
        top = np.max(levels * heard, axis=1, keepdims=True)  # with no weight, one is owed nothing
        yield Deficits.of(panel, np.where(heard, levels, top))
        got = got + sum_over_picks(gains, partial.latest)
        levels = earlier + partial.size * share_of(got, ideal[:, :, partial.size - 1])
