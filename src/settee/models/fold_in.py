"""Reuses a person's fitted factors or neighbours, and recomputes them if the profile changed."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from settee.data import NOBODY, Profiles
from settee.models.linalg.layout import row_sums
from settee.support.arrays import Ints

T = TypeVar("T", bound=np.generic)

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(profiles: Profiles) -> Ints:
    """A 64-bit hash of each profile's items and ratings."""
    cells = profiles.items.astype(np.uint64)
    cells <<= np.uint64(32)
    cells |= profiles.ratings.astype(np.float32, copy=False).view(np.uint32)
    for _ in range(2):
        cells ^= cells >> np.uint64(31)
        cells *= _HASH_MULTIPLIER
    cells ^= cells >> np.uint64(31)
    return row_sums(profiles.starts, cells)


def cached_or_fold_in(
    profiles: Profiles,
    fitted: Ints,
    cached: NDArray[T],
    fold_in: Callable[[Profiles], NDArray[T]],
) -> NDArray[T]:
    """`fold_in(profiles)`, read from `cached` for people whose fingerprint is the `fitted` one."""
    known = (profiles.people != NOBODY) & (profiles.people < len(fitted))
    known[known] = fitted[profiles.people[known]] == fingerprints(profiles)[known]
    found = np.empty((len(profiles), *cached.shape[1:]), cached.dtype)
    found[known] = cached[profiles.people[known]]
    if not known.all():
        found[~known] = fold_in(profiles.take(np.flatnonzero(~known)))
    return found
