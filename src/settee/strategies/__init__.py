"""From every voice's scores to one list. Importing a module registers its strategies."""

from settee.strategies import (  # noqa: F401
    averages,
    borderline,
    copeland,
    footrule,
    moods,
    packages,
    pareto,
    proportional,
    seasons,
    turns,
    votes,
)
from settee.strategies.base import STRATEGIES, Case, Rule, Slate, Strategy, Traits
from settee.strategies.learned import Learned
from settee.strategies.loops import Evening, ItemByItem, OneShot, Step
from settee.strategies.merging import can_merge, merge
from settee.strategies.panel import ITEMS, VOICES, AsRated, Known, Opinions, Panel

# The default where there is a past. docs/satisfaction.md compares it with the rest.
LONG_TERM = "satisfaction-weighted:by=share"

__all__ = [
    "ITEMS",
    "LONG_TERM",
    "STRATEGIES",
    "VOICES",
    "AsRated",
    "Case",
    "Evening",
    "ItemByItem",
    "Known",
    "Learned",
    "OneShot",
    "Opinions",
    "Panel",
    "Rule",
    "Slate",
    "Step",
    "Strategy",
    "Traits",
    "can_merge",
    "merge",
]
