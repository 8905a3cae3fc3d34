import csv

import polars as pl
import pytest

from settee import SetteeError, read
from settee.datasets.simulation import simulate
from settee.ingest import csv_text, write_tables
from tests.ingest.checks import SAMPLES, assert_same, rated, write

FILMS, THUMBS = SAMPLES / "movielens/latest", SAMPLES / "netflix/Ratings.csv"
ME, PARTNER = f"me={SAMPLES / 'letterboxd'}", f"partner={SAMPLES / 'imdb/ratings_2024.csv'}"
NETFLIX, TAUTULLI = SAMPLES / "netflix/ViewingActivity.csv", SAMPLES / "tautulli_get_history.json"
BOOKS, GAMES = SAMPLES / "goodreads_library_export.csv", SAMPLES / "bgg_collection.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel") / "log"
    write_tables(simulate(6, 7, 0), folder)
    return folder


@pytest.mark.parametrize(
    "sources",
    [
        [FILMS, ME, PARTNER, THUMBS],
        [ME, PARTNER, NETFLIX],
        [NETFLIX, TAUTULLI],
        [BOOKS, GAMES],
        [SAMPLES / "xmltv_guide.xml"],
        [SAMPLES / "recbole"],
        [SAMPLES / "letterboxd/watched.csv"],
        [SAMPLES / "spreadsheet_wide_eu.csv"],
    ],
    ids=lambda sources: str(sources[-1]).rpartition("/")[2],
)
def test_an_imported_folder_reads_as_the_same_dataset(cli, tmp_path, sources):
    report = cli("import", *sources, "--out", tmp_path / "out", "--json").json
    assert report["read"] == report["kept"] + sum(report["skipped"].values())
    assert_same(read(tmp_path / "out"), read(*sources))


def test_options_travel_with_the_folder(cli, tmp_path):
    options = ["--account", "Ada & Bo=Ada,Bo", "--min-minutes", 43, "--zone", "Asia/Tokyo"]
    assert cli("import", NETFLIX, *options, "--out", tmp_path / "a").status == 0
    direct = read(NETFLIX, accounts={"Ada & Bo": ["Ada", "Bo"]}, min_minutes=43, zone="Asia/Tokyo")
    assert_same(read(tmp_path / "a"), direct)
    cli("import", FILMS, "--scale", "0,100", "--out", tmp_path / "b")
    assert str(read(tmp_path / "b").scale) == "0 to 100"


def test_the_same_log_again_changes_nothing(cli, tmp_path, panel):
    out, log = tmp_path / "out", panel / "views.csv"
    assert cli("import", panel, "--out", out).status == 0
    first = contents(out)
    assert {"ratings.csv", "history.csv", "groups.csv", "views.csv", "guide.csv"} <= set(first)
    assert_same(read(out), read(panel))
    assert "simulated" in str(read(out).report)
    for sources in ([panel], [panel, log], [out, log], [out, panel], [out]):
        assert cli("import", *sources, "--out", out).status == 0
        assert contents(out) == first


@pytest.mark.parametrize("sources", [[FILMS, ME, PARTNER], [ME, NETFLIX], [TAUTULLI]])
def test_the_same_export_again_changes_nothing(cli, tmp_path, sources):
    out = tmp_path / "out"
    cli("import", *sources, "--out", out)
    first = read(out)
    assert cli("import", out, sources[-1], "--out", out).status == 0
    assert_same(read(out), first)


@pytest.mark.parametrize("name", ["notes.txt", "ratings.csv", "aliases.csv"])
def test_files_that_import_did_not_write_are_safe(cli, tmp_path, name):
    out = tmp_path / "out"
    if name != "aliases.csv":
        cli("import", FILMS, "--out", out)
    write(out, name, "mine")
    before = contents(out)
    run = cli("import", ME, "--out", out)
    assert (run.status, name in run.err, contents(out)) == (2, True, before)


def test_a_second_import_drops_nobody(cli, tmp_path):
    out = tmp_path / "out"
    cli("import", ME, "--out", out)
    before, mine = contents(out), len(rated(read(out), "me"))
    run = cli("import", PARTNER, "--out", out)
    assert (run.status, contents(out)) == (2, before)
    assert all(words in " ".join(run.err.split()) for words in ("'me'", "source too", "delete"))
    for sources in ([ME], [out, PARTNER], [PARTNER, ME]):
        assert cli("import", *sources, "--out", out).status == 0
        assert len(rated(read(out), "me")) == mine


def log(folder, name, *rows):
    return write(folder, name, "\n".join(["person,start,end,household,series", *rows]))


def test_a_second_import_drops_no_week_of_a_log(cli, tmp_path):
    out = tmp_path / "out"
    first, second = (
        log(tmp_path, f"{day}.csv", f"Ada,2025-01-{day} 20:00,2025-01-{day} 21:00,h,Up")
        for day in (13, 20)
    )
    assert cli("import", first, "--out", out).status == 0
    before, run = contents(out), cli("import", second, "--out", out)
    assert (run.status, contents(out)) == (2, before)
    assert "views from 2025-01-13 to 2025-01-13" in " ".join(run.err.split())
    for more in ([first, "--zone", "Asia/Tokyo"], [out, second]):
        assert cli("import", *more, "--out", out).status == 0
    assert len(read(out).table("views")) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_later_logs_are_read_in_the_zone_of_the_folder(cli, tmp_path, order):
    first, second = (
        log(tmp_path, f"{who}.csv", f"{who},2025-01-06 21:00,2025-01-06 22:00,h,Up")
        for who in ("Ada", "Bo")
    )
    cli("import", first, "--zone", "Europe/Berlin", "--out", tmp_path / "out")
    data = read(*[tmp_path / "out", second][::order])
    assert data.table("views")["start"].dt.hour().to_list() == [20, 20]
    assert list(data.groups) == ["Ada+Bo"]


def test_a_corrected_guide_replaces_the_cancelled_programme(tmp_path):
    slot = '<programme start="20250106210000" stop="20250106220000" channel="1">'
    files = [
        write(tmp_path, f"g/{n}.xml", f"<tv>{slot}<title>{title}</title></programme></tv>")
        for n, title in enumerate(["News", "Election"])
    ]
    for data in (read(*files), read(tmp_path / "g")):
        assert data.table("guide")["series"].to_list() == ["Election"]
        assert (data.report.read, data.report.kept) == (2, 1)
    rows = "Ada,2025-01-06 20:50,2025-01-06 22:00,h,1\nBo,2025-01-06 21:10,2025-01-06 22:00,h,1"
    views = write(tmp_path, "v.csv", f"person,start,end,household,channel\n{rows}")
    write_tables(read(views, files[0]), tmp_path / "out")
    corrected, right = read(tmp_path / "out", files[1]), read(views, files[1])
    assert set(rated(right)) == {("Ada", "Election"), ("Bo", "Election")}
    for name in ("ratings", "history"):
        assert corrected.table(name).equals(right.table(name))


def test_newer_files_and_new_accounts_may_be_imported_again(cli, tmp_path):
    for rows in ("Up,4,3\nElf,1,1", "Up,5,"):
        club = write(tmp_path, "club.csv", f"Film,@ada,007\n{rows}")
        assert cli("import", club, "--out", tmp_path / "a").status == 0
    assert rated(read(tmp_path / "a")) == {("@ada", "Up"): 5}
    for options in ([], ["--account", "Ada & Bo=Ada,Bo"]):
        assert cli("import", NETFLIX, *options, "--out", tmp_path / "b").status == 0


def test_a_failed_import_leaves_the_earlier_one(cli, tmp_path, monkeypatch):
    cli("import", FILMS, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_csv", full)
    run = cli("import", FILMS, ME, "--out", tmp_path / "out")
    assert (run.status, "No space" in run.err) == (2, True)
    assert (contents(tmp_path / "out"), len(list(tmp_path.iterdir()))) == (before, 1)


def test_corrections_to_the_alias_file_survive(cli, tmp_path):
    out = tmp_path / "out"
    assert "aliases.csv" in cli("import", ME, THUMBS, "--out", out).err
    answer = "title,year,item,why\nHarbour,,Harbour (1961),asked Bo\n"
    write(out, "aliases.csv", answer)
    for _ in range(2):
        assert cli("import", ME, THUMBS, "--out", out).status == 0
        assert rated(read(out), "Bo") == {"Harbour (1961)": 1}
        assert (out / "aliases.csv").read_text() == answer


def test_nothing_private_is_kept(cli, tmp_path):
    jellyfin = SAMPLES / "PlaybackReportingBackup-20240307-030000.tsv"
    cli("import", NETFLIX, TAUTULLI, jellyfin, BOOKS, GAMES, "--out", tmp_path / "out")
    written = b"".join(contents(tmp_path / "out").values())
    assert b"Canal Barons" in written
    for private in (b"192.0.2", b"Roku", b"Smart TV", b"Lounge", b"Firefox", b"Slow start"):
        assert private not in written


def test_text_stays_text_and_reads_back_unchanged(tmp_path):
    names = ["=1+1", "+x", "-5", "@a", "\tb", "'=c", "'71", 'd,"e"\nf', "007", "NA", "-", "a;b"]
    frame = pl.DataFrame({"person": names, "item": names, "rating": -1.5})
    data = read(frame, items=frame.select("item", title="person", **{"=note": "person"}))
    write_tables(data, tmp_path / "out")
    assert_same(read(tmp_path / "out"), data)
    written = (tmp_path / "out/items.csv").read_text() + csv_text(frame.drop("rating"))
    cells = [cell for row in csv.reader(written.splitlines(keepends=True)) for cell in row]
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)
    assert ",-1.5" in csv_text(frame)


def test_a_damaged_or_newer_manifest(tmp_path):
    write_tables(read(FILMS), tmp_path / "out")
    for text in ("{", "[]", '{"format": 2}', '{"format": 1, "scale": 3}'):
        write(tmp_path, "out/settee-data.json", text)
        with pytest.raises(SetteeError, match=r"newer Settee|scale"):
            read(tmp_path / "out")


def test_three_friends_get_a_film(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    friend = f"friend={SAMPLES / 'netflix/NetflixViewingHistory_us.csv'}"
    extra = write(tmp_path, "more.csv", "item,title\n9010,Winter Bees (2001)\n")
    run = cli(
        "recommend", FILMS, extra, ME, PARTNER, friend, "--members", "me,partner,friend", "--json"
    )
    assert {pick["item"] for pick in run.json["picks"]} == {"9010", "Untitled Lighthouse Project"}
    assert "friend: 0 rated, 2 more seen" in run.err
