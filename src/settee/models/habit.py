"""The habit baseline for viewing logs: what each person has watched most, lately."""

from dataclasses import dataclass, replace

import numpy as np

from settee.data import Dataset, Events, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.popular import popularity
from settee.support.arrays import ALL, Columns, Floats, matches
from settee.support.errors import check_range
from settee.support.stored import stored

_DAY = 86_400 * 10**6


@MODELS.register("habit")
@dataclass(frozen=True)
class Habit:
    """Counts a person's views of each series. A view's weight halves every `half_life` days."""

    half_life: float = 14

    def __post_init__(self) -> None:
        check_range("half_life", self.half_life, 0.01)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        empty = HabitScorer(Events.empty(), 0, self.half_life, np.empty(0, np.float32))
        return empty.extended(data, 0)


@stored("habit")
@dataclass(frozen=True, eq=False)
class HabitScorer(Scorer):
    """A profile with no views in the log counts its own items once; an empty one, popularity."""

    views: Events
    now: int
    half_life: float
    prior: Floats

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = np.zeros((len(profiles), profiles.width), np.float32)
        row, view = matches(self.views.who, profiles.people)
        weights = 0.5 ** ((self.now - self.views.time[view]) / (self.half_life * _DAY))
        np.add.at(scores, (row, self.views.item[view]), weights.astype(np.float32))
        unlogged = profiles.keep(np.bincount(row, minlength=len(profiles))[profiles.rows] == 0)
        scores[unlogged.rows, unlogged.items] = 1
        scores[profiles.lengths == 0] = self.prior
        return scores[:, items]

    def extended(self, data: Dataset, fitted_items: int) -> Scorer:
        now = int(data.occasions.time.max(initial=0))
        return replace(self, views=data.occasions, now=now, prior=popularity(data))
