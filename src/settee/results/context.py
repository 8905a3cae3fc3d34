"""What one group's picks were chosen from, for explaining them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import Ids
from settee.strategies import Panel
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class ExplanationContext:
    """A panel of one group, its columns' ids and titles, and look-ups into the rest of the data."""

    panel: Panel
    items: pl.Series
    titles: pl.Series
    private: bool  # hide every member's ratings, and anything that reveals them
    id_of: Callable[[object], str]  # from an id or a title
    why_excluded: Callable[[str], tuple[str, str]]  # an item's title, and a clause
    own_ratings: Callable[[], Floats]  # members x the catalogue's items, with NaN for unrated
    details: Callable[[int], Mapping[str, object]] | None = None  # such as a channel and a start
    resembles: Callable[[int], tuple[str, str] | None] | None = None  # a member and their favourite
    known: Mapping[str, int] | None = None  # how many usable ratings each member has
    estimated: Bools | None = None  # members x columns: the cells that a table left empty

    @lazy
    def members(self) -> list[str]:
        return list(self.panel.names[0])

    def ratings(self, columns: Sequence[int] | Ints) -> Floats:
        """Members x `columns`: their known or predicted ratings, clipped to the scale."""
        ratings = self.panel.opinions.member_ratings[0, : self.panel.members][:, columns]
        if ratings.dtype == np.float32:  # through text, so that 3.3 stays 3.3
            ratings = ratings.astype(str).astype(float)
        return self.panel.scale.clip(ratings)

    def column(self, item: object) -> int:
        return self._ids.number(self.id_of(item))

    @lazy
    def _ids(self) -> Ids:
        return Ids("item", self.items)
