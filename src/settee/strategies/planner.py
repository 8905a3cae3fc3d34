"""Plan an evening of non-overlapping programmes by beam search (ours).

For each minute of a programme a plan earns the programme's appeal to the group, less how far it
leaves the least satisfied member behind. A series comes once, and no gap is left into which a
programme would fit.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from settee.strategies import OneShot, Panel, Slate, Strategy
from settee.strategies.base import BaseStrategy, PickContext, Traits
from settee.strategies.history import MoodTracker
from settee.support.arrays import Bools, Floats, Ints
from settee.support.budget import checkpoint
from settee.support.errors import SetteeError
from settee.support.lazy import lazy

BEAM = 4096  # the partial plans kept for each end time, times the members

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Plan(BaseStrategy):
    """The programmes that are best for the group while its members' satisfaction stays level."""

    airings: pl.DataFrame  # those chosen, in order
    slate: Slate  # its scores are appeals; its focus is on those who prefer a pick to its rival
    outdone: set[int]  # the columns of the picks whose rival appeals more
    scores_group: bool

    name = "plan"
    traits = Traits("planning", "ours", weighted=True, remembers=True)
    aim = "It is part of the best evening for the group and its least satisfied member"

    def select(self, panel: Panel, k: int) -> Slate:
        return self.slate

    def reason(self, case: PickContext) -> str:
        if case.column not in self.outdone:
            return "Nothing else that is on then suits the group better"
        if case.focus.any() and not case.focus[: case.panel.members].all():
            return f"It is fairer to {case.who(case.focus)} than the group's favourite at that time"
        return "It fits the rest of the evening better than the group's favourite at that time"

    def objection(self, case: PickContext) -> str:
        return "The best plan has something else on at its time"


def plan(panel: Panel, items: Ints, airings: pl.DataFrame, strategy: Strategy) -> Plan:
    """The best plan for one group's panel, whose columns are `items`, from a Schedule's rows."""
    if not isinstance(strategy, OneShot):
        raise SetteeError(
            "A plan keeps the members level by itself, so its strategy must score each programme "
            "alone, as average and least-misery do."
        )
    merit = strategy.merit(panel)[0] if len(items) else np.empty(0)
    airings = airings.filter(pl.col("number").is_in(items[panel.allowed[0] & np.isfinite(merit)]))
    columns = np.searchsorted(items, airings["number"].to_numpy())
    if airings.is_empty():
        return Plan(airings, Slate(columns[None], np.empty((1, 0))), set(), strategy.scores_group)
    start, end = (airings[edge].to_physical().to_numpy() for edge in ("start", "end"))
    lead = merit[columns].astype(float) - merit[columns].min()
    appeal = lead / lead.max() if lead.any() else lead + 1
    search = _BeamSearch(columns, start, end, appeal, MoodTracker(panel))
    path = search.best()
    rivals = search.rivals(path)
    focus = np.zeros((1, len(path), panel.voices), bool)
    if not panel.merged:
        focus[0, :, : panel.members] = search.impacts[path] > search.impacts[rivals]
    outdone = set(columns[path[appeal[rivals] > appeal[path]]].tolist())
    return Plan(
        airings[path],
        Slate(columns[None, path], appeal[None, path], focus),
        outdone,
        strategy.scores_group,
    )


class _Beam(NamedTuple):
    """Partial plans, one in each row."""

    objective: Floats
    moods: Floats
    paths: Ints  # airings, the latest last, padded in front with -1

    def take(self, rows: Ints) -> "_Beam":
        return _Beam(self.objective[rows], self.moods[rows], self.paths[rows])

    @classmethod
    def best_of(cls, beams: list["_Beam"], count: int) -> "_Beam":
        width = max(beam.paths.shape[1] for beam in beams)
        objective, moods, paths = zip(*beams, strict=True)
        padded = [np.pad(p, ((0, 0), (width - p.shape[1], 0)), constant_values=-1) for p in paths]
        plans = cls(np.concatenate(objective), np.concatenate(moods), np.concatenate(padded))
        return plans.take(_top(plans.objective, count))


@dataclass(frozen=True, eq=False)
class _BeamSearch:
    """The search over one evening. Each array has a row for each airing."""

    columns: Ints
    start: Ints
    end: Ints
    appeal: Floats  # from 0 for the evening's worst to 1 for its best
    moods: MoodTracker

    @lazy
    def impacts(self) -> Floats:
        return self.moods.impacts(self.columns[None]).squeeze(0).T

    @lazy
    def _base(self) -> Floats:
        """Appeal in units of mood, over a floor that makes the worst programme as good as a gap."""
        # Twice the range, so that pleasing one member more is worth more than the lag it brings.
        stake = 2 * float(np.ptp(self.impacts.mean(axis=1))) or 1.0
        return self.appeal * stake + float(_lag(self.impacts).max())

    def best(self) -> Ints:
        """The best path. Moods are path-dependent, so keep many partial plans for each end time."""
        width = max(BEAM // self.impacts.shape[1], 16)
        ending: dict[int, list[_Beam]] = defaultdict(list)
        ending[self.start.min()].append(_Beam(np.zeros(1), self.moods.now, np.empty((1, 0), int)))
        finished = []
        lingering = np.mean(self.end - self.start)  # the last moods count for one more programme
        while ending:
            checkpoint()
            now = min(ending)
            plans = _Beam.best_of(ending.pop(now), width)
            airings, can_follow = self._next(plans, now)
            done = plans.take(np.flatnonzero(~can_follow.any(axis=1)))
            finished.append(done._replace(objective=done.objective - lingering * _lag(done.moods)))
            for end, longer in self._extended(plans, airings, can_follow, width):
                ending[end] = [_Beam.best_of([*ending[end], longer], width)]
        path: Ints = _Beam.best_of(finished, 1).paths[0]
        return path[path >= 0]

    def rivals(self, path: Ints) -> Ints:
        """For each pick, the most appealing airing at the same time whose series is left out."""
        clashes = (self.start < self.end[path, None]) & (self.end > self.start[path, None])
        clashes &= ~np.isin(self.columns, self.columns[path])
        best = np.where(clashes, self.appeal, -np.inf).argmax(axis=1)
        return np.where(clashes.any(axis=1), best, path)

    def _next(self, plans: _Beam, now: int) -> tuple[Ints, Bools]:
        """The possible next airings, and plans x those: whether one follows with no wasted gap."""
        later = np.flatnonzero(self.start >= now)
        # One of the first few series to end is new to any plan, so nothing after them can be next.
        first_ends = np.full(self.columns.max() + 1, _NEVER)
        np.minimum.at(first_ends, self.columns[later], self.end[later])
        horizon = np.sort(first_ends)[min(plans.paths.shape[1], len(first_ends) - 1)]
        airings = later[self.start[later] < horizon]
        used = np.zeros((len(plans.paths), len(first_ends) + 1), bool)  # the last is for padding
        np.put_along_axis(used, np.append(self.columns, -1)[plans.paths], True, axis=1)
        fresh = ~used[:, self.columns[airings]]
        first_end = np.where(fresh, self.end[airings], _NEVER).min(axis=1, initial=_NEVER)
        return airings, fresh & (self.start[airings] < first_end[:, None])

    def _extended(
        self, plans: _Beam, airings: Ints, can_follow: Bools, width: int
    ) -> Iterator[tuple[int, _Beam]]:
        for end in np.unique(self.end[airings[can_follow.any(axis=0)]]):
            ends_then = self.end[airings] == end
            parent, place = np.nonzero(can_follow[:, ends_then])
            airing = airings[ends_then][place]
            moods = self.moods.after(plans.moods[parent], self.impacts[airing])
            worth = self._base[airing] - _lag(moods)
            objective = plans.objective[parent] + worth * (end - self.start[airing])
            top = _top(objective, width)
            paths = np.column_stack([plans.paths[parent[top]], airing[top]])
            yield end, _Beam(objective[top], moods[top], paths)


def _lag(moods: Floats) -> Floats:
    """How far the least satisfied member is behind the mean."""
    lag: Floats = moods.mean(axis=1) - moods.min(axis=1)
    return lag


def _top(objective: Floats, count: int) -> Ints:
    return np.argsort(-objective, kind="stable")[:count]
