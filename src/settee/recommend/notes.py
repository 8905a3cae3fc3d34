"""The notes on one group's picks: what was left out, what is a guess, and who had a voice."""

from collections.abc import Iterator, Mapping

import numpy as np

from settee.recommend.request import Block, Request
from settee.strategies import Learned
from settee.strategies.wording import join_names
from settee.support.arrays import Bools
from settee.support.errors import some_of

FEW_RATINGS = 10  # below this many, picks owe more to popularity than to the person
_MOST_NAMED = 8


def about_approach(request: Request, block: Block) -> Iterator[str]:
    fitted, approach = request.fitted, request.approach
    has_history = len(block.groups.history.items) > 0
    if fitted.asked_approach == "auto":
        if isinstance(block.strategy, Learned):
            yield "Ranked by what groups really chose (the learned approach)."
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


def about_few_ratings(known: Mapping[str, int]) -> Iterator[str]:
    if few := [f"{name} ({count})" for name, count in known.items() if count < FEW_RATINGS]:
        names = some_of(few, _MOST_NAMED, str)
        yield f"Few items in common with anyone else for {names}, so predictions are rough."


def about_empty_cells(request: Request, members: list[str], empty: Bools) -> Iterator[str]:
    """`empty` is members x items, for a table of known ratings."""
    if empty.any() and request.fitted.missing != "drop":
        mark = "" if request.options.private else ", and marked ~"
        yield f"Empty cells are estimated{mark}: {empty.sum():,} of {empty.size:,}."
    if empty.size and (silent := [members[seat] for seat in np.flatnonzero(empty.all(axis=1))]):
        yield f"There are no ratings by {join_names(silent)}."


def about_candidates(request: Request, block: Block, k: int | None) -> Iterator[str]:
    """Counts each excluded item once, under the first reason that applies."""
    yield from request.candidates.notes
    is_short = np.count_nonzero(block.panel.allowed) < (k or 1)
    left = request.candidates.listed
    for exclusion in block.exclusions:
        if is_short or not exclusion.expected:
            if count := np.count_nonzero(left & exclusion.mask[0]):
                yield f"Left out {count:,} of the candidates, each because {exclusion.reason}."
            left = left & ~exclusion.mask[0]
    if request.airings is not None and request.airings.is_empty():
        yield request.fitted.schedule.coverage()
