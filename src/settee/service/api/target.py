"""What the rows of a write look up in the data: ids, channels, columns and the time zone."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from settee.data import Dataset
from settee.recommend import Recommender
from settee.support.errors import SetteeError, quoted
from settee.support.lazy import lazy
from settee.viewing import parse_time
from settee.viewing.rules import LogRules
from settee.viewing.times import resolve_end

_LONGEST = timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Target:
    """The data that a batch is written to, with what its rows need to look up."""

    rec: Recommender

    @lazy
    def data(self) -> Dataset:
        return self.rec.data

    @lazy
    def zone(self) -> str:
        return LogRules.of(self.data.table("log_rules")).zone

    @lazy
    def channels(self) -> set[str]:
        return (
            set(self.data.frames["guide"]["channel"].unique())
            if "guide" in self.data.frames
            else set()
        )

    @lazy
    def series_by_episode(self) -> dict[str, str]:
        listed = self.data.table("guide").select("episode", "series").unique()
        return dict(listed.filter(pl.col("episode").is_unique()).iter_rows())

    @lazy
    def columns(self) -> dict[str, pl.DataType]:
        return dict(self.data.catalogue.schema)

    def item_id(self, name: str, year: object = None) -> str:
        """A title with another `year` is refused, since a remake would overwrite its original."""
        is_id = name in self.data.items and "withdrawn" not in self.columns
        item = name if is_id else self.rec.item_names.id_to_store(name)
        if item != name and year is not None and "year" in self.columns:
            known = self.data.catalogue["year"][self.data.items.number(item)]
            if known not in (None, year):
                raise SetteeError(
                    f"{quoted(name)} is item {quoted(item)}, of {known}. To correct its year, use "
                    "that id. To add a namesake, give it an id that is not its title."
                )
        return item

    def is_only_a_household(self, name: str) -> bool:
        """Whether this is the id of a log's household, and of no person or group."""
        if name in self.data.people or name in self.data.groups:
            return False
        return name in self.rec.households

    def utc(self, time: datetime) -> datetime:
        """Convert to UTC, reading a naive time in the zone of the data's logs."""
        return time if time.tzinfo else parse_time(time, self.zone)

    def end(self, start: datetime, end: datetime) -> datetime:
        """Convert the end of a span, which may be in the hour that came twice."""
        first, last = self.utc(start), self.utc(end)
        if last <= first and not end.tzinfo:
            last = pl.select(resolve_end(pl.lit(first), pl.lit(last), self.zone)).item()
        if not timedelta() < last - first <= _LONGEST:
            raise SetteeError("It must end after it starts, and within a day.")
        return last
