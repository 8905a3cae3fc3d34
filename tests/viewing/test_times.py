from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build
from settee.datasets.simulation import simulate
from settee.support.errors import SetteeError
from settee.viewing import Schedule, derive_ratings, parse_time, to_utc
from tests.viewing.logs import at, shares, tables


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize("clock", ["00:00", "23:59"])
def test_a_bare_clock_time_is_todays_in_the_guides_zone(clock):
    zone = "Pacific/Kiritimati"
    view = {"person": "Ada", "series": "A", "start": "2024-06-01 20:00", "minutes": 30}
    schedule = Schedule.of(settee.read(views=[view], zone=zone))
    before, moment, after = datetime.now(UTC), schedule.moment(clock), datetime.now(UTC)
    assert f"{moment:%R}" == clock
    assert moment.date() in {now.astimezone(ZoneInfo(zone)).date() for now in (before, after)}


def test_clock_changes_are_settled_and_counted():
    local = ["2024-07-01 20:00", "2024-10-27 01:30", "2024-03-31 01:30", None]
    times, report = to_utc(pl.Series(local).str.to_datetime(), "Europe/London")
    expected = ["2024-07-01 19:00", "2024-10-27 00:30", "2024-03-31 01:30"]
    assert times.to_list() == [*map(utc, expected), None]
    assert list(report.mended.values()) == [1, 1]


def shares_after(minutes):
    """The rating for one view of this length, on a day when the clocks do not change."""
    view = {"start": utc("2024-06-01 20:00"), "end": utc(f"2024-06-01 20:{minutes}")}
    views = Tables({"views": pl.DataFrame({"person": "Ada", **view, "series": "A"})})
    return shares(derive_ratings(views, min_minutes=10))


def test_an_hour_that_the_clocks_skip_is_not_watched():
    local = pl.Series(["2024-03-31 00:55", "2024-03-31 02:05"]).str.to_datetime()
    start, end = to_utc(local, "Europe/London")[0]
    views = Tables(
        {"views": pl.DataFrame({"person": "Ada", "start": start, "end": end, "series": "A"})}
    )
    assert shares(derive_ratings(views)) == {}
    assert shares(derive_ratings(views, min_minutes=10)) == shares_after(10)


def test_a_view_can_run_through_the_clocks_going_back(tmp_path):
    log = tmp_path / "views.csv"
    log.write_text("person,start,end,series\nAda,2024-10-27 01:50,2024-10-27 01:10,A\n")
    data = settee.read(log, zone="Europe/London")
    assert shares(data) == shares_after(20)
    assert data.table("views")["end"][0] == utc("2024-10-27 01:10")
    assert data.report.mended["a view that ends after the clocks went back"] == 1


@pytest.mark.parametrize("zone", ["Europe/Londn", "../../etc/passwd", "", "Europe", 5])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(SetteeError, match="Unknown time zone"):
        to_utc(pl.Series([datetime(2024, 1, 1)]), zone)


@pytest.mark.parametrize(
    "when",
    [
        "2024-07-01 21:00",
        "2024-07-01T19:00:00Z",
        "2024-07-01 22:00+03:00",
        "2024-07-01 22:00 +03:00",
        " 2024-07-01 20:00 Europe/London",
        "2024-07-01 19:00:00 UTC",
        datetime(2024, 7, 1, 21),
        utc("2024-07-01 19:00"),
        np.datetime64("2024-07-01T21:00"),
    ],
)
def test_ways_to_write_a_time(when):
    assert parse_time(when, "Europe/Paris") == utc("2024-07-01 19:00")


def test_now():
    before = datetime.now(UTC).replace(microsecond=0)
    assert before <= parse_time("Now") <= datetime.now(UTC)


@pytest.mark.parametrize(
    "when", ["tonight", "", "2024-13-01", "9999-12-31 23:59Z", "0001-01-01 00:00+05:00", 20, None]
)
def test_what_is_not_a_time(when):
    with pytest.raises(SetteeError, match="not a time"):
        parse_time(when)


GUIDE = [("One", 0, 30, "1", "A"), ("One", 30, 60, "1", "B"), ("Two", -15, 45, "2", "A")]


def test_an_airing_is_on_from_its_start_until_just_before_its_end():
    schedule = Schedule.of(build(derive_ratings(tables(guide=GUIDE))))
    assert schedule.at(at(0)).select("item", "channel").rows() == [("A", "One")]
    assert schedule.at(at(30)).select("item", "channel").rows() == [("A", "Two"), ("B", "One")]
    assert schedule.at(at(60)).is_empty()
    assert schedule.between(at(-10), "21:00")["item"].to_list() == ["A", "B"]
    assert schedule.on_air(np.empty(0, np.int64)).shape == (0, 0)
    with pytest.raises(SetteeError, match="must come after"):
        schedule.between(at(30), at(0))


def test_times_are_asked_and_answered_in_the_zone_of_the_data():
    schedule = Schedule.of(build(derive_ratings(tables(guide=GUIDE), zone="Europe/Paris")))
    assert [f"{start:%R}" for start in schedule.at("2024-03-09 21:50")["start"]] == ["21:30"]
    assert "20:45 to 2024-03-09 22:00 (Europe/Paris)" in schedule.coverage()


def test_many_times_at_once_agree_with_one_at_a_time():
    schedule = Schedule.of(build(derive_ratings(simulate(1, 2))))
    times = schedule.airings["end"].sample(40, with_replacement=True, seed=0)
    for time, row in zip(times, schedule.on_air(times.to_physical().to_numpy()), strict=True):
        assert row[row >= 0].tolist() == schedule.at(time)["number"].to_list()


def test_without_a_guide_nothing_is_on(films):
    with pytest.raises(SetteeError, match="no guide"):
        Schedule.of(films).at("now")
