"""After any mix of writes, erasures, refits and restarts, two workers agree with a fresh start."""

import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from starlette.testclient import TestClient

import settee
from settee.data import Tables, build
from settee.data.overlay import flatten
from settee.service import Settings, create_app, subprocesses
from settee.service.erasure import compact
from settee.viewing import derive_ratings
from tests.service.tools import KEYED, ok, refit

PEOPLE = st.sampled_from(["Ada", "Bo", "Cy", "Di", "Ed"])
SERIES = st.sampled_from(["News", "Quiz", "Golf", "Ferry", "Heat"])
GROUPS = st.sampled_from(["us", "them", "Sofa"])
WORKERS = st.sampled_from([0, 1])
MINUTES = st.sampled_from(range(0, 300, 10))
LENGTHS = st.sampled_from([5, 20, 45, 100])


def at(minute):
    return datetime(2025, 3, 1, 18, tzinfo=UTC) + timedelta(minutes=minute)


def span(minute, length):
    return {"start": at(minute).isoformat(), "end": at(minute + length).isoformat()}


@pytest.fixture(scope="module")
def model():
    guide = [
        {"channel": "One", "start": at(30 * n), "end": at(30 * n + 30), "series": series}
        for n, series in enumerate(["News", "Quiz", "Golf"] * 3)
    ]
    views = [
        {"person": person, "household": home, "channel": "One", "start": at(start), "end": at(end)}
        for person, home, start, end in [
            ("Ada", "h1", 0, 90),
            ("Bo", "h1", 30, 120),
            ("Cy", "h2", 0, 40),
            ("Flo", "h3", 60, 150),
        ]
    ]
    return settee.fit(settee.read(views=pl.DataFrame(views), guide=pl.DataFrame(guide)))


def derived(data):
    """The ratings that come from the log, by person or by set of members."""
    found = {}
    for rows, occasions, ids in (
        (data.ratings, data.occasions, data.people),
        (data.history, data.group_occasions, data.groups),
    ):
        rows = rows.take(rows.count_episodes(occasions) > 0)
        for who, item, rating, time in data.decode(rows, ids).rows():
            members = data.membership[ids.number(who)] if ids is data.groups else None
            key = who if members is None else frozenset(data.people.decode(members))
            found[key, item] = round(rating, 5), time
    return found


class TwoWorkers(RuleBasedStateMachine):
    def __init__(self, model):
        super().__init__()
        self.model, self.open = model, ExitStack()
        self.database = str(Path(self.open.enter_context(tempfile.TemporaryDirectory())) / "s.db")
        self.workers, self.has_erased = [self.start(), self.start()], False

    def start(self):
        app = create_app(self.model, Settings(database=self.database))
        client = TestClient(app, headers=KEYED)
        client.live, client.upkeep = app.state.service.live, app.state.upkeep
        self.open.callback(client.live.database.close)
        return client

    def send(self, worker, method, route, body=None):
        response = self.workers[worker].request(method, f"/v1/{route}", json=body)
        assert response.status_code < 500
        return response.is_success

    @rule(
        worker=WORKERS,
        logins=st.lists(PEOPLE | st.just("Sofa"), min_size=1, max_size=3),
        home=st.sampled_from(["h1", "h1", "h2", None]),
        what=st.just({"channel": "One"}) | st.builds(dict, series=SERIES),
        minute=MINUTES,
        length=LENGTHS,
    )
    def view(self, worker, logins, home, what, minute, length):
        rows = [{"person": p, "household": home, **what, **span(minute, length)} for p in logins]
        assert self.send(worker, "POST", "views", rows)

    @rule(worker=WORKERS, person=PEOPLE, item=SERIES, rating=st.sampled_from([None, 0, 0.5, 1]))
    def rate(self, worker, person, item, rating):
        row = {"person": person, "item": item, "rating": rating}
        assert self.send(worker, "POST", "ratings", [row])

    @rule(worker=WORKERS, group=GROUPS, members=st.lists(PEOPLE, min_size=1, max_size=3))
    def put_group(self, worker, group, members):
        self.send(worker, "PUT", f"groups/{group}", {"members": members})

    @rule(worker=WORKERS, group=GROUPS | st.just("Ada+Bo"), item=SERIES)
    def add_history(self, worker, group, item):
        self.send(worker, "POST", f"groups/{group}/history", [{"item": item}])

    @rule(worker=WORKERS, series=SERIES, minute=MINUTES, length=LENGTHS)
    def correct_the_guide(self, worker, series, minute, length):
        row = {"channel": "One", "series": series, **span(minute, length)}
        assert self.send(worker, "POST", "guide", [row])

    @rule(worker=WORKERS, item=SERIES, runtime=st.sampled_from([None, 30, 120]))
    def describe_or_withdraw(self, worker, item, runtime):
        if runtime:
            row = {"item": item, "runtime": runtime, "age_limit": runtime // 10}
            assert self.send(worker, "POST", "items", [row])
        else:
            self.send(worker, "DELETE", f"items/{item}")

    @rule(worker=WORKERS, person=PEOPLE, detail=st.sampled_from(["age", "weight"]))
    def describe_person(self, worker, person, detail):
        assert self.send(worker, "POST", "people", [{"person": person, detail: 6}])

    @rule(worker=WORKERS, person=PEOPLE)
    def erase(self, worker, person):
        self.has_erased |= self.send(worker, "DELETE", f"people/{person}")

    @rule(worker=WORKERS)
    def refit(self, worker):
        refit(self.workers[worker])

    @rule(worker=WORKERS)
    def restart(self, worker):
        self.workers[worker] = self.start()

    @rule(worker=WORKERS, members=st.lists(PEOPLE, min_size=1, max_size=3, unique=True))
    def ask(self, worker, members):
        self.send(worker, "POST", "recommend", {"members": members})

    def teardown(self):
        with self.open:
            fresh = self.start()
            now = fresh.live.snapshot()
            assert ok(fresh.get("/v1/status"))["set_aside"] == 0
            data = compact(flatten(now.data))
            plain = now.model.recommender.with_data(flatten(now.data))
            for group in [["Flo"], *([person] for person in data.people), *data.groups]:
                question = {"group" if isinstance(group, str) else "members": group}
                expected = plain.recommend(group).to_dict()
                for worker in self.workers:
                    assert (
                        expected.items() <= ok(worker.post("/v1/recommend", json=question)).items()
                    )
            if (
                not self.has_erased
            ):  # which leaves others' ratings as they were, until their next view
                self.check_against_the_whole_log(data)

    def check_against_the_whole_log(self, data):
        stated = data.ratings.take(data.ratings.count_episodes(data.occasions) == 0)
        names = ("views", "guide", "groups", "items", "people")
        tables = {name: data.table(name) for name in names}
        whole = derive_ratings(Tables({**tables, "ratings": data.decode(stated, data.people)}))
        assert derived(data) == derived(build(whole))


@pytest.mark.parametrize("examples", [2, pytest.param(15, marks=pytest.mark.slow)])
def test_workers_agree_with_a_fresh_start_and_with_the_whole_log(model, monkeypatch, examples):
    monkeypatch.setattr(subprocesses, "_start_child", lambda: None)
    limits = settings(
        max_examples=examples, stateful_step_count=20, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: TwoWorkers(model), settings=limits)
