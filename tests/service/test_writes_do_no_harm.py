"""A write that cannot be applied is refused, and one that is stored already is set aside."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from settee.data.overlay import Overlay
from settee.service.store import journal
from tests.service.test_records import rate, ratings, view
from tests.service.tools import ONLY_SQLITE, exported, ok, picks, refit, refused

CROWD = [f"p{n}" for n in range(202)]


def assert_well(client):
    assert picks(client, members=["1"])
    assert exported(client)
    ok(client.delete(f"/v1/people/{ok(client.get('/v1/status'))['revision'] + 10}"))


@pytest.mark.parametrize("declared_first", [True, False])
def test_a_shared_account_cannot_outgrow_a_household(worker, declared_first):
    api = worker()
    ok(api.post("/v1/people", json=[{"person": person} for person in CROWD]))
    if declared_first:
        ok(api.put("/v1/groups/Sofa", json={"members": ["1", "2"]}))
    ok(api.post("/v1/views", json=[view("Sofa", "7", 1)]))
    detail = refused(api.put("/v1/groups/Sofa", json={"members": CROWD[:201]}))
    assert "'Sofa' has 201 people" in detail
    assert "Nothing was stored" in detail
    ok(api.put("/v1/groups/Sofa", json={"members": CROWD[:2]}))
    for client in (api, worker()):
        assert list(ratings(client, "p1")) == ["7"]
        refused(client.get("/v1/people/Sofa"), 404)
        assert_well(client)


def test_of_two_writes_that_only_together_are_too_many_one_is_refused(worker):
    def send(client, people):
        rows = [view(person, "7", 1, household="inn") for person in people]
        return client.post("/v1/views", json=rows).status_code

    workers = worker(), worker()
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(send, workers, (CROWD[:101], CROWD[101:]))) == [200, 422]
    for client in (*workers, worker()):
        assert ok(client.get("/v1/status"))["people"] == 40 + 101
    assert_well(workers[0])


@pytest.mark.parametrize("refits", [False, True])
def test_stored_rows_that_cannot_be_applied_are_set_aside(worker, small, refits):
    running = worker()
    with running.live.database.writing() as connection:  # as an earlier version allowed
        rows = [view(person, "7", 1, household="inn") for person in CROWD]
        journal.append(connection, "views", rows)
        journal.append(connection, "ratings", [{"person": "Zed", "item": "1", "rating": 9}])
        journal.append(connection, "ratings", [{"person": "Zed", "item": "2", "rating": 4}])
    for client in (worker(small) if refits else worker(), running):
        status = ok(client.get("/v1/status"))
        assert (status["set_aside"], status["people"]) == (3, 40 + 200 + 1)
        assert [each["row"]["person"] for each in status["problems"]] == ["p200", "p201", "Zed"]
        assert "'inn' has 201 people" in status["problems"][0]["problem"]
        assert "settee_rows_set_aside 3.0" in client.get("/metrics").text
    rate(running, ("Zed", "1", 5))
    assert ratings(running, "Zed") == {"1": 5, "2": 4}
    assert ok(running.get("/v1/status"))["set_aside"] == 2
    assert_well(running)


@ONLY_SQLITE
def test_a_later_row_about_a_person_keeps_their_age(api):
    ok(api.post("/v1/people", json=[{"person": "1", "age": 6}]))
    allowed = set(picks(api, members=["1"], k=None))
    for step in (lambda _: None, refit):
        step(api)
        ok(api.post("/v1/people", json=[{"person": "1", "weight": 2 + (step is refit)}]))
        assert ok(api.get("/v1/people/1"))["details"]["age"] == 6
        assert set(picks(api, members=["1"], k=None)) == allowed


@ONLY_SQLITE
def test_a_write_and_its_answer_read_nobody_elses_rows(api, monkeypatch):
    ok(api.post("/v1/views", json=[view(who, "5", 1, household="h") for who in "12"]))
    monkeypatch.setattr(Overlay, "flat", None)
    ok(api.put("/v1/groups/us", json={"members": ["1", "2"]}))
    airing = {"channel": "One", **view("1", "6", 2)}
    ok(api.post("/v1/guide", json=[{k: v for k, v in airing.items() if k != "person"}]))
    ok(api.post("/v1/views", json=[view("1", "new", 3, household="h"), airing]))
    rate(api, ("Zed", "newer", 5))
    ok(api.post("/v1/groups/us/history", json=[{"item": "9"}]))
    assert picks(api, group="us", past="history", weights="activity", guests={"Di": {"1": 5}})
    assert picks(api, group="h", like=["3"])
    assert ratings(api, "Zed") == {"newer": 5}
