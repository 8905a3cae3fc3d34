"""Rate what is watched on demand, by completion and by coming back.

With no guide, nothing says how many episodes there were to watch. A rating depends only on its
own viewer's rows.
"""

import numpy as np
import polars as pl

from settee.data import merge_rows
from settee.support.arrays import Bools, Floats, Ints
from settee.viewing.times import MINUTE

RETURN_GAP = 8 * 60 * MINUTE  # an episode begun this long after the last one is a return
_HALFWAY = 4  # episodes and returns that give a series 0.5
_FINISHED = 0.75  # a film watched once, which is where "liked" starts
_WITHOUT_CREDITS = 0.9  # the share of its runtime that finishes a film
_USUAL_RUNTIME = 90  # minutes, where the catalogue has none


def rate_on_demand(
    episodes: Ints, returns: Ints, minutes: Floats, runtime: Floats, is_film: Bools
) -> Floats:
    """Rate each series or film from 0 to 1. `runtime` is NaN where it is unknown.

    One episode, ten over five evenings, a film left early, finished, and watched twice:

    >>> rows = [[1, 10, 1, 1, 1], [0, 4, 0, 0, 0], [40, 400, 18, 90, 180], [100] * 5]
    >>> rate_on_demand(*np.array(rows), is_film=np.arange(5) > 1).round(2).tolist()
    [0.2, 0.78, 0.15, 0.75, 0.88]
    """
    plays = minutes / (_WITHOUT_CREDITS * np.where(runtime > 0, runtime, _USUAL_RUNTIME))
    film = np.where(plays < 1, _FINISHED * plays, 1 - (1 - _FINISHED) / np.maximum(plays, 1))
    return np.where(is_film, film, (episodes + returns) / (episodes + returns + _HALFWAY))


def rate_pairs(occasions: pl.DataFrame, pair: list[str], items: pl.DataFrame) -> pl.DataFrame:
    """Rate each `pair` of viewer and item, from a row for each episode that they watched."""
    totals = occasions.group_by(pair).agg(
        episodes=pl.len(),
        returns=(pl.col("time").to_physical().sort().diff() >= RETURN_GAP).sum(),
        minutes=pl.col("length").sum() / MINUTE,
        is_film=pl.col("is_film").all(),
    )
    runtime = pl.col("runtime") if "runtime" in items else pl.lit(None)
    known = items.select("item", runtime=runtime.cast(pl.Float64, strict=False)).drop_nulls()
    totals = totals.join(merge_rows(known.join(totals, "item", "semi"), "item"), "item", "left")
    columns = totals.select("episodes", "returns", "minutes", "runtime", "is_film")
    return totals.select(*pair, share=rate_on_demand(*(column.to_numpy() for column in columns)))
