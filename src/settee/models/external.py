"""Adapts third-party models, which need no base class, and validates their output."""

from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import Model, Scorer
from settee.models.group_models import GroupModelScorer, below_all
from settee.support.arrays import ALL, Columns, Floats, Ints, Sparse
from settee.support.errors import SetteeError
from settee.support.stored import stored


def fit_scorer(model: Model, data: Dataset, seed: int = 0) -> Scorer:
    """Fit any model, Settee's or not. Its `fit` may leave out the seed, and may return nothing."""
    fitted: Any = model.fit(data, seed) if _takes_seed(model) else model.fit(data)
    fitted = model if fitted is None else fitted
    if type(fitted).__module__.startswith("settee.") and isinstance(fitted, Scorer):
        return fitted
    if callable(getattr(fitted, "score_groups", None)):
        return GroupModelScorer.of(fitted, data)
    if not callable(getattr(fitted, "score", None)):
        raise SetteeError(
            f"{type(model).__name__}.fit must give an object with a score(profiles, items) "
            f"or score_groups(groups, items) method, "
            f"and a {type(fitted).__name__} has neither."
        )
    return ExternalScorer(fitted, data.scale.midpoint)


def _takes_seed(model: Model) -> bool:
    parameters = list(signature(model.fit).parameters.values())[1:2]
    return any(p.name == "seed" or p.default is Parameter.empty for p in parameters)


@stored("outside-scorer")
@dataclass(frozen=True, eq=False)
class ExternalScorer(Scorer):
    """Wraps a third-party scorer: passes it item numbers, and converts its result to float32.

    NaN means no opinion: such an item ranks last, or is rated at the profile's mean.
    """

    inner: Any
    midpoint: float

    @property
    def on_scale(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.inner, "on_scale", False))

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = self._call_and_fill("score", profiles, items)
        if scores is None:
            raise SetteeError(f"{type(self.inner).__name__}.score gave None, not an array.")
        return scores

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        if self.on_scale:
            return self.score(profiles, items)
        return self._call_and_fill("rate", profiles, items) if hasattr(self.inner, "rate") else None

    def blend(self, profiles: Profiles, mix: Sparse, items: Columns = ALL) -> Floats | None:
        return self.inner.blend(profiles, mix, items) if isinstance(self.inner, Scorer) else None

    def _call_and_fill(self, method: str, profiles: Profiles, items: Columns) -> Floats | None:
        numbers = np.arange(profiles.width)
        answer = self._call(method, profiles, numbers[items])
        if answer is None or np.isfinite(answer).all():
            return answer
        # The filler comes from the whole catalogue, so that it does not depend on `items`.
        everything: Any = answer if items is ALL else self._call(method, profiles, numbers)
        if self.on_scale or method == "rate":
            filler = np.ma.masked_invalid(everything).mean(axis=1).filled(self.midpoint)
        else:
            filler = below_all(everything)
        return np.where(np.isfinite(answer), answer, filler[:, None]).astype(np.float32)

    def _call(self, method: str, profiles: Profiles, items: Ints) -> Floats | None:
        answer = getattr(self.inner, method)(profiles, items)
        if answer is None:
            return None
        array = np.array(answer.toarray() if hasattr(answer, "toarray") else answer, np.float32)
        shape = len(profiles), len(items)
        if array.shape != shape and (array.size or all(shape)):
            raise SetteeError(
                f"{type(self.inner).__name__}.{method} must give profiles x items, "
                f"which is {shape} here, not {array.shape}."
            )
        return array.reshape(shape)
