"""What people have liked lately, and how recent an item's ratings are."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.timeline import Timeline
from settee.support.arrays import Columns, Floats
from settee.support.stored import stored

# Shares of the timeline. Their weighted differences say whether an item is rising or falling.
_HALF_LIVES = {"short trend": 0.003, "trend": 0.03, "long trend": 0.3}
_USUAL_LOG_AGE = 3.6  # of a random row


@FEATURES.register("trends")
@dataclass(frozen=True)
class TrendsFeature:
    priors: ClassVar[Priors] = {
        "short trend": 0.15,
        "trend": 0.45,
        "long trend": 0.3,
        "rating age": -0.3,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Trends | None":
        if not context.by_time:
            return None
        liked, width = context.whole.liked_threshold, len(data.items)
        return Trends(_measure(data.ratings, Timeline.of(data.ratings), liked, width), liked, width)


@stored("feature-trends")
@dataclass(frozen=True, eq=False)
class Trends:
    by_item: dict[str, Floats]
    liked: float
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        return {name: values[items] for name, values in self.by_item.items()}

    def extended(self, data: Dataset) -> Self:
        """The rows of an item that is new since the fit all count as made now."""
        old, width = self.fitted_items, len(data.items)
        if old == width:
            return self
        rows = data.ratings.from_item(old)
        now = replace(Timeline.of(rows), ages=np.zeros(len(rows)))
        new = _measure(replace(rows, item=rows.item - old), now, self.liked, width - old)
        by_item = {name: np.append(was[:old], new[name]) for name, was in self.by_item.items()}
        return replace(self, by_item=by_item)


def _measure(rows: Events, timeline: Timeline, liked: float, width: int) -> dict[str, Floats]:
    """The log of each item's faded count of likes, and the mean log age of its ratings.

    All are shrunk for an item with few raters, and one rater alone makes no trend.
    """
    weights, ages = timeline.weights, timeline.ages
    raters, likes = np.bincount(rows.item, minlength=width), 3 * weights * ~(rows.rating < liked)
    values = {
        name: np.log1p(np.bincount(rows.item, likes * np.exp2(-ages / half_life), width))
        for name, half_life in _HALF_LIVES.items()
    }
    log_ages = np.bincount(rows.item, weights * (np.log1p(100 * ages) - _USUAL_LOG_AGE), width)
    values["rating age"] = log_ages / (np.bincount(rows.item, weights, width) + 1)
    trust = (raters - 1).clip(min=0) / (raters + 1)
    return {name: (trust * value).astype(np.float32) for name, value in values.items()}
