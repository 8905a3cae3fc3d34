"""Settings for deriving ratings from a log. They are stored with the data, as `log_rules`."""

from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from settee.support.errors import check_range
from settee.viewing.times import MINUTE, time_zone


@dataclass(frozen=True)
class LogRules:
    min_minutes: float = 15  # how long a view must last, and two views overlap, to count
    zone: str = "UTC"  # of times that name no zone, and of the times shown

    def __post_init__(self) -> None:
        check_range("min_minutes", self.min_minutes, 0, 24 * 60)
        time_zone(self.zone)

    @classmethod
    def of(cls, table: pl.DataFrame, **given: Any) -> "LogRules":
        """Read the last row of `table`, overridden by those settings `given` that are not None."""
        stored = table.row(-1, named=True) if len(table) else {}
        settings = [*stored.items(), *given.items()]
        return cls(**{name: value for name, value in settings if value is not None})

    @property
    def shortest(self) -> int:
        """`min_minutes` in microseconds."""
        return round(self.min_minutes * MINUTE)

    def table(self) -> pl.DataFrame:
        """The `log_rules` table: one row, or none for the defaults."""
        return pl.DataFrame([asdict(self)]).head(self != LogRules())
