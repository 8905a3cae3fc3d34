from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import settee
from settee.data import TIME, Scale, build
from settee.datasets.simulation import simulate
from settee.strategies import STRATEGIES, Panel, planner
from settee.viewing import derive_ratings

SCALE = Scale(1, 10)
EVENING = "2025-01-20 19:00", "23:00"


def planned(ratings, airings, strategy="average", **fields):
    """Airings are (item, start, end)."""
    panel = replace(Panel.of(np.array([ratings], float), SCALE), **fields)
    frame = pl.DataFrame(airings, ["number", "start", "end"], orient="row")
    frame = frame.with_columns(pl.col("start", "end").cast(TIME))
    plan = planner.plan(panel, np.arange(len(ratings[0])), frame, STRATEGIES.parse(strategy))
    return plan.airings.select(pl.all().to_physical()).rows()


def every_plan(airings, now=0, used=()):
    free = [airing for airing in airings if airing[1] >= now and airing[0] not in used]
    if not free:
        yield []
    for airing in free:
        if not any(other[2] <= airing[1] for other in free):
            for rest in every_plan(airings, airing[2], (*used, airing[0])):
                yield [airing, *rest]


def worth(plan, ratings, airings):
    def scaled(value, among):
        return (value - min(among)) / (max(among) - min(among)) if max(among) > min(among) else 1

    def impact(rating):
        return (rating - 5.5) * abs(rating - 5.5)

    columns = list(zip(*ratings, strict=True))
    means = [np.mean(columns[item]) for item, _, _ in airings]
    impacts = [impact(np.array(columns[item])) for item, _, _ in airings]
    stake = 2 * np.ptp([felt.mean() for felt in impacts]) or 1
    floor = max(felt.mean() - felt.min() for felt in impacts)
    moods, total = np.zeros(len(ratings)), 0
    for item, start, end in plan:
        felt = impact(np.array(columns[item]))
        moods = (0.8 * moods + felt + (0.8 * moods - felt) * 0.2) / 1.8
        appeal = scaled(np.mean(columns[item]), means)
        total += (end - start) * (floor + stake * appeal - (moods.mean() - moods.min()))
    return total - np.mean([end - start for _, start, end in airings]) * (moods.mean() - min(moods))


@given(
    st.lists(st.lists(st.integers(1, 10), min_size=6, max_size=6), min_size=1, max_size=3),
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 8), st.integers(1, 4)), min_size=1, max_size=12
    ),
)
def test_no_plan_is_better(ratings, listed):
    airings = [(item, start, start + length) for item, start, length in listed]
    plan, rivals = planned(ratings, airings), list(every_plan(airings))
    assert plan in rivals
    best = max(worth(rival, ratings, airings) for rival in rivals)
    assert worth(plan, ratings, airings) == pytest.approx(best)


TWO_CHANNELS = [(item, item // 2, item // 2 + 1) for item in range(8)]
SPLIT_TASTES = [[10, 4, 10, 4, 10, 4, 10, 4], [4, 9, 4, 9, 4, 9, 4, 9]]


def test_members_take_turns_where_the_average_would_always_serve_one():
    channels = [item % 2 for item, _, _ in planned(SPLIT_TASTES, TWO_CHANNELS)]
    assert channels == [0, 1, 0, 1]


def test_nobody_is_held_back_just_to_keep_the_group_level():
    ratings = [[10, 9, 10, 9, 10, 9, 10, 9, 1], [9, 9, 9, 9, 9, 9, 9, 9, 1]]
    assert [item for item, _, _ in planned(ratings, [*TWO_CHANNELS, (8, 0, 1)])] == [0, 2, 4, 6]


def test_whoever_lost_last_time_goes_first():
    ratings = [[10, 4, 10], [4, 9, 1]]
    assert planned(ratings, TWO_CHANNELS[:2], past=np.array([[[2]]])) == [(1, 0, 1)]


def test_what_the_strategy_rules_out_is_never_planned():
    assert planned(SPLIT_TASTES, TWO_CHANNELS, "average-without-misery:threshold=5") == []
    with pytest.raises(settee.SetteeError, match="each programme alone"):
        planned(SPLIT_TASTES, TWO_CHANNELS, "fairness")


def test_a_long_evening_on_many_channels_is_still_filled():
    rng = np.random.default_rng(0)
    airings = [(channel * 12 + slot, slot, slot + 1) for channel in range(60) for slot in range(12)]
    plan = planned(rng.integers(1, 11, (5, 720)), airings)
    assert [start for _, start, _ in plan] == list(range(12))


@pytest.fixture(scope="module")
def rec():
    return settee.fit(build(derive_ratings(simulate(20, 14))), model="popular")


@pytest.fixture(scope="module")
def family(rec):
    people = rec.data.table("people")
    home = people.filter(pl.col("age") < 12)["person"][0].partition("-")[2]
    return people.filter(pl.col("person").str.ends_with(f"-{home}"))["person"].to_list()


def test_a_plan_from_the_guide_suits_the_youngest_and_never_overlaps(rec, family):
    picks = rec.plan(family, *EVENING)
    shown = [(pick.item, *pick.details.values()) for pick in picks]
    listed = rec.schedule.between(*EVENING).select("item", "channel", "start", "end").rows()
    assert len(shown) >= 3
    assert set(shown) <= set(listed)
    assert all(one[3] <= other[2] for one, other in pairwise(shown))
    assert rec.data.catalogue.filter(pl.col("item").is_in(picks.items))["age_limit"].max() < 12
    assert all(pick.reason for pick in picks)
    assert picks.items[0] not in rec.plan(family, *EVENING, exclude=picks.items[:1]).items


def test_a_span_with_nothing_on_says_what_the_guide_covers(rec, family):
    picks = rec.plan(family, "2030-01-01 19:00", "23:00")
    assert not picks
    assert "The guide runs from 2025-01-06" in " ".join(picks.notes)


def test_the_command(cli, rec, family, tmp_path):
    rec.save(tmp_path / "tv")
    ask = "plan", tmp_path / "tv", "--members", ",".join(family), "--start", EVENING[0], "--end"
    picks = cli(*ask, EVENING[1], "--json").json["picks"]
    assert [pick["item"] for pick in picks] == rec.plan(family, *EVENING).items
    assert picks[0]["channel"] in cli(*ask, EVENING[1]).out
    assert cli(*ask, "2025-01-20 18:00").status == 2
    assert "24 hours" in cli(*ask, "2025-01-22 18:00").err
