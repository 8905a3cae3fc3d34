"""Split a viewing log in time, into training data and later group views."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.data import TIME, Dataset, Events, Tables, build, extend
from settee.evaluation.splits import expand_to_members
from settee.support.arrays import Ints
from settee.support.errors import SetteeError
from settee.viewing import Schedule, derive_ratings
from settee.viewing.log import find_shared_accounts


@dataclass(frozen=True, eq=False)
class Offers:
    """The test cases: each group view after the split, sorted by group."""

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
        starts = data.table("views")["start"].to_physical()
        if starts.is_empty():
            raise SetteeError("The tv protocol needs a viewing log: a views file.")
        return cls.at(data, starts.sort()[min(round((1 - share) * len(starts)), len(starts) - 1)])

    @classmethod
    def at(cls, data: Dataset, moment: int) -> "LogSplit":
        past = build(derive_ratings(_before(data, moment)))
        later = data.group_occasions.take(data.group_occasions.time >= moment)
        if not len(later) or not len(past.ratings):
            raise SetteeError(
                "The tv protocol needs viewing before the split, and people watching together "
                "after it. Bring a longer log, with a household column or shared accounts."
            )
        people = pl.DataFrame(data.people.names).join(data.table("people"), "person", "left")
        newcomers = Tables({"items": data.catalogue.sort("item"), "people": people.sort("person")})
        return cls(moment, past, newcomers, _offers(data, later, extend(past, newcomers)))


def solo_profiles(data: Dataset) -> Dataset:
    """Keep only solo views in people's ratings, so that group history is separate evidence."""
    pairs = data.ratings.pairs

    def counts(views: Events) -> Ints:
        return np.bincount(np.searchsorted(pairs, views.pairs), minlength=len(pairs))

    every = counts(data.occasions)
    alone = every - counts(expand_to_members(data, data.group_occasions)[0])
    shares = (data.ratings.rating * (alone / every)).astype(np.float32)
    return replace(data, ratings=replace(data.ratings, rating=shares).take(alone > 0))


def _before(data: Dataset, moment: int) -> Tables:
    """Truncate the log at `moment`. Ratings and groups are left out, to be derived again."""
    split = pl.lit(moment).cast(TIME)
    views, guide = (
        data.table(name)
        .filter(pl.col("start") < split)
        .with_columns(pl.col("end").clip(None, split))
        for name in ("views", "guide")
    )
    people = data.table("people")
    accounts = find_shared_accounts(views, data.table("groups"), people["person"])
    viewers = pl.concat([views["person"].unique(), accounts["person"]]).implode()
    series = pl.concat([views["series"].drop_nulls(), guide["series"]]).implode()
    frames = {
        "views": views,
        "guide": guide,
        "groups": accounts,
        "people": people.filter(pl.col("person").is_in(viewers)).sort("person"),
        "items": data.catalogue.filter(pl.col("item").is_in(series)).sort("item"),
        "log_rules": data.table("log_rules"),
    }
    return Tables(frames)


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
    groups = {data.groups[n]: [data.people[p] for p in data.membership[n]] for n in numbers}
    return Offers(groups, group, renumbered[later.item], on_air, count - len(later))
