"""The members' predicted ratings, relative to the threshold for a like."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.base import Scorer
from settee.models.content.fields import has_details
from settee.models.default.features.als import als_factors
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.content import item_vectors
from settee.models.default.features.scaling import (
    standardised,
)
from settee.models.default.features.tags import fit_tags
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    find_columns,
)
from settee.models.default.rater import ContentRatings, fit_factors
from settee.support.arrays import Columns
from settee.support.stored import stored


@FEATURES.register("opinions")
@dataclass(frozen=True)
class OpinionsFeature:
    priors: ClassVar[Priors] = {"opinion": 0.3, "lowest opinion": 0.2, "highest opinion": 0}

    def fit(self, data: Dataset, context: FitContext) -> "MemberOpinions | None":
        scorer, whole = context.member_model, context.whole
        if scorer is None and data.is_explicit:
            scorer = context.cached(rating_model, whole if data.ratings is whole.ratings else data)
        if scorer is None:
            return None
        liked = whole.liked_threshold if whole.is_explicit else whole.scale.liked
        spread = context.cached(_rating_spread, whole)
        return MemberOpinions(scorer, liked, spread, context.for_groups, len(data.items))


def rating_model(data: Dataset, context: FitContext) -> Scorer:
    """The default model's predictor of explicit ratings."""
    tags = context.cached(fit_tags, context.whole).shares.values()
    factors = fit_factors(data, tags, context.cached(als_factors, data).columns, context.seed)
    is_whole, blend = data is context.whole, has_details(data.catalogue)
    if not (is_whole or blend):
        return factors  # a training fold gains no items
    vectors = context.cached(item_vectors, context.whole)
    model = ContentRatings.fit(factors, data, vectors, context.seed, blend=blend)
    return model.with_people(data.profiles) if is_whole else model


def _rating_spread(data: Dataset, context: FitContext) -> float:
    ratings = data.profiles.rated().ratings
    return max(float(ratings.std()) if len(ratings) else 0, 0.1 * data.scale.span)


@stored("feature-opinions")
@dataclass(frozen=True, eq=False)
class MemberOpinions:
    """A known rating is used as it is. A model that only ranks gives z-scores instead."""

    scorer: Scorer
    liked: float
    spread: float  # of the ratings
    for_groups: bool
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        members = groups.members
        if self.scorer.on_scale:
            opinions = self.scorer.score(members, items)
            rated = members.rated()
            cells, columns = find_columns(rated.items, items, members.width)
            opinions[rated.rows[cells], columns] = rated.ratings[cells]
            opinions -= self.liked
            opinions /= self.spread
        else:
            opinions = standardised(self.scorer.score(members), items)
        values = {"opinion": groups.mean(opinions)}
        if self.for_groups:
            each = np.split(opinions, groups.starts[1:-1])
            values["lowest opinion"] = np.array([group.min(axis=0) for group in each])
            values["highest opinion"] = np.array([group.max(axis=0) for group in each])
        return values

    def extended(self, data: Dataset) -> Self:
        return replace(self, scorer=self.scorer.extended(data, self.fitted_items))
