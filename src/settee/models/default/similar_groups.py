"""What other groups chose: those that share members or choices with this one."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset
from settee.models.default.audience import Audience
from settee.models.default.matrices import (
    inverse,
    lengths,
    onward,
    rescaled,
    rows_of,
    selection,
    without,
)
from settee.models.default.source import Named, lift
from settee.support.arrays import Sparse
from settee.support.stored import stored


@stored("choice-similar-groups")
@dataclass(frozen=True, eq=False)
class SimilarGroups:
    """Large groups, popular items and people in many groups each say less about likeness."""

    by_item: Sparse  # items x groups
    by_person: Sparse  # people x groups
    members: Sparse  # groups x people
    choices: Sparse  # groups x items
    outings: Sparse  # people x items: how many of a person's groups chose the item

    @classmethod
    def fit(cls, data: Dataset, choices: Sparse) -> "SimilarGroups":
        membership = data.membership
        seats = selection(membership.groups, len(data.groups))
        by_person = (selection(membership.people, len(data.people)).T @ seats).tocsr()
        by_item = choices.T.tocsr()
        return cls(
            rescaled(by_item, inverse(lengths(by_item))),
            rescaled(by_person, inverse(lengths(by_person))),
            rescaled(by_person.T.tocsr(), inverse(membership.sizes)),
            rescaled(choices, inverse(lengths(choices) + membership.sizes, 0.5)),
            by_person @ choices,
        )

    def signals(self, audience: Audience) -> Named:
        people, sizes = audience.members.people, np.diff(audience.starts)
        own = selection(audience.known, self.choices.shape[0])
        overlapping = without(audience.mean(rows_of(self.by_person, people)), own)
        by_members = onward(rescaled(overlapping, sizes.astype(np.float32)), self.choices)
        by_choices = onward(without(audience.chose @ self.by_item, own), self.choices)
        yield "similar groups", lift(by_members + by_choices)
        yield "like-minded groups", lift(by_choices)

        friends = overlapping @ self.members
        friends.data *= inverse(lengths(self.by_person)[friends.indices])
        yield "friends' groups", lift(onward(friends, self.outings))

        own_choices = rows_of(self.choices, np.repeat(audience.known, sizes)).sign()
        elsewhere = (rows_of(self.outings, people) - own_choices > 0).astype(np.float32)
        yield "chosen with others", 3 * np.sqrt(audience.mean(elsewhere).toarray())
