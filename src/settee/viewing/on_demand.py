"""Rate what is watched on demand, by completion and by coming back.

With no guide, nothing says how many episodes there were to watch. A rating depends only on its
own viewer's rows.
"""

import numpy as np
import polars as pl

from settee.support.arrays import Bools, Floats, Ints
from settee.viewing.sessions import sort_order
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


def rate_watches(
    pair: Ints, time: Ints, length: Ints, is_film: Bools, runtime: Floats
) -> tuple[Ints, Floats]:
    """Rate each `pair` of viewer and item, from a row for each episode that they watched.

    Returns each pair's latest row and its rating, in ascending order of pair.
    """
    order = sort_order(pair, time)
    is_first = np.diff(pair[order], prepend=-1) != 0
    first = np.flatnonzero(is_first)
    episodes = np.diff(first, append=len(order))
    is_return = ~is_first & (np.diff(time[order], prepend=0) >= RETURN_GAP)
    returns = np.add.reduceat(is_return, first, dtype=int)
    minutes = np.add.reduceat(length[order], first) / MINUTE
    last, is_film = order[first + episodes - 1], np.logical_and.reduceat(is_film[order], first)
    return last, rate_on_demand(episodes, returns, minutes, runtime[last], is_film)


def runtimes(catalogue: pl.DataFrame, rows: Ints) -> Floats:
    """Look up the runtime of these rows of a catalogue. It is NaN where either is missing."""
    minutes, is_listed = np.full(len(rows), np.nan), (rows >= 0) & (rows < len(catalogue))
    if "runtime" in catalogue.columns:
        listed = catalogue["runtime"].gather(rows[is_listed])
        minutes[is_listed] = listed.cast(pl.Float64, strict=False).to_numpy()
    return minutes
