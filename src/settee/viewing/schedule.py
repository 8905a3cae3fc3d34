"""What is on air, and when."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from settee.data import Dataset, Events, Ids, Tables
from settee.support.arrays import Ints, offsets, spans
from settee.support.errors import SetteeError
from settee.support.lazy import lazy
from settee.support.stored import stored
from settee.viewing.rules import LogRules
from settee.viewing.times import When, parse_time, time_zone

_LONGEST_SPAN = 25 * 3600  # seconds: a day, even as the clocks go back
_TICK = timedelta(microseconds=1)


@stored("schedule")
@dataclass(frozen=True, eq=False)
class Schedule:
    """The guide, queried by time. An airing includes its start and excludes its end."""

    frames: dict[str, pl.DataFrame]  # the guide and the log's rules, read only when needed
    items: Ids

    @classmethod
    def of(cls, data: Dataset) -> "Schedule":
        names = data.frames.keys() & {"guide", "log_rules"}
        return cls({name: data.frames[name] for name in sorted(names)}, data.items)

    @lazy
    def zone(self) -> str:
        return LogRules.of(Tables(self.frames)["log_rules"]).zone

    @lazy
    def airings(self) -> pl.DataFrame:
        """Each one's item, that item's number, channel, start and end. Times are in `zone`."""
        guide = Tables(self.frames)["guide"].drop_nulls(["series", "start", "end"])
        return guide.select(
            pl.col("series").alias("item"),
            pl.Series("number", self.items.encode(guide["series"])),
            "channel",
            pl.col("start", "end").dt.convert_time_zone(self.zone),
        )

    def alternatives(self, views: Events) -> Ints:
        """What was `on_air` as each view began; all -1 for a view on demand."""
        series = self.on_air(views.time)
        return np.where((series == views.item[:, None]).any(axis=1, keepdims=True), series, -1)

    def on_air(self, times: Ints) -> Ints:
        """For each of `times`, in microseconds, a row of distinct item numbers, padded with -1."""
        moments, place = np.unique(times, return_inverse=True)
        first, end = (
            np.searchsorted(moments, self.airings[edge].to_physical().to_numpy())
            for edge in ("start", "end")
        )
        lengths = (end - first).clip(0)
        numbers = np.repeat(self.airings["number"].to_numpy(), lengths)
        cells = np.sort(spans(first, lengths) << 32 | numbers)
        cells = cells[np.diff(cells, prepend=-1) > 0]
        moment = cells >> 32
        counts = np.bincount(moment, minlength=len(moments))
        rows = np.full((len(moments), counts.max(initial=0)), -1, np.int32)
        rows[moment, np.arange(len(cells)) - offsets(counts)[moment]] = cells & 0xFFFFFFFF
        return rows[place]

    def at(self, time: When) -> pl.DataFrame:
        """The airings that are on at `time`, one for each item: the one that began last."""
        moment = self.moment(time)
        airings = self._overlapping(moment, moment + _TICK)
        latest = airings.sort("start", descending=True, maintain_order=True)
        return latest.unique("number", keep="first").sort("number")

    def between(self, start: When, end: When) -> pl.DataFrame:
        """The airings that lie wholly within a span, in order. `end` may be a bare clock time."""
        first = self.moment(start)
        last = self.moment(end, first)
        if not 0 < last.timestamp() - first.timestamp() <= _LONGEST_SPAN:
            raise SetteeError(
                f"The end, {last:%F %R}, must come after the start, {first:%F %R}, "
                "and within 24 hours of it."
            )
        within = (pl.col("start") >= first) & (pl.col("end") <= last)
        return (
            self._overlapping(first, last).filter(within).sort("start", "end", "number", "channel")
        )

    def moment(self, time: When, after: datetime | None = None) -> datetime:
        """Parse `time` in this zone. A bare clock time follows `after`, or midnight."""
        zone = time_zone(self.zone)
        midnight = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        return parse_time(time, self.zone, after or midnight - _TICK).astimezone(zone)

    def coverage(self) -> str:
        """Describe the period that the guide covers, to explain an empty answer."""
        first, last = self.airings.select(pl.col("start").min(), pl.col("end").max()).row(0)
        return f"The guide runs from {first:%F %R} to {last:%F %R} ({self.zone})."

    def _overlapping(self, first: datetime, last: datetime) -> pl.DataFrame:
        if self.airings.is_empty():
            raise SetteeError("This data has no guide, so nothing is known to be on air.")
        return self.airings.filter(pl.col("start") < last, pl.col("end") > first)
