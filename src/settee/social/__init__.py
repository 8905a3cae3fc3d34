"""Who is in the group, how they sway each other, and how each feels about the picks."""

from settee.social.ages import age_limits
from settee.social.satisfaction import Satisfaction
from settee.social.society import Circle, Society, parse_weights

__all__ = ["Circle", "Satisfaction", "Society", "age_limits", "parse_weights"]
