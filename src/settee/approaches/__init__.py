"""From a block of groups' profiles to the opinions that a strategy weighs."""

from settee.approaches.grown import grown
from settee.approaches.voices import APPROACHES, Approach, Judges, Predictions, check_approach

__all__ = ["APPROACHES", "Approach", "Judges", "Predictions", "check_approach", "grown"]
