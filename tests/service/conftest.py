import os
import secrets
from contextlib import ExitStack

import psycopg
import pytest
import sqlalchemy as sa
from starlette.testclient import TestClient

import settee
from settee.data import build
from settee.data.generated import generate
from settee.service import Settings, create_app, subprocesses
from tests.service.tools import KEY, KEYED, LOCAL, Server, needs


@pytest.fixture(autouse=True)
def _key_and_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("SETTEE_API_KEY", KEY)
    monkeypatch.delenv("SETTEE_DATABASE", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def small():
    """People "1" to "40" and items "1" to "80", generated."""
    return build(generate(40, 80, 700))


@pytest.fixture(scope="session")
def rec(small):
    return settee.fit(small)


@pytest.fixture(scope="session")
def saved(rec, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.settee"
    rec.save(path)
    return path


@pytest.fixture
def cluster():
    url = os.environ.get("SETTEE_TEST_POSTGRES")
    needs(url, "SETTEE_TEST_POSTGRES does not name a PostgreSQL server")
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def postgresql(cluster):
    name = f"settee_{secrets.token_hex(6)}"
    cluster.execute(f"CREATE DATABASE {name} STRATEGY wal_log")
    url = sa.make_url(os.environ["SETTEE_TEST_POSTGRES"]).set(database=name)
    yield url.render_as_string(hide_password=False)
    cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def worker(database, rec, monkeypatch):
    """Starts a worker in this process, and gives a client with the key. Tests run its refits."""
    monkeypatch.setattr(subprocesses, "_start_child", lambda: None)  # a thread starts sooner
    with ExitStack() as running:

        def start(source=rec, **settings):
            app = create_app(source, Settings(database=database, **settings))
            client = TestClient(app, LOCAL, headers=KEYED, client=("127.0.0.1", 1))
            client.upkeep = app.state.upkeep
            client.live = app.state.service.live
            running.callback(client.live.database.close)
            return client

        yield start


@pytest.fixture
def api(worker):
    return worker()


@pytest.fixture
def server(tmp_path):
    """Starts `settee serve ARGUMENTS...` as a process of its own."""
    with ExitStack() as running:
        yield lambda *arguments, **options: running.enter_context(
            Server(tmp_path, *arguments, **options)
        )
