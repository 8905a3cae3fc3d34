"""What a protocol hands to the grid: the folds, and the lists to judge in each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.evaluation.metrics import Lists, Values
from settee.recommend import Block, Recommender
from settee.strategies import Panel
from settee.support.arrays import Floats, Ints
from settee.support.lazy import lazy


class Heat(NamedTuple):
    """Some lists to be made, and how to judge them."""

    panel: Panel
    items: Ints  # the item in each of the panel's rows and columns
    groups: Ints  # the block's group behind each row
    places: Ints  # see Ballot
    judge: Callable[[Lists], Values]

    @classmethod
    def of(cls, block: Block, panel: Panel, judge: Callable[[Lists], Values]) -> "Heat":
        """A list for each of the block's groups, from all its items."""
        items = np.broadcast_to(block.items, panel.allowed.shape)
        return cls(panel, items, np.arange(len(items)), block.places, judge)


@dataclass(frozen=True, eq=False)
class Trial(ABC):
    """One fold of a protocol: what to train on, whom to ask for, and what counts as right."""

    train: Dataset
    groups: Any
    hide_seen: str

    @abstractmethod
    def heats(self, block: Block) -> Iterator[Heat]: ...

    def errors(self, rec: Recommender) -> pl.DataFrame | None:
        """The `person` and `error` of each predicted rating, where ratings are held out."""
        return None

    @lazy
    def surprise(self) -> Floats:
        known_to = np.bincount(self.train.ratings.item, minlength=len(self.train.items))
        return -np.log2((known_to + 1) / (len(self.train.people) + 1))
