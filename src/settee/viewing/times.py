"""Parse times, and convert local times to UTC."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from settee.data import TIME, ReadReport
from settee.support.errors import SetteeError, quoted, unknown

MINUTE = 60 * 10**6  # times are microseconds
YEARS = range(1900, 3000)  # a time in any other is a placeholder or a mistake

When = datetime | np.datetime64 | str

_CLOCK = re.compile(r"\d\d?:\d\d")
_NAMED_ZONE = re.compile(r"(.*\d) ([A-Za-z]\S+)")


def time_zone(name: str) -> ZoneInfo:
    """Look up a time zone by name, such as Europe/London."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, TypeError, OSError):
        raise unknown("time zone", name, sorted(available_timezones())) from None


def to_utc(naive: pl.Series, zone: str) -> tuple[pl.Series, ReadReport]:
    """Convert local times to UTC, and count those that a clock change makes ambiguous.

    A time that came twice is the first one. A time that was skipped is read as if the clock had
    not yet been put forward.
    """
    time_zone(zone)
    naive = naive.cast(pl.Datetime("us"))

    def utc(times: pl.Series, ambiguous: str) -> pl.Series:
        local = times.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")  # type: ignore[arg-type]
        return local.cast(TIME)

    try:
        first = utc(naive, "earliest")
    except pl.exceptions.ComputeError:  # a file in the system's folder of zones, such as localtime
        raise unknown("time zone", zone, ()) from None
    twice = int((first != utc(naive, "latest")).sum())
    skipped = (first.is_null() & naive.is_not_null()).arg_true()
    if len(skipped):
        day = timedelta(days=1)
        first = first.scatter(skipped, utc(naive.gather(skipped) - day, "earliest") + day)
    report = ReadReport().mend("a time that came twice as the clocks went back (the first)", twice)
    return first, report.mend("a time that the clocks skipped (moved on)", len(skipped))


def resolve_end(start: pl.Expr, end: pl.Expr, zone: str) -> pl.Expr:
    """Move an end that precedes its start into the hour repeated as the clocks went back.

    `to_utc` reads a repeated time as the first. Every other end is returned unchanged.
    """
    local = end.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    second = local.dt.replace_time_zone(zone, ambiguous="latest").cast(TIME)
    return pl.when(end <= start, second > start).then(second).otherwise(end)


def parse_time(when: When, zone: str = "UTC", after: datetime | None = None) -> datetime:
    """Parse a datetime, ISO text or "now" to UTC. A time that names no zone is in `zone`.

    With `after`, a bare clock time means the next time that the clock shows it.

    >>> evening = parse_time("2024-07-01 20:00 Europe/London")
    >>> print(evening, parse_time("0:30", "Europe/Paris", after=evening), sep=" to ")
    2024-07-01 19:00:00+00:00 to 2024-07-01 22:30:00+00:00
    """
    if isinstance(when, np.datetime64):
        when = np.datetime_as_string(when, "us")
    try:
        moment = _from_text(when.strip(), zone, after) if isinstance(when, str) else when
        if isinstance(moment, datetime) and moment.year in YEARS:
            return moment.replace(tzinfo=moment.tzinfo or time_zone(zone)).astimezone(UTC)
    except SetteeError:
        raise
    except (ValueError, OverflowError):
        pass
    raise SetteeError(
        f"{quoted(when)} is not a time. Write it as 2024-03-09 20:00, with +01:00 or Europe/Paris "
        "after it if need be, or as now."
    )


def _from_text(text: str, zone: str, after: datetime | None) -> datetime:
    if text.lower() == "now":
        return datetime.now(UTC).replace(microsecond=0)
    if after is not None and _CLOCK.fullmatch(text):
        local = after.astimezone(time_zone(zone))
        clock = time.fromisoformat(text.zfill(5))
        day = local.date() + timedelta(days=clock <= local.time())
        return datetime.combine(day, clock)
    if named := _NAMED_ZONE.fullmatch(text):
        moment = datetime.fromisoformat(named[1])
        return moment.replace(tzinfo=moment.tzinfo or time_zone(named[2]))
    return datetime.fromisoformat(text)
