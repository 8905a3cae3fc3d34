"""Everything that one group's picks were chosen from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from settee.data import Ids, as_id
from settee.strategies import Panel
from settee.support.arrays import Bools, Floats
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Setting:
    """`items` and `titles` go by the panel's columns. The callables add what the data knows."""

    panel: Panel
    items: pl.Series
    titles: pl.Series
    private: bool = False  # keeps every member's ratings, and all that betrays them, out of sight
    details: Callable[[int], Mapping[str, Any]] | None = None  # such as a channel and a start
    resembles: Callable[[int], tuple[str, str] | None] | None = None  # a member and their favourite
    why_barred: Callable[[str], tuple[str, str]] | None = None  # an item's title, and a clause
    id_of: Callable[[object], str] = as_id  # given whatever a caller calls an item
    known: Mapping[str, int] | None = None  # how many usable ratings each member has
    rated: Callable[[], Floats] | None = None  # members x any items: their own ratings, or NaN
    estimated: Bools | None = None  # members x columns: the cells that a table left empty

    @lazy
    def members(self) -> list[str]:
        return list(self.panel.names[0])

    def ratings(self, columns: Any) -> Floats:
        """Members x `columns`: their own ratings, within the scale."""
        ratings = self.panel.opinions.member_ratings[0, : self.panel.members][:, columns]
        if ratings.dtype == np.float32:  # through text, so that 3.3 stays 3.3
            ratings = ratings.astype(str).astype(float)
        return self.panel.scale.clip(ratings)

    def column(self, item: object) -> int:
        return self._ids.number(self.id_of(item))

    @lazy
    def _ids(self) -> Ids:
        return Ids("item", self.items)
