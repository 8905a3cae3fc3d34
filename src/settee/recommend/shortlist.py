"""Keeps the cost of an answer from growing with a large catalogue, under the default model."""

from dataclasses import replace

import numpy as np

from settee.data import Groups
from settee.models.default.auto import AutoScorer
from settee.models.default.group_batch import GroupBatch
from settee.models.default.ranker import Ranker
from settee.models.default.shortlist import HEAD, CatalogueSummary
from settee.recommend.adjustments import Adjustments, Sequels
from settee.recommend.approaches import Scorers
from settee.recommend.exclusions import Exclusion
from settee.support.arrays import Bools, Floats, Ints

MOST_PICKS = 100  # a longer list is chosen from every candidate
_FEWEST_CANDIDATES = 4 * HEAD  # fewer are all scored
_MOST_ALIKE = 500
_REASON = "it missed the shortlist for this large catalogue (with k=None, every item is scored)"


def find_summary(scorers: Scorers) -> CatalogueSummary | None:
    """None unless the model makes shortlists."""
    return scorers.scorer.choice.summary if isinstance(scorers.scorer, AutoScorer) else None


def exclude_unpromising(
    scorers: Scorers,
    groups: Groups,
    voices: Groups,
    listed: Bools,
    adjustments: Adjustments,
    by_ranker: bool,
) -> Exclusion | None:
    """Exclude whatever is not on a group's shortlist. None if the candidates are few anyway."""
    if np.count_nonzero(listed) < _FEWEST_CANDIDATES:
        return None
    allowed = adjustments.offered & listed
    if by_ranker and isinstance(scorers.ranker, Ranker):
        choice, batch = scorers.ranker.choice, GroupBatch.of_groups(groups)
        shortlist = choice.shortlist(batch, np.arange(len(groups))[:, None], listed, allowed)
    else:
        assert isinstance(scorers.scorer, AutoScorer)
        choice, batch = scorers.scorer.choice, GroupBatch.of_people(voices.members)
        shortlist = choice.shortlist(batch, voices.member_rows, listed, allowed)
    if adjustments.wanted is not None:
        shortlist |= adjustments.wanted.any(axis=1)
    if adjustments.likeness is not None:
        shortlist[:, _largest(adjustments.likeness * listed)] = True
    return Exclusion(_REASON, allowed & ~shortlist)


def restrict(adjustments: Adjustments, needed: Bools, summary: CatalogueSummary) -> Adjustments:
    """The same adjustments, for scores of the `needed` items and of the few that they refer to.

    A voice's level is taken from the head, so that it does not depend on what is needed.
    """
    likeness, wanted, sequels = adjustments.likeness, adjustments.wanted, adjustments.sequels
    scope = np.ones_like(needed) if adjustments.scope is None else adjustments.scope
    is_head = summary.best_allowed(scope[None])[0]
    if likeness is not None:
        is_head[_largest(likeness)] = True
    scored = needed | is_head
    while (
        sequels is not None and not scored[earlier := sequels.earlier[scored[sequels.items]]].all()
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
        adjustments,
        items=items,
        offered=adjustments.offered[:, items],
        scope=(scope & is_head)[items],
        wanted=None if wanted is None else wanted[:, :, items],
        sequels=sequels,
        likeness=None if likeness is None else likeness[items],
    )


def _largest(values: Floats) -> Ints:
    return np.argpartition(-values, _MOST_ALIKE)[:_MOST_ALIKE]
