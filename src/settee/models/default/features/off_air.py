"""With a guide: how long a series has been off the air, with no airing still to come."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    padded,
)
from settee.models.default.timeline import DAY
from settee.support.arrays import Columns, Floats, Ints
from settee.support.stored import stored

_GRACE, _MOST = 8, 28  # days: a weekly series is still current, and after a month it is over


@FEATURES.register("off-air")
@dataclass(frozen=True)
class OffAirFeature:
    """Choices among what was on air never show such a series, so the prior usually stands."""

    priors: ClassVar[Priors] = {"weeks off air": -3}

    def fit(self, data: Dataset, context: FitContext) -> "OffAir | None":
        if "guide" not in data.frames or not len(context.whole.occasions):
            return None
        viewed = np.full(len(data.items), -1, np.int64)
        np.maximum.at(viewed, data.occasions.item, data.occasions.time)
        return OffAir.of(data, viewed)


@stored("feature-off-air")
@dataclass(frozen=True, eq=False)
class OffAir:
    """Fitted feature: each series' time off the air. An on-demand view counts as an airing."""

    weeks: Floats
    viewed: Ints  # each item's latest view at the fit, or -1
    # The guide that `weeks` was worked out from. It is not saved.
    guide: pl.DataFrame | None = field(default=None, init=False)

    @classmethod
    def of(cls, data: Dataset, viewed: Ints) -> Self:
        guide, now = data.frames["guide"], viewed.max(initial=0)
        last = padded(viewed, len(data.items), -1).copy()
        ends = guide.group_by("series").agg(pl.col("end").max()).drop_nulls()
        series = data.items.encode(ends["series"])
        np.maximum.at(last, series[series >= 0], ends["end"].to_physical().to_numpy()[series >= 0])
        days = np.where(last < 0, 0, (now - last) / DAY).clip(_GRACE, _MOST) - _GRACE
        fitted = cls((days / 7).astype(np.float32), viewed)
        object.__setattr__(fitted, "guide", guide)
        return fitted

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        return {"weeks off air": self.weeks[items]}

    def extended(self, data: Dataset) -> Self:
        if data.frames["guide"] is self.guide and len(self.weeks) == len(data.items):
            return self
        return self.of(data, self.viewed)
