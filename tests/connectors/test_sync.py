"""`settee connect`, against stand-ins whose traffic is checked against the servers' specs."""

import io
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import settee
from settee import SetteeError
from settee.connectors import connect, resync
from tests.connectors import spec
from tests.connectors.conftest import standin
from tests.connectors.standin import Person, State, Title


def sync(server, **options):
    return connect(server.kind, server.url, "home", **{"ages": {}} | options)


def titled(table, column=None):
    """A table of the folder as {(person, title)}, or as {(person, title): column}."""
    data = settee.read("home")
    rows = data.table(table).join(data.catalogue.select("item", "title"), "item")
    pairs = list(rows.select("person", "title").iter_rows())
    return dict(zip(pairs, rows[column], strict=True)) if column else set(pairs)


def offered(*members):
    picks = settee.fit(settee.read("home"), model="popular").recommend(members, k=20)
    return {pick.title for pick in picks}


def test_the_folder_has_the_facts_and_only_finished_items_are_seen(every_server, cli):
    server = every_server
    run = cli("connect", server.kind, server.url, "--out", "home", "--adults")
    assert "home: 6 films and 2 series; 8 new, 0 gone." in run.out
    data = settee.read("home")
    assert list(data.people) == ["Ada", "Bo", "Kit"]
    harbour = data.catalogue.filter(item="tt9000002").row(0, named=True)
    assert harbour == harbour | {
        "title": "Night Harbour",
        "year": 2021,
        "kind": "film",
        "genres": "Crime",
        "runtime": 131,
        "age_limit": "R",
        "cast": "Ann Actor|Bob Player",
        "directors": "Di Rector",
        "overview": "An invented plot.",
        "public_rating": 7.1,
    }
    assert data.catalogue["imdb"].count() == 6
    assert '=Quote "Me", Twice' in data.catalogue["title"]
    assert titled("ratings", "rating") == {
        ("Ada", "The Amber Ferry"): 9,
        ("Ada", "Our Wedding"): None,
        ("Ada", "Low Tide"): None,
        ("Bo", "Night Harbour"): 10 if server.kind == "jellyfin" else None,
    }
    assert titled("ratings", "time")["Ada", "The Amber Ferry"] == datetime(2024, 1, 10, tzinfo=UTC)
    assert not server.writes


def test_a_child_is_offered_only_what_the_server_shows_them(jellyfin):
    assert sync(jellyfin).people == {"Ada": None, "Bo": None, "Kit": 7}
    assert titled("watchlist") == {("Bo", "Paper Moons")}
    assert offered("Ada", "Kit") == {'=Quote "Me", Twice', "Moth Club"}
    jellyfin.save(jellyfin.titles[5], tags=("spiders",))
    jellyfin.save(jellyfin.titles[4], tags=())
    sync(jellyfin)
    assert offered("Ada", "Kit") == {"Spider Hollow", "Moth Club"}
    jellyfin.people[2].hidden_libraries = ("Films", "Shows", "Private")
    sync(jellyfin)
    assert len(titled("blocked")) == 8


def test_an_account_is_no_member_until_someone_says_whether_it_is_a_childs(server, cli):
    command = "connect", server.kind, server.url, "--out", "home"
    run = cli(*command)
    assert (run.status, Path("home").exists()) == (2, False)
    assert "who is a child, among 'Ada'" in run.err
    assert "Ada (adult), Bo (adult), Kit (age 6)" in cli(*command, "--age", "Kit=6").out
    server.people.append(Person("Pip"))
    assert resync("home").waiting == ["Pip"]
    assert "among 'Pip'" in cli(*command).out
    assert "among 'Pip'" in cli(*command, "--age", "Kit=6").out  # as a nightly script repeats
    assert "Pip" not in settee.read("home").people
    ages = cli(*command, "--age", "Pip=3", "--json").json["people"]
    assert ages == {"Ada": None, "Bo": None, "Kit": 6, "Pip": 3}
    server.people.append(Person("Gran"))
    assert "Gran (adult)" in cli(*command, "--age", "Kit=6", "--adults").out


def test_a_terminal_is_asked_for_each_age_once(jellyfin, cli, monkeypatch):
    def answer(lines):
        keyboard = io.StringIO(lines)
        keyboard.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", keyboard)
        return cli("connect", "jellyfin", jellyfin.url, "--out", "home")

    assert answer("\n").status == 2  # Ctrl-D makes nobody an adult
    assert "Ada (adult), Bo (age 12), Kit (age 7)" in answer("\ntwelve\n12\n\n").out
    assert "Bo (age 12)" in answer("").out


@pytest.mark.parametrize("sources", [("films", "home"), ("home", "films")])
def test_a_library_keeps_its_titles_and_genres_beside_a_catalogue(jellyfin, sources):
    sync(jellyfin)
    titles = ["Amber Ferry, The (Le Bac) (2019)", "Lunes de papier (2023)"]
    films = {"item": [1, 2], "title": titles, "imdb": ["tt9000001", "tt9000003"], "genres": "Drama"}
    Path("films").mkdir()
    pl.DataFrame(films).write_csv("films/items.csv")
    catalogue = settee.read(*sources).catalogue.filter(pl.col("item") < "3")
    assert catalogue["also"][1] == "Lunes de papier"
    assert catalogue["title", "genres"].rows() == [
        ("The Amber Ferry (2019)", "Drama|Family|Adventure"),
        ("Paper Moons (2023)", "Drama|Comedy"),
    ]


def test_ages_and_skipped_libraries_are_remembered(server, cli):
    sync(server)
    command = "connect", server.kind, server.url, "--out", "home"
    assert "Did you mean 'Private'" in cli(*command, "--skip", "Privat").err
    assert "Did you mean 'Kit'" in cli(*command, "--age", "Kitt=6").err
    cli(*command, "--skip", "private", "--age", "Kit=6")
    summary = cli(*command, "--json").json
    assert (summary["changed"], summary["films"], summary["people"]["Kit"]) == (False, 5, 6)
    assert "Our Wedding" not in pl.read_parquet("home/.settee-library.parquet")["title"]
    assert "Our Wedding" not in Path("home/items.csv").read_text()
    assert cli(*command, "--no-skip", "--json").json["films"] == 6


def test_a_second_sync_fetches_what_changed_and_equals_a_full_one(every_server):
    server, now = every_server, datetime.now(UTC).replace(microsecond=0)
    sync(server)
    written, server.requests = Path("home/items.csv").stat().st_ino, []
    assert not sync(server).changed
    assert Path("home/items.csv").stat().st_ino == written
    in_full = [r.query for r in server.requests if "Overview" in r.query.get("fields", "")]
    in_full += [r.query for r in server.requests if "includeGuids" in r.query]
    assert in_full
    assert all(query.keys() & {"minDateLastSaved", "updatedAt>>"} for query in in_full)

    server.save(Title(9, "New Leaf", imdb="tt9000009"))
    server.save(server.titles[3], name="Paper Moons Redux")
    del server.titles[4], server.titles[1]
    server.people[1].states[5] = State(played=True, time=now)
    server.people[0].states[7] = State(episodes=3, time=now)
    summary = sync(server)
    assert (summary.added, summary.removed) == (1, 2)
    assert offered("Bo") == {
        "New Leaf",
        "Paper Moons Redux",
        "Our Wedding",
        "Moth Club",
        "Low Tide",
    }
    ratings = titled("ratings", "rating")
    assert ratings["Ada", "The Amber Ferry"] == 9  # gone, and still learned from
    assert ("Ada", "Moth Club") in ratings
    files = {path: path.read_bytes() for path in Path("home").glob("*.csv")}
    sync(server, full=True)
    assert files == {path: path.read_bytes() for path in Path("home").glob("*.csv")}


def test_two_copies_of_a_film_are_one_item(server):
    server.titles[9] = Title(9, "The Amber Ferry", 2019, imdb="tt9000001")
    sync(server)
    assert "The Amber Ferry" not in offered("Ada")
    del server.titles[1]
    sync(server)
    assert "The Amber Ferry" in offered("Bo")
    assert "The Amber Ferry" not in offered("Ada")


def test_other_folders_are_left_alone(server, films):
    settee.ingest.write_tables(films, "films")
    with pytest.raises(SetteeError, match="in the way"):
        connect(server.kind, server.url, "films")
    sync(server)
    server.server_id = "cellar"
    with pytest.raises(SetteeError, match="another server"):
        sync(server)


@pytest.mark.parametrize("played", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_library_joins_public_ratings_by_id_in_either_order(server, films, cli, played):
    """On Plex, the server's ids are small numbers, as those of the films are."""
    imdb = pl.format("tt{}", pl.col("item").cast(int) + 8999990)
    items = films.catalogue.with_columns(imdb=imdb)
    settee.ingest.write_tables(settee.read(ratings=films.table("ratings"), items=items), "films")
    for person in [] if played else server.people:
        person.states = {}
    sync(server)
    for sources in (("films", "home"), ("home", "films")):
        data = settee.read(*sources)
        assert len(data.items) == len(films.items) + 2
        picks = settee.fit(data, model="popular").recommend(["Bo"], k=20)
        assert len(picks) == 8 - played


def test_the_checks_against_a_spec_can_fail():
    if not (checked := spec.load("jellyfin-12.0.0")):
        pytest.skip("the OpenAPI files are not here; SETTEE_SPECS names their folder")
    checked.check("GET", "/Items", {"sortBy": "SortName"}, None, 200, {"Items": []})
    for query, reply in [({"sortBy": "Size"}, {}), ({"sort": "1"}, {}), ({}, {"Itemz": []})]:
        with pytest.raises((ValueError, KeyError)):
            checked.check("GET", "/Items", query, None, 200, reply)


@pytest.mark.slow
def test_what_has_gone_from_one_library_is_offered_from_another(jellyfin):
    sync(jellyfin)
    with standin("plex-1.2.0") as plex:
        connect("plex", plex.url, "cabin", ages={})
    del jellyfin.titles[1]
    sync(jellyfin)
    for sources in (("home", "cabin"), ("cabin", "home")):
        rec = settee.fit(settee.read(*sources), model="popular")
        assert "tt9000001" in rec.recommend(["Bo"], k=20).items
