"""The input to the grid: folds, and the ranking tasks in each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.evaluation.metrics import RankedLists, Values
from settee.recommend import Block, Recommender
from settee.strategies import Panel
from settee.support.arrays import Floats, Ints
from settee.support.lazy import lazy


class RankingTask(NamedTuple):
    """A panel to rank, with one list for each row, and the function that scores those lists."""

    panel: Panel
    items: Ints  # the item in each of the panel's rows and columns
    groups: Ints  # each row's group, as an index into the block
    places: Ints  # see TieAwareRanker
    judge: Callable[[RankedLists], Values]

    @classmethod
    def of(
        cls, block: Block, panel: Panel, judge: Callable[[RankedLists], Values]
    ) -> "RankingTask":
        """The task with one list for each of the block's groups, from all its items."""
        items = np.broadcast_to(block.items, panel.allowed.shape)
        return cls(panel, items, np.arange(len(items)), block.places, judge)


@dataclass(frozen=True, eq=False)
class Fold(ABC):
    """Training data, the groups to recommend for, and the ground truth to judge their lists by."""

    train: Dataset
    groups: Sequence[str] | Mapping[str, str | list[str]]  # as `recommend_many` takes them
    hide_seen: str

    @abstractmethod
    def tasks(self, block: Block) -> Iterator[RankingTask]: ...

    def errors(self, rec: Recommender) -> pl.DataFrame | None:
        """The `person` and `error` of each predicted rating, where ratings are held out."""
        return None

    @lazy
    def item_ranks(self) -> Ints:
        """Each item's place in order of id. The cuts of a log number their items differently."""
        return (self.train.items.names.rank("ordinal") - 1).to_numpy()

    @lazy
    def novelty(self) -> Floats:
        """Each item's self-information: -log2 of the share of people who know it."""
        known_to = np.bincount(self.train.ratings.item, minlength=len(self.train.items))
        return -np.log2((known_to + 1) / (len(self.train.people) + 1))
