"""The model interfaces: a `Model` holds options, and fitting it gives a `Scorer`."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

from settee.data import Dataset, Profiles
from settee.support.arrays import ALL, Columns, Floats, Sparse
from settee.support.specs import Registry


class Scorer(ABC):
    """A fitted model. It scores profiles, not ids, so guests and merged profiles need no refit.

    Every method gives a new, finite float32 array of profiles x items, and may be called from
    several threads at once. A profile may be empty.
    """

    on_scale: ClassVar[bool] = False  # whether the scores are themselves predicted ratings

    @abstractmethod
    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        """Ranking scores: higher is better. An item's score does not depend on `items`."""

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        """Predicted ratings, unclipped; None if this model only ranks."""
        return self.score(profiles, items) if self.on_scale else None

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats | None:
        """A fast path for `mix @ score(profiles, items)`; None if the model has none."""
        return None


class Model(Protocol):
    """An unfitted model: a frozen dataclass of its hyperparameters."""

    def fit(self, data: Dataset, seed: int = 0) -> Scorer: ...


MODELS: Registry[Model] = Registry("model", "fit")
