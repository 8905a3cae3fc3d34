"""Training folds for dated ratings: fit on the rows before a cut, and predict the next likes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.folds import TrainingFold, rows_before
from settee.models.default.timeline import DAY
from settee.support.arrays import Bools, Ints

_WINDOW = 0.05  # of the rows, between one cut and the next
_FOLDS = 2, 8  # the fewest and the most
_ROWS = 1_000_000  # that the folds may refit on, in all
_BUDGET = 0.6  # of the people that training may score; the extra refits take the rest of its time
_FEWEST_PEOPLE = 20  # after the earliest cut; what fewer do is no trend


def find_cuts(data: Dataset) -> Ints:
    """The times to cut at, latest first. There are none if the times have too little to teach.

    A cut falls between days, because the order within one sitting says little.
    """
    ratings = data.ratings
    if not len(ratings) or len(data.occasions):  # a log is cut by its occasions instead
        return ratings.time[:0]
    count = int(np.clip(_ROWS // len(ratings), *_FOLDS))
    shares = 1 - _WINDOW * np.arange(1, count + 1)
    days = np.unique(np.quantile(ratings.time, shares, method="lower") // DAY)
    cuts: Ints = days[days > ratings.time.min() // DAY][::-1] * DAY
    people = np.unique(ratings.who[ratings.time >= cuts[-1]]) if len(cuts) else ()
    return cuts if len(people) >= _FEWEST_PEOPLE else cuts[:0]


def time_folds(data: Dataset, cuts: Ints, rng: np.random.Generator) -> Iterator[TrainingFold]:
    """Yield a training fold for each time cut, each with an equal share of the sampling budget."""
    times = data.ratings.time
    for cut, end in zip(cuts, [times.max() + 1, *cuts[:-1]], strict=True):
        past, window = rows_before(data, cut), data.ratings.take((times >= cut) & (times < end))
        is_newcomer = past.profiles.lengths[window.who] == 0
        is_revealed = is_newcomer & _first_rows(window, rng)
        liked = window.take(~is_revealed & ~(window.rating < data.liked_threshold))
        fold = TrainingFold(past, liked, "held out by time", budget=_BUDGET / len(cuts))
        yield replace(fold, revealed=window.take(is_revealed))


def _first_rows(rows: Events, rng: np.random.Generator) -> Bools:
    """Mark a random number of each person's earliest rows, more often few than many."""
    order = np.lexsort((rng.random(len(rows)), rows.time, rows.who))
    ranks = np.empty(len(rows), np.int64)
    ranks[order] = np.arange(len(rows)) - np.searchsorted(rows.who, rows.who)
    lengths = np.bincount(rows.who)
    marked: Bools = ranks < np.floor(lengths * rng.random(len(lengths)) ** 2)[rows.who]
    return marked
