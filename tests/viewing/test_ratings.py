from dataclasses import replace

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from settee.data import Scale, Tables, build
from settee.datasets.simulation import simulate
from settee.support.errors import SetteeError
from settee.viewing import add_views, derive_ratings, log
from tests.viewing.logs import at, contents, frame, shares, tables
from tests.viewing.reference import by_the_minute

GUIDE = [
    ("One", "19:00", "20:00", "f0", "Ferry"),  # over before the log begins
    ("One", "20:00", "20:30", "n1", "News"),
    ("One", "20:30", "21:30", "f1", "Ferry"),
    ("One", "21:30", "22:00", "n2", "News"),
    ("One", "23:30", "24:30", "f2", "Ferry"),  # after a gap, and over midnight
    ("Two", "20:00", "21:00", "q1", "Quiz"),
    ("Two", "21:00", "22:00", "q2", "Quiz"),
    ("Two", "22:00", "23:00", "f1", "Ferry"),  # a repeat
    ("Two", "25:00", "26:00", "l1", "Late"),  # after the log ends
]
VIEWS = [
    ("Ada", "20:00", "21:40", "h1", "One"),  # n1 and f1, then only 10 minutes of n2
    ("Ada", "23:45", "24:15", "h1", "One"),  # f2
    ("Bo", "20:16", "21:00", "h1", "One"),  # 14 minutes of n1; f1 with Ada
    ("Bo", "22:00", "22:30", "h1", "Two"),  # f1 again
    ("Bo", "23:00", "23:59", "h1", "One"),  # the gap, then f2: 14 minutes of it with Ada
    ("Cy", "20:20", "20:28", "h1", "Two"),  # q1 in two sittings of 8 and 7 minutes
    ("Cy", "20:53", "21:10", "h1", "Two"),
    ("Cy", "21:02", "21:14", "h1", "Two"),  # q2: 10 and 12 minutes that cover only 14
    ("Cy", "21:15", "21:30", "h1", "One"),  # f1: linked to Bo through Ada
    ("Di", "20:00", "20:30", "h2", "One"),  # n1, at the same time as Ada in another home
    ("Ed", "20:15", "20:30", "h2", "One"),  # n1 with Di, for just long enough
    ("Flo", "20:00", "20:05", "h2", "Two"),  # too short, and all that she watched
]


@pytest.fixture(scope="module")
def paper():
    return derive_ratings(tables(views=VIEWS, guide=GUIDE))


@pytest.fixture(scope="module")
def panel():
    return simulate(12, 10, seed=1)


def test_a_log_worked_out_on_paper(paper):
    assert shares(paper) == {
        ("Ada", "News"): 0.5,
        ("Ada", "Ferry"): 1.0,
        ("Bo", "Ferry"): 1.0,
        ("Cy", "Quiz"): 0.5,
        ("Cy", "Ferry"): 0.5,
        ("Di", "News"): 0.5,
        ("Ed", "News"): 0.5,
    }
    assert shares(paper, "history") == {("Ada+Bo+Cy", "Ferry"): 0.5, ("Di+Ed", "News"): 0.5}
    assert paper["group_occasions"].rows() == [
        ("Ada+Bo+Cy", "Ferry", at("20:30")),
        ("Di+Ed", "News", at("20:15")),
    ]
    assert len(paper["occasions"]) == 9
    assert list(paper.report.mended.values()) == [1, 1]  # Bo in the gap, and Cy's overlap


def test_the_dataset_knows_every_viewer_and_every_listed_series(paper):
    data = build(paper)
    assert (data.feedback, data.scale) == ("viewing", Scale(0, 1))
    assert "Flo" in data.people
    assert "Late" in data.items


def test_the_minimum_is_an_option_that_stays_with_the_data(paper):
    loose = derive_ratings(paper, min_minutes=14)
    assert shares(loose, "history")["Ada+Bo", "Ferry"] == 0.5
    assert shares(derive_ratings(loose)) == shares(loose) != shares(paper)
    assert shares(derive_ratings(loose, min_minutes=15), "history") == shares(paper, "history")


@pytest.mark.parametrize("options", [{"min_minutes": -1}, {"min_minutes": "x"}, {"zone": "Mars"}])
def test_bad_options_are_refused(options):
    with pytest.raises(SetteeError):
        derive_ratings(tables(views=VIEWS), **options)


def test_bad_rows_are_skipped_and_counted(paper):
    bad = [
        ("Ada", "21:00", "20:00", "h1", "One"),
        ("Ada", 0, -(2**31) / 60, "h1", "One"),
        ("Ada", 0, 0, "h1", "One"),
        ("Ada", 10**9, 10**9 + 30, "h1", "One"),
        ("Ada", 0, 3 * 24 * 60, "h1", "One"),
        ("Ada", 0, 60, "h1", "Onee"),
        ("Ada", 0, 60, "h1"),
        (None, 0, 60, "h1", "One"),
        ("Ada", 0, None, "h1", "One"),
        VIEWS[0],
    ]
    derived = derive_ratings(tables(views=VIEWS + bad, guide=GUIDE))
    report = derived.report
    assert report.skipped == {
        "a view with no person, start or end": 2,
        "a view that ends before it starts": 2,
        "a view of no length": 1,
        "a view with an impossible date": 1,
        "a view of more than 24 hours": 1,
        "a view with no channel, episode or series": 1,
        "a view of an unknown channel": 1,
        "a view listed again": 1,
    }
    assert (report.read, report.kept) == (31, len(VIEWS) + len(GUIDE))
    assert "Is 'Onee' the guide's 'One'?" in str(report)
    assert contents(build(derived)) == contents(build(paper))


def test_a_faulty_guide_is_mended_and_counted():
    guide = [
        ("One", 0, 40, "a", "A"),  # overlaps the next
        ("One", 30, None, "b", "B"),
        ("One", 60, 80, "x", "Replaced"),
        ("One", 60, 90, "c", "C"),
        ("One", 60, 90, "c", "C"),
        ("One", 60, 90, "w", "Weather"),  # shares the slot
        ("One", 100, 95, "d", "Backwards"),
        ("One", 120, 150),
        ("One", 180, None, "e", "Last"),
    ]
    derived = derive_ratings(tables(guide=guide))
    kept = [("One", 0, 30, "a", "A"), ("One", 30, 60, "b", "B"), guide[3], guide[5]]
    assert derived["guide"].equals(frame("guide", kept))
    assert list(derived.report.skipped.values()) == [1] * 5
    assert list(derived.report.mended.values()) == [1, 1]
    assert derive_ratings(derived)["guide"].equals(derived["guide"])


def test_without_episode_numbers_each_airing_is_an_episode():
    guide = [("One", start, start + 30, None, "News") for start in (0, 30, 60, 90)]
    views = [("Ada", 0, 30, None, "One"), ("Bo", 60, 120, None, "One")]
    assert shares(derive_ratings(tables(views=views, guide=guide))) == {
        ("Ada", "News"): 0.25,
        ("Bo", "News"): 0.5,
    }


def test_an_on_demand_log_needs_no_guide():
    views = [
        ("Ada", 0, 10, None, None, "1", "Ferry"),
        ("Ada", 1440, 1450, None, None, "1", "Ferry"),
        ("Bo", 1440, 1480, None, None, "1", "Ferry"),
        ("Bo", 0, 40, None, None, "2", "Ferry"),
        ("Bo", 50, 90, None, None, "1", "Quiz"),
        ("Bo", 100, 200, None, None, None, "A Film"),
    ]
    derived = derive_ratings(tables(views=views))
    assert shares(derived) == {
        ("Ada", "Ferry"): 0.2,
        ("Bo", "Ferry"): 0.42857,  # two episodes and a return
        ("Bo", "Quiz"): 0.2,
        ("Bo", "A Film"): 0.7975,
    }
    assert "does not say who watched together" in str(derived.report)


def test_an_episode_finds_its_series_in_the_guide():
    derived = derive_ratings(tables(views=[("Ada", 0, 70, None, None, "q1")], guide=GUIDE))
    assert shares(derived) == {("Ada", "Quiz"): 0.5}


def test_channels_without_a_guide_say_so():
    derived = derive_ratings(tables(views=VIEWS))
    assert derived.report.kept == 0
    assert "need a guide" in str(derived.report)


def test_a_shared_account_is_a_group_and_feeds_its_members():
    source = tables(
        views=[
            ("Sofa", 0, 40, None, None, "1", "Ferry"),
            ("Ada", 50, 90, None, None, "2", "Ferry"),
        ],
        groups=[("pair", "Ada"), ("pair", "Bo"), ("Sofa", "Ada"), ("Sofa", "Bo")],
        ratings=[("Sofa", "Quiz", 1.0)],
    )
    derived = derive_ratings(source)
    assert shares(derived) == {("Ada", "Ferry"): 0.33333, ("Bo", "Ferry"): 0.2}
    assert shares(derived, "history") == {("Sofa", "Ferry"): 0.2, ("Sofa", "Quiz"): 1}
    assert list(build(derived).people) == ["Ada", "Bo"]


def test_a_person_is_not_mistaken_for_the_group_with_their_number():
    views = [(person, 0, 40, None, None, "1", "Ferry") for person in "123"]
    groups = [("1", "1"), ("1", "2"), ("3", "1"), ("3", "4")]
    assert set(shares(derive_ratings(tables(views=views, groups=groups)))) == {
        (p, "Ferry") for p in "123"
    }


@pytest.mark.parametrize(("home", "viewers"), [("flat", "23"), ("house", "34")])
def test_a_number_is_an_account_only_in_the_home_of_its_members(home, viewers):
    views = [("2", 0, 40, home, None, "1", "Ferry"), ("3", 50, 90, "house", None, "2", "Ferry")]
    derived = derive_ratings(tables(views=views, groups=[("2", "3"), ("2", "4")]))
    assert set(shares(derived)) == {(person, "Ferry") for person in viewers}
    assert ("Shared accounts" in str(derived.report)) == (home == "house")


def test_a_name_given_later_takes_the_history():
    views = [(person, 0, 40, "home", None, "1", "Ferry") for person in ("Ada", "Bo")]
    first = derive_ratings(tables(views=views, history=[("Ada+Bo", "Quiz", 0.5)]))
    named = tables(groups=[("us", "Bo"), ("us", "Ada")])
    for data in (build(derive_ratings(first + named)), add_views(build(first), named)):
        assert shares(data, "history") == {("us", "Ferry"): 0.2, ("us", "Quiz"): 0.5}


def test_a_later_guide_replaces_the_programmes_whose_time_it_fills():
    guide = [("1", 0, 60, "a", "News"), ("1", 60, 90, "b", "Quiz"), ("1", 90, 120, "c", "Golf")]
    first = derive_ratings(tables(views=[("Ada", 0, 120, None, "1")], guide=guide))
    data = add_views(build(first), tables(guide=[("1", 0, 90, "d", "Election")]))
    assert set(shares(data)) == {("Ada", "Election"), ("Ada", "Golf")}


@pytest.mark.parametrize("later", [[("1", -60, 5, "b", "Late")], [("1", -60, None, "b", "Late")]])
def test_a_later_guide_that_only_brushes_a_programme_leaves_it(later):
    first = derive_ratings(
        tables(views=[("Ada", 0, 120, None, "1")], guide=[("1", 0, 120, "a", "Film")])
    )
    assert set(shares(add_views(build(first), tables(guide=later)))) == {("Ada", "Film")}


def test_a_declared_group_keeps_its_id_and_new_ids_never_clash():
    groups = [("pair", "Ed"), ("pair", "Di"), ("Ada+Bo+Cy", "Di"), ("Ada+Bo+Cy", "Flo")]
    derived = derive_ratings(tables(views=VIEWS, guide=GUIDE, groups=groups))
    assert set(derived["history"]["group"]) == {"pair", "Ada+Bo+Cy+"}


def test_stated_ratings_win_and_set_the_scale():
    source = tables(views=VIEWS, guide=GUIDE, ratings=[("Ada", "Ferry", 2), ("Ada", "Late", 5)])
    derived = derive_ratings(source)
    found = shares(derived)
    assert (found["Ada", "Ferry"], found["Ada", "News"], found["Bo", "Ferry"]) == (2, 3, 5)
    assert derived.feedback == "ratings"
    assert contents(build(derive_ratings(derived))) == contents(build(derived))


def test_a_household_past_the_limit_is_refused():
    views = [(str(person), 0, 40, "unknown", None, "1", "A") for person in range(201)]
    with pytest.raises(SetteeError, match="'unknown' has 201 people"):
        derive_ratings(tables(views=views))


def test_deriving_again_or_twice_over_changes_nothing(panel):
    once = build(derive_ratings(panel))
    written = ("ratings", "history", "groups", "views", "guide", "items", "people")
    imported = Tables({name: once.table(name) for name in written})
    for again in (imported, imported + imported, panel + panel, imported + panel):
        assert contents(build(derive_ratings(again))) == contents(once)


def test_an_import_and_a_later_log_make_the_whole_log(panel):
    def part(rows):
        return replace(panel, frames={**panel.frames, "views": rows})

    views = panel["views"].sample(fraction=1, shuffle=True, seed=0)
    both = derive_ratings(derive_ratings(part(views[::2])) + Tables({"views": views[1::2]}))
    for name in ("ratings", "history"):
        assert shares(both, name) == shares(derive_ratings(panel), name)


def test_parts_give_what_the_whole_gives(panel, monkeypatch):
    whole = contents(build(derive_ratings(panel)))
    monkeypatch.setattr(log, "PARTITION_ROWS", 100)
    assert contents(build(derive_ratings(panel))) == whole


@st.composite
def logs(draw):
    guide = []
    for channel in "XY":
        time = 0
        for _ in range(draw(st.integers(1, 4))):
            start = time + draw(st.sampled_from([0, 0, 7]))
            time = start + draw(st.integers(10, 45))
            guide.append((channel, start, time, *draw(EPISODES)))
    views = []
    for _ in range(draw(st.integers(3, 14))):
        start = draw(st.integers(-5, 70))
        end = start + draw(st.integers(-2, 60))
        home = draw(st.sampled_from(["h1", "h1", "h1", "h2", None]))
        what = draw(st.sampled_from(["X", "X", "Y", None]))
        named = (None, None) if what else draw(EPISODES | ON_DEMAND)
        views.append((draw(st.sampled_from("abcd")), start, end, home, what, *named))
    assume(any(view[1] < view[2] for view in views))
    return views, guide


EPISODES = st.tuples(st.sampled_from("123"), st.sampled_from("AB"))
ON_DEMAND = st.tuples(st.sampled_from("123"), st.just("C"))


def by_members(data):
    members = data.table("groups").group_by("group").agg("person").rows()
    people = {group: frozenset(names) for group, names in members}
    return {
        (people[group], item): share for (group, item), share in shares(data, "history").items()
    }


@settings(max_examples=100)
@given(logs(), st.sampled_from([0, 5, 15]))
def test_it_agrees_with_a_minute_by_minute_reference(drawn, shortest):
    views, guide = drawn
    data = build(derive_ratings(tables(views=views, guide=guide), min_minutes=shortest))
    assert [shares(data), by_members(data)] == by_the_minute(views, guide, shortest)


@given(logs(), st.integers(0, 14))
def test_views_added_later_count_as_if_they_had_always_been_there(drawn, cut):
    views, guide = drawn
    earlier = build(derive_ratings(tables(views=views[:cut], guide=guide), min_minutes=5))
    data = add_views(earlier, tables(views=views[max(cut - 1, 0) :]))
    assert [shares(data), by_members(data)] == by_the_minute(views, guide, 5)
    assert list(data.people)[: len(earlier.people)] == list(earlier.people)
    assert len(data.table("views")) == len({view for view in views if view[1] < view[2]})


def test_a_new_view_changes_the_shares_of_other_homes_but_not_what_was_stated():
    stated = [("Di", "Quiz", 0.9, 0), ("Ada", "Quiz", 0.8, 0)]
    data = build(derive_ratings(tables(views=VIEWS, guide=GUIDE, ratings=stated)))
    data = add_views(data, tables(views=[("Ada", 1440, 1470, "h1", None, "n3", "News")]))
    found = shares(data)
    assert (found["Ada", "News"], found["Di", "News"]) == (0.66667, 0.33333)
    assert (found["Ada", "Quiz"], found["Di", "Quiz"]) == (0.8, 0.9)
    assert shares(data, "history")["Di+Ed", "News"] == 0.33333


def test_a_guide_added_later_fills_its_gaps(paper):
    data = add_views(build(paper), tables(guide=[("One", "23:00", "23:30", "s1", "Sport")]))
    assert shares(data) == {**shares(paper), ("Bo", "Sport"): 1}
    assert len(data.table("guide").filter(pl.col("series") == "Sport")) == 1
