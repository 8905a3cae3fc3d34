"""From viewing logs: how often, and how recently, a series was chosen when it was on air."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    dense_columns,
    padded,
    resized,
    take_rows,
)
from settee.support.arrays import Columns, Floats, Ints, Sparse
from settee.support.stored import stored
from settee.viewing import Schedule

# As shares of the log's length. A guide says what is current, so older views can count for more.
_HALF_LIFE, _HALF_LIFE_WITH_GUIDE = 0.25, 1.0
_ROUNDS = 5
_PRIOR_CHANCES = 2  # chances at the overall rate that smooth each viewer's own rate
_PRIOR_AIRINGS = 10  # the same, for each series' overall rate


@FEATURES.register("habits")
@dataclass(frozen=True)
class HabitsFeature:
    """The members' own habits."""

    priors: ClassVar[Priors] = {
        "habit": 0.5,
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
        "group usual share": 0,
        "group share": 0.5,
        "group chances": 0,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Habits | None":
        if not (len(context.whole.occasions) and context.for_groups):
            return None
        occasions, shape = data.group_occasions, (len(data.groups), len(data.items))
        return Habits.fit(occasions, on_air(occasions, context), shape, of_groups=True)


def on_air(occasions: Events, context: FitContext) -> Ints | None:
    """Occasions x channels: the series on air, or -1; all -1 for a view on demand.

    None without a guide.
    """
    if "guide" not in context.whole.frames or not len(context.whole.occasions):
        return None
    series = context.cached(_schedule, context.whole).on_air(occasions.time)
    is_live = (series == occasions.item[:, None]).any(axis=1, keepdims=True)
    return np.where(is_live, series, -1)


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

    @classmethod
    def fit(
        cls, occasions: Events, on_air: Ints | None, shape: tuple[int, int], of_groups: bool
    ) -> Self:
        from scipy.sparse import csr_array

        until = int(occasions.time.max(initial=0))
        age = until - occasions.time
        half_life = _HALF_LIFE if on_air is None else _HALF_LIFE_WITH_GUIDE
        weights = (0.5 ** (age / max(age.max(initial=0), 1) / half_life)).astype(np.float32)
        taken = csr_array((weights, (occasions.who, occasions.item)), shape=shape)
        if on_air is None:
            recent = taken.sum(axis=0)
            return cls(of_groups, taken, None, recent, recent, 0, until)
        row, slot = np.nonzero((on_air >= 0) & (on_air != occasions.item[:, None]))
        item = np.append(on_air[row, slot], occasions.item)
        row = np.append(row, np.arange(len(occasions)))
        # Hunter's (2004) MM updates for Luce's model: a chance against weak rivals counts for more.
        overall, exposure = float((len(occasions) + 1) / (len(row) + 2)), weights[row]
        for _ in range(_ROUNDS):
            offered = np.bincount(item, exposure, shape[1]).astype(np.float32)
            usual = (taken.sum(axis=0) + _PRIOR_AIRINGS * overall) / (offered + _PRIOR_AIRINGS)
            rivalry: Floats = np.bincount(row, usual[item]).astype(np.float32)
            exposure = (weights / rivalry).astype(np.float32)[row]
        chances = csr_array((exposure, (occasions.who[row], item)), shape=shape)
        return cls(of_groups, taken, chances, usual.astype(np.float32), offered, overall, until)

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        viewers = groups.known if self.of_groups else groups.members.people
        later = self._count_later(viewers)

        def table(counts: Sparse) -> Floats:
            rows = take_rows(counts, viewers)
            return dense_columns(rows if later is None else rows + later, items)

        def mean(rows: Floats) -> Floats:
            return rows if self.of_groups else groups.mean(rows)

        whose, taken = "group " if self.of_groups else "", table(self.taken)
        values = {f"{whose}habit": mean(np.log1p(taken))}
        if not self.of_groups:
            values["offered"] = np.log1p(self.offered[items])
        if self.chances is not None:
            chances, usual = table(self.chances), self.usual[items]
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
        )

    def _count_later(self, viewers: Ints) -> Sparse | None:
        """Viewers x items: their views since the fit, if they have any."""
        from scipy.sparse import csr_array

        views = Events.empty() if self.log is None else self.log.select(viewers)
        if not len(views := views.take(views.time > self.until)):
            return None
        cells = np.ones(len(views), np.float32), (views.who, views.item)
        return csr_array(cells, shape=(len(viewers), self.taken.shape[1]))
