"""How long ago an item came out, from the catalogue's `year`."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.timeline import DAY
from settee.support.arrays import Columns, Floats
from settee.support.stored import stored

_YEAR = 365.25 * DAY
_UNRELEASED = 10  # a year still to wait counts like this many years of age


@FEATURES.register("release-age")
@dataclass(frozen=True)
class ReleaseAgeFeature:
    priors: ClassVar[Priors] = {"release age": -0.4}

    def fit(self, data: Dataset, context: FitContext) -> "ReleaseAges | None":
        if not (context.by_time and len(data.ratings) and "year" in data.catalogue.columns):
            return None
        # Not the very last time, which may be mistyped.
        now = 1970 + float(np.quantile(data.ratings.time, 0.9995, method="higher")) / _YEAR
        ages = _log_ages(data.catalogue, now)
        if np.isnan(ages).all():
            return None
        usual = float(np.nanmedian(ages))
        return ReleaseAges(np.nan_to_num(ages, nan=usual), now, usual, len(ages))


@stored("feature-release-age")
@dataclass(frozen=True, eq=False)
class ReleaseAges:
    ages: Floats  # log(1 + years)
    now: float  # as a year
    usual: float  # for an item with no year
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        return {"release age": self.ages[items]}

    def extended(self, data: Dataset) -> Self:
        """An item that was added since the fit is taken to be out already."""
        old = self.fitted_items
        if old == len(data.items):
            return self
        new = np.nan_to_num(_log_ages(data.catalogue[old:], self.now, 0), nan=self.usual)
        return replace(self, ages=np.append(self.ages[:old], new))


def _log_ages(catalogue: pl.DataFrame, now: float, unreleased: float = _UNRELEASED) -> Floats:
    """NaN where the year is unknown. An item counts as coming out in the middle of its year."""
    years = catalogue["year"].cast(pl.Float64, strict=False).to_numpy()
    ages = np.maximum(now - years - 0.5, unreleased * (years - now - 0.25))
    return np.asarray(np.log1p(ages.clip(0, 200)), np.float32)
