"""Simulated households: their members, tastes and free time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.datasets.simulation.channels import CHANNELS, GENRES, HOURS, STYLES, Channels
from settee.support.arrays import Floats, Ints, offsets

CHILD, ADULT, SENIOR = range(3)

_SIZE_ODDS = (0.08, 0.2, 0.24, 0.33, 0.1, 0.05)  # of one to six people: 3.3 on average
_NAMES = (
    "Ada Bo Cy Dee Eli Fay Gus Hal Ida Jo Kit Lou Max Nia Oz Pia Quin Rae Sam Tess Uma Vic Wyn Zoe"
)
# For children, adults and seniors: how much they like each of GENRES,
_GENRE_TASTES = (
    (-1.5, -0.5, 0.5, 0.0, -0.5, 0.0, 1.5, -0.5),
    (0.0, 0.5, 0.3, 0.0, 0.0, 0.0, -1.5, 0.3),
    (0.8, 0.5, -0.3, 0.4, 0.3, -0.2, -1.8, 0.0),
)
# and how free they are at each of these hours, on weekdays and at weekends.
_CLOCK = (6, 8, 10, 15, 17, 19, 21, 23, 25)
_FREE = (
    ((0.1, 0.3, 0.0, 0.1, 0.7, 1.0, 0.4, 0.0, 0.0), (0.1, 0.6, 0.5, 0.4, 0.6, 1.0, 0.7, 0.1, 0.0)),
    ((0.1, 0.2, 0.1, 0.1, 0.2, 0.7, 1.0, 0.5, 0.0), (0.0, 0.2, 0.3, 0.4, 0.5, 0.8, 1.0, 0.6, 0.1)),
    ((0.3, 0.5, 0.4, 0.4, 0.6, 1.0, 0.9, 0.2, 0.0), (0.3, 0.5, 0.4, 0.4, 0.6, 1.0, 0.9, 0.2, 0.0)),
)
_ROUTINE = 3  # the boost to viewing at a home's usual hour
# Standard deviations of the parts of a liking.
_APPEAL, _OWN_GENRES, _STYLE, _QUIRK, _CHANNEL = 0.6, 0.7, 0.7, 0.5, 0.3
_FAMILY_LIKENESS = 0.3  # the share of the variance in genres and styles that a home has in common


@dataclass(frozen=True, eq=False)
class Homes:
    people: pl.DataFrame  # person, household, age; a home's people stand together
    home: Ints  # of each person
    say: Floats  # each person's weight when several choose
    free: Floats  # people x (weekday, weekend) x slots: how drawn each is to the television
    liking: Floats  # people x series
    shared_liking: Floats  # homes x series: what a home likes only in company
    channel_liking: Floats  # homes x channels

    @classmethod
    def of(cls, numbers: range, channels: Channels, rng: np.random.Generator) -> "Homes":
        count = len(numbers)
        sizes = rng.choice(len(_SIZE_ODDS), count, p=_SIZE_ODDS) + 1
        home = np.repeat(np.arange(count), sizes)
        seat = np.arange(len(home)) - offsets(sizes)[home]
        age = _ages(sizes, home, seat, rng)
        stage = np.digitize(age, (16, 65))

        def tastes(width: int) -> Floats:
            common, own = rng.normal(size=(count, width))[home], rng.normal(size=(len(home), width))
            mixed: Floats = np.sqrt(_FAMILY_LIKENESS) * common + np.sqrt(1 - _FAMILY_LIKENESS) * own
            return mixed

        series = len(channels.genre)
        genres = np.array(_GENRE_TASTES)[stage] + _OWN_GENRES * tastes(len(GENRES))
        liking = genres[:, channels.genre] + _APPEAL * channels.appeal
        liking += _STYLE * tastes(STYLES) @ channels.style.T
        liking += _QUIRK * rng.standard_normal((len(home), series), np.float32)

        rhythms = np.array([[np.interp(HOURS, _CLOCK, day) for day in days] for days in _FREE])
        usual_hour = rng.normal(20, 1.5, (count, 2, 1))
        routine = 1 + _ROUTINE * np.exp(-((HOURS - usual_hour) ** 2))
        appetite = rng.lognormal(0, 0.5, count)[home] * rng.lognormal(0, 0.4, len(home))
        names = rng.permuted(np.tile(_NAMES.split(), (count, 1)), axis=1)[home, seat]
        people = pl.DataFrame({"name": names, "home": numbers.start + 1 + home, "age": age}).select(
            "age",
            person=pl.format("{}-{}", "name", "home"),
            household=pl.format("home-{}", "home"),
        )
        return cls(
            people,
            home,
            rng.lognormal(0, 0.5, len(home)),
            rhythms[stage] * routine[home] * appetite[:, None, None],
            liking,
            rng.standard_normal((count, series), np.float32),
            rng.normal(0, _CHANNEL, (count, len(CHANNELS))),
        )


def _ages(sizes: Ints, home: Ints, seat: Ints, rng: np.random.Generator) -> Ints:
    """One or two adults; any others are their children, and a sixth is a grandparent."""
    head = np.where(sizes > 2, rng.integers(30, 55, len(sizes)), rng.integers(22, 85, len(sizes)))
    gap = np.select(
        [seat < 2, seat < 5], [rng.integers(-3, 4, len(home)), -rng.integers(22, 36, len(home))], 28
    )
    ages: Ints = (head[home] + gap).clip(4)
    return ages
