"""Evaluation by time: the default split, its baseline, rolling cuts and viewing logs."""

from dataclasses import replace

import numpy as np
import pytest

import settee
from settee.data import NO_TIME, build
from settee.evaluation.splits import SPLITS, RandomSplit, TimeSplit, default_split
from settee.viewing import derive_ratings
from tests.evaluation.fakes import Fixed
from tests.viewing.logs import tables

FEW = "random:size=3,count=12"


def with_times(data, times):
    return replace(data, ratings=replace(data.ratings, time=times.astype(np.int64)))


def test_dated_ratings_are_split_by_time_with_trending_as_the_baseline(films):
    report = settee.evaluate(films, models="ease", strategies="average,borda", groups=FEW)
    assert report.settings["split"] == "time"
    assert sorted(report.contenders) == ["average", "borda", "trending"]
    own = settee.evaluate(films, models="trending:half_life=0.1", groups=FEW)
    assert own.contenders == ["trending:half_life=0.1"]


def test_times_that_cannot_be_split_fall_back_on_a_random_split(films):
    time, who = films.ratings.time, films.ratings.who
    assert default_split(with_times(films, np.where(who % 10, time, NO_TIME))) == TimeSplit()
    for times in (np.full(len(who), NO_TIME), np.zeros(len(who)), who):  # the last: one visit each
        assert default_split(with_times(films, times)) == RandomSplit()


@pytest.mark.parametrize("split", ["random", "kfold:k=2"])
def test_a_random_split_hides_times_from_the_model(films, split):
    model = Fixed()
    assert settee.evaluate(films, models=model, groups=FEW, split=split).contenders == ["fixed"]
    assert all((train.ratings.time == NO_TIME).all() for train in model.fits)


def test_each_cut_trains_on_all_before_it_and_tests_on_the_next_part(films):
    times = np.sort(films.ratings.time)
    folds = SPLITS.parse("time:share=0.2,cuts=4").folds(films, "ratings", 0)
    for cut, (train, held) in zip((80, 85, 90, 95), folds, strict=True):
        first, end = (round(len(times) * share / 100) for share in (cut, cut + 5))
        assert np.array_equal(np.sort(train.ratings.time), times[:first])
        assert np.array_equal(np.sort(held.time), times[first:end])


def test_each_cut_draws_groups_from_the_people_with_something_to_find(films):
    report = settee.evaluate(films, models="popular", groups=FEW, split="time:cuts=2")
    folds = TimeSplit(cuts=2).folds(films, "ratings", 0)
    for cut, (_, held) in enumerate(folds, 1):
        active = set(films.people.decode(held.who[held.rating >= 4]))
        groups = [m for g, m in report.findings.members.items() if g.endswith(f"cut {cut}")]
        assert len(groups) == 12
        assert all(active.issuperset(members) for members in groups)


@pytest.fixture(scope="module")
def logins():
    """One login for each home. Each gives up its first series for a second on the seventh day."""
    views = [
        (home, day * 1440, day * 1440 + 30, None, None, str(day), series[day >= 6])
        for home, series in {"home-1": "AB", "home-2": "AC"}.items()
        for day in range(10)
    ]
    return build(derive_ratings(tables(views=views)))


def test_logs_with_one_login_for_each_home_can_be_evaluated(logins):
    report = settee.evaluate(logins, "tv", models="habit:half_life=1,popular")
    found = dict(report.leaderboard["contender", "precision"].rows())
    assert found == pytest.approx({"habit:half_life=1": 1, "popularity": 0, "random": 1 / 3})
    assert "4 later views by 2 logins" in str(report)
    assert report.per_group["history"].unique().to_list() == [8]


def test_models_that_share_a_name_are_judged_apart(logins):
    models = [Fixed({"A": 2}), Fixed({"B": 2}), Fixed({"C": 2}, name="random")]
    found = settee.evaluate(logins, "tv", models=models).leaderboard["contender", "precision"]
    expected = {"fixed": 0, "fixed (2)": 0.5, "random (2)": 0.5, "random": 1 / 3, "habit": 0}
    assert dict(found.rows()) == pytest.approx(expected)
    options = {"strategies": "average", "groups": "random:size=1", "k": 1}
    season = settee.evaluate(logins, "sequence:evenings=1", models=models[:2], **options)
    assert season.leaderboard["model", "p"].rows() == [("fixed", None), ("fixed (2)", None)]


def test_a_log_with_no_guide_is_split_by_time_under_the_coupled_protocol(logins):
    model = Fixed({"B": 2})
    report = settee.evaluate(logins, models=model, k=1)
    assert dict(report.leaderboard["contender", "hit"].rows()) == {"fixed": 0.5, "habit": 0}
    assert len(model.fits[0].occasions) == 16


def test_a_groups_later_views_are_its_choices():
    views = [
        (person, day * 1440, day * 1440 + 30, "h", None, str(day), "AAAAAAABBB"[day])
        for day in range(10)
        for person in ("Ada", "Bo")
    ]
    model = Fixed({"B": 2})
    report = settee.evaluate(build(derive_ratings(tables(views=views))), "choice", models=model)
    assert dict(report.leaderboard["contender", "top"].rows()) == {"fixed": 1, "habit": 0}
    assert len(model.fits[0].group_occasions) == 8


def test_a_household_is_asked_for_by_its_id(logins):
    views = [
        ("Ada", 0, 30, "home-1", None, "1", "A"),
        ("Bo", 0, 30, "home-1", None, "1", "A"),
        ("Kit", 60, 90, "home-1", None, "1", "B"),
        ("Di", 0, 30, "home-2", None, "1", "B"),
    ]
    rec = settee.fit(build(derive_ratings(tables(views=views))), model="habit")
    assert list(rec.recommend("home-1").match) == ["Ada", "Bo", "Kit"]
    with pytest.raises(settee.SetteeError, match="Did you mean 'home-"):
        rec.recommend("home-3")
    assert settee.fit(logins, model="habit:half_life=1").recommend("home-2", 1).items == ["C"]
