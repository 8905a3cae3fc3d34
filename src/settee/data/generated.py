"""Generated film ratings with invented titles, for demos, tests and benchmarks."""

from itertools import product

import numpy as np
import polars as pl

from settee.data.report import ReadReport
from settee.data.scale import Scale
from settee.data.tables import TIME, Tables

GENRES = ("Comedy", "Drama", "Crime", "Family", "Sci-Fi", "Romance", "Documentary", "Horror")
_AGE_LIMITS = (6, 12, 15, 0, 12, 12, 0, 18)
_FIRST_WORDS = (
    "Amber Borrowed Brass Burning Crooked Distant Drowned Eleventh Emerald Faithful Forgotten "
    "Frozen Gentle Glass Golden Hidden Hollow Iron Last Little Lonely Lucky Midnight Northern "
    "Painted Paper Quiet Restless Rusty Scarlet Secret Silver Sleeping Stolen Sunday Tangled "
    "Velvet Wandering Wild Winter"
)
_SECOND_WORDS = (
    "Acrobat Almanac Avenue Bakery Balloon Beekeeper Bridge Canal Caravan Carnival Cartographer "
    "Comet Compass Detective Ferry Fox Garden Harbour Heron Hotel Island Kitchen Lantern Library "
    "Lighthouse Locksmith Meadow Mountain Orchard Orchestra Parade Pilot Postcard Railway River "
    "Satellite Signal Tailor Telescope Theatre Tide Valley Violin Voyage Waltz Windmill"
)
_YEAR_2020, _YEAR = 1_577_836_800 * 10**6, 365 * 86_400 * 10**6


def invented_titles(count: int, rng: np.random.Generator) -> list[str]:
    """Invent distinct titles such as "The Amber Ferry", numbered once the words run out."""
    words = product(_FIRST_WORDS.split(), _SECOND_WORDS.split())
    titles = rng.permutation([f"The {first} {second}" for first, second in words]).tolist()
    places = (divmod(number, len(titles)) for number in range(count))
    # From 101, since a small number would make each a sequel.
    return [f"{titles[title]} {100 + lap}" if lap else titles[title] for lap, title in places]


def generate(people: int = 300, items: int = 400, ratings: int = 12_000, seed: int = 0) -> Tables:
    """Generate about `ratings` ratings from 1 to 5, by people "1", "2"... of items "1", "2"...

    Each film has a genre, a quality and a long-tailed popularity. Each person favours a few
    genres, picks films by genre and popularity, and rates them by taste, quality and chance.
    """
    rng = np.random.default_rng(seed)
    genre = rng.integers(len(GENRES), size=items)
    quality = rng.normal(0, 0.45, items)
    popularity = rng.lognormal(quality, 1.3)
    taste = rng.dirichlet(np.full(len(GENRES), 0.5), people)
    activity = rng.lognormal(0, 0.9, people)

    by_genre = np.argsort(genre, kind="stable")
    reach = np.cumsum(popularity[by_genre])
    edges = np.append(0, np.bincount(genre, popularity, len(GENRES)).cumsum())
    appetite = (taste * activity[:, None]).ravel() / activity.sum()
    pairs = np.arange(people) * items + rng.integers(items, size=people)  # everyone rates one
    for _ in range(20):  # repeats are dropped, so draw again for the shortfall
        draws = rng.multinomial(max(ratings - len(pairs), 0), appetite)
        person, kind = np.divmod(np.repeat(np.arange(len(draws)), draws), len(GENRES))
        place = np.searchsorted(reach, rng.uniform(edges[kind], edges[kind + 1]))
        drawn = np.append(pairs, person * items + by_genre[place.clip(max=items - 1)])
        pairs = pl.Series(drawn).unique().sort().to_numpy()
        if len(pairs) > 0.998 * ratings:
            break

    person, item = np.divmod(pairs, items)
    liking = 2.3 + 2.2 * np.sqrt(taste[person, genre[item]]) + quality[item]
    liking += rng.normal(0, 0.3, people)[person] + rng.normal(0, 0.6, len(pairs))
    time = pl.Series(_YEAR_2020 + rng.integers(3 * _YEAR // 10**6, size=len(pairs)) * 10**6)
    rows = {"person": person + 1, "item": item + 1, "rating": liking.round().clip(1, 5)}
    catalogue = {
        "item": np.arange(items) + 1,
        "title": invented_titles(items, rng),
        "year": rng.integers(1970, 2025, items),
        "genres": np.array(GENRES)[genre],
        "runtime": rng.integers(80, 160, items),
        "age_limit": np.array(_AGE_LIMITS)[genre],
    }
    frames = {"ratings": {**rows, "time": time.cast(TIME)}, "items": catalogue}
    raw = Tables({name: pl.DataFrame(columns) for name, columns in frames.items()})
    report = ReadReport.of("generated", len(pairs) + items).note("This data is generated.")
    return Tables({name: raw[name] for name in frames}, report, Scale(1, 5))
