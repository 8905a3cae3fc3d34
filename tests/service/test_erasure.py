"""An erased person is gone from answers, the export, the next model and the database's files."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import psycopg
import pytest

import settee
from settee.data import Tables, build, extend
from settee.service import snapshot
from settee.service.replay import apply_erasures
from settee.service.store import scrubbing
from tests.service.rooms.tools import dinner, seat_id
from tests.service.test_records import rate, ratings, view
from tests.service.tools import ONLY_SQLITE, Phone, eventually, exported, ok, picks, refit, refused

ONLY_POSTGRESQL = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
FILES_WITH_ZELDA = """
    SELECT relname FROM pg_class
    WHERE relkind IN ('r', 'i', 't') AND NOT relisshared
    AND position('Zelda' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0
"""


@pytest.fixture(scope="module")
def with_zelda(small):
    frames = {
        "ratings": {"person": ["Zelda", "Yan"], "item": ["1", "2"], "rating": [5, 4]},
        "groups": {"group": ["home", "home", "alone"], "person": ["Zelda", "1", "Zelda"]},
        "history": {"group": ["home", "alone"], "item": ["3", "4"]},
        "people": {"person": ["Zelda"], "age": [40]},
        "relations": {"person": ["1"], "other": ["Zelda"], "kind": ["friend"]},
        "watchlist": {"person": ["Zelda"], "item": ["9"]},
    }
    return extend(small, Tables({name: pl.DataFrame(rows) for name, rows in frames.items()}))


def assert_gone(client):
    assert "Zelda" not in refused(client.get("/v1/people/Zeld"), 404)
    refused(client.get("/v1/people/Zelda"), 404)
    refused(client.post("/v1/recommend", json={"members": ["Zelda"]}))
    refused(client.get("/v1/groups/alone"), 404)
    assert not [name for name, text in exported(client).items() if "Zelda" in text]
    home = ok(client.get("/v1/groups/home"))
    assert (home["members"], [row["item"] for row in home["history"]]) == (["1"], ["3"])
    assert ratings(client, "Yan") == {"2": 4}
    assert picks(client, group="home")


@pytest.mark.slow
def test_someone_from_data_stays_erased(worker, with_zelda):
    model = settee.fit(with_zelda)
    one, other = worker(model), worker(model)
    rate(one, ("Zelda", "7", 1))
    ok(one.put("/v1/groups/pair", json={"members": ["Zelda", "2"]}))
    ok(one.post("/v1/groups/alone/history", json=[{"item": "8"}]))
    ok(one.delete("/v1/people/Zelda"))
    for client in (one, other, worker(model)):
        assert_gone(client)
    one.upkeep.refit_if_due()  # due at once, with no request for it
    fitted = other.live.snapshot().model.recommender.data
    assert len(fitted.people) == len(with_zelda.people) - 1
    assert "Zelda" not in fitted.people
    for client in (other, worker(model), worker(with_zelda)):  # the last fits DATA afresh
        assert_gone(client)
        assert ok(client.get("/v1/groups/pair"))["members"] == ["2"]


def test_a_new_person_may_take_the_name_and_be_erased_in_turn(api):
    for item in ("1", "2"):
        ok(api.delete("/v1/people/7"))
        rate(api, ("7", item, 3))
        assert ratings(api, "7") == {item: 3}
        refit(api)
        assert ratings(api, "7") == {item: 3}


@ONLY_SQLITE
def test_no_trace_stays_in_the_files(api, tmp_path):
    def traces():
        return [path.name for path in tmp_path.glob("test.db*") if b"Zelda" in path.read_bytes()]

    rate(api, ("Zelda", "7", 1))
    ok(api.post("/v1/views", json=[view(who, "5", 1, household="h") for who in ("Zelda", "Yan")]))
    (group,) = ok(api.get("/v1/people/Yan"))["groups"]
    assert "Zelda" in group
    ok(api.post(f"/v1/groups/{group}/history", json=[{"item": "8"}]))
    phone = Phone(api)
    phone.open(profiles="Zelda", key=api.app.state.service.key.secret)
    phone.do("join", name="Zelda")
    refit(api)
    ok(api.delete("/v1/people/Zelda"))
    assert "Zelda" not in phone.see("/people") + phone.see("/settings")
    assert "Zelda" not in str(exported(api))
    api.upkeep.refit_if_due()
    assert not traces()


def postgresql_traces(connection):
    connection.execute("CHECKPOINT")
    return connection.execute(FILES_WITH_ZELDA).fetchall()


@ONLY_POSTGRESQL
@pytest.mark.parametrize("read", ["journal", "sign_ins"])
def test_no_trace_stays_in_postgresql_after_a_slow_reader_and_a_restart(worker, database, read):
    api = worker()
    rate(api, *((who, item, 1) for who in ("Yan", "Zelda", "Xi") for item in "123"))
    phone = Phone(api)
    phone.open(profiles="Zelda", key=api.app.state.service.key.secret)
    phone.do("join", name="Zelda")
    refit(api)
    with psycopg.connect(database, autocommit=True) as reader:
        reader.execute("ANALYZE")
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        reader.execute(f"SELECT * FROM {read}")
        ok(api.delete("/v1/people/Zelda"))
        api.upkeep.refit_if_due()
        reader.execute("COMMIT")
        assert postgresql_traces(reader)
        again = worker()
        with again.upkeep.running():
            eventually(lambda: not scrubbing.is_due(again.live.database))
        assert not postgresql_traces(reader)


@ONLY_POSTGRESQL
@pytest.mark.parametrize("action", ["leave", "close"])
def test_no_trace_of_a_guest_stays_in_postgresql(api, database, action):
    zelda, _ = dinner(api, ("Zelda", "Bo"))
    with psycopg.connect(database, autocommit=True) as reader:
        reader.execute("ANALYZE")
        assert postgresql_traces(reader)
        zelda.do(action, guest=seat_id(zelda, "Zelda"))
        with api.upkeep.running():
            eventually(lambda: not scrubbing.is_due(api.live.database))
        assert not postgresql_traces(reader)


@ONLY_SQLITE
def test_answers_do_not_wait_for_an_erasure(api, monkeypatch):
    building, answered = threading.Event(), threading.Event()

    def slow(data, entries):
        building.set()
        assert answered.wait(30)
        return apply_erasures(data, entries)

    monkeypatch.setattr(snapshot, "apply_erasures", slow)
    with ThreadPoolExecutor(1) as pool:
        erasure = pool.submit(api.delete, "/v1/people/7")
        assert building.wait(30)
        assert picks(api, members=["1", "2"])
        answered.set()
        ok(erasure.result())
    assert api.get("/v1/people/7").status_code == 404


@ONLY_SQLITE
def test_a_name_from_a_file_goes_too_once_a_reader_lets_go_of_the_log(worker, small, tmp_path):
    small.table("ratings").write_csv("ratings.csv")
    Path("hers.csv").write_text("item,rating\n1,5\n2,3\n")
    data = settee.read("ratings.csv", "Zelda=hers.csv")
    assert "Zelda" in str(data.report)
    api = worker(settee.fit(data, model="popular"))
    with closing(sqlite3.connect("test.db")) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM state").fetchall()
        ok(api.delete("/v1/people/Zelda"))
        api.upkeep.refit_if_due()
        assert scrubbing.is_due(api.live.database)
        backup.rollback()
        with api.upkeep.running():
            eventually(lambda: not scrubbing.is_due(api.live.database))
        assert not [path for path in tmp_path.glob("test.db*") if b"Zelda" in path.read_bytes()]


@ONLY_SQLITE
def test_the_last_person_can_be_erased(worker):
    rows = pl.DataFrame({"person": ["Ada"], "item": ["A"], "rating": [4]})
    api = worker(build(Tables({"ratings": rows})))
    ok(api.delete("/v1/people/Ada"))
    api.upkeep.refit_if_due()
    assert len(api.live.snapshot().model.recommender.data.people) == 0
    assert picks(api, guests={"Bo": {}}) == ["A"]
