"""Interactions as sorted columns: who, item, rating and time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from settee.support.arrays import Bools, Floats, Ints, matches, spans
from settee.support.stored import stored
from settee.support.threads import over_ranges

NO_TIME = np.iinfo(np.int64).min
_BLOCK = 2**16


@stored("events")
@dataclass(frozen=True, eq=False)
class Events:
    """Interaction rows, sorted by who, item, time and then input order."""

    who: Ints  # int32: a person's number, or a group's
    item: Ints  # int32
    rating: Floats  # float32; NaN means seen but unrated
    time: Ints  # int64 microseconds since 1970 in UTC, or NO_TIME

    @classmethod
    def empty(cls) -> "Events":
        nobody = np.empty(0, np.int32)
        return cls(nobody, nobody, np.empty(0, np.float32), np.empty(0, np.int64))

    @staticmethod
    def concat(parts: Sequence["Events"]) -> "Events":
        columns = zip(*(part._columns for part in parts), strict=True)
        return Events(*map(np.concatenate, columns))

    @property
    def flat(self) -> "Events":
        """These rows as plain columns, which they are already unless this is an `Overlay`."""
        return self

    @property
    def pairs(self) -> Ints:
        """Each row's (who, item) packed into one int64 sort key."""
        return self.who.astype(np.int64) << 32 | self.item

    @property
    def dated(self) -> bool:
        return len(self) > 0 and bool((self.time != NO_TIME).all())

    def sorted(self) -> "Events":
        events = self._by_pair()
        rows = events._repeated()
        if len(rows):
            repeats = pl.DataFrame(vars(events.take(rows)))
            repeats = repeats.sort("who", "item", "time", maintain_order=True)
            events.rating[rows], events.time[rows] = repeats["rating"], repeats["time"]
        return events

    def including(self, later: "Events") -> "Events":
        """Merge `later` into these sorted rows, re-sorting only the pairs that it touches."""
        if len(later) * 4 > len(self):
            return (self + later).sorted()
        pairs, touched = self.pairs, np.unique(later.pairs)
        first, end = (np.searchsorted(pairs, touched, side) for side in ("left", "right"))
        mixed = (self.take(spans(first, end - first)) + later).sorted()
        # Make room at the end of each touched pair, then write those pairs whole.
        room = np.sort(end[np.searchsorted(touched, later.pairs)])
        which = np.searchsorted(touched, mixed.pairs)
        old = end - first
        places = np.arange(len(mixed)) + (first - (old.cumsum() - old))[which]
        result = Events(*(np.insert(column, room, 0) for column in self._columns))
        for column, values in zip(result._columns, mixed._columns, strict=True):
            column[places] = values
        return result

    def latest(self) -> "Events":
        """Deduplicate by (who, item), keeping the last rated row, or else the last row."""
        rows = self._repeated()
        if not len(rows):
            return self
        repeats = self.take(rows)
        rank = np.arange(len(rows)) + len(rows) * ~np.isnan(repeats.rating)
        winners = np.maximum.reduceat(rank, np.flatnonzero(np.diff(repeats.pairs, prepend=-1)))
        keep = np.ones(len(self), bool)
        keep[np.delete(rows, winners % len(rows))] = False
        kept = pl.DataFrame(vars(self.flat)).filter(keep)  # many times faster than numpy at this
        return Events(*(column.to_numpy() for column in kept))

    def count_episodes(self, occasions: "Events") -> Ints:
        """Count the logged episodes that each rating was derived from; 0 for a stated rating."""
        if not len(occasions):
            return np.zeros(len(self), np.intp)
        pairs = occasions.pairs
        first, end = (np.searchsorted(pairs, self.pairs, side) for side in ("left", "right"))
        counts: Ints = (end - first) * (self.time == occasions.time[end - 1])
        return np.where(np.isnan(self.rating), 0, counts)

    def without_derived(self, stated: "Events", occasions: "Events") -> "Events":
        """Drop the log-derived ratings that a `stated` rating, of any date, overrides."""
        _, rows = matches(self.pairs, stated.pairs[~np.isnan(stated.rating)])
        outdated = rows[self.take(rows).count_episodes(occasions) > 0]
        return self._without(outdated)

    def without_replaced(self, later: "Events") -> "Events":
        """Drop the rows that a `later` rating with no time replaces. It would sort before them."""
        if not len(self) or not (is_undated := later.time == NO_TIME).any():
            return self
        _, rows = matches(self.pairs, later.pairs[is_undated & ~np.isnan(later.rating)])
        return self._without(rows)

    def _without(self, rows: Ints) -> "Events":
        return Events(*(np.delete(column, rows) for column in self._columns))

    def select(self, who: Ints) -> "Events":
        """Return the rows of these people or groups, with `who` renumbered to index that array."""
        if not len(self):
            return self
        places, rows = matches(self.who, who)
        return Events(places.astype(np.int32), self.item[rows], self.rating[rows], self.time[rows])

    def rows_of(self, who: Ints) -> "Events":
        """Return the rows of these people or groups, who may be repeated or in any order."""
        owners = np.unique(who).astype(np.int32)
        rows = self.select(owners)
        return replace(rows, who=owners[rows.who])

    def from_item(self, first: int) -> "Events":
        """Return the rows of the items numbered `first` and up, such as those new since a fit."""
        return self.take(self.item >= first)

    def rewrite(self, who: Ints, change: Callable[["Events"], "Events"]) -> "Events":
        """Apply a `change` that alters only the rows of `who`. An `Overlay` passes only those."""
        return change(self)

    def take(self, rows: Ints | Bools | slice) -> "Events":
        return Events(*(column[rows] for column in self._columns))

    @property
    def _columns(self) -> tuple[Any, ...]:
        return self.who, self.item, self.rating, self.time

    def _repeated(self) -> Ints:
        """Find the rows whose (who, item) occurs more than once."""
        first = np.flatnonzero(self.item[1:] == self.item[:-1])
        first = first[self.who[first] == self.who[first + 1]]
        is_repeated = np.zeros(len(self), bool)
        is_repeated[first] = is_repeated[first + 1] = True
        return np.flatnonzero(is_repeated)

    def _by_pair(self) -> "Events":
        """Return a copy, stably sorted by (who, item).

        `sort` is many times faster than `argsort`, so each row's who, item and index are packed
        into one int64, a cache-sized block at a time.
        """
        count = len(self)
        if count < _BLOCK or min(self.who.min(), self.item.min()) < 0:
            return self.take(np.argsort(self.pairs, kind="stable"))
        item_bits, row_bits = int(self.item.max()).bit_length(), count.bit_length()
        if int(self.who.max()).bit_length() + item_bits + row_bits > 63:
            return self.take(np.argsort(self.pairs, kind="stable"))
        keys = np.empty(count, np.int64)
        # Fresh memory costs more than the sort: work in place, and leave the times in the keys.
        who, item, rating = map(np.empty_like, self._columns[:3])
        is_dated = self.time.max() != NO_TIME  # else spare the scattered reads

        def pack(start: int, stop: int) -> None:
            block = keys[start:stop]
            block[:] = self.who[start:stop]
            block <<= item_bits
            block |= self.item[start:stop]
            block <<= row_bits
            block |= np.arange(start, stop)

        def unpack(start: int, stop: int) -> None:
            block = keys[start:stop]
            rows = block & (1 << row_bits) - 1
            block >>= row_bits
            np.bitwise_and(block, (1 << item_bits) - 1, out=item[start:stop], casting="unsafe")
            np.right_shift(block, item_bits, out=who[start:stop], casting="unsafe")
            self.rating.take(rows, out=rating[start:stop], mode="clip")
            self.time.take(rows if is_dated else rows & 0, out=block, mode="clip")

        over_ranges(pack, count, _BLOCK)
        half = (count + 1) // 2
        keys.partition(half)
        over_ranges(lambda start, stop: keys[start:stop].sort(), count, half)
        over_ranges(unpack, count, _BLOCK)
        return Events(who, item, rating, time=keys)

    def __add__(self, later: "Events") -> "Events":
        if not (len(self) and len(later)):
            return self if len(self) else later
        return Events.concat([self, later])

    def __len__(self) -> int:
        return len(self.who)
