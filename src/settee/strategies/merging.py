"""One profile from several: a rule that stays on the rating scale may offer `merge`."""

from settee.strategies.base import STRATEGIES, Strategy
from settee.support.arrays import Floats
from settee.support.errors import SetteeError


def can_merge(strategy: Strategy | type[Strategy]) -> bool:
    return hasattr(strategy, "merge")


def merge(strategy: Strategy, ratings: Floats, weights: Floats) -> Floats:
    """One rating for each row of cells x voices, from the known ones; NaN is unknown."""
    if not can_merge(strategy):
        able = ", ".join(name for name, rule in STRATEGIES.items() if can_merge(rule))
        raise SetteeError(
            f"{STRATEGIES.name(strategy)} cannot merge profiles into ratings on the scale. "
            f'Use one of {able}, or the approach "members".'
        )
    merged: Floats = strategy.merge(ratings, weights)  # type: ignore[attr-defined]
    return merged
