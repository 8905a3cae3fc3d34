"""The groups that features are computed for. A person is a group of one with no history."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from settee.data import Dataset, Groups, Profiles
from settee.support.arrays import Floats, Ints, Sparse, offsets, spans
from settee.support.lazy import lazy

Rows = TypeVar("Rows")  # an array or a CSR matrix

_CELLS = 2**18  # groups x items whose feature values are held at once
_MOST_GROUPS = 300  # at once, however few the items: a walk holds groups x people


@dataclass(frozen=True, eq=False)
class GroupBatch:
    """A batch of groups. Unlike `Groups`, they may differ in size."""

    members: Profiles  # a row for each member, group by group
    starts: Ints  # where each group's members start
    shares: Floats  # each member's weight; a group's sum to 1
    history: Profiles  # a row for each group, holding how often it chose each item
    known: Ints  # each group's number in the Dataset, or NOBODY

    @classmethod
    def of_people(cls, profiles: Profiles) -> "GroupBatch":
        count = len(profiles)
        history = empty_rows(count, profiles.width)
        shares = np.ones(count, np.float32)
        return cls(profiles, np.arange(count + 1), shares, history, history.people)

    @classmethod
    def of_groups(cls, groups: Groups) -> "GroupBatch":
        """Members with no weight are left out, so that they count for nothing at all."""
        counted = groups.weights > 0
        members, sizes = groups.members.take(groups.member_rows[counted]), counted.sum(axis=1)
        history = replace(groups.history, ratings=groups.occasions)
        return cls._seated(members, sizes, groups.weights[counted], history, groups.known)

    @classmethod
    def of_known(cls, data: Dataset, groups: Ints) -> "GroupBatch":
        """Known groups, with equal weights."""
        sizes = data.membership.sizes[groups]
        people = data.membership.people[spans(data.membership.starts[groups], sizes)]
        chosen, occasions = data.histories(groups)
        history = replace(chosen, ratings=occasions)
        return cls._seated(data.profiles.take(people), sizes, np.ones(len(people)), history, groups)

    @classmethod
    def _seated(
        cls, members: Profiles, sizes: Ints, weights: Floats, history: Profiles, known: Ints
    ) -> "GroupBatch":
        """A group that lists nobody gets one member of whom nothing is known."""
        if len(gaps := offsets(sizes)[:-1][sizes == 0]):
            seats = np.insert(np.arange(len(members)), gaps, len(members))
            members = Profiles.stack([members, empty_rows(1, members.width)]).take(seats)
            weights, sizes = np.insert(weights, gaps, 1), np.maximum(sizes, 1)
        starts = offsets(sizes)
        shares = weights / np.repeat(np.add.reduceat(weights, starts[:-1]), sizes)
        return cls(members, starts, shares.astype(np.float32), history, known)

    def split(self, width: int, cells: int = _CELLS) -> Iterator[tuple[slice, "GroupBatch"]]:
        """Consecutive batches that are small enough to score `width` items for at once."""
        step = min(max(cells // width, 1), _MOST_GROUPS)
        for first in range(0, len(self), step):
            rows = slice(first, min(first + step, len(self)))
            yield rows, self if step >= len(self) else self._slice(rows)

    def _slice(self, rows: slice) -> "GroupBatch":
        starts = self.starts[rows.start : rows.stop + 1]
        seats, groups = np.arange(starts[0], starts[-1]), np.arange(rows.start, rows.stop)
        return GroupBatch(
            self.members.take(seats),
            starts - starts[0],
            self.shares[seats],
            self.history.take(groups),
            self.known[rows],
        )

    def mean(self, rows: Rows) -> Rows:
        """Average the members' rows, by weight, into a row for each group."""
        return rows if len(self.shares) == len(self) else self._mix @ rows

    @lazy
    def seen(self) -> Sparse:
        """Groups x items: the share of the members who have seen each item."""
        return self.mean(self.members.matrix())

    @lazy
    def chosen(self) -> Sparse:
        """Groups x items: 1 for the items in the history."""
        return self.history.matrix()

    @lazy
    def _mix(self) -> Sparse:
        from scipy.sparse import csr_array

        seats = np.arange(len(self.shares), dtype=np.int32)
        return csr_array((self.shares, seats, self.starts.astype(np.int32)))

    def __len__(self) -> int:
        return len(self.known)


def empty_rows(count: int, width: int) -> Profiles:
    none = np.empty(0, np.int32)
    return Profiles.of(none, none, np.empty(0), (count, width))
