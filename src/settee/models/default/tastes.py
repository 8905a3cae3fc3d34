"""Signals from models of taste: ALS, EASE, and the members' own opinions."""

from dataclasses import dataclass

import numpy as np

from settee.data import Profiles
from settee.models.als import ALS, Factors
from settee.models.base import Scorer
from settee.models.default.audience import Audience
from settee.models.default.source import Named, standing
from settee.models.ease import ease_weights
from settee.models.fold_in import cached_or_fold_in, fingerprints
from settee.models.linalg.matmul import sparse_matmul
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.stored import stored

HEAD = 3000  # how many of the most popular items EASE covers
_EASE_RIDGE = 250.0


@stored("choice-factors")
@dataclass(frozen=True, eq=False)
class Factored:
    factors: Factors
    fingerprints: Ints  # of the people, whose rows come first
    together: bool  # whether to read the history too

    @classmethod
    def fit(cls, rows: Sparse, people: Profiles, together: bool, seed: int) -> "Factored":
        return cls(ALS().factorise(rows, seed), fingerprints(people), together)

    def signals(self, audience: Audience) -> Named:
        factors = self.factors
        members = cached_or_fold_in(
            audience.members,
            self.fingerprints,
            factors.rows,
            lambda new: factors.fold_in(new.matrix()),
        )
        yield "als", standing(audience.mean(members) @ factors.columns.T)
        if self.together:
            yield "history als", standing(factors.fold_in(audience.chose) @ factors.columns.T)


@stored("choice-regressions")
@dataclass(frozen=True, eq=False)
class Regressed:
    """EASE among the most popular items. The others get no signal from it."""

    places: Ints  # each item's place in `weights`; one past the end if it has none
    weights: Floats
    liked: float | None  # the lowest rating that counts as liking, where people state ratings
    together: bool

    @classmethod
    def fit(cls, rows: Sparse, liked: float | None, together: bool) -> "Regressed":
        counts = np.bincount(rows.indices, minlength=rows.shape[1])
        # Items tied at the edge all stay out, so that their order has no say.
        edge = np.sort(counts)[-HEAD - 1] if len(counts) > HEAD else 0
        head = np.flatnonzero(counts > edge)
        places = np.full(len(counts), len(head))
        places[head] = np.arange(len(head))
        return cls(places, ease_weights(rows[:, head], _EASE_RIDGE), liked, together)

    def signals(self, audience: Audience) -> Named:
        members = audience.members
        if self.liked is None:
            yield "ease", self._spread(self._scores(audience, members))
        else:
            disliked = members.ratings < self.liked
            parts = self._scores(audience, members.keep(~disliked), members.keep(disliked))
            likes, others = np.split(parts, 2)
            yield "ease", self._spread(likes + others)
            yield "liked ease", self._spread(likes)
        if self.together:
            yield (
                "history ease",
                self._spread(sparse_matmul(self._in_head(audience.history), self.weights)),
            )

    def _scores(self, audience: Audience, *parts: Profiles) -> Floats:
        """Each part's scores in turn, from one pass over the weights."""
        from scipy.sparse import vstack

        return sparse_matmul(
            vstack([audience.mean(self._in_head(part)) for part in parts]), self.weights
        )

    def _in_head(self, profiles: Profiles) -> Sparse:
        size = len(self.weights)
        kept = profiles.keep(self.places[profiles.items] < size)
        places = self.places[kept.items].astype(np.int32)
        return Profiles(kept.starts, places, kept.ratings, kept.people, size).matrix()

    def _spread(self, scores: Floats) -> Floats:
        padded = np.zeros((len(scores), scores.shape[1] + 1), np.float32)
        padded[:, :-1] = scores
        return standing(padded.take(self.places, axis=1))


@stored("choice-opinions")
@dataclass(frozen=True, eq=False)
class MemberOpinions:
    """What a member model makes of each item. A known rating is used as it is."""

    scorer: Scorer
    liked: float
    spread: float  # of the ratings
    together: bool

    def signals(self, audience: Audience) -> Named:
        members = audience.members
        views = self.scorer.score(members)
        if self.scorer.on_scale:
            rated = members.rated()
            views[rated.rows, rated.items] = rated.ratings
            views -= self.liked
            views /= self.spread
        else:
            views = standing(views)
        yield "opinion", audience.mean(views)
        if self.together:
            groups = np.split(views, audience.starts[1:-1])
            yield "lowest opinion", np.array([group.min(axis=0) for group in groups])
            yield "highest opinion", np.array([group.max(axis=0) for group in groups])
