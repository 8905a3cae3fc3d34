"""The default model: how likely each member is to choose an item and then like it."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.content.vectors import ItemVectors
from settee.models.default.choice import REVISION, ChoiceModel
from settee.models.default.cold_start import ColdStart
from settee.models.default.features import FEATURES, FitContext
from settee.models.default.features.content import item_vectors
from settee.models.default.features.opinions import rating_model
from settee.models.default.folds import people_folds
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import find_columns
from settee.models.default.shares import ExpectedShares
from settee.models.default.time_folds import find_cuts, time_folds
from settee.models.default.training import train
from settee.support.arrays import ALL, Columns, Floats, column_count
from settee.support.errors import check_choice
from settee.support.stored import stored
from settee.support.threads import one_blas_thread

_SHARPNESS = 2.5  # of the curve from a rating's z-score to the chance of liking
_CELLS = 2**20  # profiles x items at once: enough rows to share each pass over EASE's weights
_DEEPEST = 30.0  # how far a log-score may lie below the best, so that scores stay positive


@MODELS.register("auto")
@dataclass(frozen=True)
class Auto:
    """A softmax over features, fitted to held-out choices, times the chance of liking.

    `without` names features to leave out, joined by "+", as in `auto:without=walks+ease`.
    """

    without: str = ""

    def __post_init__(self) -> None:
        for name in self._left_out:
            check_choice("feature", name, FEATURES)

    @property
    def _left_out(self) -> tuple[str, ...]:
        return tuple(name.strip().lower() for name in self.without.split("+") if name.strip())

    @one_blas_thread()  # or sums would be rounded differently on each number of threads
    def fit(self, data: Dataset, seed: int = 0) -> "AutoScorer":
        rng, cuts = np.random.default_rng(seed), find_cuts(data)
        context = FitContext(data, seed, by_time=len(cuts) > 0)
        rater = context.cached(rating_model, data) if data.is_explicit else None
        if data.from_logs:
            rater = ExpectedShares.fit(data.profiles, seed)
        folds = time_folds(data, cuts, rng) if context.by_time else people_folds(data, rng)
        choice = train(context, folds, rng, self._left_out)
        choice = replace(choice, cold_start=ColdStart.fit(context, choice.pipeline, rng))
        vectors = context.cached(item_vectors, data)
        return AutoScorer(choice, rater, len(data.occasions) > 0, self._left_out, vectors)


@stored("auto")
@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    """Scores are positive, and each profile's average about 1 over the items it has not seen."""

    revision: ClassVar[int] = REVISION

    choice: ChoiceModel
    rater: Scorer | None
    repeats: bool  # whether seen items are chosen again, as series are
    without: tuple[str, ...]  # features that a ranker should leave out too
    vectors: ItemVectors

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = np.empty((len(profiles), column_count(items, profiles.width)), np.float32)
        scored, weights, asked = self.choice.items_to_score(items, profiles.width)
        for rows, batch in GroupBatch.of_people(profiles).split(len(weights), _CELLS):
            scores[rows] = self._appeal(batch, scored, weights)[:, asked]
        return scores

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        return None if self.rater is None else self.rater.score(profiles, items)

    def item_vectors(self) -> ItemVectors:
        return self.vectors

    def extended(self, data: Dataset, fitted_items: int) -> Self:
        rater = self.rater and self.rater.extended(data, fitted_items)
        return replace(self, choice=self.choice.extended(data), rater=rater)

    def _appeal(self, batch: GroupBatch, items: Columns, weights: Floats) -> Floats:
        """Scores for `items`, normalised by sums in which each stands for `weights` items."""
        members = batch.members
        done = members.keep(np.full(len(members.items), not self.repeats))
        cells, columns = find_columns(done.items, items, done.width)
        seen, unseen = (done.rows[cells], columns), (done.width - done.lengths).astype(np.float32)
        names, values = self.choice.pipeline.names, self.choice.pipeline.values(batch, items)
        liking = _liking(values[names.index("opinion")]) if "opinion" in names else None

        appeal = self.choice.utility(values)
        appeal[seen] = -np.finfo(np.float32).max
        appeal -= appeal.max(axis=1, keepdims=True, where=weights > 0, initial=-np.inf)
        np.exp(appeal.clip(-_DEEPEST, _DEEPEST, out=appeal), out=appeal)
        if (cold_start := self.choice.cold_start) is not None:
            appeal /= (appeal @ weights)[:, None]
            cold_start.mix(appeal, batch, items, dict(zip(names, values, strict=True)))
            appeal[seen] = np.exp(-2 * _DEEPEST)
        # A seen item gets the expected appeal of a chosen one, since it has been chosen.
        level = np.square(appeal) @ weights / (appeal @ weights)
        appeal[seen] = 0
        usual = (appeal @ weights + level) / (unseen + 1)
        if liking is not None:
            appeal *= liking
        # Smooth with one half-liked item, or a lone unseen item would always score 1.
        scale = (unseen + 1) / (appeal @ weights + usual / 2)
        appeal[seen] = level[seen[0]] * (1 if liking is None else liking[seen])
        appeal *= scale[:, None]
        return appeal


def _liking(opinions: Floats) -> Floats:
    odds_against: Floats = np.exp((-_SHARPNESS * opinions).clip(max=_DEEPEST))
    odds_against += 1
    return 1 / odds_against
