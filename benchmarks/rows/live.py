"""The service under writes and refits, against the same service without them.

The homes are simulated. The server is a process of its own, and this one sends the load.
"""

import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import numpy as np

from benchmarks.harness import Row, Shape, Side, Work
from benchmarks.rows.http import Connection, serve

REQUESTS, CLIENTS = 200, 8
SHAPES = ("500 homes", "5,000 homes")


class Traffic:
    """Home after home asks for picks, or reports that two of its people watched something."""

    def __init__(self, shape: Shape):
        import settee
        from settee.datasets.simulation import simulate

        model = shape.folder / "live.settee"
        if not model.exists():
            homes = int(shape.name.split()[0].replace(",", ""))
            settee.fit(settee.read(simulate(homes=homes, days=28, seed=0))).save(model)
        views = settee.load(model).data.table("views")
        people = views.select("household", "person").unique().sort("household", "person")
        self.homes = people.group_by("household", maintain_order=True).agg("person").rows()
        self.channels = views["channel"].unique().sort().to_list()
        self.evening = views["end"].max() - timedelta(days=1)
        self.turns, self.port = itertools.count(), serve(model)
        self.connection = Connection(self.port)
        for turn in range(20):  # the first answers build indexes
            self.ask(self.connection, turn)

    def ask(self, connection, turn):
        members = self.homes[turn % len(self.homes)][1]
        connection.ask("POST", "/v1/recommend", json.dumps({"members": members}).encode())

    def view(self, connection, turn):
        home, people = self.homes[turn % len(self.homes)]
        start = self.evening + timedelta(seconds=turn)
        times = {"start": start.isoformat(), "end": (start + timedelta(minutes=40)).isoformat()}
        seen = {"household": home, "channel": self.channels[turn % len(self.channels)], **times}
        rows = json.dumps([{"person": person, **seen} for person in people[:2]]).encode()
        assert json.loads(connection.ask("POST", "/v1/views", rows))["changed"]

    def status(self):
        return json.loads(self.connection.ask("GET", "/v1/status"))


def one_client(writes: bool, shape: Shape) -> Work:
    traffic = Traffic(shape)

    def run():
        for turn in itertools.islice(traffic.turns, REQUESTS // 4):
            if writes:
                traffic.view(traffic.connection, turn)
            traffic.ask(traffic.connection, turn)

    return Work(run)


def many_clients(writes: bool, shape: Shape) -> Work:
    traffic = Traffic(shape)

    def send(connection):
        for turn in itertools.islice(traffic.turns, REQUESTS // CLIENTS):
            (traffic.view if writes and turn % 5 == 0 else traffic.ask)(connection, turn)

    connections, pool = (
        [Connection(traffic.port) for _ in range(CLIENTS)],
        ThreadPoolExecutor(CLIENTS),
    )
    return Work(lambda: list(pool.map(send, connections)))


def latency(refit: bool, shape: Shape) -> Work:
    """Ask without a pause: for six seconds, or from asking for a refit until its model answers."""
    traffic = Traffic(shape)

    def run():
        version, end, times = traffic.status()["model_version"], time.monotonic() + 6, []
        if refit:
            traffic.connection.ask("POST", "/v1/refit")
        while traffic.status()["model_version"] == version if refit else time.monotonic() < end:
            for turn in itertools.islice(traffic.turns, 10):
                start = time.perf_counter()
                traffic.ask(traffic.connection, turn)
                times.append(time.perf_counter() - start)
        return times

    return Work(run, seconds=lambda times: float(np.quantile(times, 0.95)))


def _row(name, work, rival, target):
    sides = (Side(rival, partial(work, False), peer=False),)
    return Row(name, partial(work, True), sides, dict.fromkeys(SHAPES, target))


ROWS = [
    _row("live-view-and-answer", one_client, "an answer", 1 / 5),
    _row("live-20%-writes", many_clients, "no writes", 0.6),
    _row("live-p95-in-refit", latency, "idle", 1 / 3),
]
