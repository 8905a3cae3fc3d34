"""Picks from a table of known ratings, with no model."""

from settee.decision.deciding import decide
from settee.decision.sheet import Sheet

__all__ = ["Sheet", "decide"]
