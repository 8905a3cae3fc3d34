"""The model of satisfaction over a sequence of items (Masthoff & Gatt 2006; reconstructed)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.data import Scale
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, check_range, quoted
from settee.support.specs import configure, split_options


@dataclass(frozen=True)
class Satisfaction:
    """The model's parameters. A mood starts at 0, which is indifference."""

    decay: float = 0.8  # 0: earlier items do not count; 1: they never fade
    assimilation: float = 0.2  # how far the current mood shifts the next item's impact
    averaged: bool = True  # keeps a mood within the range of one item's impact
    rescale: bool = False  # first scale each member's ratings so that their mean is the midpoint

    def __post_init__(self) -> None:
        check_range("decay", self.decay, 0, 1)
        check_range("assimilation", self.assimilation, 0, 1)

    @classmethod
    def parse(cls, given: Any) -> "Satisfaction":
        """From None, a mapping or text.

        >>> Satisfaction.parse("decay=0.5") == Satisfaction.parse({"decay": 0.5})
        True
        """
        if isinstance(given, Satisfaction):
            return given
        options = split_options(given) if isinstance(given, str) else given
        if not isinstance(options, Mapping | None):
            raise SetteeError(f'satisfaction is like {{"decay": 0.8}}, not {quoted(given)}.')
        return configure(cls, options or {}, "satisfaction")

    def after(self, moods: Floats, impact: Floats) -> Floats:
        faded = self.decay * moods
        felt = impact + (faded - impact) * self.assimilation
        return (faded + felt) / (1 + self.decay) if self.averaged else faded + felt


def impact(ratings: Floats, scale: Scale, means: Floats | None = None) -> Floats:
    """The signed square of the distance from the midpoint; `means` are the members' own.

    >>> impact(np.array([10, 4]), Scale(1, 10)).tolist()
    [20.25, -2.25]
    """
    shift = max(0.0, -scale.low)  # a ratio means nothing across zero
    ratings, midpoint = scale.clip(ratings).astype(float) + shift, scale.midpoint + shift
    if means is not None:
        means = means + shift
        ratings = midpoint * np.divide(ratings, means, out=np.ones_like(ratings), where=means > 0)
    distance: Floats = ratings - midpoint
    return distance * abs(distance)
