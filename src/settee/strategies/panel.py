"""What a strategy sees: every voice's view of every item, for a block of groups."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from settee.data import Scale
from settee.social import Satisfaction
from settee.support.arrays import Bools, Floats, Ints

GROUPS, VOICES, ITEMS = 0, 1, 2


class Opinions(ABC):
    """The voices' own views, as groups x voices x items. Each is computed when it is first read."""

    on_scale: bool  # whether `scores` is `ratings`

    @property
    @abstractmethod
    def scores(self) -> Floats:
        """What strategies rank by."""

    @property
    @abstractmethod
    def ratings(self) -> Floats:
        """On the rating scale, unclipped: what thresholds read."""

    @property
    def member_ratings(self) -> Floats:
        """With the members as the first voices, even where the strategy sees one merged voice."""
        return self.ratings

    def total(self, weights: Floats) -> Floats | None:
        """Groups x items: the weighted sum of scores, if there is a short cut to it."""
        return None

    def choices(self) -> Floats | None:
        """Groups x items: the learned ranker's scores, if there is one."""
        return None


@dataclass(frozen=True, eq=False)
class Panel:
    """A voice is a member, or the group's history, which comes last and has no turn and no mood."""

    opinions: Opinions
    scale: Scale
    weights: Floats  # groups x voices, with a mean of 1 in each group
    allowed: Bools  # groups x items
    names: NDArray[np.object_]  # groups x members
    # Groups x evenings x slots: the columns shown on earlier evenings, oldest first. -1 pads the
    # end of an evening, and fills the first evenings of a group that has had fewer.
    past: Ints | None = None
    influence: Floats | None = None  # groups x members x members: views become influence @ views
    contagion: Floats | None = None  # the same, for moods after each pick
    satisfaction: Satisfaction = field(default_factory=Satisfaction)
    merged: bool = False  # the only voice is the whole group; the members have ratings but no say

    @cached_property
    def scores(self) -> Floats:
        return self._influenced(self.opinions.scores)

    @cached_property
    def ratings(self) -> Floats:
        return self.scores if self.opinions.on_scale else self._influenced(self.opinions.ratings)

    @property
    def members(self) -> int:
        return int(self.names.shape[1])

    def total(self) -> Floats:
        """Groups x items: the weighted sum of the voices' scores."""
        total = self.opinions.total(self.weights) if self.influence is None else None
        if total is None:
            total = (self.weights[:, None].astype(self.scores.dtype) @ self.scores)[:, 0]
        return total

    def _influenced(self, views: Floats) -> Floats:
        if self.influence is None or self.merged:
            return views
        swayed = self.influence.astype(views.dtype) @ views[:, : self.members]
        return np.concatenate([swayed, views[:, self.members :]], axis=VOICES)
