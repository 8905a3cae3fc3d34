"""The model interfaces: a `Model` holds options, and fitting it gives a `Scorer`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.content.vectors import ItemVectors
from settee.support.arrays import ALL, Columns, Floats, Sparse
from settee.support.specs import Registry
from settee.support.stored import stored


class Scorer(ABC):
    """A fitted model. It scores profiles, not ids, so guests and merged profiles need no refit.

    Every method gives a new, finite float32 array of profiles x items, and may be called from
    several threads at once. A profile may be empty.
    """

    on_scale: ClassVar[bool] = False  # whether the scores are themselves predicted ratings
    unrated_is_zero: ClassVar[bool] = False  # else it is unknown; this matters to merged profiles

    @abstractmethod
    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        """Ranking scores: higher is better. An item's score does not depend on `items`."""

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        """Predicted ratings, unclipped; None if this model only ranks."""
        return self.score(profiles, items) if self.on_scale else None

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats | None:
        """A fast path for `mix @ score(profiles, items)`; None if the model has none."""
        return None

    def item_vectors(self) -> ItemVectors | None:
        """The catalogue as vectors, if this model holds them."""
        return None

    def extended(self, data: Dataset, fitted_items: int) -> "Scorer":
        """This scorer for `data`, which has gained rows and items since the fit.

        The first `fitted_items` items are those of the fit. By default, a newer item ranks last
        and gets the profile's mean rating. The service calls this after writes, so keep it cheap.
        """
        return self if fitted_items == len(data.items) else PaddedScorer(self, fitted_items)


@stored("padded-scorer")
@dataclass(frozen=True, eq=False)
class PaddedScorer(Scorer):
    """Lets a scorer answer for a catalogue that has grown since its fit."""

    scorer: Scorer
    fitted_items: int

    @property
    def on_scale(self) -> bool:  # type: ignore[override]
        return self.scorer.on_scale

    @property
    def unrated_is_zero(self) -> bool:  # type: ignore[override]
        return self.scorer.unrated_is_zero

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = self.scorer.score(self._trim(profiles))
        fill = scores.mean(axis=1) if self.on_scale else scores.min(axis=1)
        return _pad(scores, fill, profiles.width)[:, items]

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        ratings = self.scorer.rate(self._trim(profiles))
        if ratings is None:
            return None
        return _pad(ratings, ratings.mean(axis=1), profiles.width)[:, items]

    def extended(self, data: Dataset, fitted_items: int) -> Scorer:
        return self

    def _trim(self, profiles: Profiles) -> Profiles:
        return replace(profiles.keep(profiles.items < self.fitted_items), width=self.fitted_items)


def _pad(scores: Floats, fill: Floats, width: int) -> Floats:
    return np.hstack([scores, np.repeat(fill[:, None], width - scores.shape[1], axis=1)])


class Model(Protocol):
    """An unfitted model: a frozen dataclass of its hyperparameters."""

    def fit(self, data: Dataset, seed: int = 0) -> Scorer: ...


MODELS: Registry[Model] = Registry("model", "fit")
