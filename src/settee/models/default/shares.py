"""Predicted ratings for viewing logs: the share of a series' episodes that someone would watch."""

from dataclasses import dataclass

import numpy as np

from settee.data import Profiles
from settee.models.base import Scorer
from settee.support.arrays import ALL, Columns, Floats, Sparse
from settee.support.stored import stored

_AXES = 16
_SWEEPS = 6


@stored("expected-shares")
@dataclass(frozen=True, eq=False)
class ExpectedShares(Scorer):
    """Principal components of the shares. An unwatched series counts as 0, since it is."""

    on_scale = True

    usual: Floats  # each item's mean share
    axes: Floats  # items x components, orthonormal

    @classmethod
    def fit(cls, profiles: Profiles, seed: int) -> "ExpectedShares":
        shares = _shares(profiles)
        usual = shares.sum(axis=0) / np.float32(max(len(profiles), 1))
        count = max(min(_AXES, len(profiles) // 4, profiles.width // 4), 1)
        axes = np.random.default_rng(seed).standard_normal((profiles.width, count), np.float32)
        for _ in range(_SWEEPS):
            places = shares @ axes - usual @ axes
            axes = np.linalg.qr(shares.T @ places)[0]
        return cls(usual, np.ascontiguousarray(axes))

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        places = _shares(profiles) @ self.axes - self.usual @ self.axes
        shares: Floats = places @ self.axes[items].T + self.usual[items]
        return shares


def _shares(profiles: Profiles) -> Sparse:
    return profiles.matrix(np.nan_to_num(profiles.ratings))
