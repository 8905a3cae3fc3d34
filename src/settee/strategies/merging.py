"""Profile aggregation: a strategy whose result stays on the rating scale may define `merge`."""

from settee.strategies.base import STRATEGIES, Strategy
from settee.support.arrays import Floats
from settee.support.errors import SetteeError


def can_merge(strategy: Strategy | type[Strategy]) -> bool:
    return hasattr(strategy, "merge")


def merge(strategy: Strategy, ratings: Floats, weights: Floats) -> Floats:
    """Merge each row of items x voices into one rating. NaN marks a missing rating."""
    if not can_merge(strategy):
        able = ", ".join(name for name, rule in STRATEGIES.items() if can_merge(rule))
        raise SetteeError(
            f"{STRATEGIES.name(strategy)} cannot merge profiles into ratings on the scale. "
            f'Use one of {able}, or the approach "members".'
        )
    merged: Floats = strategy.merge(ratings, weights)  # type: ignore[attr-defined]
    return merged
