"""The service over a synced library: posters, playback, playlists and scheduled syncs."""

import logging
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import settee
from settee.connectors import connect
from settee.service import Settings, create_app
from settee.service.media import library
from settee.service.media.schedule import SyncSchedule
from tests.connectors import jellyfin, plex
from tests.connectors.standin import JPEG, KEY, Person, Title
from tests.service import tools
from tests.service.tools import eventually, ok, picks, refused


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("SETTEE_API_KEY", tools.KEY)
    apps = []

    def start(server):
        connect(server.kind, server.url, "home", ages={})
        apps.append(create_app(settee.read("home"), Settings(library="home"), model="popular"))
        return TestClient(apps[-1], tools.LOCAL, headers=tools.KEYED)

    yield start
    for app in apps:
        app.state.service.live.database.close()


def server_id(server, number, episode=None):
    module = jellyfin if server.kind == "jellyfin" else plex
    if episode is not None:
        return module.episode_id(server.titles[number], episode)
    return jellyfin.guid(number) if module is jellyfin else str(number)


def test_posters_come_from_a_bounded_cache_with_no_key(every_server, serve, monkeypatch):
    monkeypatch.setattr(library, "POSTERS_CACHED", 2)
    api = serve(every_server)
    phone, media = TestClient(api.app), api.app.state.service.media
    urls = [media.poster_url(f"tt900000{number}") for number in (1, 2, 3)]
    every_server.requests.clear()
    replies = [phone.get(urls[place]) for place in (0, 0, 1, 2, 0)]
    assert {reply.headers["content-type"] for reply in replies} == {"image/jpeg"}
    assert replies[0].content == replies[4].content != replies[2].content
    assert len(every_server.requests) == 4
    assert phone.get(urls[0].rpartition("/")[0] + "/0").status_code == 404
    assert api.get("/v1/media/poster", params={"item": "Paper Moons"}).content.startswith(JPEG)
    assert not every_server.writes


def test_play_counts_for_those_present_and_resumes_a_series(every_server, serve):
    server, api = every_server, serve(every_server)
    assert ok(api.get("/v1/media/players")) == [{"id": "tv1", "name": "Lounge TV"}]
    assert not server.writes
    counted = ["Ada", "Kit"] if server.kind == "jellyfin" else []
    for title, expected in [("The Amber Ferry", (1,)), ("Moth Club", (7, 1))]:
        body = {"item": title, "player": "tv1", "members": ["Ada", "Kit"]}
        assert ok(api.post("/v1/media/play", json=body)) == {"counted_for": counted}
        assert server.started[-1] == (server_id(server, *expected), set(counted))
    assert "not connected" in refused(api.post("/v1/media/play", json=body | {"player": "../x"}))


def test_nothing_is_started_that_a_member_may_not_see(jellyfin, serve):
    body = {"item": "Night Harbour", "player": "tv1", "members": ["Ada", "Kit"]}
    assert "blocked" in refused(serve(jellyfin).post("/v1/media/play", json=body))
    assert not jellyfin.writes


def test_a_playlist_is_private_and_takes_nothing_twice(every_server, serve):
    server, api = every_server, serve(every_server)
    for items, members in [
        (["tt9000001"], ["Kit", "Ada"]),
        (["tt9000001", "Moth Club"], ["Ada", "Kit"]),
    ]:
        ok(api.post("/v1/media/playlist", json={"name": "Us", "items": items, "members": members}))
    (playlist,) = server.playlists.values()
    assert (playlist["Name"], playlist["IsPublic"]) == ("Settee: Us", False)
    assert playlist["Ids"] == [server_id(server, 1), server_id(server, 7, 1)]


def test_a_failing_server_shows_phones_neither_its_address_nor_its_key(jellyfin, serve, caplog):
    caplog.set_level(logging.DEBUG)
    api = serve(jellyfin)
    url = api.app.state.service.media.poster_url("tt9000001")
    for status in (200, 401, 500):
        jellyfin.fault = lambda *_, status=status: (status, f"<script>{KEY}</script>".encode(), {})
        for reply in (api.get(url, headers={"Accept": "text/html"}), api.get("/v1/media/players")):
            assert reply.status_code == 502
            assert KEY not in reply.text and jellyfin.url not in reply.text
    assert jellyfin.url in caplog.text and KEY not in caplog.text


def test_posters_outlast_the_folder(jellyfin, serve):
    api = serve(jellyfin)
    Path("home").rename("moved")
    assert api.get("/v1/media/poster", params={"item": "Paper Moons"}).content.startswith(JPEG)


def test_a_failed_sync_or_reload_is_tried_again(jellyfin, caplog):
    connect("jellyfin", jellyfin.url, "home", ages={})
    schedule, reloads = SyncSchedule([Path("home")], every=1e-9), []
    schedule.tick(lambda: reloads.append("for nothing"))
    jellyfin.save(Title(9, "New Leaf"))
    jellyfin.fault = lambda *_: (500, b"", {})
    schedule.tick(lambda: reloads.append("for nothing"))
    assert "served as it was" in caplog.text
    jellyfin.fault = None
    with pytest.raises(ZeroDivisionError):
        schedule.tick(lambda: 1 / 0)
    for _ in range(2):
        schedule.tick(lambda: reloads.append(len(settee.read("home").items)))
    assert reloads == [9]
    jellyfin.people.append(Person("Pip"))
    schedule.tick(lambda: None)
    assert "who is a child, among 'Pip'" in caplog.text


@pytest.mark.slow
def test_settee_serve_keeps_the_library_fresh(jellyfin, films, tmp_path):
    settee.ingest.write_tables(films, "films")
    connect("jellyfin", jellyfin.url, "home", ages={})
    with tools.Server(tmp_path, "films", "home", "--model", "ease", "--sync-every", 1) as served:
        api = served.client
        ok(api.post("/v1/ratings", json=[{"person": "Bo", "item": "tt9000001", "rating": 2}]))
        before = set(picks(api, members=["Bo"]))
        assert len(before) == 6
        del jellyfin.titles[4]
        jellyfin.save(Title(9, "New Leaf", imdb="tt9000009"))
        after = before - {"tt9000004"} | {"tt9000009"}
        eventually(lambda: set(picks(api, members=["Bo"])) == after)
        poster = api.get("/v1/media/poster", params={"item": "New Leaf"}, follow_redirects=True)
        assert poster.content.startswith(JPEG)
        assert KEY not in served.log
    assert not jellyfin.writes
    assert not any(KEY.encode() in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())
