"""Scores from implicit ALS factors."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.als import ALS, Factors
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.interactions import interactions
from settee.models.default.features.scaling import (
    asinh_zscore,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    padded,
    top_columns,
)
from settee.models.fold_in import cached_or_fold_in, fingerprints
from settee.models.linalg.layout import item_rows
from settee.support.arrays import Bools, Columns, Floats, Ints
from settee.support.lazy import lazy
from settee.support.stored import stored

_POOL = 10_000  # items that can be nominated: those with the longest factors


@FEATURES.register("als")
@dataclass(frozen=True)
class ALSFeature:
    priors: ClassVar[Priors] = {"als": 0.3, "history als": 0.2}

    def fit(self, data: Dataset, context: FitContext) -> "ALSFeatures":
        return context.cached(als_features, data)


def als_features(data: Dataset, context: FitContext) -> "ALSFeatures":
    factors = context.cached(als_factors, data)
    mean = factors.columns.mean(axis=0, dtype=np.float64)
    centred = factors.columns - mean
    covariance = centred.T @ centred / len(centred)
    pool = np.sort(np.argsort(-np.linalg.norm(factors.columns, axis=1))[:_POOL])
    people = fingerprints(data.profiles)
    return ALSFeatures(factors, mean, covariance, pool, people, context.for_groups)


def als_factors(data: Dataset, context: FitContext) -> Factors:
    """Implicit ALS on who has seen what. The rating model shares these factors."""
    return ALS().factorise(context.cached(interactions, data), context.seed)


@stored("feature-als")
@dataclass(frozen=True, eq=False)
class ALSFeatures:
    factors: Factors
    mean: Floats  # of the item factors; with the covariance, it gives a score's moments
    covariance: Floats
    pool: Ints
    fingerprints: Ints  # of the people, whose rows come first
    for_groups: bool

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        values = {"als": self._zscores(self.member_factors(groups), items)}
        if self.for_groups:
            values["history als"] = self._zscores(self.factors.fold_in(groups.chosen), items)
        return values

    def member_factors(self, groups: GroupBatch) -> Floats:
        """The mean of each group's members' factors."""
        members = cached_or_fold_in(
            groups.members,
            self.fingerprints,
            self.factors.rows,
            lambda changed: self.factors.fold_in(changed.matrix()),
        )
        return groups.mean(members)

    def nominate(self, groups: GroupBatch, listed: Bools, count: int) -> tuple[Ints, Ints]:
        scores = self.member_factors(groups) @ self._pool_factors
        return top_columns(scores, self.pool, listed, count)

    @lazy
    def _pool_factors(self) -> Floats:
        return np.ascontiguousarray(self.factors.columns[self.pool].T)

    def extended(self, data: Dataset) -> Self:
        columns = padded(self.factors.columns, len(data.items))
        return replace(self, factors=replace(self.factors, columns=columns))

    def _zscores(self, vectors: Floats, items: Columns) -> Floats:
        variance = (vectors @ self.covariance * vectors).sum(axis=1)
        scores = vectors @ item_rows(self.factors.columns, items).T
        return asinh_zscore(scores, vectors @ self.mean, variance)
