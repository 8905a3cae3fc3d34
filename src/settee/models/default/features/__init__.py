"""The default model's features, registered in FEATURES when their modules are imported here.

`base` has the protocol; `interactions` and `scaling` are helpers. After changing what a feature
stores or means, raise `REVISION` in `default/choice.py`.
"""

from settee.models.default.features import (
    agreement,
    als,
    content,
    ease,
    group_history,
    habits,
    off_air,
    opinions,
    popularity,
    public,
    recent_taste,
    release_age,
    similar_groups,
    successions,
    tags,
    tastes,
    trends,
    walks,
)
from settee.models.default.features.base import FEATURES, Feature, FitContext, FittedFeature

__all__ = [
    "FEATURES",
    "Feature",
    "FitContext",
    "FittedFeature",
    "agreement",
    "als",
    "content",
    "ease",
    "group_history",
    "habits",
    "off_air",
    "opinions",
    "popularity",
    "public",
    "recent_taste",
    "release_age",
    "similar_groups",
    "successions",
    "tags",
    "tastes",
    "trends",
    "walks",
]
