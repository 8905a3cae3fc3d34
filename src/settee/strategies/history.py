"""What a group carries from earlier evenings: moods, debts and turns."""

import numpy as np

from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import additive_mask, gather, largest
from settee.strategies.satisfaction import impact
from settee.support.arrays import Floats, Ints


def past_picks(panel: Panel) -> Ints:
    """Groups x slots: every earlier pick, oldest first, among padding."""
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
    """Groups x speakers x items, before any influence: whoever gives way quietly is still owed."""
    gains = panel.gains if panel.influence is None else panel.floored(panel.opinions.scores)
    return gains[:, : panel.speakers]


def own_ratings(panel: Panel) -> Floats:
    """The same for the ratings as they are shown, shifted up to 0 if the scale goes below it."""
    ratings = panel.scale.clip(panel.opinions.member_ratings[:, : panel.speakers])
    return ratings - min(panel.scale.low, 0)


def share_of(got: Floats, most: Floats) -> Floats:
    """Someone who had nothing to gain has had it all."""
    share: Floats = np.divide(got, most, out=np.ones_like(most), where=most > 0)
    return share


def past_shares(panel: Panel, gains: Floats) -> Floats:
    """Groups x speakers x evenings: what each got, over the most that they could have got.

    The most is the sum of as many of their best among the items not shown before that evening
    (Stratigi et al. 2020). It is NaN for the evenings that a group has not had. Whoever missed one
    is neither owed nor owing for it, and gets the mean of the others.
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
    if panel.absent is None:
        return found
    present = ~panel.absent[:, : panel.speakers]
    usual = share_of((found * present).sum(axis=1), present.sum(axis=1).astype(float))
    return np.where(present | np.isnan(found), found, usual[:, None])


class MoodTracker:
    """Each member's satisfaction, from their own ratings, resumed after the earlier evenings."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._means = None
        if panel.satisfaction.rescale:
            ratings = panel.scale.clip(panel.opinions.member_ratings[:, : panel.members])
            counts = np.maximum(panel.considered.sum(axis=1), 1)[:, None, None]
            where = panel.considered[:, None]
            self._means = np.sum(ratings, ITEMS, float, keepdims=True, where=where) / counts
        self.now: Floats = np.zeros((len(panel.allowed), panel.members))
        earlier = past_picks(panel)
        self.follow(earlier[:, earlier.max(axis=0) >= 0])

    def impacts(self, columns: Ints) -> Floats:
        """Groups x members x slots: what each of these items does to a mood."""
        ratings = gather(self._panel.opinions.member_ratings, columns)[:, : self._panel.members]
        return impact(ratings, self._panel.scale, self._means)

    def after(self, moods: Floats, impacts: Floats) -> Floats:
        """Groups x members: the moods once one more item has been felt, and has spread."""
        moods, contagion = self._panel.satisfaction.after(moods, impacts), self._panel.contagion
        return moods if contagion is None else (contagion @ moods[:, :, None])[:, :, 0]

    def follow(self, columns: Ints) -> Floats:
        """Live through groups x slots of picks, and give groups x members x slots of moods."""
        trail = np.repeat(self.now[:, :, None], columns.shape[1], axis=2)
        if (columns >= 0).any():
            impacts = self.impacts(columns)
            for slot in range(columns.shape[1]):
                moods = self.after(self.now, impacts[:, :, slot])
                self.now = np.where(columns[:, slot, None] >= 0, moods, self.now)
                trail[:, :, slot] = self.now
        return trail
