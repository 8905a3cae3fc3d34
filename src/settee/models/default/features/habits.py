"""From viewing logs: how often, and how recently, a series was chosen when it was on air."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.catalogue.ages import certified_ages, member_ages
from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    dense_columns,
    padded,
    resized,
    row_lengths,
    take_rows,
)
from settee.models.default.timeline import DAY
from settee.support.arrays import Columns, Floats, Ints, Sparse
from settee.support.stored import stored
from settee.viewing import Schedule

# The age in days at which a view counts a quarter. A guide says what is current, so it can be long.
_MEMORY, _MEMORY_WITH_GUIDE = 14, 365
_FAINT = 0.01  # views; above this, the odds of going back to a series grow with its views
_ROUNDS = 5
_PRIOR_CHANCES = 2  # chances at the overall rate that smooth each viewer's own rate
_PRIOR_AIRINGS = 10  # the same, for each series' overall rate


@FEATURES.register("habits")
@dataclass(frozen=True)
class HabitsFeature:
    """The members' own habits."""

    priors: ClassVar[Priors] = {
        "habit": 0.5,
        "recent habit": 1,
        "offered": 0,
        "usual share": 0.5,
        "share": 0.5,
        "chances": 0,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Habits | None":
        if not len(context.whole.occasions):
            return None
        shape = len(data.people), len(data.items)
        return Habits.fit(data.occasions, on_air(data.occasions, context), shape, of_groups=False)


@FEATURES.register("group-habits")
@dataclass(frozen=True)
class GroupHabitsFeature:
    """For the ranker: the habits of the group, when it watches together."""

    priors: ClassVar[Priors] = {
        "group habit": 0.5,
        "group recent habit": 0.5,
        "group usual share": 0,
        "group share": 0.5,
        "group chances": 0,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Habits | None":
        if not (len(context.whole.occasions) and context.for_groups):
            return None
        occasions, shape = data.group_occasions, (len(data.groups), len(data.items))
        return Habits.fit(occasions, on_air(occasions, context), shape, of_groups=True)


def has_guide(context: FitContext) -> bool:
    """Whether there is a log, and a guide that tells what else was on."""
    return "guide" in context.whole.frames and len(context.whole.occasions) > 0


def on_air(occasions: Events, context: FitContext) -> Ints | None:
    """Occasions x channels: `Schedule.alternatives`, or None without a guide."""
    schedule = context.cached(_schedule, context.whole)
    return schedule.alternatives(occasions) if has_guide(context) else None


def open_to(occasions: Events, context: FitContext, of_groups: bool) -> Ints:
    """`on_air`, less any series that someone present was too young for: it was not rejected."""
    data = context.whole
    people, ages = data.table("people"), np.full(len(data.people), np.inf)
    ages[data.people.encode(people["person"])] = member_ages(people).fill_null(np.inf)
    if of_groups:
        of_members, ages = ages[data.membership.people], np.full(len(data.groups), np.inf)
        np.minimum.at(ages, data.membership.groups, of_members)
    series = context.cached(_schedule, data).alternatives(occasions)
    is_barred = certified_ages(data.catalogue)[series] > ages[occasions.who, None]
    return np.where(is_barred & (series != occasions.item[:, None]), -1, series)


def _schedule(data: Dataset, context: FitContext) -> Schedule:
    return Schedule.of(data)


@stored("feature-habits")
@dataclass(frozen=True, eq=False)
class Habits:
    """Counts for people or for groups, in which older occasions weigh less."""

    of_groups: bool
    taken: Sparse  # viewers x items
    chances: Sparse | None  # the viewer's occasions with the item on air, weighed by its rivals
    usual: Floats  # the share of everyone's chances that each item took
    offered: Floats  # how many chances that is
    overall: float  # the share of all chances that were taken
    until: int  # the time of the last occasion in these counts
    log: Events | None = None  # once extended: its occasions after that count in full
    schedule: Schedule | None = None  # once extended, for the chances of new viewers

    @classmethod
    def fit(
        cls, occasions: Events, on_air: Ints | None, shape: tuple[int, int], of_groups: bool
    ) -> Self:
        from scipy.sparse import csr_array

        until = int(occasions.time.max(initial=0))
        weights = _fade(until - occasions.time, has_guide=on_air is not None)
        taken = csr_array((weights, (occasions.who, occasions.item)), shape=shape)
        if on_air is None:
            recent = taken.sum(axis=0)
            return cls(of_groups, taken, None, recent, recent, 0, until)
        row, item = _list_chances(occasions, on_air)
        # Hunter's (2004) MM updates for Luce's model: a chance against weak rivals counts for more.
        overall, exposure = float((len(occasions) + 1) / (len(row) + 2)), weights[row]
        for _ in range(_ROUNDS):
            offered = np.bincount(item, exposure, shape[1]).astype(np.float32)
            usual = (taken.sum(axis=0) + _PRIOR_AIRINGS * overall) / (offered + _PRIOR_AIRINGS)
            exposure = _weigh_chances(weights, row, usual[item])
        chances = csr_array((exposure, (occasions.who[row], item)), shape=shape)
        return cls(of_groups, taken, chances, usual.astype(np.float32), offered, overall, until)

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        viewers = groups.known if self.of_groups else groups.members.people
        counts = self._count(viewers)

        def mean(rows: Floats) -> Floats:
            return rows if self.of_groups else groups.mean(rows)

        whose, taken = "group " if self.of_groups else "", dense_columns(counts[0], items)
        values = {f"{whose}habit": mean(np.log1p(taken))}
        if not self.of_groups:
            values["offered"] = np.log1p(self.offered[items])
        if self.chances is None:
            values[f"{whose}recent habit"] = np.log1p(mean(taken) / _FAINT)
        else:
            chances, usual = dense_columns(counts[1], items), self.usual[items]
            share = (taken + _PRIOR_CHANCES * usual) / (chances + _PRIOR_CHANCES)
            values[f"{whose}usual share"] = np.log(usual)
            values[f"{whose}share"] = np.log(mean(share) / usual)
            values[f"{whose}chances"] = mean(np.log1p(chances))
        return values

    def extended(self, data: Dataset) -> Self:
        width = len(data.items)
        return replace(
            self,
            taken=resized(self.taken, width=width),
            chances=None if self.chances is None else resized(self.chances, width=width),
            usual=padded(self.usual, width, self.overall),
            offered=padded(self.offered, width),
            log=data.group_occasions if self.of_groups else data.occasions,
            schedule=None if self.chances is None else Schedule.of(data),
        )

    def _count(self, viewers: Ints) -> list[Sparse]:
        """These viewers' rows of `taken` and of any `chances`, with views that the fit lacked."""
        from scipy.sparse import csr_array

        def table(weights: Floats, who: Ints, item: Ints) -> Sparse:
            return csr_array((weights, (who, item)), shape=counts[0].shape)

        counts = [
            take_rows(each, viewers) for each in (self.taken, self.chances) if each is not None
        ]
        views = Events.empty() if self.log is None else self.log.select(viewers)
        is_new = (row_lengths(counts[0]) == 0)[views.who]
        # Reading the guide would slow each live answer, so a known viewer's view is its one chance.
        if len(later := views.take(~is_new & (views.time > self.until))):
            seen = table(np.ones(len(later), np.float32), later.who, later.item)
            counts = [each + seen for each in counts]
        if len(new := views.take(is_new)):
            weights = _fade(self.until - new.time, has_guide=self.chances is not None)
            counts[0] += table(weights, new.who, new.item)
            if self.schedule is not None:
                row, item = _list_chances(new, self.schedule.alternatives(new))
                counts[1] += table(
                    _weigh_chances(weights, row, self.usual[item]), new.who[row], item
                )
        return counts


def _fade(ages: Ints, has_guide: bool) -> Floats:
    """Power-law decay: this week's series lead, and old favourites are not forgotten."""
    memory = DAY * (_MEMORY_WITH_GUIDE if has_guide else _MEMORY)
    weights: Floats = (1 + ages.clip(0) / memory) ** -2
    return weights.astype(np.float32)


def _list_chances(occasions: Events, on_air: Ints) -> tuple[Ints, Ints]:
    """Every pair of an occasion and a series that could have been chosen on it."""
    row, slot = np.nonzero((on_air >= 0) & (on_air != occasions.item[:, None]))
    return np.append(row, np.arange(len(occasions))), np.append(on_air[row, slot], occasions.item)


def _weigh_chances(weights: Floats, row: Ints, usual: Floats) -> Floats:
    """Divide each chance's weight by the total strength of what was on at its occasion."""
    rivalry: Floats = np.bincount(row, usual, len(weights)).astype(np.float32)
    return (weights / rivalry).astype(np.float32)[row]
