"""Simulate viewing in half-hour slots: who watches, with whom, and on which channel."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.datasets.simulation.channels import CHANNELS, HOURS, Channels, minutes
from settee.datasets.simulation.homes import Homes
from settee.support.arrays import Bools, Ints
from settee.support.errors import check_range

_OFF = -1
_SITS_DOWN = 0.005  # the chance in a half hour, for someone of usual appetite who is wholly free
_GETS_UP = 0.27  # the same, for someone who is watching
_JOINS = 50  # how much likelier it is that someone sits down when others are watching
_PULL = 1.0  # and how much, in logarithms, for each unit of liking for the best thing that is on
_SAME_CHANNEL, _SAME_PROGRAMME = 0.5, 2.5  # added to the liking of what is on already
_WORTH_IT = 0.0  # the set goes off if nothing is liked more than this
_LATE_MINUTES = 4  # the mean by which people come late and leave early
_ZAPS = 0.1  # the share of rows that follow a look at another channel


@dataclass(frozen=True)
class Behaviour:
    company: float = 0.9  # the mean chance that someone takes the main set, not a screen alone
    shared_taste: float = 0.5  # the scale of a home's taste that shows only in company
    whim: float = 0.7  # the scale of the Gumbel noise in each choice

    def __post_init__(self) -> None:
        check_range("company", self.company, 0, 1)
        check_range("shared_taste", self.shared_taste, 0, 10)
        check_range("whim", self.whim, 0, 10)


def simulate_views(
    homes: Homes, channels: Channels, behaviour: Behaviour, days: int, rng: np.random.Generator
) -> pl.DataFrame:
    """Rows of person, channel, start and end, in minutes. Vectorised over the days."""
    shape = (days, len(homes.home))
    weekend = channels.is_weekend[:days].astype(int)
    first_of_home = np.flatnonzero(np.diff(homes.home, prepend=-1))
    sociable = behaviour.company ** rng.lognormal(0, 0.7, shape[1])
    pull = np.exp(_PULL * homes.liking.T, dtype=np.float32, order="C")  # series x people
    pull /= pull.mean(axis=0)
    tuned = np.full((days, shape[1], len(HOURS) + 1), _OFF, np.int8)  # the last stays off
    at_main = np.zeros(shape, bool)
    for slot in range(len(HOURS)):
        before = tuned[:, :, slot - 1]
        watching = before != _OFF
        at_main = np.where(watching, at_main, rng.random(shape, np.float32) < sociable)
        main_is_on = np.logical_or.reduceat(watching & at_main, first_of_home, 1)[:, homes.home]
        free = homes.free[:, :, slot].T[weekend]
        drawn = pull[channels.series[channels.airing[:days, slot]]].max(axis=1)
        comes = _SITS_DOWN * free * drawn * np.where(main_is_on & at_main, _JOINS, 1)
        present = rng.random(shape, np.float32) < np.where(watching, 1 - _GETS_UP, comes)
        day, person = np.nonzero(present & (free > 0))
        viewers = _Viewers(day, person, at_main[day, person], before[day, person])
        tuned[day, person, slot] = _choose_channels(viewers, slot, homes, channels, behaviour, rng)
    return _to_log_rows(tuned, rng)


@dataclass(frozen=True)
class _Viewers:
    day: Ints
    person: Ints
    at_main: Bools
    before: Ints  # the channel that each was watching, or _OFF


def _choose_channels(
    viewers: _Viewers,
    slot: int,
    homes: Homes,
    channels: Channels,
    behaviour: Behaviour,
    rng: np.random.Generator,
) -> Ints:
    """Each screen's channel: the best by weighted mean liking, within every viewer's age limit."""
    day, person, home = viewers.day, viewers.person, homes.home[viewers.person]
    airing = channels.airing[day, slot]
    series = channels.series[airing]
    liking = homes.liking[person[:, None], series] + homes.channel_liking[home]
    carries_on = airing == channels.airing[day, slot - 1]
    was_on = viewers.before[:, None] == np.arange(len(CHANNELS))
    liking += was_on * np.where(carries_on, _SAME_PROGRAMME, _SAME_CHANNEL)
    liking[homes.people["age"].to_numpy()[person, None] < channels.age_limit[series]] = -np.inf

    place = day * 2 * len(homes.home) + np.where(viewers.at_main, home, len(homes.home) + person)
    _, first, screen, size = np.unique(place, True, True, True)
    say = homes.say[person] / np.bincount(screen, homes.say[person])[screen]
    worth = np.stack([np.bincount(screen, say * column) for column in liking.T], 1).astype(float)
    shared = homes.shared_liking[home[first, None], series[first]]
    worth += behaviour.shared_taste * (size[:, None] > 1) * shared
    worth += behaviour.whim * rng.gumbel(size=worth.shape)
    return np.where(worth.max(1) > _WORTH_IT, worth.argmax(1), _OFF)[screen]


def _to_log_rows(tuned: Ints, rng: np.random.Generator) -> pl.DataFrame:
    """One row for each stay on a channel, as a people meter would give."""
    flat = tuned.ravel()
    changes = np.flatnonzero(np.diff(flat, prepend=np.int8(_OFF)))
    is_on = flat[changes] != _OFF
    first, end = changes[is_on], changes[1:][is_on[:-1]]
    day, person, slot = np.unravel_index(first, tuned.shape)
    late, early = rng.exponential(_LATE_MINUTES, (2, len(first))).astype(int).clip(max=14)
    start, channel = minutes(day, slot), flat[first].astype(int)
    stop = minutes(day, slot + end - first) - early * (flat[end] == _OFF)
    stays = pl.DataFrame({"person": person, "channel": channel, "start": start + late, "end": stop})
    other = (channel + rng.integers(1, len(CHANNELS), len(first))) % len(CHANNELS)
    zaps = stays.with_columns(channel=other, start=start, end="start")
    return pl.concat([stays, zaps.filter((late > 0) & (rng.random(len(first)) < _ZAPS))])
