"""Writes, on both databases."""

from urllib.parse import quote

import polars as pl
import pytest

import settee
from settee.data import Tables, build
from settee.datasets.simulation import simulate
from settee.service import limits
from settee.viewing import derive_ratings
from tests.service.tools import AWKWARD, ONLY_SQLITE, Phone, exported, ok, picks, refit, refused


def rate(client, *rows):
    names = ("person", "item", "rating", "time")
    return ok(client.post("/v1/ratings", json=[dict(zip(names, r, strict=False)) for r in rows]))


def ratings(client, person):
    return ok(client.get(f"/v1/people/{quote(person, safe='')}"))["ratings"]


def view(person, series, day, **more):
    times = {"start": f"2025-03-{day:02}T20:00:00Z", "end": f"2025-03-{day:02}T21:00:00Z"}
    return {"person": person, "series": series, **times, **more}


def test_every_kind_of_row_counts_in_the_next_answer(api):
    first, second, third, *_ = picks(api, members=["1", "2"])
    rate(api, ("1", first))
    assert first not in picks(api, members=["1", "2"], k=None)
    ok(api.post("/v1/views", json=[view("2", second, 1)]))
    assert second not in picks(api, members=["1", "2"], k=None)
    ok(api.put("/v1/groups/home", json={"members": ["1", "2"]}))
    ok(api.post("/v1/groups/home/history", json=[{"item": third}]))
    assert third not in picks(api, group="home", k=None, past="history")
    assert third not in picks(api, members=["2", "1"], k=None)

    ok(api.post("/v1/items", json=[{"item": "new", "genres": ["Noir", "Drama"], "age_limit": 18}]))
    rate(api, ("Zed", "3", 5))
    assert picks(api, members=["Zed"], where="genres=Noir") == ["new"]
    ok(api.post("/v1/people", json=[{"person": "Zed", "age": 9}]))
    assert picks(api, members=["Zed"], where="genres=Noir") == []


def test_sending_a_batch_again_changes_nothing(api):
    ok(api.put("/v1/groups/home", json={"members": ["1", "2"]}))
    batches = {
        "ratings": [{"person": "Zed", "item": "1", "rating": r} for r in (2, 4)],
        "views": [view("1", "5", 1), view("1", "5", 1)],
        "items": [{"item": "x", "year": 1999}, {"item": "x", "year": 2001, "title": "X"}],
        "people": [{"person": "Zed", "age": 30}],
        "groups/home/history": [{"item": "6"}, {"item": "6"}, {"item": "7", "time": 1700000000}],
    }
    for route, batch in batches.items():
        assert ok(api.post(f"/v1/{route}", json=batch))["changed"]
    before = exported(api), ok(api.get("/v1/status"))["revision"]
    for _ in ("before a refit", "after it"):
        for route, batch in batches.items():
            assert ok(api.post(f"/v1/{route}", json=batch)) == {"rows": len(batch), "changed": 0}
        assert ok(api.put("/v1/groups/home", json={"members": ["1", "2"]}))["changed"] == 0
        assert (exported(api), ok(api.get("/v1/status"))["revision"]) == before
        refit(api)
    assert [row["item"] for row in ok(api.get("/v1/groups/home"))["history"]] == ["7", "6", "6"]
    assert ratings(api, "Zed") == {"1": 4}


def test_a_whole_title_means_its_item(api):
    first, second, third, fourth, *_ = picks(api, members=["1", "2"])
    titles = {first: "Up (2009)", second: "Heat (1995)", third: "Jaws", fourth: "Big"}
    ok(api.put("/v1/groups/home", json={"members": ["1", "2"]}))
    ok(api.post("/v1/items", json=[{"item": i, "title": title} for i, title in titles.items()]))
    batches = {
        "ratings": [{"person": "1", "item": "heat (1995)", "rating": 2}],  # before any catching up
        "groups/home/history": [{"item": "Up (2009)"}],
        "views": [view("2", "Jaws", 1), view("2", None, 2, episode="Big")],
        "items": [{"item": "Jaws", "runtime": 999}],
    }
    for is_new in (True, False):
        for route, batch in batches.items():
            assert ok(api.post(f"/v1/{route}", json=batch))["changed"] == len(batch) * is_new
    assert len(api.live.current().data.items) == 80
    assert ratings(api, "1")[second] == 2
    assert [row["item"] for row in ok(api.get("/v1/groups/home"))["history"]] == [first]
    assert not titles.keys() & picks(api, group="home", k=None)
    assert picks(api, members=["1"], where="runtime=999") == [third]


def test_a_remake_cannot_overwrite_its_original(api):
    ok(api.post("/v1/items", json=[{"item": "901", "title": "Tin Owl", "year": 1975}]))
    remake = {"item": "Tin Owl", "title": "Tin Owl", "year": 2026}
    assert "is item '901', of 1975" in refused(api.post("/v1/items", json=[remake]))
    ok(api.post("/v1/items", json=[remake | {"item": "902"}, {"item": "901", "year": 1875}]))
    assert picks(api, members=["1"], where="year=1875") == ["901"]


def test_other_names_are_new_items_unless_several_have_the_title(api):
    titles = {"1": "Up (2009)", "2": "Emma", "3": "Emma", "Up (2009)": "A remake", "4": "Big"}
    for item, title in titles.items():
        ok(api.post("/v1/items", json=[{"item": item, "title": title}]))
    detail = refused(api.post("/v1/ratings", json=[{"person": "Zed", "item": "Emma"}]))
    assert detail.startswith("Row 1 (index 0): Several items")
    assert "'2' for 'Emma', '3' for 'Emma'" in detail
    names = ["Up (2009)", "Big (1988)", "xY", "Xy"]
    for name in names:
        rate(api, ("Zed", name, 4))
    assert ratings(api, "Zed") == dict.fromkeys(names, 4)
    rate(api, ("Yan", "Up", 3))
    assert ratings(api, "Yan") == {"1": 3}


def test_the_latest_rating_wins(api):
    item, old = next(iter(ratings(api, "1").items()))
    rate(api, ("1", item, 2.5, "1999-01-01"))
    assert ratings(api, "1")[item] == old
    for rating in (1.1, 4.4, 1.1):
        rate(api, ("1", item, rating))
        assert ratings(api, "1")[item] == rating
    rate(api, ("1", item, 5, "2000-01-01"), ("1", item))
    assert ratings(api, "1")[item] == 1.1


def test_one_bad_row_refuses_the_whole_batch(api):
    ok(api.put("/v1/groups/home", json={"members": ["1"]}))
    rating, seen = {"person": "Zed", "item": "1", "rating": 3}, view("Zed", "1", 1)
    before = exported(api)
    for route, good, bad, hint in (
        ("ratings", rating, {"rating": 6}, "from 1"),
        ("ratings", rating, {"rating": "good"}, "'rating'"),
        ("ratings", rating, {"rating": True}, "not true or false"),
        ("ratings", rating, {"person": ""}, "'person'"),
        ("ratings", rating, {"item": "a\0b"}, "'item'"),
        ("ratings", rating, {"time": "0001-01-01T00:00:00+14:00"}, "year 1"),
        ("ratings", rating, {"time": "2190-01-01"}, "2190-01-01 is in the future"),
        ("ratings", rating, {"ratting": 3}, "Did you mean 'rating'? Nothing"),
        ("ratings", rating, {"person": " "}, "'person'"),
        ("ratings", rating, {"userId": 2}, "Unknown field 'userId'"),
        ("views", seen, {"end": "2025-03-01T19:00:00Z"}, "end after it starts"),
        ("views", seen, {"end": "2025-03-04T19:00:00Z"}, "within a day"),
        ("views", seen, {"series": None, "channel": "Nine"}, "There is no guide"),
        ("views", seen, {"series": None}, "needs a series"),
        ("items", {"item": "x"}, {"year": "soon"}, "holds numbers"),
        ("items", {"item": "x"}, {"^.*$": 1}, "Name a column"),
        ("people", {"person": "Zed"}, {"assertiveness": 2}, "'assertiveness'"),
        ("groups/home/history", {"item": "1"}, {"group": "away"}, "another group"),
    ):
        detail = refused(api.post(f"/v1/{route}", json=[good, good, good | bad, good]))
        assert detail.startswith("Row 3 (index 2)")
        assert hint in detail
    assert exported(api) == before


@ONLY_SQLITE
def test_a_batch_has_a_limit(api):
    rows = [{"person": "1", "item": "1"}] * (limits.BATCH_ROWS + 1)
    assert "100000" in refused(api.post("/v1/ratings", json=rows))


def test_ids_are_text(api):
    names = ["007", "NA", "a/b", "%", "Zoë 🎬", *AWKWARD]
    rate(api, *((name, name, 1 + n % 5) for n, name in enumerate(names)))
    for n, name in enumerate(names):
        assert ratings(api, name) == {name: 1 + n % 5}
        ok(api.put(f"/v1/groups/{quote(name, safe='')}", json={"members": [name, 7]}))
        answer = ok(api.post("/v1/recommend", json={"group": name}))
        assert list(answer["picks"][0]["ratings"]) == [name, "7"]


def test_groups_take_only_known_people(api):
    assert "Did you mean '1'?" in refused(api.put("/v1/groups/home", json={"members": ["01"]}))
    refused(api.post("/v1/groups/home/history", json=[{"item": "1"}]), 404)
    refused(api.get("/v1/people/nobody"), 404)
    for members in (["1", "2"], ["3"]):
        ok(api.put("/v1/groups/home", json={"members": members}))
        assert ok(api.get("/v1/groups/home"))["members"] == members


@ONLY_SQLITE
def test_an_item_keeps_the_columns_that_are_not_sent(api):
    for row in ({"title": "X", "price": 3}, {"price": 3.5, "kids": True}, {"year": 2030}):
        ok(api.post("/v1/items", json=[{"item": "x", **row}]))
    question = {"members": ["1"], "where": "year>2029,price>3,kids=true"}
    assert ok(api.post("/v1/recommend", json=question))["picks"][0]["title"] == "X"


@ONLY_SQLITE
def test_rows_are_read_as_the_same_rows_in_a_file_are(api):
    rated = {"userId": 99, "movieId": 1, "Rating": "4", "timestamp": "1700000000"}
    ok(api.post("/v1/ratings", json=[rated, {"person": 99, "item": 2, "rating": "", "time": ""}]))
    assert ratings(api, "99") == {"1": 4, "2": None}
    film = {"movieId": 900, "title": 1917, "Year": "2019", "genre": "War", "age_limit": "PG-13"}
    ok(api.post("/v1/items", json=[film, {"item": "x", "title": "X", "name": "Ex"}]))
    ok(api.post("/v1/items", json=[{"item": "x", "name": "Why"}]))  # now a column of its own
    items = api.live.current().data.table("items").tail(2)
    assert items.select("item", "title", "year", "genres", "age_limit", "name").rows() == [
        ("900", "1917", 2019, "War", 13, None),
        ("x", "X", None, None, None, "Why"),
    ]


@ONLY_SQLITE
def test_the_export_reads_back_and_can_be_served_on_the_same_database(worker, tmp_path):
    api = worker()
    rate(api, ("Zed", "=1+1", 4))
    ok(api.post("/v1/people", json=[{"person": "007", "age": 9}]))  # and 7 has only ratings
    ok(api.put("/v1/groups/home", json={"members": ["1", "Zed", "007"]}))
    ok(api.post("/v1/groups/home/history", json=[{"item": "6", "rating": 5}]))
    phone = Phone(api)
    phone.open(source="list", entries="Pizza\nSoup")
    phone.do("join", name="Guest")
    phone.tap("Start the vote")
    phone.tap("Yes: Soup")
    (tmp_path / "all.zip").write_bytes(api.get("/v1/export").content)
    files, data, served = exported(api), settee.read("all.zip"), api.live.current().data
    for table in ("ratings", "groups", "history"):
        assert sorted(data.table(table).rows()) == sorted(served.table(table).rows())
    assert exported(worker(data))["history.csv"] == files["history.csv"]


@ONLY_SQLITE
def test_views_sent_later_give_what_the_whole_log_gives(worker):
    panel = simulate(homes=6, days=4, seed=1)
    views = panel["views"].sort("start")
    late = views.tail(len(views) // 4)
    early = Tables({**panel.frames, "views": views.head(len(views) - len(late))})
    api = worker(settee.fit(build(derive_ratings(early)), model="popular"))
    rows = late.with_columns(pl.col("start", "end").dt.to_string("%+")).to_dicts()
    ok(api.post("/v1/views", json=rows))
    whole, served = build(derive_ratings(panel)), api.live.current().data
    for table in ("ratings", "history"):
        expected, got = (sorted(data.table(table).rows()) for data in (whole, served))
        assert [row[:2] for row in got] == [row[:2] for row in expected]
        assert [row[2] for row in got] == pytest.approx([row[2] for row in expected])
