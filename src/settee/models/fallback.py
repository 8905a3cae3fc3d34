"""Predicted ratings, for display and for thresholds, when the main model only ranks."""

from dataclasses import dataclass, replace

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import Scorer
from settee.models.biased_mf import BiasedMF
from settee.models.linalg.layout import take_columns
from settee.support.arrays import ALL, Columns, Floats
from settee.support.stored import stored


def fallback_ratings(data: Dataset, scorer: Scorer) -> Scorer:
    """`scorer` if it gives ratings, else a scorer of ratings on the data's scale."""
    anyone = data.profiles.take(np.arange(min(len(data.people), 1)))
    if scorer.on_scale or scorer.rate(anyone, np.zeros(1, np.intp)) is not None:
        return scorer
    return LogisticScores(scorer) if data.is_binary else BiasedMF(iterations=5).fit(data)


@stored("chances")
@dataclass(frozen=True, eq=False)
class LogisticScores(Scorer):
    """Maps each profile's scores to the range 0 to 1, by the logistic of their z-scores."""

    on_scale = True

    scorer: Scorer

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = self.scorer.score(profiles)
        spread = scores.std(axis=1, keepdims=True)
        spread[spread <= 1e-6 * abs(scores[:, :1])] = np.inf  # constant scores all map to 0.5
        standard = (take_columns(scores, items) - scores.mean(axis=1, keepdims=True)) / spread
        chances: Floats = 0.5 + 0.5 * np.tanh(standard / 2)
        return chances

    def extended(self, data: Dataset, fitted_items: int) -> Scorer:
        return replace(self, scorer=self.scorer.extended(data, fitted_items))
