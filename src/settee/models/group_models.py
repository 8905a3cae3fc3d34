"""Adapts group models: those with `score_groups(groups, items)` in place of `score`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from settee.data import NOBODY, Dataset, Groups, Ids, Profiles
from settee.models.base import Scorer
from settee.support.arrays import ALL, Columns, Floats, Ints
from settee.support.errors import SetteeError
from settee.support.stored import stored


@dataclass(frozen=True, eq=False)
class AskedGroups:
    """The groups that `score_groups` is given. They all have one size."""

    ids: list[str | None]  # None for a group that the data did not list when the model was fitted
    members: Ints  # groups x size: numbers in `data.people`, or -1 for a guest or a newcomer
    history: Profiles  # a row for each group, of what it chose together
    profiles: Profiles  # a row for each entry of `members`, group by group

    def __len__(self) -> int:
        return len(self.ids)


@stored("group-ranker")
@dataclass(frozen=True, eq=False)
class GroupRanker:
    """Calls a fitted group model about only the groups, people and items that it was fitted on.

    NaN means no opinion. Such an item ranks last, as does one that is newer than the fit.
    """

    inner: Any
    groups: Ids
    people: int
    items: int

    def score(self, groups: Groups, items: Columns = ALL) -> Floats:
        ids = [self.groups[n] if 0 <= n < len(self.groups) else None for n in groups.known.tolist()]
        profiles = groups.members.take(groups.member_rows.ravel())
        return self._call(ids, groups.history, profiles, items)

    def score_alone(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        """Score each profile as a group of one, with no history."""
        nothing = profiles.keep(np.zeros(len(profiles.items), bool))
        return self._call([None] * len(profiles), nothing, profiles, items)

    def _call(
        self, ids: list[str | None], history: Profiles, profiles: Profiles, items: Columns
    ) -> Floats:
        scores = np.full((len(ids), profiles.width), np.nan, np.float32)
        if not scores.size:
            return scores[:, items]
        members = np.where(profiles.people < self.people, profiles.people, NOBODY)
        asked = AskedGroups(
            ids, members.reshape(len(ids), -1), *map(self._trim, (history, profiles))
        )
        # The whole catalogue is asked for, so that the filler does not depend on `items`.
        answer = self.inner.score_groups(asked, np.arange(self.items))
        answer = np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer, np.float32)
        if answer.shape != (len(ids), self.items):
            raise SetteeError(
                f"{type(self.inner).__name__}.score_groups must give groups x items, "
                f"which is {len(ids), self.items} here, not {answer.shape}."
            )
        scores[:, : self.items] = answer
        if not np.isfinite(scores).all():
            scores = np.where(np.isfinite(scores), scores, below_all(scores)[:, None])
        return scores[:, items]

    def _trim(self, profiles: Profiles) -> Profiles:
        return replace(profiles.keep(profiles.items < self.items), width=self.items)


@stored("group-model-scorer")
@dataclass(frozen=True, eq=False)
class GroupModelScorer(Scorer):
    """A fitted group model. Where a strategy needs each member's scores, each is a group of one."""

    ranker: GroupRanker

    @classmethod
    def of(cls, inner: object, data: Dataset) -> "GroupModelScorer":
        return cls(GroupRanker(inner, data.groups, len(data.people), len(data.items)))

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        return self.ranker.score_alone(profiles, items)

    def extended(self, data: Dataset, fitted_items: int) -> Scorer:
        return self


def below_all(scores: Floats) -> Floats:
    """For each row, a score just under its lowest finite one; 0 if it has none."""
    finite = np.ma.masked_invalid(scores)
    lowest, highest = finite.min(axis=1), finite.max(axis=1)
    margin = 0.01 * np.maximum(highest - lowest, abs(lowest))
    filler: Floats = (lowest - np.where(margin > 0, margin, 1)).filled(0).astype(np.float32)
    return filler
