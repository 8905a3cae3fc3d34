"""Rows of a viewing log and of a guide, as requests send them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated

import polars as pl
from pydantic import Field

from settee.catalogue.certificates import parse_certificate
from settee.data import Dataset
from settee.ingest.schema.tidy import COUNTED_EPISODE
from settee.service.api.fields import EventTime, Id, Number, Text, Time, Title, example
from settee.service.api.rows import Row, Words, age_or_label
from settee.service.api.target import Target
from settee.service.store import journal
from settee.support.errors import SetteeError, quoted, unknown

_NOT_STORED = ("season", "genres", "age_limit", "minutes", "seconds", "duration")
_FURTHEST = timedelta(days=366)  # a mistyped year would hide that the guide is running out
_Length = Annotated[Number, Field(gt=0, le=10**6)]


class _Programme(Row):
    season: Id | None = None
    """It tells apart episodes that are numbered within their seasons."""
    genres: Annotated[Text, Words] | None = None
    """The series' genres, if the catalogue has none for it."""
    age_limit: Title | None = None
    """A certificate or an age. The series keeps the strictest that it has been given."""

    def to_journal(self, target: Target) -> journal.Row:
        row = super().to_journal(target)
        if self.season and re.match(COUNTED_EPISODE, row.get("episode", "")):
            row["episode"] = f"S{self.season} {row['episode']}"
        return {name: value for name, value in row.items() if name not in _NOT_STORED}


class View(_Programme):
    """A stretch of watching."""

    table = "views"
    model_config = example(
        person="Ada", series="7", start="2025-03-01T20:00:00Z", end="2025-03-01T21:30:00Z"
    )

    person: Id
    """A person, or a group that is a shared account."""
    start: EventTime
    """ISO 8601, or seconds since 1970."""
    end: EventTime | None = None
    """Within a day of the start. Give this, or else minutes, seconds or duration."""
    minutes: _Length | None = None
    """How long it lasted."""
    seconds: _Length | None = None
    """How long it lasted."""
    duration: Annotated[Text, Field(pattern=r"^\d{1,2}:\d\d:\d\d$")] | None = None
    """How long it lasted, such as 0:42:00."""
    household: Id | None = None
    """People of one household whose views overlap watched together."""
    channel: Id | None = None
    """Enough by itself where the guide lists the channel."""
    episode: Id | None = None
    """An episode's id. One that the guide lacks, with no series, is a film."""
    series: Id | None = None
    """The item, by id or title."""

    def to_journal(self, target: Target) -> journal.Row:
        """Fill in episode and series now, so that a later guide cannot change their meaning."""
        row = super().to_journal(target) | {"end": self._end(target).isoformat()}
        if target.is_only_a_household(self.person):
            raise SetteeError(
                f"{quoted(self.person)} is a household. Name who watched, or make it a shared "
                "account with PUT /v1/groups/{id}."
            )
        is_tuned = not self.episode and self.channel in target.channels
        if self.series:
            row["series"] = target.item_id(self.series)
            return row if is_tuned else {"episode": row["series"], **row}
        if self.episode:
            if series := target.series_by_episode.get(row["episode"]):
                return row | {"series": series}
            return row | dict.fromkeys(("series", "episode"), target.item_id(self.episode))
        if not self.channel:
            raise SetteeError("A view needs a series, an episode or a channel.")
        if not is_tuned:
            channels = target.channels
            lack = unknown("channel", self.channel, channels) if channels else "There is no guide."
            raise SetteeError(f"{lack} Give the view's series.")
        return row

    def _end(self, target: Target) -> datetime:
        if self.end:
            return target.end(self.start, self.end)
        if self.duration:
            hours, minutes, seconds = map(int, self.duration.split(":"))
            length = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        elif self.minutes or self.seconds:
            length = timedelta(seconds=self.seconds or 60 * (self.minutes or 0))
        else:
            raise SetteeError("A view needs an end, or its minutes, seconds or duration.")
        return target.end(self.start, target.utc(self.start) + length)


class Airing(_Programme):
    """A programme in the guide. It replaces the programmes whose time it takes on its channel."""

    table = "guide"
    model_config = example(
        channel="One", series="7", start="2025-03-01T20:00:00Z", end="2025-03-01T21:30:00Z"
    )

    channel: Id
    """A new name creates the channel."""
    start: Time
    """ISO 8601, or seconds since 1970."""
    end: Time
    """Within a day of the start."""
    series: Id | None = None
    """The item, by id or title."""
    episode: Id | None = None
    """The same for a repeat. By default each airing is an episode; with no series, it is a film."""

    def to_journal(self, target: Target) -> journal.Row:
        if not (series := self.series or self.episode):
            raise SetteeError("A programme needs a series or an episode.")
        end, item = target.end(self.start, self.end), target.item_id(series)
        if end > datetime.now(UTC) + _FURTHEST:
            raise SetteeError(f"{end:%F} is over a year ahead.")
        return super().to_journal(target) | {"end": end.isoformat(), "series": item}


def describe_items(
    data: Dataset, sent: Sequence[_Programme], stored: Sequence[journal.Row]
) -> list[journal.Row]:
    """Build `items` rows from what these programmes add to the catalogue's genres and ages."""
    told = [
        (row["series"], each)
        for each, row in zip(sent, stored, strict=True)
        if "series" in row and (each.genres or each.age_limit)
    ]
    if not told:
        return []
    listed = data.catalogue.filter(pl.col("item").is_in({series for series, _ in told}))
    known = {row["item"]: row for row in listed.select("^(item|genres|age_limit)$").to_dicts()}
    items: dict[str, journal.Row] = {}
    for series, each in told:
        now = known.setdefault(series, {})
        new: journal.Row = {}
        if each.genres and not now.get("genres"):
            new["genres"] = each.genres
        earlier = "" if now.get("age_limit") is None else str(now["age_limit"])
        if each.age_limit and _ages(joined := f"{earlier}|{each.age_limit}") != _ages(earlier):
            new["age_limit"] = age_or_label(joined.strip("|"))
        if new:
            now |= new
            items.setdefault(series, {"item": series}).update(new)
    return list(items.values())


@lru_cache
def _ages(labels: str) -> tuple[int | None, int | None]:
    return parse_certificate(labels), parse_certificate(labels, for_children=True)
