"""A chooser's leaning towards genres, eras and channels. It reaches items that nobody has seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.models.default.audience import Audience
from settee.models.default.source import Named
from settee.support.arrays import Floats, Sparse
from settee.support.stored import stored

_MOST_TAGS = 64  # of one kind: the commonest
_USUAL_ROWS = 10  # average rows that every chooser is given to start with
_CHANCE = 0.5  # rows; so that one row with a rare tag is not taken for a passion


@stored("choice-tags")
@dataclass(frozen=True, eq=False)
class Tags:
    kind: str
    shares: Floats  # items x tags; an item's shares sum to 1
    usual: Floats  # each tag's share of all rows
    together: bool  # whether to read the history too

    @classmethod
    def fit(cls, kind: str, shares: Floats, rows: Sparse, together: bool) -> "Tags":
        totals = rows.sum(axis=0) @ shares + 1
        return cls(kind, shares, (totals / totals.sum()).astype(np.float32), together)

    def signals(self, audience: Audience) -> Named:
        yield self.kind, self._leaning(audience.met)
        if self.together:
            yield f"history {self.kind}", self._leaning(audience.chose)

    def _leaning(self, rows: Sparse) -> Floats:
        counts = rows @ self.shares + _USUAL_ROWS * self.usual
        expected = counts.sum(axis=1, keepdims=True) * self.usual
        leaning: Floats = np.log((counts + _CHANCE) / (expected + _CHANCE))
        return leaning @ self.shares.T


def tag_shares(data: Dataset) -> dict[str, Floats]:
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
        genres = pl.col("genres")
        if isinstance(catalogue["genres"].dtype, pl.List):
            genres = genres.cast(pl.List(pl.String)).list.join("|")
        names = genres.cast(pl.String).str.to_lowercase().str.extract_all(r"[^|,;\s][^|,;]*")
        listed = catalogue.select(number, tag=names).explode("tag")
        yield "genre", listed.with_columns(pl.col("tag").str.strip_chars())
    if "year" in catalogue.columns:
        year = pl.col("year").cast(pl.Float64, strict=False).fill_nan(None)
        age = (year.quantile(0.999) - year).clip(lower_bound=0)  # a mistyped 20019 must not count
        yield "era", catalogue.select(number, tag=(2 * (age + 1).log(2)).floor())
    if "guide" in data.frames:
        aired = data.frames["guide"].select("series", tag="channel").unique()
        aired = aired.select("tag", number=data.items.encode(aired["series"]))
        yield "channel", aired.filter(pl.col("number") >= 0)
