"""The notes on one group's picks: what was left out, what is a guess, and who had a voice."""

from collections.abc import Iterator, Mapping

import numpy as np

from settee.catalogue.ages import UNCHECKED
from settee.catalogue.certificates import ADULT
from settee.models import ALIKE
from settee.recommend.explanation import FEW_RATINGS, GroupContext
from settee.recommend.item_filters import note_left_out
from settee.recommend.known_ratings import is_complete
from settee.recommend.request import Block, Request
from settee.strategies import Learned
from settee.strategies.wording import format_member, join_names
from settee.support.errors import counted


def collect_notes(context: GroupContext, k: int | None) -> list[str]:
    request, block = context.request, context.block
    return [
        *_about_approach(request, block),
        *(
            _about_empty_cells(context)
            if context.is_table
            else _about_few_ratings(context.evidence)
        ),
        *_about_candidates(request, block, k),
    ]


def _about_approach(request: Request, block: Block) -> Iterator[str]:
    fitted, approach = request.fitted, request.approach
    has_history = len(block.groups.history.items) > 0
    if fitted.is_group_model:
        if not isinstance(block.strategy, Learned):
            yield "The model scores whole groups, so each member is scored as a group of one."
        elif block.panel.past is not None:
            yield "The model scores the group as a whole, so nobody is repaid for the past."
    elif fitted.asked_approach == "auto":
        if isinstance(block.strategy, Learned):
            yield "These picks are for the group as a whole, learned from what groups chose."
        elif approach.history and has_history:
            yield "The group's own history counts as one more voice."
    elif approach.history and not has_history:
        alone = "its members decide" if approach.members else "popularity decides"
        yield f"This group has no history, so {alone}."
    if approach.one_voice and np.ptp(block.groups.weights) > 0:
        yield (
            "Weights count only where merged profiles hold several ratings of one item."
            if approach.merge
            else "Weights have no effect on the history approach."
        )
    if approach.one_voice and block.panel.past is not None:
        yield f"With {fitted.approach}, the group has one voice, so nobody is repaid for the past."


def _about_few_ratings(known: Mapping[str, int]) -> Iterator[str]:
    few = {format_member(name): count for name, count in known.items() if count < FEW_RATINGS}
    if few:
        whose = join_names([f"{name} ({counted(count, 'item')})" for name, count in few.items()])
        yield f"There is little to go on for {whose}, so their figures are guesses."


def _about_empty_cells(context: GroupContext) -> Iterator[str]:
    if is_complete(context.block.groups.members.rated()):
        return
    rated = context.profiles.rated()
    cells = len(rated) * rated.width
    empty = cells - len(rated.items)
    if context.request.fitted.missing != "drop":
        mark = "" if context.private else ", and marked ~"
        yield f"Empty cells are estimated{mark}: {empty:,} of {cells:,}."
    if silent := [context.members[member] for member in np.flatnonzero(rated.lengths == 0)]:
        yield f"There are no ratings by {join_names(silent)}."


def _about_candidates(request: Request, block: Block, k: int | None) -> Iterator[str]:
    """Counts each excluded item once, under the first reason that applies."""
    yield from request.filters.notes
    if (likeness := request.filters.likeness) is not None:
        candidates = block.items[block.panel.allowed[0]]
        if len(candidates) and likeness[candidates].max() < ALIKE:
            yield "No candidate is much like what you named, so these are only the nearest."
    is_child = block.youngest is not None and block.youngest[0] < ADULT
    if is_child and request.fitted.age_limits is None:
        yield UNCHECKED
    is_short = np.count_nonzero(block.panel.allowed) < (k or 1)
    left = request.filters.listed
    for exclusion in block.exclusions:
        if is_short or not exclusion.expected:
            if count := int(np.count_nonzero(left & exclusion.mask[0])):
                yield f"{note_left_out(count, exclusion.reason)} {exclusion.advice}".strip()
            left = left & ~exclusion.mask[0]
    if request.airings is not None and request.airings.is_empty():
        yield request.fitted.schedule.coverage()
