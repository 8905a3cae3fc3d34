"""The taste grid: a screen of well-known titles, varied at first, that follows a guest's taps.

Titles are ranked by fame, or by the model once there are taps. Genres and decades with more taps
than usual gain, and each title placed costs its own genres and decade a little (as in maximal
marginal relevance). docs/rooms.md gives its accuracy.
"""

import numpy as np
import polars as pl

from settee.catalogue.genres import item_genres
from settee.data import Dataset
from settee.recommend import Recommender
from settee.service.rooms import menu
from settee.service.rooms.room import Guest, Setup
from settee.support.arrays import Bools, Floats, Ints

SCREEN = 12  # titles
# Chosen with other simulated guests than those that benchmarks/rooms.py reports.
_POOL = 400  # the best-ranked titles, from which a screen is filled
_RANK_OFFSET = 10  # flattens the top of the ranking
_TURN = 2.0  # how strongly the screen follows the genres and decades that were tapped
_SPREAD = 1.2  # the cost of repeating a genre on one screen
_FADE = 0.3  # each tap lowers that cost
_DECADE = 0.5  # a decade's weight, against 1 for a title's genres together


def next_screen(rec: Recommender, setup: Setup, guest: Guest) -> list[str]:
    """Choose items that this guest has not been shown. It never reads private ratings."""
    data = rec.data
    shown = menu.item_numbers(data, guest.opinions)
    liked = [item for item, each in guest.opinions.items() if each.is_tap and item in data.items]
    allowed = menu.suitable(rec, setup, [guest])
    allowed[shown] = False
    pool = _by_model(rec, guest, liked, allowed) if liked else _by_fame(data, allowed)

    traits, weights = _traits(data.catalogue[np.append(pool, shown)])
    earlier, traits, weights = traits[len(pool) :], traits[: len(pool)], weights[: len(pool)]
    tapped = earlier[np.isin(shown, menu.item_numbers(data, liked))]
    usual_rate = (len(liked) + 0.5) / (len(shown) + 2)
    lift = (tapped.sum(axis=0) / usual_rate + 1) / (earlier.sum(axis=0) + 1)
    score = _TURN * weights @ np.log(lift) - np.log(np.arange(len(pool)) + _RANK_OFFSET)

    screen = []
    for _ in range(min(SCREEN, len(pool))):
        best = score.argmax()
        screen.append(data.items[int(pool[best])])
        score[best] = -np.inf
        score -= _SPREAD / (1 + _FADE * len(liked)) * weights @ traits[best]
    return screen


def _by_fame(data: Dataset, allowed: Bools) -> Ints:
    """Rank by likes in the data plus outside votes, each as a share of its highest count."""
    likes = data.ratings.item[~(data.ratings.rating < data.liked_threshold)]
    counts = [np.bincount(likes, minlength=len(data.items))]
    if "votes" in data.catalogue.columns:
        counts.append(data.catalogue["votes"].fill_null(0).to_numpy())
    fame = np.sum([count / max(count.max(), 1) for count in counts], axis=0)
    candidates = np.flatnonzero(allowed)
    return candidates[np.argsort(-fame[candidates], kind="stable")[:_POOL]]


def _by_model(rec: Recommender, guest: Guest, liked: list[str], allowed: Bools) -> Ints:
    taps = {menu.alias(guest): dict.fromkeys(liked, rec.data.scale.high)}
    picks = rec.recommend(
        [], _POOL, guests=taps, where=menu.as_filter(allowed), beyond_library=True
    )
    return menu.item_numbers(rec.data, picks.items)


def _traits(rows: pl.DataFrame) -> tuple[Floats, Floats]:
    """Encode genres and decades as rows x traits: as indicators, and as weights."""
    years = rows.get_column("year", default=pl.Series([None] * len(rows)))
    decades = years.cast(pl.Int64, strict=False).clip(lower_bound=1970) // 10
    genres = _one_hot(item_genres(rows).to_list())
    decade = _one_hot([[] if each is None else [each] for each in decades])
    shares = genres / genres.sum(axis=1, keepdims=True).clip(min=1)
    return np.hstack([genres, decade]), np.hstack([shares, _DECADE * decade])


def _one_hot(labels: list[list[object]]) -> Floats:
    every = list(dict.fromkeys(label for own in labels for label in own))
    marks = [[label in own for label in every] for own in labels]
    return np.array(marks, float).reshape(len(labels), len(every))
