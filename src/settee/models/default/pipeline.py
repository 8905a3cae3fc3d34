"""Fits the registered features together, and stacks their values into one array."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from settee.data import Dataset
from settee.models.default.features import FEATURES, FitContext, FittedFeature
from settee.models.default.features.base import Nominator
from settee.models.default.group_batch import GroupBatch, empty_rows
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, column_count
from settee.support.errors import SetteeError
from settee.support.lazy import lazy
from settee.support.stored import stored


@stored("feature-pipeline")
@dataclass(frozen=True, eq=False)
class FeaturePipeline:
    features: dict[str, FittedFeature]  # by their names in FEATURES
    names: tuple[str, ...]  # of the values that they give
    priors: Floats  # for each value

    @classmethod
    def fit(cls, context: FitContext, without: Collection[str] = ()) -> Self:
        """Every registered feature that applies to the whole data."""
        features = _fit(context.whole, context, [name for name in FEATURES if name not in without])
        nobody = GroupBatch.of_people(empty_rows(1, len(context.whole.items)))
        priors: dict[str, float] = {}
        for name, feature in features.items():
            for value in feature.values(nobody, np.arange(1)):
                if value in priors:
                    raise SetteeError(f"The feature {name} gives {value!r}, as another one does.")
                if value not in FEATURES[name].priors:
                    raise SetteeError(f"The feature {name} gives {value!r}, which has no prior.")
                priors[value] = FEATURES[name].priors[value]
        if not priors:
            raise SetteeError("None of the features that are left applies to this data.")
        return cls(features, tuple(priors), np.array([*priors.values()], np.float32))

    def refit(self, fold: Dataset, context: FitContext) -> Self:
        """The same features, fitted to a training fold."""
        return replace(self, features=_fit(fold, context, self.features))

    def values(self, groups: GroupBatch, items: Columns = ALL) -> Floats:
        """Values x groups x items. A value that a fold could not give is 0."""
        shape = len(self.names), len(groups), column_count(items, groups.members.width)
        values = np.empty(shape, np.float32)
        named: dict[str, Floats] = {}
        with np.errstate(invalid="ignore"):  # OpenBLAS raises this flag on tiny, finite products
            for feature in self.features.values():
                named |= feature.values(groups, items)
        for place, name in enumerate(self.names):
            values[place] = named.get(name, 0)
        return values

    def nominate(
        self, groups: GroupBatch, listed: Bools, count: int
    ) -> Iterator[tuple[Ints, Ints]]:
        """Each nominating feature's rows and items."""
        for feature in self._nominators:
            yield feature.nominate(groups, listed, count)

    @lazy
    def _nominators(self) -> list[Nominator]:
        return [feature for feature in self.features.values() if isinstance(feature, Nominator)]

    def extended(self, data: Dataset) -> Self:
        features = {name: feature.extended(data) for name, feature in self.features.items()}
        return replace(self, features=features)


def _fit(data: Dataset, context: FitContext, names: Collection[str]) -> dict[str, FittedFeature]:
    fitted = {name: FEATURES.parse(name).fit(data, context) for name in names}
    return {name: feature for name, feature in fitted.items() if feature is not None}
