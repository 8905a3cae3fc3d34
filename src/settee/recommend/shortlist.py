"""Keeps the cost of an answer from growing with a large catalogue, under the default model."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np

from settee.data import Groups
from settee.models.default.auto import AutoScorer
from settee.models.default.choice import ChoiceModel
from settee.models.default.group_batch import GroupBatch
from settee.models.default.ranker import Ranker
from settee.models.default.shortlist import HEAD, Depth
from settee.recommend.adjustments import Adjustments, Sequels
from settee.recommend.approaches import Scorers
from settee.support.arrays import Bools, Floats, Ints

UNPROMISING = "it missed the shortlist for this large catalogue (with k=None, every item is scored)"
_MOST_PICKS = 100  # a longer list is chosen from every candidate
_FEWEST_CANDIDATES = 4 * HEAD  # fewer are all scored
_FOR_PICKS = Depth(head=3 * HEAD, nominees=200)
_FOR_LEVELS = Depth(head=HEAD, nominees=80)  # where only each voice's few best scores are wanted
_MOST_ALIKE = 500


@dataclass(frozen=True, eq=False)
class Shortlister:
    """Finds the items that are worth scoring for a block of groups."""

    choice: ChoiceModel
    batch: GroupBatch
    rows: Ints  # groups x voices, into `batch`
    adjustments: Adjustments
    size: int  # of each group

    @classmethod
    def of(
        cls,
        scorers: Scorers,
        groups: Groups,
        voices: Groups,
        adjustments: Adjustments | None,
        by_ranker: bool,
    ) -> Self | None:
        """None unless the model makes shortlists."""
        scorer, ranker = scorers.scorer, scorers.ranker
        if not (adjustments and isinstance(scorer, AutoScorer) and scorer.choice.summary):
            return None
        if by_ranker and isinstance(ranker, Ranker):
            batch, own_row = GroupBatch.of_groups(groups), np.arange(len(groups))[:, None]
            return cls(ranker.choice, batch, own_row, adjustments, groups.size)
        people = GroupBatch.of_people(voices.members)
        return cls(scorer.choice, people, voices.member_rows, adjustments, groups.size)

    def shortlist(self, listed: Bools, k: int | None) -> Bools | None:
        """Groups x items. None if every one that is `listed` is to be scored."""
        if k is None or k > _MOST_PICKS or np.count_nonzero(listed) < _FEWEST_CANDIDATES:
            return None
        return self._promising(listed, _FOR_PICKS)

    def restrict(self, needed: Bools, listed: Bools, shortlist: Bools | None) -> Adjustments:
        """The adjustments, for scores of the `needed` items and of those that they refer to."""
        whole, scope = self.adjustments, self._find_scope(listed, shortlist)
        scored, sequels = needed | np.logical_or.reduce(scope), whole.sequels
        while (
            sequels is not None
            and not scored[earlier := sequels.earlier[scored[sequels.items]]].all()
        ):
            scored[earlier] = True
        items = np.flatnonzero(scored)
        if sequels is not None:
            kept = scored[sequels.items]
            later, earlier = (
                items.searchsorted(part[kept]) for part in (sequels.items, sequels.earlier)
            )
            sequels = Sequels(later, earlier, sequels.waiting[:, kept])
        return replace(
            whole,
            items=items,
            offered=whole.offered[:, items],
            scope=scope[:, items],
            wanted=None if whole.wanted is None else whole.wanted[:, :, items],
            sequels=sequels,
            likeness=None if whole.likeness is None else whole.likeness[items],
        )

    def _find_scope(self, listed: Bools, shortlist: Bools | None) -> Bools:
        """Groups x items: where to look for each voice's level.

        Popular items alone would not do, since someone of rare tastes scores them all low.
        """
        scope = np.ones_like(listed) if self.adjustments.scope is None else self.adjustments.scope
        if shortlist is not None:
            return (
                shortlist if np.array_equal(scope, listed) else self._promising(scope, _FOR_PICKS)
            )
        if np.count_nonzero(scope & ~listed) < _FEWEST_CANDIDATES:
            return scope[None]
        return self._promising(scope, _FOR_LEVELS)

    def _promising(self, listed: Bools, depth: Depth) -> Bools:
        adjustments = self.adjustments
        allowed = adjustments.offered & listed
        members_per_voice = ceil(self.size / self.rows.shape[1])
        depth = depth._replace(nominees=depth.nominees * members_per_voice)
        found = self.choice.shortlist(self.batch, self.rows, listed, allowed, depth)
        if adjustments.wanted is not None:
            found |= adjustments.wanted.any(axis=1)
        if adjustments.likeness is not None:
            found[:, _largest(adjustments.likeness * listed)] = True
        found &= allowed
        return found


def _largest(values: Floats) -> Ints:
    return np.argpartition(-values, _MOST_ALIKE)[:_MOST_ALIKE]
