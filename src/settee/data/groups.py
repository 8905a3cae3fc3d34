"""Group membership, and the batch of groups that models and strategies work on."""

from dataclasses import dataclass, replace

import numpy as np

from settee.data.profiles import Profiles
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.errors import SetteeError
from settee.support.lazy import lazy
from settee.support.stored import stored


@stored("membership")
@dataclass(frozen=True, eq=False)
class Membership:
    """Each known group's members in CSR form. Their order is the order of their turns."""

    starts: Ints
    people: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def groups(self) -> Ints:
        """The group of each entry in `people`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @lazy
    def by_people(self) -> dict[frozenset[int], list[int]]:
        """An index from a set of members to the groups that have exactly those members."""
        found: dict[frozenset[int], list[int]] = {}
        people, starts = self.people.tolist(), self.starts.tolist()
        for group in range(len(self)):
            found.setdefault(frozenset(people[starts[group] : starts[group + 1]]), []).append(group)
        return found

    @lazy
    def by_person(self) -> tuple[Ints, Ints]:
        """Every (person, group) pair, sorted by person."""
        order = np.argsort(self.people, kind="stable")
        return self.people[order], self.groups[order]

    def __getitem__(self, group: int) -> Ints:
        return self.people[self.starts[group] : self.starts[group + 1]]

    def __len__(self) -> int:
        return len(self.starts) - 1


@dataclass(frozen=True, eq=False)
class Groups:
    """A batch of equal-sized groups, with their members' profiles and their own histories."""

    members: Profiles  # everyone in the batch, once each
    member_rows: Ints  # groups x size: rows of `members`
    weights: Floats  # groups x size, with a mean of 1 in each group
    history: Profiles  # a row for each group, perhaps empty: its mean rating of each item
    occasions: Floats  # for each cell of `history`, how many times the item was consumed
    known: Ints  # each group's number in the Dataset, or NOBODY

    @property
    def size(self) -> int:
        return int(self.member_rows.shape[1])

    @property
    def people(self) -> Ints:
        """Groups x size: each member's number in the Dataset, or NOBODY for a guest."""
        return self.members.people[self.member_rows]

    def weighted(self, weights: Floats) -> "Groups":
        return replace(self, weights=normalise_weights(weights).astype(np.float32))

    def mix(self, shares: Floats) -> Sparse:
        """Build the groups x members matrix of `shares`: `mix(shares) @ rows` sums by group."""
        from scipy.sparse import csr_array

        starts = np.arange(len(self) + 1, dtype=np.int32) * self.size
        cells = (
            shares.astype(np.float32).ravel(),
            self.member_rows.astype(np.int32).ravel(),
            starts,
        )
        return csr_array(cells, shape=(len(self), len(self.members)))

    def __len__(self) -> int:
        return len(self.member_rows)


def normalise_weights(weights: Floats) -> Floats:
    """Normalise groups x members weights to a mean of 1 in each group."""
    largest = weights.max(axis=1, keepdims=True)
    if not largest.all():
        raise SetteeError("At least one member needs a weight above 0.")
    shares: Floats = weights / largest
    shares /= shares.mean(axis=1, keepdims=True)
    return shares
