import pytest

from settee.connectors import client, paging
from tests.connectors import spec
from tests.connectors.jellyfin import Jellyfin
from tests.connectors.plex import Plex
from tests.connectors.standin import KEY, family

VERSIONS = ("jellyfin-10.10.7", "jellyfin-10.11.11", "jellyfin-12.0.0", "plex-1.2.0")


@pytest.fixture(autouse=True)
def settings(monkeypatch, tmp_path):
    """The keys in the environment, small pages, and no waits between retries."""
    for name in ("SETTEE_JELLYFIN_KEY", "SETTEE_PLEX_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("SETTEE_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("SETTEE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    monkeypatch.setattr(paging, "HEAD_SIZE", 1)
    monkeypatch.setattr(client, "RETRY", client.RETRY.new(backoff_factor=0))


def standin(name):
    kind, _, version = name.partition("-")
    checked = spec.load(name)
    return Jellyfin(*family(), checked, version) if kind == "jellyfin" else Plex(*family(), checked)


def slow_after_first(*names):
    return [names[0], *(pytest.param(name, marks=pytest.mark.slow) for name in names[1:])]


@pytest.fixture(params=[VERSIONS[3], *slow_after_first(*VERSIONS[:3])])
def every_server(request):
    with standin(request.param) as server:
        yield server


@pytest.fixture(params=slow_after_first(*VERSIONS[2:]))
def server(request):
    with standin(request.param) as server:
        yield server


@pytest.fixture
def jellyfin():
    with standin(VERSIONS[1]) as server:
        yield server
