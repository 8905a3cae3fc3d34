"""Learning from cuts in time, and the ways in which times mislead."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build, extend
from settee.datasets.simulation import simulate
from settee.models import FEATURES, Auto
from settee.models.default.features import FitContext
from settee.models.default.group_batch import GroupBatch
from settee.models.default.time_folds import find_cuts, time_folds
from settee.models.default.timeline import DAY, Timeline
from settee.viewing import derive_ratings
from tests.models.default.worlds import dataset, guests

DAYS = 200


@pytest.fixture(scope="module")
def fashions():
    """A film comes out every other day, and is watched for about a week."""
    rng = np.random.default_rng(0)
    days = rng.integers(DAYS, size=4000)
    films = (days // 2 - rng.geometric(0.3, len(days)) + 1).clip(min=0)
    people = rng.integers(400, size=len(days))
    rows = zip(people.tolist(), films.tolist(), (days * DAY).tolist(), strict=True)
    return dataset(ratings=[(f"p{p}", str(film), 5, time) for p, film, time in rows])


def values(name, data, profiles=None):
    fitted = FEATURES.parse(name).fit(data, FitContext(data, by_time=True))
    return fitted.values(GroupBatch.of_people(profiles or guests(data, {})), slice(None))


def test_the_default_recommends_what_is_current(fashions):
    picks = settee.fit(fashions).recommend(["p1", "p2"], k=3)
    assert min(map(int, picks.items)) >= DAYS // 2 - 8


def test_a_fold_knows_nothing_of_what_it_asks_for(fashions):
    folds = list(time_folds(fashions, find_cuts(fashions), np.random.default_rng(0)))
    assert len(folds) == 8
    for fold in folds:
        assert fold.past.ratings.time.max() < fold.chosen.time.min()
        known = fold.profiles(fold.chosen.who).matrix().toarray()
        assert not known[np.arange(len(known)), fold.chosen.item].any()


@pytest.mark.parametrize("case", ["one sitting", "no times", "two dated people"])
def test_times_that_teach_nothing_are_ignored(fashions, case):
    rows, none = fashions.ratings, np.iinfo(np.int64).min
    times = {
        "one sitting": 9 * DAY + np.arange(len(rows)),
        "no times": np.full(len(rows), none),
        "two dated people": np.where(rows.who < 2, rows.time, none),
    }
    assert not len(find_cuts(replace(fashions, ratings=replace(rows, time=times[case]))))


def test_a_couple_years_after_everyone_else_is_no_trend(fashions):
    diary = [(who, str(film), 5, (3000 + film) * DAY) for who in "ab" for film in range(40)]
    rows = pl.DataFrame(diary, ["person", "item", "rating", "time"], orient="row")
    later = extend(fashions, Tables({"ratings": rows}))
    for name in ("short trend", "trend"):
        before, after = (values("trends", data)[name] for data in (fashions, later))
        assert set(np.argsort(-before)[:3]) == set(np.argsort(-after)[:3])


def test_rows_entered_in_bulk_count_for_less():
    rows = [("a", str(n), 5, 0) for n in range(4)] + [("b", "0", 5, DAY), ("b", "1", 5, 2 * DAY)]
    timeline = Timeline.of(dataset(ratings=rows).ratings)
    assert timeline.weights.tolist() == [0.5] * 4 + [1, 1]
    assert timeline.ages.tolist() == [0.5] * 4 + [0.25, 0]


def test_release_age_counts_from_the_latest_ratings():
    items = [("old", "", 1970), ("new", "", 1980), ("unknown", "", None), ("coming", "", 1983)]
    data = dataset(ratings=[("a", "old", 5, int(10.5 * 365.25 * DAY))], items=items)
    ages = dict(zip(data.items, np.expm1(values("release-age", data)["release age"]), strict=True))
    assert ages == pytest.approx({"old": 10, "new": 0, "unknown": 10, "coming": 22.5}, abs=1e-3)


def test_recent_taste_follows_the_latest_ratings():
    rows = [(f"{k}{p}", f"{k}{i}", 5, 0) for k in "xy" for p in range(20) for i in range(6)]
    order = ["x0", "x1", "x2", "y0", "y1", "y2"]
    rows += [("to y", item, 5, day * DAY) for day, item in enumerate(order)]
    rows += [("to x", item, 5, -day * DAY) for day, item in enumerate(order)]
    data = dataset(ratings=rows)
    people = data.profiles.take(np.array([data.people.number(p) for p in ("to x", "to y")]))
    scores = values("recent-taste", data, people)["recent ease"]
    x, y = (scores[:, data.items.number(item)] for item in ("x5", "y5"))
    assert (x > y).tolist() == [True, False]


def test_series_that_have_ended_are_not_picks():
    data = build(derive_ratings(simulate(homes=30, days=90, seed=100)))
    last = data.table("guide").group_by("series").agg(pl.col("end").max())
    ended = last.filter(pl.col("end") < pl.col("end").max() - pl.duration(days=21))["series"]
    best = np.argsort(-Auto().fit(data).score(data.profiles))[:, :10]
    assert len(ended) > 20
    assert not np.isin(best, data.items.encode(ended)).any()
