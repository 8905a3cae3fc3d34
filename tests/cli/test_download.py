import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from settee import read
from tests.ingest.checks import SAMPLES, assert_same, write, zipped


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A folder served on loopback in the publishers' place, the paths asked, and its address."""
    folder, asked = tmp_path / "served", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("SETTEE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder, asked, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def download(cli, publisher, tmp_path):
    def run(name, out="films"):
        return cli("download", name, "--out", tmp_path / out, "--mirror", publisher[2])

    return run


@pytest.mark.parametrize(("name", "sample"), [("ml-latest-small", "latest"), ("ml-100k", "100k")])
def test_a_release_is_fetched_once_with_its_terms(download, publisher, tmp_path, name, sample):
    folder, asked, _ = publisher
    zipped(SAMPLES / "movielens" / sample, folder / f"{name}.zip", f"{name}/")
    for out in ("films", "films", "again"):
        run = download(name, out)
        assert (run.status, "Harper & Konstan" in run.err) == (0, True)
        assert_same(read(tmp_path / out), read(SAMPLES / "movielens" / sample))
    assert "GroupLens" in (tmp_path / "films/TERMS.txt").read_text()
    assert asked == [f"/{name}.zip"]


def test_movietweetings_comes_as_two_files(download, publisher, tmp_path):
    write(publisher[0], "ratings.dat", "1::0133093::9::964000000\n")
    write(publisher[0], "movies.dat", "0133093::The Matrix (1999)::Drama\n")
    assert download("movietweetings").status == 0
    assert read(tmp_path / "films").catalogue["imdb"].to_list() == ["tt0133093"]


def test_a_failed_download_leaves_nothing_and_is_not_cached(download, publisher, tmp_path):
    assert "Did you mean 'ml-1m'" in download("ml1m").err
    assert "could not be fetched" in download("ml-1m").err
    write(publisher[0], "ml-1m.zip", "<html>Sign in to the network</html>")
    assert "was not ml-1m" in download("ml-1m").err
    assert not (tmp_path / "films").exists()
    zipped(SAMPLES / "movielens/1m", publisher[0] / "ml-1m.zip", "ml-1m/")
    assert download("ml-1m").status == 0
