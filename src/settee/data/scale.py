"""The rating scale."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.support.arrays import Floats
from settee.support.errors import SetteeError, quoted
from settee.support.stored import stored

_USUAL = ((0, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (0, 100))
_LARGEST = 1e9  # keeps squares and sums finite in single precision


@stored("scale")
@dataclass(frozen=True)
class Scale:
    """The lowest and highest possible rating."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not -_LARGEST <= self.low < self.high <= _LARGEST:
            raise SetteeError(
                f"A scale runs from a low number up to a higher one, within {_LARGEST:g} of zero, "
                f"not from {self}."
            )

    @classmethod
    def of(cls, ratings: Floats, given: Any = None) -> "Scale":
        """Check the ratings against the `given` scale, or infer the narrowest usual one.

        >>> print(Scale.of(np.array([2, 7, np.nan])))
        1 to 10
        """
        low = float(np.fmin.reduce(ratings, axis=None, initial=math.inf))
        high = float(np.fmax.reduce(ratings, axis=None, initial=-math.inf))
        if given is None:
            fitting = (pair for pair in _USUAL if pair[0] <= low and high <= pair[1])
            own = (low, high) if low < high else (min(low, 0), max(high, 0))
            return cls.parse(next(fitting, own))
        scale = cls.parse(given)
        slack = scale.span * 1e-6
        if low < scale.low - slack or high > scale.high + slack:
            outside = low if low < scale.low - slack else high
            raise SetteeError(f"The rating {outside:g} is outside the scale {scale}.")
        return scale

    @classmethod
    def parse(cls, pair: Any) -> "Scale":
        if isinstance(pair, Scale):
            return pair
        try:
            low, high = map(float, pair.split(",") if isinstance(pair, str) else pair)
        except (TypeError, ValueError):
            raise SetteeError(f"Give the scale as low,high, not {quoted(pair)}.") from None
        return cls(low, high)

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def midpoint(self) -> float:
        return self.at(0.5)

    @property
    def liked(self) -> float:
        """The lowest rating that counts as liked: 4 on a scale of 1 to 5."""
        return self.at(0.75)

    def at(self, fraction: float) -> float:
        """The rating that lies `fraction` of the way up."""
        return self.low + fraction * self.span

    def clip(self, ratings: Floats) -> Floats:
        return np.clip(ratings, self.low, self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"
