"""The fitted choice model, which both the default model and the learned ranker score with."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from settee.data import Dataset
from settee.models.default.cold_start import ColdStart
from settee.models.default.group_batch import GroupBatch, empty_rows
from settee.models.default.pipeline import FeaturePipeline
from settee.models.default.shortlist import LARGE, CatalogueSummary, Depth
from settee.models.default.softmax import Utility
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, column_count
from settee.support.stored import stored

# Raise this when a feature's stored fields or meaning change. Older saved models are then refitted.
REVISION = 8


class ScoredItems(NamedTuple):
    """The items to compute, so as to score some that were asked for and to normalise them."""

    items: Columns
    weights: Floats  # how many of the catalogue's items each stands for; 0 if it is only asked for
    asked: Columns  # places in `items`


@stored("choice-model")
@dataclass(frozen=True, eq=False)
class ChoiceModel:
    """Features, and the utility that weighs them."""

    pipeline: FeaturePipeline
    utility: Utility
    learned_from: dict[str, int]  # how many choices, by how they were held out
    summary: CatalogueSummary | None = None  # only for a large catalogue
    cold_start: ColdStart | None = None  # only for people, and a catalogue with details

    @classmethod
    def of(
        cls,
        pipeline: FeaturePipeline,
        utility: Utility,
        learned_from: dict[str, int],
        width: int,
        rng: np.random.Generator,
    ) -> Self:
        if width <= LARGE:
            return cls(pipeline, utility, learned_from)
        newcomer = utility(pipeline.values(GroupBatch.of_people(empty_rows(1, width))))[0]
        return cls(pipeline, utility, learned_from, CatalogueSummary.of(newcomer, rng))

    def items_to_score(self, asked: Columns, width: int) -> ScoredItems:
        """The whole of a small catalogue. Of a large one, those `asked` and its summary."""
        if self.summary is None:
            return ScoredItems(ALL, np.ones(width, np.float32), asked)
        sample = self.summary.items
        if isinstance(asked, slice):
            items: Columns = ALL
        else:
            is_scored = np.zeros(width, bool)
            is_scored[sample] = is_scored[asked] = True
            items = np.flatnonzero(is_scored)
            sample, asked = np.searchsorted(items, sample), np.searchsorted(items, asked)
        weights = np.zeros(column_count(items, width), np.float32)
        weights[sample] = self.summary.weights
        return ScoredItems(items, weights, asked)

    def shortlist(
        self, batch: GroupBatch, rows: Ints, listed: Bools, allowed: Bools, depth: Depth
    ) -> Bools:
        """Groups x items: those that are worth scoring in full, if they are `allowed`.

        `rows` is groups x voices, into `batch`. Each voice adds its own items and its nominees.
        """
        assert self.summary is not None
        nominated = np.zeros((len(batch), len(listed)), bool)
        own = batch.seen.nonzero(), (batch.history.rows, batch.history.items)
        for cells in (*own, *self.pipeline.nominate(batch, listed, depth.nominees)):
            nominated[cells] = True
        if self.cold_start is not None:
            nominated[self.cold_start.nominate(batch, listed)] = True
        shortlist = self.summary.best_allowed(allowed, depth.head)
        for voice in rows.T:
            shortlist |= nominated[voice]
        return shortlist

    def extended(self, data: Dataset) -> Self:
        cold_start = self.cold_start and self.cold_start.extended(data)
        return replace(self, pipeline=self.pipeline.extended(data), cold_start=cold_start)
