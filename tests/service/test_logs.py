"""Writes to a service whose ratings and groups come from a viewing log."""

import polars as pl
import pytest

import settee
from settee.data import Tables
from settee.support.budget import Budget, OverBudgetError
from settee.viewing import incremental
from tests.service.test_records import rate, ratings, view
from tests.service.tools import exported, ok, picks, refit, refused


@pytest.fixture
def log():
    rows = [view(who, "Ferry", 9, household="h") for who in ("Ada", "Bo")]
    rows += [view("Cy", series, 8, household="x") for series in ("Quiz", "Golf")]
    return pl.DataFrame(rows)


def test_a_stated_rating_wins_over_a_later_view(worker, log):
    api = worker(settee.read(log))
    rate(api, ("Ada", "Ferry", 0, "2025-03-01T00:00:00Z"))
    assert ratings(api, "Ada") == {"Ferry": 0}
    refit(api)
    ok(api.post("/v1/views", json=[view("Ada", "Ferry", 10)]))
    assert (ratings(api, "Ada"), ratings(api, "Bo")) == ({"Ferry": 0}, {"Ferry": 0.5555556})


def test_a_group_named_later_has_the_history_of_its_members(worker, log):
    api = worker(settee.read(log))
    ok(api.put("/v1/groups/us", json={"members": ["Ada", "Bo"]}))
    assert [row["item"] for row in ok(api.get("/v1/groups/us"))["history"]] == ["Ferry"]
    questions = [{"group": "us"}, {"group": "Ada+Bo"}, {"members": ["Ada", "Bo"]}]
    first, *others = (ok(api.post("/v1/recommend", json=asked)) for asked in questions)
    assert "own history" in " ".join(first["notes"])
    assert others == [first, first]


def test_a_household_is_no_new_account(worker, log):
    api = worker(settee.read(log))
    ok(api.post("/v1/views", json=[view("Di", "Quiz", 11, household="h")]))
    answer = ok(api.post("/v1/recommend", json={"group": "h", "unknown": "new"}))
    assert list(answer["picks"][0]["match"]) == ["Ada", "Bo", "Di"]


def test_a_view_may_end_after_the_clocks_go_back(worker, log):
    api = worker(settee.read(log, zone="Europe/Berlin"))
    row = {"person": "Di", "series": "Quiz", "start": "2025-10-26 02:40", "end": "2025-10-26 02:10"}
    ok(api.post("/v1/views", json=[row]))
    assert "2025-10-26T00:40:00Z,2025-10-26T01:10:00Z" in exported(api)["views.csv"]


def test_a_shared_account_goes_with_its_last_member(worker, log):
    rows = pl.concat([log, pl.DataFrame([view("Sofa", "Secret", 7, household="h")])])
    data = settee.read(rows, accounts={"Sofa": ["Ada", "Bo"]})
    api = worker(data)
    ok(api.post("/v1/views", json=[view("Sofa", "Secret", 12, household="h")]))
    for person in ("Ada", "Bo"):
        ok(api.delete(f"/v1/people/{person}"))
    assert "x00" not in refused(api.get("/v1/groups/nope"), 404)
    refit(api)
    for client in (api, worker(settee.read(rows))):
        ok(client.post("/v1/views", json=[view("Di", "Quiz", 11, household="h")]))
        refused(client.get("/v1/people/Sofa"), 404)
        assert not [name for name, text in exported(client).items() if "Sofa" in text]


def test_a_household_has_members_and_their_history(worker, log):
    found = ok(worker(settee.read(log)).get("/v1/groups/h"))
    assert found["members"] == ["Ada", "Bo"]
    assert [row["item"] for row in found["history"]] == ["Ferry"]


@pytest.mark.parametrize("length", [{"minutes": 42}, {"seconds": "2520"}, {"duration": "0:42:00"}])
def test_a_view_may_give_its_length_and_season_as_in_a_file(worker, log, length):
    api = worker(settee.read(log))
    row = {"person": "Di", "series": "Quiz", "season": 2, "episode": 1, "start": "2025-04-01 20:00"}
    assert "needs an end" in refused(api.post("/v1/views", json=[row]))
    ok(api.post("/v1/views", json=[row | length]))
    (line,) = (line for line in exported(api)["views.csv"].splitlines() if line.startswith("Di"))
    assert "2025-04-01T20:00:00Z,2025-04-01T20:42:00Z" in line
    assert "S2 1" in line


def test_a_guide_describes_its_series_and_never_lowers_an_age(worker, log):
    api = worker(settee.read(log))
    ok(api.post("/v1/people", json=[{"person": "Ada", "age": 6}]))

    def on_for_ada(*ages):
        slot = {"start": "2025-04-01 17:00", "end": "2025-04-01 18:00"}
        rows = [
            {"channel": series, "series": series, "genres": ["Comedy"], "age_limit": age, **slot}
            for series, age in zip(("Moth", "Pond"), ages, strict=True)
        ]
        ok(api.post("/v1/guide", json=rows))
        return picks(api, members=["Ada"], at="2025-04-01 17:30")

    assert on_for_ada("U", 15) == on_for_ada("U", "U") == ["Moth"]
    assert picks(api, members=["Cy"], where="genres=Comedy", k=None) == ["Moth", "Pond"]
    assert on_for_ada("TV-MA", "U") == []


@pytest.mark.parametrize("earlier", [None, 6, "TV-PG"])
def test_pg_in_a_guide_depends_on_the_genre_as_in_a_file(worker, log, earlier):
    api, genres = worker(settee.read(log)), {"Moth": "Family", "Pond": "Horror"}
    ok(api.post("/v1/people", json=[{"person": "Ada", "age": 6}]))
    items = [{"item": item, "genres": genres[item], "age_limit": earlier} for item in genres]
    ok(api.post("/v1/items", json=items))
    slot = {"start": "2025-04-01 17:00", "end": "2025-04-01 18:00", "certificate": "TV-PG"}
    ok(api.post("/v1/guide", json=[{"channel": each, "series": each, **slot} for each in genres]))
    assert picks(api, members=["Ada"], at="2025-04-01 17:30") == ["Moth"]
    assert picks(api, members=["Cy"], where="age_limit<=8", exclude="Moth") == ["Pond"]


def test_a_batch_sent_again_does_not_bring_an_erased_person_back(worker, log):
    api = worker(settee.read(log))
    batch = [view(who, "Quiz", 11, household="h") for who in ("Ada", "Bo")]
    rating = [{"person": "Bo", "item": "Golf", "rating": 1, "time": "2025-03-01T00:00:00Z"}]
    ok(api.post("/v1/views", json=batch))
    ok(api.delete("/v1/people/Bo"))
    assert ok(api.post("/v1/views", json=batch)) == {"rows": 2, "changed": 0}
    refit(api)
    assert ok(api.post("/v1/ratings", json=rating)) == {"rows": 1, "changed": 0}
    assert "Bo" not in "".join(exported(api).values())
    rate(api, ("Bo", "Quiz", 1))
    assert ratings(api, "Bo") == {"Quiz": 1}


def test_a_batch_gives_the_same_ratings_in_any_portions(worker, log, monkeypatch):
    whole, divided = (worker(settee.read(log)) for _ in range(2))
    homes = {"Ada": "h", "Bo": "h", "Di": "h", "Cy": "x", "Eve": "x"}
    rows = [view(who, "Quiz", 11, household=home) for who, home in homes.items()]
    ok(whole.post("/v1/views", json=rows))
    monkeypatch.setattr(incremental, "_ROWS_AT_ONCE", 1)
    for who in homes:
        assert "Quiz" in ratings(divided, who)
        assert ratings(divided, who) == ratings(whole, who)
    assert exported(divided) == exported(whole)


def test_a_client_that_leaves_stops_its_own_write_but_no_catching_up(worker, log):
    one, other = (worker(settee.read(log)) for _ in range(2))
    other.live.snapshot()
    ok(one.post("/v1/views", json=[view("Ada", "Quiz", 11, household="h")]))
    with (budget := Budget()).applied():
        budget.is_cancelled = True
        now = other.live.snapshot()
        views = now.data.table("views").with_columns(person=pl.lit("Zed"))
        with pytest.raises(OverBudgetError):
            now.live.add(Tables({"views": views}))
    assert ok(other.get("/v1/status"))["problems"] == []
    assert "Quiz" in ratings(other, "Ada")


def test_a_household_is_no_viewer_until_it_is_a_shared_account(worker, log):
    api, rows = worker(settee.read(log)), [view("h", "Quiz", 11, household="h")]
    assert "'h' is a household" in refused(api.post("/v1/views", json=rows))
    assert "not yet a group" in refused(api.post("/v1/groups/h/history", json=[]), 404)
    ok(api.put("/v1/groups/h", json={"members": ["Ada", "Bo"]}))
    ok(api.post("/v1/views", json=rows))
    assert "Quiz" in ratings(api, "Ada")
