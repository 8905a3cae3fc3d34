"""Several workers, refits and restarts."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import settee
from settee.data import Tables, build
from settee.data.generated import generate
from settee.data.overlay import flatten
from settee.models.default.auto import AutoScorer
from settee.service import fitting
from settee.service.store import journal, models
from tests.service.test_records import rate, ratings
from tests.service.tools import ONLY_SQLITE, Phone, eventually, ok, picks, refit, result


def answer(client):
    return result(client, members=["1", "Zed"], k=None)


def test_workers_agree_whenever_they_started_or_looked(worker):
    eager, idle = worker(), worker()
    for step in range(6):
        rate(eager, ("Zed", str(step + 1), 5), (f"new{step}", f"item{9 - step}", 4))
        ok(eager.post("/v1/items", json=[{"item": f"listed{step}"}]))
        answer(eager)
    assert answer(eager) == answer(idle) == answer(worker())
    before = answer(idle)
    refit(eager)
    rate(idle, ("Zed", "2", 1))
    assert answer(eager) == answer(idle) == answer(worker()) != before


def test_a_refit_is_the_fit_of_all_the_rows(api):
    rate(api, *(("Zed", str(item), 1 + item % 5) for item in range(1, 20)))
    expected = settee.fit(flatten(api.live.current().data)).recommend(["1", "Zed"], k=None)
    refit(api)
    picks = answer(api)["picks"]
    assert [pick["item"] for pick in picks] == expected.items
    # The refit runs on fewer threads, which round their sums differently.
    assert [pick["score"] for pick in picks] == pytest.approx(expected.scores, rel=1e-4)
    status = ok(api.get("/v1/status"))
    assert status["fitted_revision"] == status["revision"] == 1


def test_a_refit_follows_a_write_after_the_interval_and_only_one_worker_does_it(
    worker, monkeypatch
):
    one, other = worker(refit_every=30), worker(refit_every=30)
    rate(one, ("Zed", "1", 5))
    one.upkeep.refit_if_due()
    assert ok(one.get("/v1/status"))["fitted_revision"] == 0
    later = time.time() + 31
    monkeypatch.setattr(models.time, "time", lambda: later)
    for client in (other, one):
        client.upkeep.refit_if_due()
    assert ok(one.get("/v1/status"))["fitted_revision"] == 1
    assert 'settee_refits_total{outcome="done"} 0.0' in one.get("/metrics").text
    assert 'settee_refits_total{outcome="done"} 1.0' in other.get("/metrics").text


@ONLY_SQLITE
def test_by_default_a_refit_waits_until_enough_has_changed(api, monkeypatch):
    def fitted_after(seconds):
        api.upkeep.refit_if_due()
        later = time.time() + seconds
        monkeypatch.setattr(models.time, "time", lambda: later)
        api.upkeep.refit_if_due()
        return ok(api.get("/v1/status"))["fitted_revision"]

    rate(api, ("Zed", "1", 5))
    assert fitted_after(3600) == 0
    rate(api, *(("Zed", str(item), 4) for item in range(2, 20)))  # 2% of 700 is 14
    assert fitted_after(61) == 2
    rate(api, ("Zed", "1", 1))
    assert [fitted_after(3600), fitted_after(86_400)] == [2, 3]


@ONLY_SQLITE
def test_the_held_model_serves_if_the_next_cannot_be_loaded(worker, monkeypatch):
    one, other = worker(), worker()
    rate(one, ("Zed", "1", 5))
    before = answer(other)
    refit(one)
    monkeypatch.setattr(models, "get", lambda _: {})
    assert answer(other) == before
    rate(other, ("Zed", "2", 5))
    assert ratings(other, "Zed") == {"1": 5, "2": 5}


def test_the_old_model_serves_during_a_refit_and_later_writes_survive_it(api, monkeypatch):
    began, go_on, real = threading.Event(), threading.Event(), settee.Recommender.refit

    def slow(self, data):
        began.set()
        assert go_on.wait(60)
        return real(self, data)

    monkeypatch.setattr(settee.Recommender, "refit", slow)
    rate(api, ("Zed", "1", 5))
    before = answer(api)
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(refit, api)
        assert began.wait(60)
        assert answer(api) == before
        assert ok(api.get("/v1/status"))["refitting"]
        rate(api, ("Zed", "2", 4))
        ok(api.delete("/v1/people/9"))
        go_on.set()
        done.result()
    assert ratings(api, "Zed") == {"1": 5, "2": 4}
    assert api.get("/v1/people/9").status_code == 404
    api.upkeep.refit_if_due()
    assert "9" not in api.live.snapshot().model.recommender.data.people


@ONLY_SQLITE
def test_old_models_and_data_are_freed_without_waiting_for_the_collector(api):
    old = []
    gc.disable()
    try:
        for item in "12":
            rate(api, ("Zed", item, 5))
            answer(api)
            old += map(weakref.ref, (api.live.current().data, api.live.current().scorer))
            refit(api)
        answer(api)
        eventually(lambda: not any(each() for each in old), 5)
    finally:
        gc.enable()


def test_a_failed_refit_leaves_the_old_model_serving(api, monkeypatch):
    def broken(self, data):
        raise MemoryError

    rate(api, ("Zed", "1", 5))
    before = answer(api)
    with monkeypatch.context() as patch:
        patch.setattr(settee.Recommender, "refit", broken)
        refit(api)
    assert answer(api) == before
    assert 'settee_refits_total{outcome="failed"} 1.0' in api.get("/metrics").text
    refit(api)
    assert answer(api) != before


@ONLY_SQLITE
def test_a_refit_whose_worker_died_is_taken_over(api, monkeypatch):
    rate(api, ("Zed", "1", 5))
    ok(api.post("/v1/refit"))
    with api.live.database.writing() as connection:
        assert models.claim_refit(connection)
    api.upkeep.refit_if_due()
    assert ok(api.get("/v1/status"))["fitted_revision"] == 0
    later = time.time() + 3600
    monkeypatch.setattr(models.time, "time", lambda: later)
    api.upkeep.refit_if_due()
    assert ok(api.get("/v1/status"))["fitted_revision"] == 1


def test_a_write_that_began_first_commits_first(worker):
    """Else a worker could pass a revision that is still to appear, and never see its rows."""
    one, other = worker(), worker()
    with ThreadPoolExecutor(1) as pool:
        with one.live.database.writing() as connection:
            second = pool.submit(rate, other, ("Zed", "2", 4))
            with pytest.raises(TimeoutError):
                second.result(0.3)
            journal.append(connection, "ratings", [{"person": "Zed", "item": "1", "rating": 5}])
            assert other.get("/v1/people/Zed").status_code == 404  # readers are not kept waiting
        second.result()
    assert ratings(one, "Zed") == ratings(other, "Zed") == {"1": 5, "2": 4}


@ONLY_SQLITE
def test_a_restart_and_a_saved_model_need_no_fit(worker, small, saved, monkeypatch):
    first = worker(small)
    rate(first, ("Zed", "1", 5))
    monkeypatch.setattr(fitting, "fit", None)
    assert answer(worker(build(generate(40, 80, 700)))) == answer(first)
    assert picks(worker(settee.load(saved)), members=["Zed"])


@ONLY_SQLITE
def test_a_stored_model_with_outdated_features_is_fitted_again(worker, small, monkeypatch):
    rate(worker(small), ("Zed", "1", 5))
    monkeypatch.setattr(AutoScorer, "revision", AutoScorer.revision + 1)
    assert picks(worker(small), members=["Zed"])


@ONLY_SQLITE
def test_a_later_export_is_fitted_with_the_rows_sent_so_far(worker, small):
    rate(worker(), ("Zed", "1", 5))
    later = {"ratings": small.table("ratings").tail(500), "items": small.catalogue}
    more = pl.DataFrame({"person": ["Yan"], "item": ["new"], "rating": [3]})
    api = worker(settee.fit(build(Tables(later) + Tables({"ratings": more})), model="popular"))
    assert (ratings(api, "Zed"), ratings(api, "Yan")) == ({"1": 5}, {"new": 3})


@ONLY_SQLITE
@pytest.mark.parametrize("tables", [["ratings", "items"], ["ratings"], ["items"]])
def test_other_data_with_the_same_ids_is_refused(worker, tables):
    other = generate(40, 80, 700, seed=1)
    other = settee.fit(build(Tables({name: other[name] for name in tables})), model="popular")
    worker(other)
    rate(worker(), ("1", "1", 1))  # nothing had been written, so nothing could mix
    with pytest.raises(settee.SetteeError, match=r"belongs to other data.*--same-ids"):
        worker(other)
    assert ratings(worker(other, same_ids=True), "1")["1"] in (1, None)


@ONLY_SQLITE
def test_the_demo_is_labelled_and_never_mixes_with_real_data(worker, monkeypatch):
    monkeypatch.setattr("settee.service.app.generate", lambda: generate(20, 30, 200))
    worker(None)
    assert not ok(worker().get("/v1/status"))["demo"]  # nothing was written, so nothing can mix
    demo = worker(None)
    assert "generated" in Phone(demo).open().text
    with pytest.raises(settee.SetteeError, match="used with the generated demo"):
        worker()
