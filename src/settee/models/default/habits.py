"""From viewing logs: how often, and how lately, a series was chosen when it could have been."""

from dataclasses import dataclass

import numpy as np

from settee.data import Events
from settee.models.default.audience import Audience
from settee.models.default.matrices import rows_of
from settee.models.default.source import Named
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.stored import stored

_HALF_LIFE = 0.25  # as a share of the log's length
_USUAL_CHANCES = 2  # chances at the usual rate that every chooser is given to start with


@stored("choice-habits")
@dataclass(frozen=True, eq=False)
class Habits:
    """People's habits, or groups'. Older occasions count for less."""

    of_groups: bool
    taken: Sparse  # choosers x items
    chances: Sparse | None  # the chooser's occasions at which the item was on air
    usual: Floats  # each item's share of everyone's chances
    offered: Floats  # how many chances that is

    @classmethod
    def fit(
        cls, occasions: Events, on_air: Ints | None, shape: tuple[int, int], of_groups: bool
    ) -> "Habits":
        """`on_air` is occasions x slots, padded with -1; None without a guide."""
        from scipy.sparse import csr_array

        age = occasions.time.max(initial=0) - occasions.time
        weights = (0.5 ** (age / max(age.max(initial=0), 1) / _HALF_LIFE)).astype(np.float32)
        taken = csr_array((weights, (occasions.who, occasions.item)), shape=shape)
        if on_air is None:
            recent = taken.sum(axis=0)
            return cls(of_groups, taken, None, recent, recent)
        row, slot = np.nonzero((on_air >= 0) & (on_air != occasions.item[:, None]))
        passed = csr_array((weights[row], (occasions.who[row], on_air[row, slot])), shape=shape)
        chances = taken + passed
        offered = chances.sum(axis=0)
        overall = (taken.sum() + 1) / (offered.sum() + 2)
        usual = (taken.sum(axis=0) + 10 * overall) / (offered + 10)
        return cls(of_groups, taken, chances, usual.astype(np.float32), offered)

    def signals(self, audience: Audience) -> Named:
        def table(counts: Sparse) -> Floats:
            numbers = audience.known if self.of_groups else audience.members.people
            return np.asarray(rows_of(counts, numbers).toarray())

        def mean(rows: Floats) -> Floats:
            return rows if self.of_groups else audience.mean(rows)

        whose, taken = "group " if self.of_groups else "", table(self.taken)
        yield f"{whose}habit", mean(np.log1p(taken))
        if not self.of_groups:
            yield "offered", np.log1p(self.offered)
        if self.chances is not None:
            chances = table(self.chances)
            share = (taken + _USUAL_CHANCES * self.usual) / (chances + _USUAL_CHANCES)
            yield f"{whose}usual share", np.log(self.usual)
            yield f"{whose}share", np.log(mean(share) / self.usual)
            yield f"{whose}chances", mean(np.log1p(chances))
