"""A faulty server gives a retry or a clear error, leaves the folder whole, and leaks no key."""

import logging
import stat
from pathlib import Path

import pytest

import settee
from settee import SetteeError
from settee.connectors import connect, find_connection, keys, open_server
from tests.connectors.conftest import slow_after_first, standin
from tests.connectors.standin import KEY, Title


def contents(folder="home"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def tidy(folder):
    return {name: content for name, content in contents(folder).items() if name.endswith(".csv")}


def rows_of(reply):
    return reply.get("Items", reply.get("MediaContainer", {}).get("Metadata"))


def is_later_page(request):
    start = request.query.get("startIndex") or request.headers.get("x-plex-container-start", "0")
    return start != "0"


def on_later_pages(fault, times):
    left = iter(range(times))

    def apply(request, status, reply):
        return fault(reply) if is_later_page(request) and next(left, None) is not None else None

    return apply


def emptied(reply):
    rows_of(reply).clear()


def without_ids(reply):
    for row in rows_of(reply):
        row.pop("Id", None), row.pop("ratingKey", None)


ECHO = f"Your header was {KEY}".encode()
PASSING = {
    "empty page": (emptied, "pages empty"),
    "429": (lambda _: (429, ECHO, {"Retry-After": 0}), "answered 429"),
    "500": (lambda _: (500, ECHO, {}), "answered 500"),
    "503": (lambda _: (503, ECHO, {}), "answered 503"),
    "hang": (lambda _: "hang", "did not answer within 0.3 s"),
    "cut off": (lambda _: "cut", "broke off"),
}
LASTING = {
    "401": (lambda _: (401, ECHO, {}), "refused the key"),
    "a web page": (lambda _: (200, ECHO, {}), "not the expected JSON"),
    "no list": (lambda _: (200, {}, {}), "Field required"),
    "no ids": (without_ids, "Id: Field required|without its key"),
}


@pytest.mark.parametrize("name", slow_after_first(*PASSING))
def test_a_passing_fault_is_retried(server, name):
    connect(server.kind, server.url, "clean", ages={})
    server.fault = on_later_pages(PASSING[name][0], 1)
    connect(server.kind, server.url, "home", ages={}, timeout=0.3 if name == "hang" else None)
    assert tidy("home") == tidy("clean")


@pytest.mark.parametrize("name", PASSING | LASTING)
def test_a_lasting_fault_is_named_and_leaves_the_folder_whole(server, name, caplog):
    caplog.set_level(logging.DEBUG)
    fault, message = (PASSING | LASTING)[name]
    connect(server.kind, server.url, "home", ages={})
    before, server.fault = contents(), on_later_pages(fault, 99)
    server.save(Title(9, "New Leaf"))
    with pytest.raises(SetteeError, match=message) as raised:
        connect(
            server.kind,
            server.url,
            "home",
            ages={},
            full=True,
            timeout=0.3 if name == "hang" else None,
        )
    assert contents() == before
    assert [path.name for path in Path().iterdir()] == ["home"]
    assert KEY not in f"{raised.value} {raised.value.__cause__} {caplog.text}"


def test_short_pages_lose_nothing(server):
    connect(server.kind, server.url, "clean", ages={})
    server.page_limit = 2
    connect(server.kind, server.url, "home", ages={})
    assert tidy("home") == tidy("clean")


def test_plex_may_leave_out_the_total():
    with standin("plex-1.2.0") as plex:
        connect("plex", plex.url, "clean", ages={})
        plex.page_limit = 2
        plex.fault = lambda request, status, reply: reply["MediaContainer"].pop("totalSize", None)
        connect("plex", plex.url, "home", ages={})
    assert tidy("home") == tidy("clean")


def test_a_removal_and_an_addition_between_pages_skip_nothing(server):
    def swap(request, status, reply):
        if isinstance(reply, dict) and rows_of(reply) and server.titles.pop(1, None):
            server.save(Title(9, "New Leaf"))

    server.fault = swap
    connect(server.kind, server.url, "home", ages={})
    titles = set(settee.read("home").catalogue["title"])
    assert titles == {title.name for title in server.titles.values()}


def test_missing_facts_are_left_empty(server):
    def strip(request, status, reply):
        for row in (rows_of(reply) if isinstance(reply, dict) else None) or ():
            if "Overview" in row or "summary" in row:
                for name in row.keys() - {"Id", "Name", "ratingKey", "title"}:
                    del row[name]

    server.fault = strip
    connect(server.kind, server.url, "home", ages={})
    catalogue = settee.read("home").catalogue
    assert (len(catalogue), "runtime" in catalogue) == (8, False)


def test_an_empty_library_does_not_empty_the_folder(server):
    connect(server.kind, server.url, "home", ages={})
    before = contents()
    server.titles.clear()
    with pytest.raises(SetteeError, match="lists no films"):
        connect(server.kind, server.url, "home", ages={})
    assert contents() == before


def test_the_key_follows_no_redirect_and_no_proxy(server, monkeypatch):
    with standin("plex-1.2.0") as other:
        monkeypatch.setenv("http_proxy", other.url)
        server.fault = lambda *_: (302, b"", {"Location": f"{other.url}/in?key={KEY}"})
        with pytest.raises(SetteeError, match=f"redirects to {other.url}. ") as raised:
            connect(server.kind, server.url, "home", ages={})
    assert not other.requests
    assert KEY not in str(raised.value)


def test_a_stopped_server_is_named():
    with standin("plex-1.2.0") as server:
        pass
    with pytest.raises(SetteeError, match="cannot be reached"):
        connect("plex", server.url, "home", ages={})


def test_a_key_in_the_wrong_place_is_not_shown(jellyfin, cli, monkeypatch):
    for url in (f"{jellyfin.url}?api_key={KEY}", jellyfin.url.replace("//", f"//a:{KEY}@")):
        run = cli("connect", "jellyfin", url, "--out", "home")
        assert (run.status, KEY in run.err) == (2, False)
    monkeypatch.setenv("SETTEE_JELLYFIN_KEY", f'"{KEY}"')
    run = cli("connect", "jellyfin", jellyfin.url, "--out", "home")
    assert (run.status, KEY in run.err, jellyfin.requests) == (2, False, [])


def test_a_typed_key_is_stored_for_its_owner_and_nowhere_else(server, cli, monkeypatch, tmp_path):
    monkeypatch.delenv(keys.key_variable(server.kind))
    command = "connect", server.kind, server.url, "--out", "home", "--adults"
    assert f"Set {keys.key_variable(server.kind)}" in cli(*command).err
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    typed = iter(["mistyped", KEY])
    monkeypatch.setattr("settee.cli.connect.getpass", lambda prompt: next(typed))
    runs = [cli(*command), cli(*command), cli(*command)]
    runs.append(cli("fit", "home", "--model", "popular", "--out", "saved"))
    assert [run.status for run in runs] == [2, 0, 0, 0]
    assert KEY not in str(runs)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    (stored,) = (path for path in files if KEY.encode() in path.read_bytes())
    assert stored.is_relative_to(tmp_path / "config")
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600


def test_a_folder_cannot_send_the_key_to_another_address(jellyfin):
    connect("jellyfin", jellyfin.url, "home", ages={})
    connection = find_connection(Path("home"))
    assert open_server(connection, 1).identify()
    with pytest.raises(SetteeError, match="not here"):
        open_server(connection.model_copy(update={"address": f"{jellyfin.url}/other"}), 1)
