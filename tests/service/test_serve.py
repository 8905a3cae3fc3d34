"""`settee serve` as a real process."""

import itertools
import random
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import httpx2
import psutil
import pytest
import uvicorn

from settee import Recommender, SetteeError
from settee.service import export, limits, live
from settee.service.store import Database, models
from settee.support.budget import OverBudgetError, checkpoint
from tests.service.test_live import answer
from tests.service.test_records import rate, ratings
from tests.service.tools import KEY, KEYED, ONLY_SQLITE, eventually, field, ok


@pytest.mark.slow
def test_with_no_arguments_it_serves_the_demo_on_loopback_and_logs_no_secret(server, tmp_path):
    demo = server(key="")
    assert demo.url.startswith("http://127.0.0.1:")
    assert "generated" in demo.log
    assert f"is in {tmp_path / 'settee-demo.key'}" in demo.log
    key = (tmp_path / "settee-demo.key").read_text().strip()
    assert demo.client.get("/v1/status").status_code == 401
    demo.client.headers["Authorization"] = f"Bearer {key}"
    assert ok(demo.client.post("/v1/recommend", json={"members": ["1", "2"]}))["picks"]

    form = {"form_token": field(demo.client.get("/").text, "form_token"), "key": key}
    room = demo.client.post("/rooms", data=form).headers["location"]
    assert demo.client.get(room).is_success
    demo.client.get(room, headers={"Connection": "Upgrade", "Upgrade": "websocket"})
    (tmp_path / "settee-demo.db").rename(tmp_path / "aside")
    assert demo.client.get(room).status_code == 503
    demo.process.terminate()
    demo.process.wait(60)
    assert "unavailable" in demo.log
    assert not [secret for secret in (key, KEY, room[3:]) if secret in demo.log]


def test_bad_arguments_exit_with_a_message(cli, saved):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, hint in (
            (["--port", taken.getsockname()[1]], "another --port"),
            (["--port", 70000], "65,535"),
            (["--port", 0, "--rate", 0], "rate must be"),
            (["--port", 0, "--database", "mysql://x/y"], "postgresql://"),
            (["--port", 0, "missing.csv"], "missing.csv"),
        ):
            run = cli("serve", *arguments)
            assert (run.status, hint in run.err) == (2, True), run.err


@pytest.mark.slow
def test_two_processes_that_start_together_agree_through_a_refit(server, database, small, tmp_path):
    for table in ("ratings", "items"):
        small.table(table).write_csv(tmp_path / f"{table}.csv")
    arguments = ("ratings.csv", "items.csv", "--database", database, "--refit-every", 2)
    one, other = (s.ready().client for s in [server(*arguments, wait=False) for _ in "ab"])
    rate(one, ("Zed", "1", 5), ("Zed", "2", 1))
    assert ratings(other, "Zed") == {"1": 5, "2": 1}
    for worker in one, other:  # each answers from the old model until it has loaded the new one
        eventually(lambda worker=worker: ok(worker.get("/v1/status"))["fitted_revision"])
    assert answer(one) == answer(other)


@pytest.mark.slow
def test_twenty_kills_during_writes_lose_nothing_that_was_acknowledged(server, database, saved):
    acknowledged, sent, names, rng = [], [], itertools.count(), random.Random(0)

    def write(client):
        while True:
            sent.append(person := f"p{next(names)}")
            try:
                rate(client, *((person, str(item), 3) for item in range(1, 21)))
            except httpx2.TransportError:
                return
            acknowledged.append(person)

    for _ in range(20):
        running = server(saved, "--database", database, "--refit-every", 3600)
        enough = len(acknowledged) + rng.randint(3, 12)
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, running.client) for _ in range(4)]
            try:
                eventually(lambda enough=enough: len(acknowledged) >= enough)
            finally:
                running.process.kill()
        for writer in writers:
            writer.result()
    client = server(saved, "--database", database).client
    stored = {name: client.get(f"/v1/people/{name}").json().get("ratings") for name in sent}
    assert all(stored[name] for name in acknowledged)
    assert {len(rows) for rows in stored.values() if rows} == {20}  # and no batch is torn


@pytest.mark.slow
def test_schemathesis_finds_no_fault(server, database, saved, tmp_path):
    running = server(saved, "--database", database, "--refit-every", 5)
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    run = subprocess.run(
        [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
            *("run", f"{running.url}/openapi.json", "--header", f"Authorization: Bearer {KEY}"),
            *("--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "25"),
            *("--seed", "1", "--request-timeout", "120", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr + running.log
    ok(running.client.get("/readyz"))
    assert "Traceback" not in running.log


@pytest.mark.slow
def test_64_clients_during_refits_meet_no_error_and_memory_stays_level(server, saved):
    running = server(saved, "--refit-every", 1)
    process, client, stop = psutil.Process(running.process.pid), running.client, threading.Event()

    def ask(number):
        rng = random.Random(number)
        with httpx2.Client(
            base_url=running.url, headers=KEYED, timeout=120, trust_env=False
        ) as own:
            while not stop.is_set():
                people = [str(person) for person in rng.sample(range(1, 41), 3)]
                if rng.random() < 0.05:
                    rate(own, (people[0], str(rng.randint(1, 80)), rng.randint(1, 5)))
                ok(own.post("/v1/recommend", json={"members": people}))

    def memory_after_a_refit():
        last = ok(client.get("/v1/status"))["revision"]
        eventually(lambda: ok(client.get("/v1/status"))["fitted_revision"] > last, 600)
        return process.memory_info().rss

    with ThreadPoolExecutor(64) as pool:
        clients = [pool.submit(ask, number) for number in range(64)]
        try:
            memory = [memory_after_a_refit() for _ in range(4)]
        finally:
            stop.set()
    for each in clients:
        each.result()
    assert memory[-1] < 1.15 * memory[1]
    assert "Traceback" not in running.log


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_stopping_during_a_refit_leaves_no_process_or_file(
    server, saved, tmp_path, monkeypatch, stop
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    running = server(saved)
    ok(running.client.post("/v1/refit"))
    (child,) = eventually(psutil.Process(running.process.pid).children)
    assert child.nice() > psutil.Process().nice() or child.nice() == 19
    getattr(running.process, stop)()
    running.process.wait(60)
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert list(scratch.iterdir()) == []
    if stop == "terminate":  # the lease is free, and the refit is still due
        with closing(Database(str(tmp_path / "settee.db"))) as db, db.reading() as connection:
            assert models.refit_is_due(connection)


@pytest.mark.slow
def test_workers_share_a_port_and_their_metrics_and_end_with_their_parent(
    server, saved, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    running = server(saved, "--workers", 2)
    once = {"Connection": "close"}
    for item in range(1, 21):
        row = {"person": "Zed", "item": item, "rating": 3}
        ok(running.client.post("/v1/ratings", json=[row], headers=once))
        assert len(ok(running.client.get("/v1/people/Zed", headers=once))["ratings"]) == item
    counted = 'settee_request_seconds_count{method="POST",route="/v1/ratings",status="200"} 20.0'
    eventually(lambda: counted in running.client.get("/metrics", headers=once).text)
    (folder,) = tmp_path.glob("settee-metrics-*")
    folder.rename(tmp_path / "cleaned away")
    eventually(lambda: counted in running.client.get("/metrics", headers=once).text)
    workers = psutil.Process(running.process.pid).children()
    assert len(workers) >= 2
    running.process.kill()
    eventually(
        lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in workers)
    )


@contextmanager
def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
        thread = threading.Thread(target=serving.run, args=([listener],), daemon=True)
        thread.start()
        yield listener.getsockname()
        serving.should_exit = True
        thread.join()


@ONLY_SQLITE
def test_an_answer_stops_when_its_client_leaves(api, monkeypatch):
    began, stopped = threading.Event(), threading.Event()

    def endless(*_, **__):
        began.set()
        with suppress(OverBudgetError):
            while True:
                checkpoint()
                time.sleep(0.01)
        stopped.set()
        raise SetteeError("Stopped.")

    monkeypatch.setattr(Recommender, "recommend_through", endless)
    monkeypatch.setattr(limits, "ANSWER_SECONDS", 3600)
    with listening(api.app) as address:
        for padding in (0, 2**20):  # a large body takes another way
            began.clear(), stopped.clear()
            client = HTTPConnection(*address)
            client.request("POST", "/v1/recommend", '{"members": ["1"]}' + " " * padding, KEYED)
            assert began.wait(60)
            assert not stopped.wait(0.2)
            client.close()
            assert stopped.wait(60)


@ONLY_SQLITE
@pytest.mark.parametrize("module", [live, export])
def test_a_write_or_an_export_stops_when_its_client_leaves(api, monkeypatch, module):
    """The write is held at its last checkpoint, with its rows already in the transaction."""
    began, stopped = threading.Event(), threading.Event()

    def held():
        began.set()
        try:
            eventually(checkpoint, 60)
        except OverBudgetError:
            stopped.set()
            raise

    monkeypatch.setattr(module, "checkpoint", held)
    with listening(api.app) as address:
        client = HTTPConnection(*address)
        if module is live:
            client.request("POST", "/v1/ratings", '[{"person": "Zed", "item": "1"}]', KEYED)
        else:
            client.request("GET", "/v1/export", headers=KEYED)
        assert began.wait(60)
        client.close()
        assert stopped.wait(60)
    assert api.get("/v1/people/Zed").status_code == 404
    assert ok(api.get("/v1/status"))["revision"] == 0
