"""Satisfaction history: past picks, each member's share of past evenings, and moods."""

import numpy as np

from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import additive_mask, gather, largest, masked_mean
from settee.strategies.satisfaction import impact
from settee.support.arrays import Floats, Ints

# A large predicted gap between members says little of the real one. In full, one evening would
# give a member nearly all of the next one's say.
_LARGEST_GUESS = 0.04


def past_picks(panel: Panel) -> Ints:
    """Groups x slots: every earlier pick, oldest first, with -1 for padding."""
    groups = len(panel.allowed)
    return np.empty((groups, 0), int) if panel.past is None else panel.past.reshape(groups, -1)


def count_evenings(panel: Panel) -> Ints:
    """How many evenings each group has had."""
    if panel.past is None:
        return np.zeros(len(panel.allowed), int)
    counts: Ints = (panel.past[:, :, 0] >= 0).sum(axis=1)
    return counts


def sum_over_picks(values: Floats, columns: Ints) -> Floats:
    """Groups x voices: each voice's sum of `values` over a padded list."""
    picked = gather(values, columns)
    total: Floats = np.sum(picked, axis=ITEMS, where=columns[:, None] >= 0, dtype=float)
    return total


def own_scores(panel: Panel) -> Floats:
    """Groups x speakers x items: scores before social influence, which would hide a compromise."""
    gains = panel.gains if panel.influence is None else panel.floored(panel.opinions.scores)
    return gains[:, : panel.speakers]


def own_ratings(panel: Panel) -> Floats:
    """Groups x speakers x items: clipped ratings before social influence, made non-negative."""
    ratings = panel.scale.clip(panel.opinions.member_ratings[:, : panel.speakers])
    return ratings - min(panel.scale.low, 0)


def share_of(got: Floats, most: Floats) -> Floats:
    """`got / most`, or 1 where there was nothing to gain."""
    share: Floats = np.divide(got, most, out=np.ones_like(most), where=most > 0)
    return share


def past_shares(panel: Panel, gains: Floats) -> Floats:
    """Groups x speakers x evenings: each member's utility over their ideal utility.

    The ideal is the sum of as many of their best items among those not shown before that evening
    (Stratigi et al. 2020). It is NaN for the evenings that a group has not had.
    """
    assert panel.past is not None
    groups, count, slots = panel.past.shape
    first_shown = np.full(panel.allowed.shape, count)
    for evening in reversed(range(count)):
        rows, places = np.nonzero(panel.past[:, evening] >= 0)
        first_shown[rows, panel.past[rows, evening, places]] = evening
    unshown = largest(gains + additive_mask(panel.allowed & (first_shown == count))[:, None], slots)

    found = np.full((groups, panel.speakers, count), np.nan)
    for evening in reversed(range(count)):  # backwards, the items not yet shown only grow
        columns = panel.past[:, evening]
        offered = gather(gains, columns) + additive_mask(columns >= 0)[:, None]
        choice = -np.sort(-np.concatenate([unshown, offered], axis=ITEMS))[:, :, :slots]
        most = np.sum(choice, axis=ITEMS, where=columns[:, None] >= 0, dtype=float)
        share = share_of(sum_over_picks(gains, columns), most)
        found[:, :, evening] = np.where(columns[:, :1] >= 0, share, np.nan)
        fresh = np.take_along_axis(first_shown, columns, axis=1) == evening
        joined = np.concatenate([unshown, offered + additive_mask(fresh)[:, None]], axis=ITEMS)
        unshown = largest(joined, slots)
    return found


def score_shares(panel: Panel) -> Floats:
    """`past_shares` of the scores, which is what the long-term rules level."""
    panel = panel.for_past
    return past_shares(panel, own_scores(panel))


def list_satisfaction(panel: Panel, lists: Ints, shares: Floats) -> Floats:
    """Groups x speakers x lists: each member's mean satisfaction with the picks of each list.

    A pick that the member has rated counts as its percentile among their own ratings. Any other
    counts as a middling 0.5, moved a little by their share of the list less the members' mean.
    `lists` is groups x lists x slots, and `shares` has the shape of the result.
    """
    ahead = shares - shares.mean(axis=1, keepdims=True)
    guessed: Floats = 0.5 + _LARGEST_GUESS * np.tanh(ahead / _LARGEST_GUESS)
    real = panel.opinions.percentiles(lists.reshape(len(lists), -1))
    if real is None:
        return guessed
    real = real[:, : panel.speakers].reshape(*shares.shape, -1)
    picked = (lists >= 0)[:, None]
    total = np.sum(np.where(np.isnan(real), guessed[..., None], real), axis=3, where=picked)
    means: Floats = total / picked.sum(axis=3).clip(min=1)
    return np.where(np.isnan(shares), np.nan, means)


def past_satisfaction(panel: Panel) -> Floats:
    """Groups x speakers x evenings: `list_satisfaction`, with NaN where a group had no evening."""
    assert panel.past is not None
    return list_satisfaction(panel, panel.past, score_shares(panel))


class MoodTracker:
    """Tracks each member's mood from their own ratings, starting after the past evenings."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._means = None
        if panel.satisfaction.rescale:
            ratings = panel.scale.clip(panel.opinions.member_ratings[:, : panel.members])
            self._means = masked_mean(ratings, panel.considered)
        self.now: Floats = np.zeros((len(panel.allowed), panel.members))
        earlier = past_picks(panel)
        self.follow(earlier[:, earlier.max(axis=0) >= 0])

    def impacts(self, columns: Ints) -> Floats:
        """Groups x members x slots: each item's impact on each member's mood."""
        ratings = gather(self._panel.opinions.member_ratings, columns)[:, : self._panel.members]
        return impact(ratings, self._panel.scale, self._means)

    def after(self, moods: Floats, impacts: Floats) -> Floats:
        """Groups x members: the moods after one more item, including contagion."""
        moods, contagion = self._panel.satisfaction.after(moods, impacts), self._panel.contagion
        return moods if contagion is None else (contagion @ moods[:, :, None])[:, :, 0]

    def follow(self, columns: Ints) -> Floats:
        """Apply groups x slots of picks, and return the moods after each, by group and member."""
        trail = np.repeat(self.now[:, :, None], columns.shape[1], axis=2)
        if (columns >= 0).any():
            impacts = self.impacts(columns)
            for slot in range(columns.shape[1]):
                moods = self.after(self.now, impacts[:, :, slot])
                self.now = np.where(columns[:, slot, None] >= 0, moods, self.now)
                trail[:, :, slot] = self.now
        return trail
