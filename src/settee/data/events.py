"""Who met which item, when, and how they rated it."""

from dataclasses import dataclass

import numpy as np

from settee.support.arrays import Bools, Floats, Ints
from settee.support.stored import stored

NO_TIME = np.iinfo(np.int64).min


@stored("events")
@dataclass(frozen=True, eq=False)
class Events:
    """Rows ordered by who, then item, then time, then their place in the input."""

    who: Ints  # int32: a person's number, or a group's
    item: Ints  # int32
    rating: Floats  # float32; NaN means seen but unrated
    time: Ints  # int64 microseconds since 1970 in UTC, or NO_TIME

    @classmethod
    def empty(cls) -> "Events":
        nobody = np.empty(0, np.int32)
        return cls(nobody, nobody, np.empty(0, np.float32), np.empty(0, np.int64))

    @property
    def pairs(self) -> Ints:
        """One number for each row's who and item, in the same order as they sort."""
        return self.who.astype(np.int64) << 32 | self.item

    @property
    def dated(self) -> bool:
        return len(self) > 0 and bool((self.time != NO_TIME).all())

    def sorted(self) -> "Events":
        order = np.argsort(self.pairs, kind="stable")
        events = self.take(order)
        pairs = events.pairs
        if (pairs[1:] == pairs[:-1]).any():
            events = events.take(np.lexsort((events.time, pairs)))
        return events

    def latest(self) -> "Events":
        """One row for each who and item: the last rated one, else the last."""
        pairs = self.pairs
        is_first = np.append(True, pairs[1:] != pairs[:-1])
        if is_first.all():
            return self
        rank = np.arange(len(self)) + len(self) * ~np.isnan(self.rating)
        return self.take(np.maximum.reduceat(rank, np.flatnonzero(is_first)) % len(self))

    def take(self, rows: Ints | Bools | slice) -> "Events":
        return Events(self.who[rows], self.item[rows], self.rating[rows], self.time[rows])

    def __add__(self, later: "Events") -> "Events":
        if not (len(self) and len(later)):
            return self if len(self) else later
        return Events(
            np.concatenate([self.who, later.who]),
            np.concatenate([self.item, later.item]),
            np.concatenate([self.rating, later.rating]),
            np.concatenate([self.time, later.time]),
        )

    def __len__(self) -> int:
        return len(self.who)
