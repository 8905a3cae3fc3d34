"""A count of recent likes: the baseline for predicting what people choose next."""

from dataclasses import dataclass

import numpy as np

from settee.data import NO_TIME, Dataset, Events
from settee.models.base import MODELS, Scorer
from settee.models.popular import Popularity
from settee.support.arrays import Floats
from settee.support.errors import check_range

HALF_LIVES = (0.01, 0.03, 0.1)
_VALIDATION = 0.05  # the latest share of the rows, on which a half-life is chosen
_TOP = 20


@MODELS.register("trending")
@dataclass(frozen=True)
class Trending:
    """Items by their liked ratings or views, with older ones fading. The same for everyone.

    `half_life` is a share of the time that the rows span. By default it is whichever of 0.01, 0.03
    and 0.1 best predicts the latest rows from the others. Rows without times count as the oldest.
    """

    half_life: float | None = None

    def __post_init__(self) -> None:
        if self.half_life is not None:
            check_range("half_life", self.half_life, 1e-4, 100)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        rows = next(filter(len, (data.occasions, data.ratings)), data.history)
        likes, width = rows.take(~(rows.rating < data.liked_threshold)), len(data.items)
        counts = _faded_counts(likes, self.half_life or _best_half_life(likes, width), width)
        return Popularity((counts / counts.max(initial=1e-300)).astype(np.float32))


def _faded_counts(rows: Events, half_life: float, width: int) -> Floats:
    dated = rows.time[rows.time != NO_TIME]
    first, last = (dated.min(), dated.max()) if len(dated) else (0, 0)
    ages = (last - rows.time.clip(min=first)) / max(last - first, 1)
    return np.bincount(rows.item, 0.5 ** (ages / half_life), width).astype(np.float64)


def _best_half_life(likes: Events, width: int) -> float:
    """The half-life whose top items hold most of the latest likes, discounted by rank."""
    if not len(likes):
        return HALF_LIVES[-1]
    is_late = likes.time >= np.quantile(likes.time, 1 - _VALIDATION, method="lower")
    past, later = likes.take(~is_late), np.bincount(likes.item[is_late], minlength=width)

    def gain(half_life: float) -> float:
        top = np.argsort(-_faded_counts(past, half_life, width), kind="stable")[:_TOP]
        return float((later[top] / np.log2(np.arange(len(top)) + 2)).sum())

    return max(reversed(HALF_LIVES), key=gain)
