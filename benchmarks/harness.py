"""What a benchmark is made of. Both environments import this, so it needs only numpy."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Shape:
    """Ratings as three arrays, the same for every side. People and items are numbered from 0."""

    name: str
    folder: Path  # scratch space that lasts for the run

    @property
    def threads(self) -> int:
        return int(os.environ["SETTEE_THREADS"])

    @cached_property
    def ratings(self) -> dict[str, np.ndarray]:
        """`person`, `item` and `rating`, sorted by person and then item."""
        return dict(np.load(self.folder / "ratings.npz"))

    @cached_property
    def size(self) -> tuple[int, int]:
        return int(self.ratings["person"].max()) + 1, int(self.ratings["item"].max()) + 1

    @property
    def scale(self) -> tuple[float, float]:
        return tuple(np.load(self.folder / "scale.npy").tolist())

    def dataset(self) -> Any:
        """The ratings as a Settee Dataset, in which each id is its own number."""
        import polars as pl

        import settee

        catalogue = pl.DataFrame({"item": np.arange(self.size[1])})
        return settee.read(ratings=pl.DataFrame(self.ratings), items=catalogue, scale=self.scale)

    def matrix(self, values: np.ndarray | None = None) -> Any:
        """People x items, with the ratings or other `values`."""
        from scipy.sparse import csr_matrix

        values = self.ratings["rating"] if values is None else values
        cells = self.ratings["person"], self.ratings["item"]
        return csr_matrix((values.astype(np.float32), cells), self.size)

    def groups(self, count: int, size: int = 4) -> np.ndarray:
        """Seeded groups of distinct people. A smaller count gives the first of the same groups."""
        rng = np.random.default_rng(0)
        return np.array([rng.choice(self.size[0], size, replace=False) for _ in range(count)])


@dataclass(frozen=True)
class Work:
    """What a side does once it is set up. Only `run` is timed."""

    run: Callable[[], Any]
    answer: Callable[[Any], Any] = lambda result: ()  # an array, from what `run` gave
    sample: tuple[int, int] = (1, 1)  # `run` does this many of that many; its time is scaled up
    seconds: Callable[[Any], float] | None = None  # if the figure is not the time that `run` takes
    megabytes: Callable[[], float] | None = None  # if the peak is that of another process


@dataclass(frozen=True)
class Side:
    """One contestant. Each runs in a process of its own, so that its peak memory is its own."""

    name: str
    prepare: Callable[[Shape], Work]
    peer: bool = True  # whether it needs the peers' environment
    threads: int | None = None  # if not the run's
    skips: tuple[str, ...] = ()  # shapes


@dataclass(frozen=True)
class Row:
    """Settee against the fastest of some rivals, on each shape in `targets`.

    A target is the least ratio of the rival's time to Settee's, or None for none. A shape that
    `shapes.py` does not know is only a label. `agree(ours, theirs)` says whether two answers
    agree, and in a few words how well.
    """

    name: str
    ours: Callable[[Shape], Work]
    rivals: tuple[Side, ...]
    targets: Mapping[str, float | None]
    agree: Callable[[np.ndarray, np.ndarray], tuple[bool, str]] | None = None
    megabytes: Mapping[str, float] = field(default_factory=dict)  # Settee's limit, by shape
    memory_ratio: float | None = None  # the most that Settee's peak may be of the rival's
    family: tuple[str, float] | None = None  # rows whose geometric mean has this target

    @property
    def sides(self) -> tuple[Side, ...]:
        return Side("Settee", self.ours, peer=False), *self.rivals


def within(tolerance: float, share: float = 1.0) -> Callable[..., tuple[bool, str]]:
    """Answers agree if `share` of their numbers are this close.

    Where a rival did only a sample, or gives NaN, there is nothing to compare.
    """

    def agree(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
        gaps = abs(ours[: len(theirs)] - theirs)[~np.isnan(theirs)]
        close = np.mean(gaps <= tolerance) if gaps.size else 0.0
        how_many = "all" if close == 1 else f"{close:.3%} of"
        return bool(close >= share), f"{how_many} {gaps.size:,} within {tolerance:g}"

    return agree
