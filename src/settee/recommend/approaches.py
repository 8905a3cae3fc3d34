"""Kim & Lee's (2015) five approaches: who has a voice, and whether the voices merge first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from settee.data import Groups, Profiles
from settee.data.percentiles import Percentiles
from settee.models import Scorer
from settee.models.group_models import GroupRanker
from settee.recommend.adjustments import Adjustments
from settee.recommend.known_ratings import is_complete
from settee.strategies import Opinions, Strategy, merge
from settee.support.arrays import ALL, Columns, Floats, Ints
from settee.support.errors import check_choice
from settee.support.lazy import lazy
from settee.support.threads import one_blas_thread


class GroupScorer(Protocol):
    def score(self, groups: Groups, items: Columns = ALL) -> Floats: ...


@dataclass(frozen=True)
class Scorers:
    """The fitted scorers that a request reads: for ranking, for ratings, and for whole groups."""

    scorer: Scorer
    rater: Callable[[], Scorer]  # a rating predictor, fitted on first use if the scorer only ranks
    ranker: GroupScorer | None = None

    def scores(self, profiles: Profiles, items: Columns) -> Floats:
        with one_blas_thread():  # a result's ratings and reasons may be read long after the call
            if self.scorer.on_scale:
                return _known_or(self.scorer.score, profiles, items)
            return self.scorer.score(profiles, items)

    def ratings(self, profiles: Profiles, items: Columns) -> Floats:
        with one_blas_thread():
            return _known_or(self.rater().rate, profiles, items)


@dataclass(frozen=True)
class Approach:
    """Whether the members and the group's history have voices, and whether those merge."""

    members: bool
    history: bool
    merge: bool

    @property
    def one_voice(self) -> bool:
        return self.merge or not self.members

    def voices(self, groups: Groups, strategy: Strategy, unrated_is_zero: bool) -> Groups:
        """`groups`, with a column for each voice. All must have a history, or none."""
        history = groups.history
        own_row = np.arange(len(groups))[:, None]
        one = np.ones((len(groups), 1), np.float32)
        if not self.members:
            return replace(groups, members=history, member_rows=own_row, weights=one)
        if self.history and len(history.items):
            groups = replace(
                groups,
                members=Profiles.stack([groups.members, history]),
                member_rows=np.hstack([groups.member_rows, own_row + len(groups.members)]),
                weights=np.hstack([groups.weights, one]),
            )
        if self.merge:
            return replace(
                groups,
                members=_merged(groups, strategy, unrated_is_zero),
                member_rows=own_row,
                weights=one,
            )
        return groups


APPROACHES = {
    "history": Approach(members=False, history=True, merge=False),
    "members": Approach(members=True, history=False, merge=False),
    "members+history": Approach(members=True, history=True, merge=False),
    "merged": Approach(members=True, history=False, merge=True),
    "merged+history": Approach(members=True, history=True, merge=True),
    # The ranker scores the whole group; the members' voices serve named strategies and moods.
    "learned": Approach(members=True, history=False, merge=False),
}


def check_approach(name: object) -> None:
    check_choice("approach", name, ["auto", *APPROACHES])


@dataclass(frozen=True, eq=False)
class Predictions(Opinions):
    """Each voice's predicted scores and ratings, computed when first read."""

    scorers: Scorers
    groups: Groups
    voices: Groups
    items: Columns
    one_voice: bool
    adjustments: Adjustments | None

    @property
    def on_scale(self) -> bool:  # type: ignore[override]
        return self.scorers.scorer.on_scale and self.adjustments is None

    @lazy
    def scores(self) -> Floats:
        profiles, rows = self.voices.members, self.voices.member_rows
        if self.adjustments is None:
            return self.scorers.scores(profiles, self.items)[rows]
        scores = self.scorers.scores(profiles, self.adjustments.items)[rows]
        return self.adjustments.apply(scores)[:, :, self.adjustments.find(self.items)]

    @lazy
    def ratings(self) -> Floats:
        return self.scores if self.on_scale else self._rated(self.voices)

    @lazy
    def member_ratings(self) -> Floats:
        return self._rated(self.groups) if self.one_voice else self.ratings

    def total(self, weights: Floats) -> Floats | None:
        if self.on_scale or self.adjustments or "scores" in vars(self):
            return None
        return self.scorers.scorer.blend(self.voices.members, self.voices.mix(weights), self.items)

    def choices(self) -> Floats | None:
        return self._choices

    def percentiles(self, columns: Ints) -> Floats:
        numbers = columns if isinstance(self.items, slice) else self.items[columns]
        items = np.where(columns >= 0, numbers, -1)
        return self._percentiles.at(self.groups.member_rows[:, :, None], items[:, None])

    @lazy
    def _percentiles(self) -> Percentiles:
        return Percentiles(self.groups.members)

    @lazy
    def _choices(self) -> Floats | None:
        ranker = self.scorers.ranker
        if ranker is None:
            return None
        if self.adjustments is None or not self.adjustments.moves_items:
            return ranker.score(self.groups, self.items)
        scores = ranker.score(self.groups, self.adjustments.items).astype(float)[:, None]
        are_log_odds = not isinstance(ranker, GroupRanker)
        adjusted = self.adjustments.apply(np.exp(scores) if are_log_odds else scores)
        adjusted = adjusted[:, 0, self.adjustments.find(self.items)]
        return (np.log(adjusted) if are_log_odds else adjusted).astype(np.float32)

    def _rated(self, voices: Groups) -> Floats:
        return self.scorers.ratings(voices.members, self.items)[voices.member_rows]


def _known_or(
    predict: Callable[[Profiles, Columns], Floats | None], profiles: Profiles, items: Columns
) -> Floats:
    """The ratings that the profiles hold, and predictions for the rest."""
    known = profiles.rated()
    if is_complete(known):  # the usual table, with nothing to predict
        return known.ratings.reshape(len(known), known.width)[:, items].copy()
    predicted = predict(profiles, items)
    assert predicted is not None
    column_of = np.full(profiles.width, -1)
    column_of[items] = np.arange(predicted.shape[1])
    columns: Ints = column_of[known.items]
    shown = columns >= 0
    predicted[known.rows[shown], columns[shown]] = known.ratings[shown]
    return predicted


def _merged(groups: Groups, strategy: Strategy, unrated_is_zero: bool) -> Profiles:
    """One profile for each group: the strategy applied to its voices' known ratings."""
    seated = groups.members.take(groups.member_rows.ravel())
    group, voice = np.divmod(seated.rows.astype(np.int64), groups.size)
    cells, cell = np.unique(group * seated.width + seated.items, return_inverse=True)
    rows, items = np.divmod(cells, seated.width)
    ratings = np.full((len(cells), groups.size), 0 if unrated_is_zero else np.nan, np.float32)
    ratings[cell, voice] = seated.ratings
    merged = np.full(len(cells), np.nan, np.float32)
    rated = ~np.isnan(ratings).all(axis=1)
    merged[rated] = merge(strategy, ratings[rated], groups.weights[rows[rated]])
    profiles = Profiles.of(rows, items, merged, (len(groups), seated.width))
    return profiles.keep(profiles.ratings != 0) if unrated_is_zero else profiles
