import gzip
import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from settee import read
from settee.datasets import download as downloads
from settee.support.progress import listening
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
    assert asked == [f"/{name}.zip.md5", f"/{name}.zip"]


def test_movietweetings_comes_as_two_files(download, publisher, tmp_path):
    write(publisher[0], "ratings.dat", "1::0133093::9::964000000\n")
    write(publisher[0], "movies.dat", "0133093::The Matrix (1999)::Drama\n")
    assert download("movietweetings").status == 0
    assert read(tmp_path / "films").catalogue["imdb"].to_list() == ["tt0133093"]


def test_a_failed_download_leaves_nothing_and_is_not_cached(download, publisher, tmp_path):
    assert "Did you mean 'ml-1m'" in download("ml1m").err
    assert "--mirror" in download("ml-1m").err
    write(publisher[0], "ml-1m.zip", "<html>Sign in to the network</html>")
    assert "was not ml-1m" in download("ml-1m").err
    assert not (tmp_path / "films").exists()
    zipped(SAMPLES / "movielens/1m", publisher[0] / "ml-1m.zip", "ml-1m/")
    assert download("ml-1m").status == 0


@pytest.mark.parametrize("form", ["MD5 (ml-1m.zip) = {}\n", "{}  ml-1m.zip\n"])
def test_an_archive_must_match_the_checksum_beside_it(download, publisher, form):
    archive = publisher[0] / "ml-1m.zip"
    zipped(SAMPLES / "movielens/1m", archive, "ml-1m/")
    write(publisher[0], "ml-1m.zip.md5", form.format("0" * 32))
    assert "checksum is wrong" in download("ml-1m").err
    write(publisher[0], "ml-1m.zip.md5", form.format(hashlib.md5(archive.read_bytes()).hexdigest()))
    assert download("ml-1m").status == 0


BASICS = r"""tconst|titleType|primaryTitle|other|isAdult|startYear|endYear|runtimeMinutes|genres
tt0133093|movie|Another Name|Another Name|0|1999|\N|136|Action,Sci-Fi
tt9000001|movie|"Half a Quote|x|0|2026|\N|\N|\N
tt9000002|tvSeries|Moth Club|x|0|2024|2026|22|Family
tt9000003|tvEpisode|Wings|x|0|2024|\N|22|Family
tt9000004|movie|For Adults|x|1|2020|\N|80|Adult
tt9000005|movie|Little Known|x|0|2020|\N|80|Drama
tt9000006|movie|Not Out Yet|x|0|2028|\N|\N|Drama
"""
VOTES = "tconst|averageRating|numVotes\ntt0133093|8.7|2000000\ntt9000005|6.0|12\n" + "".join(
    f"tt900000{number}|7.5|9000\n" for number in range(1, 5)
)


def publish_imdb(folder, basics=BASICS):
    for name, text in (("basics", basics), ("ratings", VOTES)):
        (folder / f"title.{name}.tsv.gz").write_bytes(
            gzip.compress(text.replace("|", "\t").encode())
        )


def test_imdb_gives_the_well_known_films_and_series(download, publisher, tmp_path, monkeypatch):
    monkeypatch.setattr("settee.datasets.imdb._BLOCK_BYTES", 50)
    publish_imdb(publisher[0])
    assert "non-commercial" in download("imdb", "current").err
    columns = "item", "title", "year", "kind", "genres", "runtime", "votes", "public_rating"
    assert read(tmp_path / "current").catalogue.select(columns).rows() == [
        ("tt0133093", "Another Name", 1999, "film", "Action|Sci-Fi", 136, 2_000_000, 8.7),
        ("tt9000001", '"Half a Quote', 2026, "film", None, None, 9000, 7.5),
        ("tt9000002", "Moth Club", 2024, "series", "Family", 22, 9000, 7.5),
    ]
    films = read(SAMPLES / "movielens/latest")
    joined = read(SAMPLES / "movielens/latest", tmp_path / "current")
    assert len(joined.items) == len(films.items) + 2


def test_imdb_reports_its_progress(publisher, tmp_path):
    publish_imdb(publisher[0])
    labels = []
    with listening(lambda steps, label, total: labels.append(label) or steps):
        downloads.download("imdb", tmp_path / "current", publisher[2])
    assert {"Fetching title.basics.tsv.gz", "Reading title.basics.tsv.gz"} < set(labels)


def test_imdb_is_fetched_again_when_damaged_or_a_day_old(download, publisher, tmp_path):
    folder, asked, _ = publisher
    publish_imdb(folder, BASICS.replace("startYear", "year"))
    assert "no column startYear" in download("imdb").err
    publish_imdb(folder)
    basics = folder / "title.basics.tsv.gz"
    basics.write_bytes(basics.read_bytes()[:-20])
    assert "cut short" in download("imdb").err
    publish_imdb(folder)
    assert download("imdb").status == download("imdb").status == 0
    assert len(asked) == 6
    for path in (tmp_path / "cache").rglob("*.gz"):
        os.utime(path, (0, 0))
    assert (download("imdb").status, len(asked)) == (0, 8)
