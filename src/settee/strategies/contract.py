"""Checks of the contract that every strategy must meet, and of the traits that it declares."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from settee.data import Scale
from settee.strategies.base import STRATEGIES, Strategy
from settee.strategies.describe import traits_of
from settee.strategies.merging import can_merge, merge
from settee.strategies.panel import KnownRatings, Panel
from settee.support.arrays import Ints

_SHAPES = (1, 1), (1, 5), (2, 2), (3, 8), (4, 12), (5, 30), (12, 6)  # members, items
_GROUPS = 8


def check_strategy(strategy: str | Strategy, seed: int = 0) -> None:
    """Raise AssertionError if a strategy breaks the contract, or a property that it declares.

    >>> check_strategy("least-misery")
    """
    rule, rng = STRATEGIES.parse(strategy), np.random.default_rng(seed)
    for members, items in _SHAPES:
        panel = sample_panel(rng, members, items)
        for k in 1, 3, items + 1:
            for check in CHECKS:
                if not check(rule, panel, k):
                    raise AssertionError(
                        f"{STRATEGIES.name(rule)} fails on {members} members, {items} items and "
                        f"k={k}. {check.__doc__}"
                    )


def sample_panel(rng: np.random.Generator, members: int, items: int) -> Panel:
    """Ratings from 1 to 10 with many ties, uneven weights, excluded items and two past evenings."""
    ratings = rng.integers(1, 11, (_GROUPS, members, items)).astype(float)
    ratings[0] = ratings[0, 0, 0]
    weights = rng.integers(1, 4, (_GROUPS, members))
    past = rng.integers(items, size=(_GROUPS, 2, 1))
    past[-1], past[-2, 0] = -1, -1
    allowed = rng.random((_GROUPS, items)) < 0.9
    allowed[1] = False
    panel = Panel.of(ratings, Scale(1, 10))
    weights = weights / weights.mean(axis=1, keepdims=True)
    return replace(panel, weights=weights, allowed=allowed, past=past)


def well_formed(rule: Strategy, panel: Panel, k: int) -> bool:
    """A list holds distinct, allowed items with finite scores, then -1, and changes no input."""
    before = panel.scores.copy(), panel.allowed.copy()
    slate = rule.select(panel, k)
    if not slate.items.shape == slate.scores.shape == (len(panel.allowed), k):
        return False
    for items, scores, allowed in zip(slate.items, slate.scores, panel.allowed, strict=True):
        picks = items[: np.count_nonzero(items >= 0)]
        sound = allowed[picks].all() and np.isfinite(scores[: len(picks)]).all()
        if not (sound and len(set(picks) - {-1}) == len(picks)):
            return False
    unchanged = all(map(np.array_equal, before, (panel.scores, panel.allowed)))
    return unchanged and bool((slate.items >= 0).any() or not _has_good_candidate(panel))


def batches(rule: Strategy, panel: Panel, k: int) -> bool:
    """A group gets the same list in a block as by itself."""
    alone = [
        rule.select(_subpanel(panel, [group], slice(None)), k).items[0]
        for group in range(len(panel.allowed))
    ]
    return _selects(rule, panel, k, np.array(alone))


def anonymous(rule: Strategy, panel: Panel, k: int) -> bool:
    """It declares `anonymous`, so the order of the members must not matter."""
    rolled = _subpanel(panel, slice(None), np.roll(np.arange(panel.members), 1))
    return not traits_of(rule).anonymous or _selects(rule, panel, k, rule.select(rolled, k).items)


def unweighted(rule: Strategy, panel: Panel, k: int) -> bool:
    """It does not declare `weighted`, so weights must not matter."""
    level = replace(panel, weights=np.ones_like(panel.weights))
    return traits_of(rule).weighted or _selects(rule, panel, k, rule.select(level, k).items)


def forgetful(rule: Strategy, panel: Panel, k: int) -> bool:
    """It does not declare `remembers`, so the past must not matter."""
    fresh = replace(panel, past=None)
    return traits_of(rule).remembers or _selects(rule, panel, k, rule.select(fresh, k).items)


def prefix(rule: Strategy, panel: Panel, k: int) -> bool:
    """It declares `prefix`, so a longer list must begin with the shorter."""
    longer = rule.select(panel, k + 2).items
    return not traits_of(rule).prefix or _selects(rule, panel, k, longer[:, :k])


def pareto(rule: Strategy, panel: Panel, k: int) -> bool:
    """It declares `pareto`, so it must not pick an item while one that all prefer is left."""
    if not traits_of(rule).pareto:
        return True
    lists = rule.select(panel, k).items
    for scores, left, picks in zip(panel.scores, panel.allowed.copy(), lists, strict=True):
        for pick in picks[picks >= 0]:
            if (scores[:, left] > scores[:, [pick]]).all(axis=0).any():
                return False
            left[pick] = False
    return True


def merges(rule: Strategy, panel: Panel, k: int) -> bool:
    """It has `merge`, which must give a rating within the range of those that are known."""
    if not can_merge(rule):
        return True
    ratings = panel.scores[-1].T.copy()
    ratings[::2, 1::2] = np.nan
    merged = merge(rule, ratings, np.broadcast_to(panel.weights[-1], ratings.shape))
    low, high = np.nanmin(ratings, axis=1), np.nanmax(ratings, axis=1)
    return bool(np.allclose(merged, merged.clip(low, high)))


CHECKS: tuple[Callable[[Strategy, Panel, int], bool], ...] = (
    well_formed,
    batches,
    anonymous,
    unweighted,
    forgetful,
    prefix,
    pareto,
    merges,
)


def _has_good_candidate(panel: Panel) -> bool:
    """Whether some candidate is one that no sensible rule would drop."""
    return bool((panel.allowed & (panel.scores.min(axis=1) > panel.scale.at(0.8))).any())


def _selects(rule: Strategy, panel: Panel, k: int, items: Ints) -> bool:
    return np.array_equal(rule.select(panel, k).items, items)


def _subpanel(panel: Panel, groups: Any, members: Any) -> Panel:
    return replace(
        panel,
        opinions=KnownRatings(panel.scores[groups][:, members]),
        weights=panel.weights[groups][:, members],
        names=panel.names[groups][:, members],
        allowed=panel.allowed[groups],
        past=None if panel.past is None else panel.past[groups],
    )
