"""What was worked out for each person at fitting time holds only while their profile stands."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from settee.data import NOBODY, Profiles
from settee.models.linalg.layout import row_sums
from settee.support.arrays import Ints

T = TypeVar("T", bound=np.generic)

_ODD = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(profiles: Profiles) -> Ints:
    """A 64-bit hash of each row."""
    cells = profiles.items.astype(np.uint64)
    cells <<= np.uint64(32)
    cells |= profiles.ratings.astype(np.float32, copy=False).view(np.uint32)
    for _ in range(2):
        cells ^= cells >> np.uint64(31)
        cells *= _ODD
    cells ^= cells >> np.uint64(31)
    return row_sums(profiles, cells)


def cached_or_fold_in(
    profiles: Profiles,
    fitted: Ints,
    answers: NDArray[T],
    work_out: Callable[[Profiles], NDArray[T]],
) -> NDArray[T]:
    """`work_out(profiles)`, from `answers` for people whose fingerprints are the `fitted` ones."""
    known = (profiles.people != NOBODY) & (profiles.people < len(fitted))
    known[known] = fitted[profiles.people[known]] == fingerprints(profiles)[known]
    found = np.empty((len(profiles), *answers.shape[1:]), answers.dtype)
    found[known] = answers[profiles.people[known]]
    if not known.all():
        found[~known] = work_out(profiles.take(np.flatnonzero(~known)))
    return found
