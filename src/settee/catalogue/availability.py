"""Which items can be offered at a given time: availability windows, and withdrawn items."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from settee.data import TIME
from settee.support.arrays import Bools, Ints

ITEM_TIMES = "available_from", "available_until"
WITHDRAWN = "withdrawn"
_ALWAYS = np.iinfo(np.int64)


@dataclass(frozen=True, eq=False)
class Availability:
    """A window includes its start and excludes its end. An empty cell leaves that side open."""

    window: tuple[Ints, Ints] | None  # each item's start and end, in microseconds
    withdrawn: Bools | None

    @classmethod
    def of(cls, catalogue: pl.DataFrame) -> "Availability":
        def edge(name: str, default: int) -> Ints:
            missing = pl.Series(dtype=TIME).clear(len(catalogue))
            times = as_times(catalogue.get_column(name, default=missing))
            return times.to_physical().fill_null(default).to_numpy()

        has_window = any(name in catalogue.columns for name in ITEM_TIMES)
        start, end = ITEM_TIMES
        window = (edge(start, _ALWAYS.min), edge(end, _ALWAYS.max)) if has_window else None
        return cls(window, read_flags(catalogue, WITHDRAWN))

    def filters(self, moment: datetime) -> dict[str, Bools]:
        """For each reason that an item may be unavailable at `moment`, the items that pass."""
        filters = {} if self.withdrawn is None else {"it has been withdrawn": ~self.withdrawn}
        if self.window is not None:
            now = round(moment.timestamp() * 10**6)
            filters["it is not available yet"] = self.window[0] <= now
            filters["it is no longer available"] = now < self.window[1]
        return filters


def read_flags(catalogue: pl.DataFrame, column: str) -> Bools | None:
    """Read a column of true and false, which a CSV file gives as text. None if it is missing."""
    if column not in catalogue.columns:
        return None
    marks = catalogue[column].cast(pl.String).str.to_lowercase()
    return marks.is_in(["true", "yes", "1", "1.0"]).fill_null(False).to_numpy()


def as_times(column: pl.Series) -> pl.Series:
    """Convert dates, times or ISO 8601 text to UTC. Anything else becomes null."""
    if column.dtype.is_temporal():
        return column.cast(TIME)
    text = column.cast(pl.String).str.replace(" ", "T")
    forms = "%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d"
    parsed = (text.str.to_datetime(form, strict=False).cast(TIME) for form in forms)
    return pl.select(pl.coalesce(parsed)).to_series()
