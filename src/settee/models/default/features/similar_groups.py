"""For the ranker: the choices of other groups that share members or choices with this one."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.interactions import group_choices
from settee.models.default.features.scaling import (
    log_lift,
)
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    dense_columns,
    drop_cells,
    inverse,
    one_hot,
    product,
    resized,
    row_lengths,
    scale_rows,
    take_rows,
    top_cells,
)
from settee.support.arrays import Bools, Columns, Floats, Ints, Sparse
from settee.support.stored import stored


@FEATURES.register("similar-groups")
@dataclass(frozen=True)
class SimilarGroupsFeature:
    priors: ClassVar[Priors] = {
        "similar groups": 0.2,
        "like-minded groups": 0,
        "friends' groups": 0,
        "chosen with others": 0.2,
    }

    def fit(self, data: Dataset, context: FitContext) -> "SimilarGroups | None":
        if not context.for_groups:
            return None
        membership, choices = data.membership, context.cached(group_choices, data).matrix()
        seats = one_hot(membership.groups, len(data.groups))
        by_person = (one_hot(membership.people, len(data.people)).T @ seats).tocsr()
        by_item = choices.T.tocsr()
        return SimilarGroups(
            scale_rows(by_item, inverse(row_lengths(by_item))),
            scale_rows(by_person, inverse(row_lengths(by_person))),
            scale_rows(by_person.T.tocsr(), inverse(membership.sizes)),
            scale_rows(choices, inverse(row_lengths(choices) + membership.sizes, 0.5)),
            by_person @ choices,
            len(data.items),
        )


@stored("feature-similar-groups")
@dataclass(frozen=True, eq=False)
class SimilarGroups:
    """Large groups, popular items and people in many groups all count for less."""

    by_item: Sparse  # items x groups
    by_person: Sparse  # people x groups
    members: Sparse  # groups x people
    choices: Sparse  # groups x items
    outings: Sparse  # people x items: how many of a person's groups chose the item
    fitted_items: int

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        def lift(weights: Sparse, rows: Sparse) -> Floats:
            scores = product(weights, rows, items)
            return log_lift(dense_columns(scores, items), scores.sum(axis=1) / self.fitted_items)

        values = {name: lift(*factors) for name, factors in self._neighbours(groups).items()}
        elsewhere = dense_columns(self._chosen_elsewhere(groups), items)
        return values | {"chosen with others": 3 * np.sqrt(elsewhere)}

    def nominate(self, groups: GroupBatch, listed: Bools, count: int) -> tuple[Ints, Ints]:
        scores = [weights @ rows for weights, rows in self._neighbours(groups).values()]
        best = [top_cells(some, listed, count) for some in scores]
        rows, items = map(np.concatenate, zip(*best, strict=True))
        return rows, items

    def _neighbours(self, groups: GroupBatch) -> dict[str, tuple[Sparse, Sparse]]:
        """For each kind of neighbour, how much each one counts, and what each has chosen."""
        own = one_hot(groups.known, self.choices.shape[0])
        overlapping = drop_cells(groups.mean(take_rows(self.by_person, groups.members.people)), own)
        by_members = scale_rows(overlapping, np.diff(groups.starts).astype(np.float32))
        by_choices = drop_cells(groups.chosen @ self.by_item, own)
        friends = overlapping @ self.members
        friends.data *= inverse(row_lengths(self.by_person)[friends.indices])
        return {
            "similar groups": (by_members + by_choices, self.choices),
            "like-minded groups": (by_choices, self.choices),
            "friends' groups": (friends, self.outings),
        }

    def _chosen_elsewhere(self, groups: GroupBatch) -> Sparse:
        """Groups x items: the share of the members who chose each item in another group."""
        own = take_rows(self.choices, np.repeat(groups.known, np.diff(groups.starts))).sign()
        outings = take_rows(self.outings, groups.members.people)
        return groups.mean((outings - own > 0).astype(np.float32))

    def extended(self, data: Dataset) -> Self:
        width = len(data.items)
        return replace(
            self,
            by_item=resized(self.by_item, height=width),
            choices=resized(self.choices, width=width),
            outings=resized(self.outings, width=width),
        )
