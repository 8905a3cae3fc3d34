"""Adjusts a model's scores for the group and the evening: watchlists, sequels, `like`, equal say.

Each adjustment changes the scores themselves, so that the matches which people see still explain
the order. None depends on `exclude`, or on a short list of candidates.
"""

from dataclasses import dataclass, field

import numpy as np

from settee.support.arrays import ALL, Bools, Columns, Floats, Ints

_SEQUEL = 0.05  # a waiting sequel's score, as a share of its own or the earlier film's if lower
_LIKE_POWER = 8  # an item that is 10% less alike needs over twice the score to draw level
_TOP = 5  # a voice's level is the mean of this many of its best scores
_HALF_TRUSTED = 10  # items in a profile; with fewer, a low level may only mean that little is known
_THIN_TRUST = 0.3  # where everyone's record is thin, so is the evidence for any level
_CONCAVITY = 0.85  # so that an item that suits two fairly well beats one that suits only one
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Sequels:
    """Items that follow an earlier film."""

    items: Ints
    earlier: Ints
    waiting: Bools  # groups x these: whether some member has yet to see the earlier film

    def hold_back(self, scores: Floats) -> None:
        """Put each waiting sequel below its earlier film for every voice, part by part."""
        own = scores[:, :, self.items]
        held, waiting = own, self.waiting[:, None]
        for _ in self.items:  # each pass settles one more part of the longest series
            before = held
            held = np.where(waiting, np.minimum(own, scores[:, :, self.earlier]) * _SEQUEL, own)
            if np.array_equal(held, before):
                break
            scores[:, :, self.items] = held


@dataclass(frozen=True, eq=False)
class Adjustments:
    """Score adjustments for a block of groups: watchlists, sequels, `like` and voice balancing."""

    offered: Bools  # groups x items: what no exclusion, such as having seen it, applies to
    wanted: Bools | None = None  # groups x members x items: their watchlists
    sequels: Sequels | None = None
    likeness: Floats | None = None  # for each item, how alike it is to those in `like`
    trust: Floats | None = None  # groups x voices: how far to even out their say, from 0 to 1
    scope: Bools | None = None  # the items over which that is done, for all groups or for each
    items: Columns = field(default_factory=lambda: ALL)  # what the arrays and scores cover

    @property
    def moves_items(self) -> bool:
        """Whether a single voice's order can change."""
        return not (self.wanted is None and self.sequels is None and self.likeness is None)

    def find(self, items: Columns) -> Columns:
        """The places of `items` among those that the arrays cover."""
        if isinstance(self.items, slice) or isinstance(items, slice):
            return items
        return self.items.searchsorted(items)

    def apply(self, scores: Floats) -> Floats:
        """Groups x voices x items, changed in place."""
        if self.likeness is not None:
            scores -= scores.min(axis=2, keepdims=True).clip(max=0)
            scores *= (self.likeness / max(self.likeness.max(), _TINY)).clip(min=0.1) ** _LIKE_POWER
        is_balanced = self.trust is not None and scores.shape[1] > 1
        if is_balanced or self.wanted is not None:
            top = self._top_scores(scores)
        if self.wanted is not None:
            _lift(scores, self.wanted, top.max(axis=2))
        if self.sequels is not None:
            self.sequels.hold_back(scores)
        if self.trust is not None and is_balanced:
            _balance(scores, top.mean(axis=2), self.trust)
        return scores

    def _top_scores(self, scores: Floats) -> Floats:
        """Groups x voices x a few: each one's highest scores for what could be picked."""
        open_ = np.logical_and(self.offered, True if self.scope is None else self.scope, order="C")
        if self.sequels is not None:
            open_[:, self.sequels.items] &= ~self.sequels.waiting
        left = (scores * open_[:, None]).reshape(-1, scores.shape[2])
        rows, top = np.arange(len(left)), []
        for _ in range(min(_TOP, left.shape[1])):  # many times quicker than a partition with ties
            best = rows, left.argmax(axis=1)
            top.append(left[best])
            left[best] = 0
        return np.stack(top[::-1], axis=1).reshape(*scores.shape[:2], -1).clip(min=_TINY)


def trust_levels(profile_sizes: Ints, thin_records: bool) -> Floats:
    """How far a voice's level of scores is a fact about it, and not about how little is known."""
    trust: Floats = np.maximum(profile_sizes / (profile_sizes + _HALF_TRUSTED), 0.5)
    return trust * _THIN_TRUST if thin_records else trust


def _balance(scores: Floats, levels: Floats, trust: Floats) -> None:
    """Raise each voice towards the highest level in its group, and then flatten every peak."""
    factors = (levels.max(axis=1, keepdims=True) / levels) ** trust
    scores *= factors.astype(scores.dtype)[:, :, None]
    np.power(scores, _CONCAVITY, out=scores)


def _lift(scores: Floats, wanted: Bools, best: Floats) -> None:
    """Raise each wanted item halfway to that voice's best, on a logarithmic scale.

    Nothing passes the best, so a long watchlist gives its owner no more say.
    """
    if scores.shape[1] < wanted.shape[1]:  # the group has one voice
        wanted = np.logical_or.reduce(wanted, axis=1, keepdims=True)
    group, voice, _ = cells = np.unravel_index(np.flatnonzero(wanted), wanted.shape)
    scores[cells] = np.maximum(scores[cells], np.sqrt(scores[cells] * best[group, voice]))
