"""Four simulated channels and their half-hourly schedules."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data.generated import invented_titles
from settee.support.arrays import Bools, Floats, Ints

CHANNELS = ("Alder", "Birch", "Cedar", "Damson")
GENRES = ("News", "Drama", "Comedy", "Quiz", "Documentary", "Sport", "Children", "Crime")
SLOT_MINUTES = 30
HOURS = np.arange(6, 25, SLOT_MINUTES / 60)  # when each slot starts: the day ends at 01:00
STYLES = 6  # the hidden ways in which series of one genre differ

_AGE_LIMITS = (0, 12, 6, 0, 0, 0, 0, 15)
# From each hour on, the odds of each genre.
_GENRE_ODDS = {
    6: (5, 2, 1, 1, 2, 1, 4, 0),
    10: (2, 3, 2, 3, 3, 2, 1, 0),
    15: (1, 1, 2, 3, 2, 2, 5, 0),
    18: (3, 4, 4, 3, 2, 2, 1, 0),
    21: (2, 4, 3, 1, 2, 2, 0, 4),
}
_HOUR_LONG = 0.29  # the share of programmes that take two slots
_ONE_OFF_HOURS = (14, 20, 21, 22.5)  # when each channel shows a film or a special
_WEEKLY = 0.45  # the share of the other places that hold a series for each day of the week
_RUN_WEEKS = (8, 30)


@dataclass(frozen=True, eq=False)
class Channels:
    airing: Ints  # days x slots x channels: the number of what is on
    series: Ints  # of each airing
    is_weekend: Bools  # of each day
    titles: pl.Series  # of each series, as are the rest
    genre: Ints
    appeal: Floats
    style: Floats

    @classmethod
    def of(cls, days: int, first_weekday: int, rng: np.random.Generator) -> "Channels":
        """Each channel keeps one timetable for weekdays and one for weekends."""
        week, weekday = np.divmod(np.arange(days) + first_weekday, 7)
        is_weekend = weekday >= 5
        airing = np.empty((days, len(HOURS), len(CHANNELS)), np.int64)
        series: list[int] = []
        genre: list[int] = []
        for channel in range(len(CHANNELS)):
            for on in (np.flatnonzero(~is_weekend), np.flatnonzero(is_weekend)):
                slot = 0
                while slot < len(HOURS):
                    slots = 1 + (rng.random() < _HOUR_LONG)
                    one_off = _ONE_OFF_HOURS[channel] in HOURS[slot : slot + slots]
                    shown = np.arange(len(on)) if one_off else _runs(week[on], weekday[on], rng)
                    numbers = len(series) + np.arange(len(on))
                    airing[on, slot : slot + slots, channel] = numbers[:, None]
                    series += (len(genre) + shown).tolist()
                    odds = np.array(_GENRE_ODDS[max(h for h in _GENRE_ODDS if h <= HOURS[slot])])
                    count = shown.max(initial=-1) + 1
                    genre += rng.choice(len(GENRES), count, p=odds / odds.sum()).tolist()
                    slot += slots
        return cls(
            airing,
            np.array(series),
            is_weekend,
            pl.Series(invented_titles(len(genre), rng)),
            np.array(genre),
            rng.normal(size=len(genre)),
            rng.normal(size=(len(genre), STYLES)) / np.sqrt(STYLES),
        )

    @property
    def age_limit(self) -> Ints:
        return np.array(_AGE_LIMITS)[self.genre]

    def guide(self) -> pl.DataFrame:
        """The guide table, with times in minutes from the first midnight."""
        _, first, slots = np.unique(self.airing, return_index=True, return_counts=True)
        day, slot, channel = np.unravel_index(first, self.airing.shape)
        start = minutes(day, slot)
        airings = {
            "channel": pl.Series(CHANNELS).gather(channel),
            "start": start,
            "end": start + slots * SLOT_MINUTES,
            "series": self.titles.gather(self.series),
        }
        episode = pl.format("Episode {}", pl.int_range(1, pl.len() + 1).over("series"))
        return pl.DataFrame(airings).sort("start", "channel").with_columns(episode=episode)

    def catalogue(self) -> pl.DataFrame:
        """The items table, sorted by title so that row order leaks nothing about an item."""
        genres = pl.Series(GENRES).gather(self.genre)
        columns = {"item": self.titles, "title": self.titles, "genres": genres}
        return pl.DataFrame({**columns, "age_limit": self.age_limit}).sort("item")


def minutes(day: Ints, slot: Ints) -> Ints:
    return day * 24 * 60 + int(HOURS[0]) * 60 + slot * SLOT_MINUTES


def _runs(week: Ints, weekday: Ints, rng: np.random.Generator) -> Ints:
    """Which series, numbered from 0, fills one place in a timetable on each of these days."""
    strand = weekday if rng.random() < _WEEKLY else np.zeros_like(weekday)
    run = rng.integers(*_RUN_WEEKS, size=7)
    season = (week + rng.integers(run)[strand]) // run[strand]
    return np.unique(season * 7 + strand, return_inverse=True)[1]
