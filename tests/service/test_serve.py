"""`settee serve` as a real process."""

import itertools
import random
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest

from tests.service.test_live import answer
from tests.service.test_records import rate, ratings
from tests.service.tools import KEY, KEYED, eventually, field, ok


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
    eventually(lambda: ok(other.get("/v1/status"))["fitted_revision"])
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
