"""Aggregation strategies: they turn each member's scores into one ranked list for the group."""

from settee.strategies import rules  # noqa: F401
from settee.strategies.base import STRATEGIES, BaseStrategy, PickContext, Slate, Strategy, Traits
from settee.strategies.learned import Learned
from settee.strategies.merging import can_merge, merge
from settee.strategies.panel import ITEMS, VOICES, KnownRatings, Opinions, Panel, RatingsAsScores
from settee.strategies.selection import ItemByItem, OneShot, PartialSlate, Step

# The default strategy when `past` is given. docs/satisfaction.md compares it with the rest.
LONG_TERM = "satisfaction-weighted:by=share"

__all__ = [
    "ITEMS",
    "LONG_TERM",
    "STRATEGIES",
    "VOICES",
    "BaseStrategy",
    "ItemByItem",
    "KnownRatings",
    "Learned",
    "OneShot",
    "Opinions",
    "Panel",
    "PartialSlate",
    "PickContext",
    "RatingsAsScores",
    "Slate",
    "Step",
    "Strategy",
    "Traits",
    "can_merge",
    "merge",
]
