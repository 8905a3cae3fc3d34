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
from settee.models.linalg.layout import item_rows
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

    def fit(self, data: Dataset, context: FitContext) -> "TagPreferences | None":
        tags = context.cached(fit_tags, context.whole)
        counts = context.cached(interactions, data).sum(axis=0)
        totals = {kind: counts @ table + 1 for kind, table in tags.shares.items()}
        usual = {kind: (total / total.sum()).astype(np.float32) for kind, total in totals.items()}
        return TagPreferences(tags, usual, context.for_groups) if usual else None


@stored("item-tags")
@dataclass(frozen=True, eq=False)
class ItemTags:
    """The items' tags, for each kind of tag that tells them apart."""

    shares: dict[str, Floats]  # items x tags; an item's shares sum to 1
    names: dict[str, pl.Series]
    newest: float  # the year from which eras are counted back
    fitted_items: int
    added: pl.DataFrame | None = None  # the rows of the catalogue that were encoded since the fit

    def extended(self, data: Dataset) -> Self:
        old, new = self.fitted_items, len(data.items) - self.fitted_items
        if not new or (self.added is not None and self.added.equals(data.catalogue[old:])):
            return self
        tagged = dict(_find_tags(data, self.newest, old))
        shares = {
            kind: np.vstack(
                [table[:old], _encode(tagged[kind], self.names[kind], new, table[:old])]
            )
            for kind, table in self.shares.items()
        }
        return replace(self, shares=shares, added=data.catalogue[old:])


@stored("feature-tags")
@dataclass(frozen=True, eq=False)
class TagPreferences:
    """The log of how much more often than usual the members' items have each tag."""

    tags: ItemTags
    usual: dict[str, Floats]  # each tag's share of all rows
    for_groups: bool

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        rows = (
            {"": groups.seen, "history ": groups.chosen} if self.for_groups else {"": groups.seen}
        )
        return {
            whose + kind: self._preference(kind, seen, items)
            for kind in self.usual
            for whose, seen in rows.items()
        }

    def extended(self, data: Dataset) -> Self:
        return replace(self, tags=self.tags.extended(data))

    def _preference(self, kind: str, rows: Sparse, items: Columns) -> Floats:
        shares, usual = self.tags.shares[kind], self.usual[kind]
        counts = rows @ shares + _PRIOR_ROWS * usual
        expected = counts.sum(axis=1, keepdims=True) * usual
        log_ratio: Floats = np.log((counts + _NOISE) / (expected + _NOISE))
        return log_ratio @ item_rows(shares, items).T


def fit_tags(data: Dataset, context: FitContext) -> ItemTags:
    shares, names = {}, {}
    newest = _years(data.catalogue).quantile(0.999) or 0.0  # a mistyped 20019 must not count
    for kind, tagged in _find_tags(data, newest):
        counts = tagged.drop_nulls().unique().group_by("tag").len()
        common = counts.sort("len", "tag", descending=True).head(_MOST_TAGS)["tag"]
        if len(common) > 1:
            shares[kind], names[kind] = _encode(tagged, common, len(data.items)), common
    return ItemTags(shares, names, newest, len(data.items))


def _encode(
    tagged: pl.DataFrame, names: pl.Series, count: int, like: Floats | None = None
) -> Floats:
    """Shares for `count` items. One with no tags gets the mean of the others, or of `like`."""
    cells = tagged.join(names.to_frame().with_row_index("column"), "tag")
    shares = np.zeros((count, len(names)), np.float32)
    shares[cells["number"].to_numpy(), cells["column"].to_numpy()] = 1
    if (untagged := ~shares.any(axis=1)).any():
        shares[untagged] = (shares if like is None else like).mean(axis=0)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _find_tags(data: Dataset, newest: float, first: int = 0) -> Iterator[tuple[str, pl.DataFrame]]:
    """A `number, tag` table for each kind, for the items from `first` on, numbered from 0."""
    catalogue, number = data.catalogue[first:], pl.int_range(pl.len()).alias("number")
    listed = catalogue.select(number, tag=item_genres(catalogue)).explode("tag")
    yield "genre", listed.with_columns(pl.col("tag").str.to_lowercase())
    age = (newest - _years(catalogue)).clip(lower_bound=0)
    yield "era", catalogue.select(number, tag=(2 * (age + 1).log(2)).floor())
    if "guide" in data.frames:
        aired = data.frames["guide"].select("series", tag="channel").unique()
        aired = aired.select("tag", number=data.items.encode(aired["series"]) - first)
        yield "channel", aired.filter(pl.col("number") >= 0)


def _years(catalogue: pl.DataFrame) -> pl.Series:
    years = catalogue.get_column("year", default=pl.Series().clear(len(catalogue)))
    return years.cast(pl.Float64, strict=False).fill_nan(None)
