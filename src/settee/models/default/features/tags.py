"""The members' preference for genres, eras and channels. It reaches items that nobody has seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl

from settee.catalogue.genres import item_genres
from settee.data import Dataset
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.interactions import interactions
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import (
    padded,
)
from settee.support.arrays import Columns, Floats, Sparse
from settee.support.stored import stored

_MOST_TAGS = 64  # of one kind: the commonest
_PRIOR_ROWS = 10  # average rows that smooth each group's counts
_NOISE = 0.5  # rows; so that one row with a rare tag is not taken for a strong preference


@FEATURES.register("tags")
@dataclass(frozen=True)
class TagsFeature:
    priors: ClassVar[Priors] = {
        "genre": 0.7,
        "era": 0.5,
        "channel": 0.5,
        "history genre": 0.4,
        "history era": 0.2,
        "history channel": 0.3,
    }

    def fit(self, data: Dataset, context: FitContext) -> "Tags | None":
        shares = context.cached(fit_tags, context.whole)
        counts = context.cached(interactions, data).sum(axis=0)
        totals = {kind: counts @ table + 1 for kind, table in shares.items()}
        usual = {kind: (total / total.sum()).astype(np.float32) for kind, total in totals.items()}
        return Tags(shares, usual, context.for_groups) if shares else None


@stored("feature-tags")
@dataclass(frozen=True, eq=False)
class Tags:
    shares: dict[str, Floats]  # items x tags, for each kind of tag; an item's shares sum to 1
    usual: dict[str, Floats]  # each tag's share of all rows
    for_groups: bool

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        rows = (
            {"": groups.seen, "history ": groups.chosen} if self.for_groups else {"": groups.seen}
        )
        return {
            whose + kind: self._preference(kind, seen, items)
            for kind in self.shares
            for whose, seen in rows.items()
        }

    def extended(self, data: Dataset) -> Self:
        """A new item counts as having the usual mix of tags."""
        width = len(data.items)
        shares = {kind: padded(old, width, self.usual[kind]) for kind, old in self.shares.items()}
        return replace(self, shares=shares)

    def _preference(self, kind: str, rows: Sparse, items: Columns) -> Floats:
        shares, usual = self.shares[kind], self.usual[kind]
        counts = rows @ shares + _PRIOR_ROWS * usual
        expected = counts.sum(axis=1, keepdims=True) * usual
        log_ratio: Floats = np.log((counts + _NOISE) / (expected + _NOISE))
        return log_ratio @ shares[items].T


def fit_tags(data: Dataset, context: FitContext) -> dict[str, Floats]:
    """Items x tags, for each kind of tag that tells this data's items apart."""
    kinds = {}
    for kind, tagged in _tagged(data):
        tagged = tagged.drop_nulls().unique()
        common = tagged.group_by("tag").len().sort("len", "tag", descending=True).head(_MOST_TAGS)
        if len(common) > 1:
            cells = tagged.join(common.with_row_index("column"), "tag")
            shares = np.zeros((len(data.items), len(common)), np.float32)
            shares[cells["number"].to_numpy(), cells["column"].to_numpy()] = 1
            shares[~shares.any(axis=1)] = shares.mean(axis=0)  # an untagged item could be anything
            kinds[kind] = shares / shares.sum(axis=1, keepdims=True)
    return kinds


def _tagged(data: Dataset) -> Iterator[tuple[str, pl.DataFrame]]:
    catalogue, number = data.catalogue, pl.int_range(pl.len()).alias("number")
    if "genres" in catalogue.columns:
        listed = catalogue.select(number, tag=item_genres(catalogue)).explode("tag")
        yield "genre", listed.with_columns(pl.col("tag").str.to_lowercase())
    if "year" in catalogue.columns:
        year = pl.col("year").cast(pl.Float64, strict=False).fill_nan(None)
        age = (year.quantile(0.999) - year).clip(lower_bound=0)  # a mistyped 20019 must not count
        yield "era", catalogue.select(number, tag=(2 * (age + 1).log(2)).floor())
    if "guide" in data.frames:
        aired = data.frames["guide"].select("series", tag="channel").unique()
        aired = aired.select("tag", number=data.items.encode(aired["series"]))
        yield "channel", aired.filter(pl.col("number") >= 0)
