"""A second, small choice model for items that few have rated, which reads only what they are.

The main model learns that an item with no rows is seldom chosen. But that may be because nobody
has had the chance. This model gives the chance that it would have if it were as exposed as the
rest. It is trained by hiding every row of some items, and finding who liked which.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from settee.data import Dataset
from settee.models.content.fields import find_detailed
from settee.models.default.features import FitContext
from settee.models.default.features.predicted import PredictedAudience
from settee.models.default.folds import MOST_EACH, TrainingFold, ranks_within
from settee.models.default.group_batch import GroupBatch
from settee.models.default.pipeline import FeaturePipeline
from settee.models.default.sampling import sample_candidates
from settee.models.default.softmax import Choices, Utility, fit_utility
from settee.support.arrays import Bools, Columns, Floats, Ints
from settee.support.lazy import lazy
from settee.support.stored import stored
from settee.support.threads import in_parallel

_OWN_PRIORS = {"predicted popularity": 0.9, "predicted als": 0.9}
_SHARED_FEATURES = "content", "public"  # of the main model, whose values are reused
_SHARED_PRIORS = {"content": 0.7, "votes": 0.5, "public_rating": 0.2}
_RIDGE = np.array([0.001, 0.1])  # nearly linear, since it must hold for unusual people too
_HIDDEN_SHARE, _MOST_HIDDEN = 0.2, 10_000
_MOST_PEOPLE = 600
_POOL, _NOMINEES = 2000, 100  # items
# The main model's weight for an item with no rows. It overrates such an item, which is often in
# the catalogue only because someone went on to choose it.
_MAIN_WEIGHT = 0.1
_COLD = 0.3  # the weight of an item with up to two rows
_PRIOR_ITEMS, _MOST_APPETITE = 20, 2


@stored("cold-start")
@dataclass(frozen=True, eq=False)
class ColdStart:
    audience: PredictedAudience
    utility: Utility
    log_total: float  # of the exponentiated utilities over the catalogue, for an average person
    weights: Floats  # 2 x items: of the main model's chances, and of this one's
    pool: Ints  # the cold items that should be most popular

    @classmethod
    def fit(
        cls, context: FitContext, main: FeaturePipeline, rng: np.random.Generator
    ) -> Self | None:
        """None if the main model reads no content, or there are too few rows to hide any."""
        data = context.whole
        if "content" not in main.features:
            return None
        detailed = find_detailed(data.catalogue)
        share = min(_HIDDEN_SHARE, _MOST_HIDDEN / detailed.sum())
        is_hidden = detailed & (rng.random(len(detailed)) < share)
        fold = _hide_items(data, is_hidden, rng)
        if not (len(fold.chosen) and len(fold.past.ratings)):
            return None
        shared = _shared_part(main).refit(fold.past, context)
        pipeline = FeaturePipeline(
            {"predicted": PredictedAudience.fit(fold.past, context), **shared.features},
            (*_OWN_PRIORS, *shared.names),
            np.array([*_OWN_PRIORS.values(), *shared.priors], np.float32),
        )
        blocks = _training_blocks(pipeline, fold, np.flatnonzero(is_hidden), context.seed)
        utility = fit_utility(blocks, pipeline.priors, _RIDGE)
        totals = [np.logaddexp.reduce(utility(b.features) + b.offsets, axis=1) for b in blocks]
        # The hidden items stand for this share of all choices, however few items have details.
        hidden_choices = is_hidden[detailed].mean() * detailed[data.ratings.item].mean()
        log_total = float(
            np.log(np.exp(np.concatenate(totals), dtype=float).mean() / hidden_choices)
        )
        audience, weights = PredictedAudience.fit(data, context), _mixture_weights(data, 0)
        pool = np.argsort(-weights[1] * np.exp(audience.predicted[:, 0]), kind="stable")[:_POOL]
        return cls(audience, utility, log_total, weights, np.sort(pool[weights[1, pool] > 0]))

    def mix(
        self, chances: Floats, people: GroupBatch, items: Columns, values: Mapping[str, Floats]
    ) -> None:
        """Mix this model's chances into the main model's `chances`, given its `values`."""
        shared = (values[name] for name in values if name in _SHARED_PRIORS)
        inputs = np.broadcast_arrays(*self.audience.values(people, items).values(), *shared)
        extra = np.exp((self.utility(np.stack(inputs)) - self.log_total).clip(-60, 0))
        chances *= self.weights[0, items]
        chances += extra * self.weights[1, items] * self._appetite(people)

    def _appetite(self, people: GroupBatch) -> Floats:
        """People x 1: their share of cold items over everyone's, from 1 up to a limit.

        Someone who mostly watches what the others have not rated will go on doing so.
        """
        members, usual = people.members, self._usual_share
        weights = self.weights[1, members.items]
        cold = np.bincount(members.rows, weights >= _COLD, len(members))
        detailed = np.bincount(members.rows, weights > 0, len(members))
        share = (cold + _PRIOR_ITEMS * usual) / (detailed + _PRIOR_ITEMS)
        appetite: Floats = np.clip(share / usual, 1, _MOST_APPETITE, dtype=np.float32)
        return appetite[:, None]

    @lazy
    def _usual_share(self) -> float:
        """The share of cold items among all the rows about items with details."""
        weights = self.weights[1, self.weights[1] > 0]
        rows = 1 / weights - 1
        return float((rows[weights >= _COLD].sum() + 1) / (rows.sum() + 1))

    def nominate(self, people: GroupBatch, listed: Bools) -> tuple[Ints, Ints]:
        """An index into people x items: for each, promising cold items among those `listed`."""
        pool = self.pool[listed[self.pool]]
        scores = np.log(self.weights[1, pool]) + sum(self.audience.values(people, pool).values())
        return np.arange(len(people))[:, None], pool[np.argsort(-scores, axis=1)[:, :_NOMINEES]]

    def extended(self, data: Dataset) -> Self:
        old = self.audience.vectors.fitted_items
        if old == len(data.items):
            return self
        weights = np.hstack([self.weights[:, :old], _mixture_weights(data, old)])
        return replace(self, audience=self.audience.extended(data), weights=weights)


def _shared_part(main: FeaturePipeline) -> FeaturePipeline:
    features = {name: main.features[name] for name in _SHARED_FEATURES if name in main.features}
    names = tuple(name for name in main.names if name in _SHARED_PRIORS)
    return FeaturePipeline(features, names, np.array([*map(_SHARED_PRIORS.get, names)], np.float32))


def _mixture_weights(data: Dataset, first: int) -> Floats:
    """For the items from `first` on. This model's weight fades as an item gains rows."""
    counts = np.bincount(data.ratings.from_item(first).item, minlength=len(data.items))[first:]
    own = find_detailed(data.catalogue[first:]) / (1 + counts)
    return np.array([np.where(counts > 0, 1, _MAIN_WEIGHT), own], np.float32)


def _hide_items(data: Dataset, is_hidden: Bools, rng: np.random.Generator) -> TrainingFold:
    """Build a fold without the hidden items' ratings; its targets are sampled likes of them."""
    rows, held = data.ratings, is_hidden[data.ratings.item]
    liked = rows.take(held & ~(rows.rating < data.liked_threshold))
    liked = liked.take(np.isin(liked.who, rng.permutation(np.unique(liked.who))[:_MOST_PEOPLE]))
    chosen = liked.take(ranks_within(liked.who, rng) < MOST_EACH)
    return TrainingFold(replace(data, ratings=rows.take(~held)), chosen, "of hidden items")


def _training_blocks(
    pipeline: FeaturePipeline, fold: TrainingFold, hidden: Ints, seed: int
) -> list[Choices]:
    who, chooser = np.unique(fold.chosen.who, return_inverse=True)
    places = np.searchsorted(hidden, fold.chosen.item)

    def block(piece: tuple[slice, GroupBatch]) -> Choices:
        rows, batch = piece
        cells = slice(*np.searchsorted(chooser, [rows.start, rows.stop]))
        values, rng = pipeline.values(batch, hidden), np.random.default_rng([seed, rows.start])
        guesses = np.tensordot(pipeline.priors, values, 1)
        return sample_candidates(values, chooser[cells] - rows.start, places[cells], guesses, rng)

    people = GroupBatch.of_people(fold.past.profiles.take(who))
    return list(in_parallel(block, people.split(len(hidden))))
