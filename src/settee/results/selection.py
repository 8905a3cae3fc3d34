"""One group's picks as columns of its panel, with the figures that are shown for them."""

from dataclasses import dataclass

import numpy as np

from settee.results.context import ExplanationContext
from settee.strategies import BaseStrategy, Learned, Slate, Strategy
from settee.strategies.figures import Figures
from settee.strategies.planner import Plan
from settee.strategies.ranking import additive_mask, any_voice, near_top_k
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy

TOP = 10  # the places in a member's own order that a reason speaks of


@dataclass(frozen=True, eq=False)
class Selection:
    """What the table and the reasons are both made from, so that they cannot disagree."""

    context: ExplanationContext
    strategy: Strategy
    slate: Slate

    @lazy
    def columns(self) -> Ints:
        picked: Ints = self.slate.items[0, self.slate.items[0] >= 0]
        return picked

    @lazy
    def figures(self) -> Figures:
        """A match of 100 is the best score for any candidate, or else the top of the scale."""
        panel = self.context.panel
        scores = panel.scores[0]
        if self._scores_group:
            scores = Learned().merit(panel).astype(float)
            if not self.context.is_group_model:  # log-odds, as chances relative to the likeliest
                scores = np.exp(scores - scores.max(initial=-np.inf))
        picked = scores[:, self.columns]
        low = float(picked.min(initial=0))
        if self.context.is_table:
            return Figures(scores, min(low, panel.scale.low), panel.scale.high, are_ratings=True)
        best_pick = picked.max(initial=low)  # a sequence of one's own need not be candidates
        high = float(scores.max(axis=0).max(where=panel.allowed[0], initial=best_pick))
        if self.scores_are_ratings:
            low, high = min(low, panel.scale.low), max(high, panel.scale.high)
        return Figures(scores, low, high, are_ratings=False)

    @property
    def has_one_voice(self) -> bool:
        """Whether the strategy ranked by one figure for the whole group."""
        return self.context.panel.merged or self._scores_group

    @property
    def compares_members(self) -> bool:
        """Whether a pick was weighed against all the others by several members' figures."""
        is_plan = isinstance(self.strategy, Plan)
        return len(self.context.members) > 1 and not (self.has_one_voice or is_plan)

    @property
    def scores_are_ratings(self) -> bool:
        return self.context.panel.on_scale and not self._scores_group

    @property
    def shows_ratings(self) -> bool:
        """Whether predicted ratings stand beside the matches, as the strategy reads them too."""
        reads_them = isinstance(self.strategy, BaseStrategy) and self.strategy.reads_ratings
        return reads_them and not self.context.is_table

    @lazy
    def member_scores(self) -> Floats:
        """Members x items. Where the group has one voice, every member has its scores."""
        scores, members = self.figures.scores, self.context.panel.members
        return np.broadcast_to(scores[:members], (members, scores.shape[1]))

    @lazy
    def contenders(self) -> tuple[Ints, Floats]:
        """The columns of the picks and then of the members' other best candidates, with members x
        those of scores. They hold each member's top ten, whichever picks are taken out."""
        scores = self.member_scores + additive_mask(self.context.panel.allowed)
        is_best = any_voice(near_top_k(scores, len(self.columns) + TOP + 1)[None])[0]
        is_best &= self.context.panel.allowed[0]
        is_best[self.columns] = False
        columns = np.concatenate([self.columns, np.flatnonzero(is_best)])
        return columns, self.member_scores[:, columns]

    @lazy
    def best_left(self) -> Floats:
        """Members x places: each one's best score among the contenders from that place on."""
        scores = np.pad(self.contenders[1], ((0, 0), (0, 1)), constant_values=-np.inf)
        best: Floats = np.maximum.accumulate(scores[:, ::-1], axis=1)[:, ::-1]
        return best

    @property
    def _scores_group(self) -> bool:
        return isinstance(self.strategy, BaseStrategy) and self.strategy.scores_group

    @lazy
    def guessed(self) -> Bools:
        """Members x picks: the figures that rest on little or nothing from that member."""
        return self.context.guessed(self.columns)
