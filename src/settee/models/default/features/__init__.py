"""The default model's features. Each module registers one in FEATURES."""

from settee.models.default.features import (
    agreement,
    als,
    cold_start,
    content,
    ease,
    group_history,
    habits,
    opinions,
    popularity,
    public,
    similar_groups,
    successions,
    tags,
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
    "cold_start",
    "content",
    "ease",
    "group_history",
    "habits",
    "opinions",
    "popularity",
    "public",
    "similar_groups",
    "successions",
    "tags",
    "walks",
]
