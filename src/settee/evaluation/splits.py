"""Train/test splits. Held-out rows are also removed from any other table that would leak them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from settee.data import NO_TIME, Dataset, Events, Ids, extend
from settee.evaluation.logs import find_moment, list_everyone, renumber, truncate_log
from settee.support.arrays import Bools, Ints, spans
from settee.support.errors import SetteeError, check_range, counted
from settee.support.specs import Registry

Target = Literal["ratings", "history"]
_ENOUGH_PEOPLE = 10
_NEVER = np.iinfo(np.int64).max


class Holdout(NamedTuple):
    train: Dataset
    held: Events


class Split(ABC):
    @abstractmethod
    def folds(self, data: Dataset, target: Target, seed: int) -> Iterator[Holdout]:
        """Hold out people's `ratings`, or rows of the groups' `history`."""


SPLITS: Registry[Split] = Registry("split", "folds")


@SPLITS.register("random")
@dataclass(frozen=True)
class RandomSplit(Split):
    """A random `share`. A group's repeats of one item are held out together."""

    share: float = 0.2

    def __post_init__(self) -> None:
        check_range("share", self.share, 0, 1)

    def folds(self, data: Dataset, target: Target, seed: int) -> Iterator[Holdout]:
        places, count = _shuffled(getattr(data, target), seed)
        train, held = hold_out(data, target, places < round(self.share * count))
        yield Holdout(erase_times(train), held)

    def __str__(self) -> str:
        return f"A random {100 * self.share:g}%"


@SPLITS.register("kfold")
@dataclass(frozen=True)
class KFoldSplit(Split):
    """Each of `k` random parts in turn."""

    k: int = 5

    def __post_init__(self) -> None:
        check_range("kfold's k", self.k, 2, 100, whole=True)

    def folds(self, data: Dataset, target: Target, seed: int) -> Iterator[Holdout]:
        places, _ = _shuffled(getattr(data, target), seed)
        for part in range(self.k):
            train, held = hold_out(data, target, places % self.k == part)
            yield Holdout(erase_times(train), held)

    def __str__(self) -> str:
        return f"Each of {self.k} folds"


@SPLITS.register("time")
@dataclass(frozen=True)
class TimeSplit(Split):
    """The latest `share`, in `cuts` equal parts, each predicted from all that came before it.

    Rows of equal time go by the text of the person or group, then item. Undated rows come first.
    """

    share: float = 0.2
    cuts: int = 1

    def __post_init__(self) -> None:
        check_range("share", self.share, 0, 1)
        check_range("cuts", self.cuts, 1, 100, whole=True)

    def folds(self, data: Dataset, target: Target, seed: int) -> Iterator[Holdout]:
        if data.from_logs:
            moments = [find_moment(data, share) for share in self._shares[:-1]]
            for start, end in pairwise([*moments, _NEVER]):
                yield _hold_out_views(data, target, start, end)
            return
        events: Events = getattr(data, target)
        who = data.people if target == "ratings" else data.groups
        keys = (_alphabetical(data.items)[events.item], _alphabetical(who)[events.who], events.time)
        from_end = np.empty(len(events), int)
        from_end[np.lexsort(keys)[::-1]] = np.arange(len(events))
        for first, last in pairwise(round(share * len(events)) for share in self._shares):
            later = from_end < first
            cutoff = int(events.time[later].min(initial=events.time.max(initial=NO_TIME)))
            if cutoff == NO_TIME:
                raise SetteeError(f"A time split needs a time on the rows of {target}. Try random.")
            train, _ = hold_out(data, target, later, cutoff)
            yield Holdout(train, events.take(later & (from_end >= last)))

    @property
    def _shares(self) -> list[float]:
        """The share of the rows that follows each cut, and then 0."""
        return [self.share * (left / self.cuts) for left in range(self.cuts, -1, -1)]

    def __str__(self) -> str:
        parts = f"Each of {self.cuts} parts of the" if self.cuts > 1 else "The"
        return f"{parts} latest {100 * self.share:g}%"


def default_split(data: Dataset) -> Split:
    """By time, unless hardly anyone has dated ratings on both sides of the cut."""
    if data.from_logs:
        return TimeSplit()
    rows = data.ratings.take(data.ratings.time != NO_TIME)
    later = round(TimeSplit.share * len(data.ratings))
    if not 0 < later < len(rows):
        return RandomSplit()
    cutoff = np.partition(rows.time, -later)[-later]
    both = np.intersect1d(rows.who[rows.time < cutoff], rows.who[rows.time >= cutoff])
    return TimeSplit() if len(both) >= min(_ENOUGH_PEOPLE, len(data.people)) else RandomSplit()


def take_training_part(data: Dataset, split: Split, target: Target, seed: int) -> Dataset:
    """The rows that no fold tests on. Splitting these again gives validation rows."""
    if isinstance(split, KFoldSplit):
        raise SetteeError("kfold tests on every row, which leaves no validation rows. Try random.")
    return next(split.folds(data, target, seed)).train


def baseline_for(data: Dataset) -> str:
    """The model to beat in a time split: a count of what is recent."""
    return "habit" if data.allows_repeats else "trending"


def note_log_split(data: Dataset, split: Split | None) -> list[str]:
    """Say where a split of a viewing log asks another question than the log's own."""
    if data.from_logs and not isinstance(split, TimeSplit):
        reason = (
            "This split holds out whole series, so it tests only for finding new ones, and makes "
            "them look turned down."
        )
    elif data.from_logs and "guide" in data.frames:
        reason = (
            "Ranking the whole catalogue rewards the series that air most often. Given a guide, "
            "auto ranks by the chance of being chosen when on air, so it does badly here."
        )
    else:
        return []
    return [f"{reason} The tv protocol judges viewing logs as they happened."]


def drop_tables(data: Dataset, *tables: str) -> Dataset:
    return replace(data, frames={name: t for name, t in data.frames.items() if name not in tables})


def _shuffled(events: Events, seed: int) -> tuple[Ints, int]:
    """Each row's place in a random order of the distinct pairs, and how many pairs there are."""
    is_first = np.diff(events.pairs, prepend=-1) > 0
    count = int(is_first.sum())
    return np.random.default_rng(seed).permutation(count)[is_first.cumsum() - 1], count


def _alphabetical(ids: Ids) -> Ints:
    return ids.names.rank("ordinal").to_numpy()


def erase_times(data: Dataset) -> Dataset:
    """Clear rating and history times, which leak under a random split. Log data is unchanged."""
    if data.from_logs:
        return data
    ratings, history = (
        replace(rows, time=np.full(len(rows), NO_TIME)) for rows in (data.ratings, data.history)
    )
    return replace(data, ratings=ratings, history=history)


def _hold_out_views(data: Dataset, target: Target, start: int, end: int) -> Holdout:
    """Train on the log before `start`, and hold out what was watched from then until `end`."""
    past = truncate_log(data, start)
    train = extend(past, list_everyone(data, "groups"))
    views = data.occasions if target == "ratings" else data.group_occasions
    views = views.take((views.time >= start) & (views.time < end))
    if not len(views) or not len(past.ratings):
        raise SetteeError("A time split needs viewing before the cut and after it.")
    rows: Events = getattr(data, target)
    held = rows.take(find_pairs(views.pairs, rows.who, rows.item) >= 0)
    who = (data.people, train.people) if target == "ratings" else (data.groups, train.groups)
    return Holdout(train, renumber(held, who, (data.items, train.items)))


def hold_out(data: Dataset, target: Target, held: Bools, cutoff: int = _NEVER) -> Holdout:
    """Split off the `held` rows, and remove their copies among members' and groups' rows."""
    events: Events = getattr(data, target)
    if held.all() or not held.any():
        raise SetteeError(
            f"This split of {counted(len(events), 'row')} of {target} leaves nothing to "
            f"{'train' if held.any() else 'test'} on. Change the split, or bring more data."
        )
    test = events.take(held)
    if target == "ratings":
        by_person, by_group = test, test.take(slice(0))
    else:
        by_person, by_group = expand_to_members(data, test)[0], test
    # A member's rating from before the group's choice is no leak: a live model would have had it.
    earlier_counts = target == "history" and not data.from_logs

    def people_rows(rows: Events) -> Events:
        first = _first_time(rows, by_person)
        earlier = earlier_counts & (rows.time != NO_TIME) & (rows.time < first)
        return rows.take(((first == _NEVER) | earlier) & (rows.time < cutoff))

    def group_rows(rows: Events) -> Events:
        kept = (_first_time(rows, by_group) == _NEVER) & (rows.time < cutoff)
        if target == "ratings":
            by_member, row = expand_to_members(data, rows)
            kept[row[_first_time(by_member, by_person) != _NEVER]] = False
        return rows.take(kept)

    train = drop_tables(data, "validation", "test")
    if "views" in data.frames:
        shown = {
            "person": data.people.decode(by_person.who),
            "series": data.items.decode(by_person.item),
        }
        views = data.table("views").join(
            pl.DataFrame(shown), list(shown), "anti", maintain_order="left"
        )
        train.frames["views"] = views.filter(pl.col("end").to_physical() < cutoff)
    train = replace(
        train,
        ratings=events.take(~held) if target == "ratings" else people_rows(data.ratings),
        history=events.take(~held) if target == "history" else group_rows(data.history),
        occasions=people_rows(data.occasions),
        group_occasions=group_rows(data.group_occasions),
    )
    return Holdout(train, test)


def expand_to_members(data: Dataset, rows: Events) -> tuple[Events, Ints]:
    """Repeat each group's rows for each of its members. Also returns each copy's source row."""
    sizes = data.membership.sizes[rows.who]
    people = data.membership.people[spans(data.membership.starts[rows.who], sizes)]
    row = np.repeat(np.arange(len(rows)), sizes)
    return replace(rows.take(row), who=people), row


def find_pairs(pairs: Ints, who: Ints, item: Ints) -> Ints:
    """Find the first index of each (who, item) in the sorted `Events.pairs`, or -1."""
    sought = who.astype(np.int64) << 32 | item
    if not len(pairs):
        return np.full(sought.shape, -1)
    places = np.searchsorted(pairs, sought).clip(max=len(pairs) - 1)
    return np.where(pairs[places] == sought, places, -1)


def _first_time(rows: Events, held: Events) -> Ints:
    """The earliest held-out time of each row's (who, item), or _NEVER."""
    held = held.sorted()
    return np.append(held.time, _NEVER)[find_pairs(held.pairs, rows.who, rows.item)]
