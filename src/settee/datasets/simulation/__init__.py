"""A simulated panel of TV households, in the shape of Kim & Lee's (2015), which is not public."""

from datetime import UTC, date, datetime, time

import numpy as np
import polars as pl

from settee.data import TIME, ReadReport, Tables
from settee.datasets.simulation.behaviour import Behaviour, simulate_views
from settee.datasets.simulation.channels import CHANNELS, Channels
from settee.datasets.simulation.homes import Homes
from settee.support.errors import check_range
from settee.support.progress import track
from settee.support.threads import in_parallel

FIRST_DAY = date(2025, 1, 6)
DAYS_AHEAD = 2  # how far the guide runs past the log

_HOMES_A_BLOCK = 250


def simulate(
    homes: int = 1000,
    days: int = 181,
    seed: int = 0,
    *,
    first_day: date = FIRST_DAY,
    company: float = Behaviour.company,
    shared_taste: float = Behaviour.shared_taste,
    whim: float = Behaviour.whim,
) -> Tables:
    """The views, guide, items and people of a panel. Times are in UTC."""
    check_range("homes", homes, 1, 100_000, whole=True)
    check_range("days", days, 1, 1000, whole=True)
    check_range("seed", seed, 0, whole=True)
    check_range("The year of first_day", first_day.year, 1970, 2200)
    behaviour = Behaviour(company, shared_taste, whim)
    channels = Channels.of(days + DAYS_AHEAD, first_day.weekday(), np.random.default_rng([seed, 0]))

    def block(first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        rng = np.random.default_rng([seed, 1, first])
        some = Homes.of(range(first, min(first + _HOMES_A_BLOCK, homes)), channels, rng)
        rows = simulate_views(some, channels, behaviour, days, rng)
        views = some.people[rows["person"]].select("person", "household")
        channel = pl.Series("channel", CHANNELS).gather(rows["channel"])
        return some.people, views.with_columns(rows["start"], rows["end"], channel)

    firsts = range(0, homes, _HOMES_A_BLOCK)
    blocks = track(in_parallel(block, firsts), "Simulating", len(firsts))
    people, views = map(pl.concat, zip(*blocks, strict=True))
    midnight = pl.lit(datetime.combine(first_day, time(), UTC), TIME)
    dated = [(midnight + pl.duration(minutes=edge)).alias(edge) for edge in ("start", "end")]
    raw = Tables(
        {
            "views": views.sort("start", maintain_order=True).with_columns(dated),
            "guide": channels.guide().with_columns(dated),
            "items": channels.catalogue(),
            "people": people,
        }
    )
    frames = {name: raw[name] for name in raw.frames}
    report = ReadReport.of("simulated", sum(map(len, frames.values())))
    return Tables(frames, report.note("This panel is simulated."))
