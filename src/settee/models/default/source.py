"""What a source of signals is, and the scalings that make choosers comparable."""

from collections.abc import Iterator
from typing import Protocol, TypeAlias

import numpy as np

from settee.models.default.audience import Audience
from settee.support.arrays import Floats

# Names, each with an array that broadcasts to choosers x items.
Named: TypeAlias = Iterator[tuple[str, Floats]]


class Source(Protocol):
    def signals(self, audience: Audience) -> Named: ...


def standing(scores: Floats) -> Floats:
    """How far each score stands out from its row: asinh of the z-score. Overwrites `scores`."""
    mean = scores.mean(axis=1, keepdims=True)
    scores -= mean
    spread = np.sqrt(np.einsum("ri,ri->r", scores, scores) / scores.shape[1])[:, None]
    scores *= 1 / (spread + 1e-3 * np.abs(mean) + 1e-12)  # rounding noise must not stand out
    return np.arcsinh(scores, out=scores)


def lift(scores: Floats) -> Floats:
    """For scores of 0 or more: the log of each against its row's mean. Overwrites `scores`."""
    scores *= 10 / (scores.mean(axis=1, keepdims=True) + 1e-20)
    return np.log1p(scores, out=scores)
