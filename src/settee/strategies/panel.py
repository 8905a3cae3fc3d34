"""A strategy's input: scores as groups x voices x items, with weights, candidates and history."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from settee.data import Profiles, Scale
from settee.data.percentiles import Percentiles
from settee.strategies.ranking import additive_mask, clear_columns, weighted_sum
from settee.strategies.satisfaction import Satisfaction
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy

VOICES, ITEMS = 1, 2


class Opinions(ABC):
    """A lazy source of scores and ratings, as groups x voices x items."""

    on_scale: bool  # whether `scores` is `ratings`

    @property
    @abstractmethod
    def scores(self) -> Floats:
        """What strategies rank by."""

    @property
    @abstractmethod
    def ratings(self) -> Floats:
        """Unclipped values on the rating scale, which thresholds are compared with."""

    @property
    def member_ratings(self) -> Floats:
        """The ratings with each member as a voice, even if the strategy sees one merged profile."""
        return self.ratings

    def total(self, weights: Floats) -> Floats | None:
        """Groups x items: the weighted sum of scores, if the model can compute it directly."""
        return None

    def choices(self) -> Floats | None:
        """Groups x items: the learned ranker's scores, if there is one."""
        return None

    def percentiles(self, columns: Ints) -> Floats | None:
        """Groups x members x slots: the percentile of each stated rating among the member's own.

        `columns` is groups x slots. An item that the member has not rated gives NaN.
        """
        return None


class KnownRatings(Opinions):
    """A fixed array of ratings, used as the scores too."""

    on_scale = True

    def __init__(self, ratings: Floats) -> None:
        self._ratings = ratings

    @property
    def scores(self) -> Floats:
        return self._ratings

    @property
    def ratings(self) -> Floats:
        return self._ratings

    def percentiles(self, columns: Ints) -> Floats:
        groups, members, _ = self.member_ratings.shape
        rows = np.arange(groups * members).reshape(groups, members, 1)
        return self._percentiles.at(rows, columns[:, None])

    @lazy
    def _percentiles(self) -> Percentiles:
        table = self.member_ratings.reshape(-1, self._ratings.shape[ITEMS])
        rows, items = np.indices(table.shape).reshape(2, -1)
        return Percentiles(Profiles.of(rows, items, table.ravel(), table.shape))


@dataclass(frozen=True, eq=False)
class RatingsAsScores(Opinions):
    """Makes strategies rank by a model's predicted ratings, not by its ranking scores."""

    predictions: Opinions
    on_scale: bool = True

    @property
    def scores(self) -> Floats:
        return self.predictions.ratings

    @property
    def ratings(self) -> Floats:
        return self.predictions.ratings

    @property
    def member_ratings(self) -> Floats:
        return self.predictions.member_ratings

    def choices(self) -> Floats | None:
        return self.predictions.choices()

    def percentiles(self, columns: Ints) -> Floats | None:
        return self.predictions.percentiles(columns)


@dataclass(frozen=True, eq=False)
class Panel:
    """Everything that a strategy reads about a batch of groups of the same size.

    A voice is a member, or the group's history, which comes last and has no turn and no mood.
    """

    opinions: Opinions
    scale: Scale
    weights: Floats  # groups x voices, with a mean of 1 in each group
    allowed: Bools  # groups x items
    names: NDArray[np.object_]  # groups x members
    # Groups x evenings x slots: the columns shown on earlier evenings, oldest first. -1 pads the
    # end of an evening, and fills the first evenings of a group that has had fewer.
    past: Ints | None = None
    influence: Floats | None = None  # groups x members x members: scores become influence @ scores
    contagion: Floats | None = None  # the same, for moods after each pick
    satisfaction: Satisfaction = field(default_factory=Satisfaction)
    merged: bool = False  # the only voice is the whole group; the members have ratings but no say
    unfiltered: "Callable[[], Panel] | None" = None  # the same, without tonight's filters

    @classmethod
    def of(cls, ratings: Floats, scale: Scale) -> "Panel":
        """Groups x members x items of known ratings, with equal say and every item allowed."""
        groups, members, items = ratings.shape
        names = np.tile(np.arange(members).astype(str).astype(object), (groups, 1))
        weights = np.ones((groups, members), ratings.dtype)
        return cls(KnownRatings(ratings), scale, weights, np.ones((groups, items), bool), names)

    @lazy
    def scores(self) -> Floats:
        return self._influenced(self.opinions.scores)

    @lazy
    def ratings(self) -> Floats:
        return self.scores if self.opinions.on_scale else self._influenced(self.opinions.ratings)

    @lazy
    def gains(self) -> Floats:
        """The scores made non-negative."""
        return self.floored(self.scores)

    @property
    def on_scale(self) -> bool:
        return self.opinions.on_scale

    @property
    def members(self) -> int:
        return int(self.names.shape[1])

    @property
    def voices(self) -> int:
        return int(self.weights.shape[1])

    @property
    def speakers(self) -> int:
        """How many of the leading voices take turns and are tracked for fairness."""
        return 1 if self.merged else self.members

    @lazy
    def considered(self) -> Bools:
        """Groups x items: tonight's candidates, and what earlier evenings showed."""
        return self.allowed if self.past is None else ~clear_columns(~self.allowed, self.past)

    @property
    def for_past(self) -> "Panel":
        """The panel that earlier evenings are judged by. Tonight's mood must not change a debt."""
        return self if self.unfiltered is None else self.unfiltered()

    def total(self) -> Floats:
        """Groups x items: the weighted sum of the voices' scores."""
        return self._total

    def mean(self) -> Floats:
        return self.total() / self.voices

    def floored(self, scores: Floats) -> Floats:
        """Shift a scale that goes below 0 up to 0, then clip what is still negative."""
        shift = max(0.0, -self.scale.low) if self.on_scale else 0.0
        return (scores + shift if shift else scores).clip(0, np.inf)

    def among_allowed(self, values: Floats) -> Floats:
        """Groups x items or groups x voices x items, with -inf for what may not be picked."""
        return values + (self._mask if values.ndim == 2 else self._mask[:, None])

    @lazy
    def _total(self) -> Floats:
        total = self.opinions.total(self.weights) if self.influence is None else None
        return weighted_sum(self.weights, self.scores) if total is None else total

    @lazy
    def _mask(self) -> Floats:
        return additive_mask(self.allowed)

    def _influenced(self, values: Floats) -> Floats:
        if self.influence is None or self.merged:
            return values
        influenced = self.influence.astype(values.dtype) @ values[:, : self.members]
        return np.concatenate([influenced, values[:, self.members :]], axis=VOICES)
