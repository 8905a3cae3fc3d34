"""Split a viewing log in time, into training data and later group views."""

from dataclasses import dataclass, replace

import numpy as np

from settee.data import Dataset, Events, Tables, extend
from settee.evaluation.logs import find_moment, list_everyone, truncate_log
from settee.evaluation.splits import expand_to_members
from settee.support.arrays import Ints
from settee.support.errors import SetteeError
from settee.viewing import Schedule

_IMAGINED_EPISODES = 5


@dataclass(frozen=True, eq=False)
class Offers:
    """The test cases: each group view after the split, sorted by group.

    Where nobody watches together, as with one login for each home, each login is a group of one.
    """

    groups: dict[str, list[str]]  # each one's members
    group: Ints  # a place in `groups`
    watched: Ints
    on_air: Ints | None  # offers x items, padded with -1; None where everything is on demand
    off_air: int  # later group views of a series that was not on, which are left out


@dataclass(frozen=True, eq=False)
class LogSplit:
    moment: int
    past: Dataset
    newcomers: Tables  # the series and people that first appear after the split
    offers: Offers

    @classmethod
    def of(cls, data: Dataset, share: float) -> "LogSplit":
        """Hold out the last `share` of the log's rows, by start time."""
        return cls.at(data, find_moment(data, share))

    @classmethod
    def at(cls, data: Dataset, moment: int) -> "LogSplit":
        past, newcomers = truncate_log(data, moment), list_everyone(data)
        views = data.group_occasions if len(data.group_occasions) else data.occasions
        later = views.take(views.time >= moment)
        if not len(later) or not len(past.ratings):
            raise SetteeError(
                "The tv protocol needs viewing before the split, and "
                f"{'people watching together' if len(data.group_occasions) else 'more'} after it. "
                "Bring a longer log."
            )
        return cls(moment, past, newcomers, _offers(data, later, extend(past, newcomers)))


def paper_ratings(data: Dataset, rating: str = "share") -> Dataset:
    """The pipelines' input. People keep only solo views, so group history is separate evidence.

    A rating is the `share` of a series' episodes that were watched; that share `damped` by a few
    imagined episodes, so that a one-off counts for little; or the `count` of episodes, up to 1.
    """

    def count(rows: Events, views: Events) -> Ints:
        return np.bincount(np.searchsorted(rows.pairs, views.pairs), minlength=len(rows))

    def rate(rows: Events, watched: Ints, kept: Ints) -> Events:
        shares = rows.rating * (kept / watched.clip(min=1))
        if rating == "damped":
            shares *= watched / (watched + _IMAGINED_EPISODES * rows.rating).clip(min=1)
        elif rating == "count":
            shares = kept / own.max(initial=1)
        return replace(rows, rating=shares.astype(np.float32)).take(kept > 0)

    own, together = count(data.ratings, data.occasions), count(data.history, data.group_occasions)
    alone = own - count(data.ratings, expand_to_members(data, data.group_occasions)[0])
    ratings, history = rate(data.ratings, own, alone), rate(data.history, together, together)
    return replace(data, ratings=ratings, history=history)


def _offers(data: Dataset, later: Events, known: Dataset) -> Offers:
    """Make offers of the `later` views, with the item numbers of `known`."""
    renumbered = np.append(known.items.encode(data.items.names), -1)
    on_air, count = None, len(later)
    if "guide" in data.frames:
        on_air = Schedule.of(data).on_air(later.time)
        was_on = (on_air == later.item[:, None]).any(axis=1)
        on_air, later = renumbered[on_air[was_on]], later.take(was_on)
        if not len(later):
            raise SetteeError("No group watched anything while the guide had it on air.")
    numbers, group = np.unique(later.who, return_inverse=True)
    if len(data.group_occasions):
        groups = {data.groups[n]: [data.people[p] for p in data.membership[n]] for n in numbers}
    else:
        groups = {data.people[n]: [data.people[n]] for n in numbers}
    return Offers(groups, group, renumbered[later.item], on_air, count - len(later))
