import re
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from settee import SetteeError
from settee.data import Tables, build
from settee.service.store import Database
from settee.service.store.database import VERSION_TABLE
from settee.service.store.schema import metadata, state
from tests.service.test_records import rate, ratings
from tests.service.tools import ONLY_SQLITE, Phone, ok, picks, refused, words


def test_the_migrations_build_the_schema_even_when_workers_start_together(database):
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(Database, [database] * 4))
    with opened[0].reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
        assert len(connection.execute(state.select()).all()) == 1
    for each in opened:
        each.close()


def test_a_failed_write_leaves_nothing_and_a_reader_keeps_its_moment(database):
    def revision(connection):
        return connection.scalar(sa.select(state.c.revision))

    with closing(Database(database)) as db:
        with pytest.raises(KeyError), db.writing() as writer:
            writer.execute(state.update().values(revision=5))
            raise KeyError
        with db.reading() as reader:
            assert revision(reader) == 0
            with db.writing() as writer:
                writer.execute(state.update().values(revision=7))
            assert revision(reader) == 0
        assert db.position() == (0, 7)


def test_a_newer_format_is_refused(database):
    with closing(Database(database)) as db, db.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '99'")
    with pytest.raises(SetteeError, match="newer Settee"):
        Database(database)


def test_sqlite_is_private_and_durable(tmp_path):
    with closing(Database("new/a?b#c%.db")) as db, db.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "new").iterdir()}
    assert modes == {0o600}


def test_files_of_others_are_left_as_they_are(tmp_path):
    with closing(sqlite3.connect("theirs.db")) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    Path("notes.txt").write_text("Not a database, but dear to someone.")
    for name, hint in (("theirs.db", "did not make"), ("notes.txt", "not a database")):
        before = Path(name).read_bytes()
        with pytest.raises(SetteeError, match=hint):
            Database(f"sqlite:///{name}")
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("url", ["mysql://a:hunter2@b/c", "sqlite://", "sqlite:///:memory:", "://"])
def test_a_wrong_url_says_what_would_do(url):
    with pytest.raises(SetteeError, match="sqlite:///FILE or postgresql://") as error:
        Database(url)
    assert "hunter2" not in str(error.value)


def test_a_password_is_not_shown(tmp_path):
    with pytest.raises(SetteeError, match="Cannot use the database") as error:
        Database(f"postgres://ada:hunter2@/films?host={tmp_path}&password=hunter2")
    assert "hunter2" not in str(error.value)


def assert_outage(api, take_away, bring_back):
    rate(api, ("Zed", "1", 5))
    phone = Phone(api)
    phone.open()
    take_away()
    refused(api.get("/readyz"), 503)
    refused(api.post("/v1/recommend", json={"members": ["1"]}), 503)
    refused(api.post("/v1/ratings", json=[{"person": "Zed", "item": "2"}]), 503)
    assert phone.client.get(phone.room).status_code == 503
    assert api.get("/healthz").is_success
    bring_back()
    rate(api, ("Zed", "3", 4))
    assert ratings(api, "Zed") == {"1": 5, "3": 4}
    assert phone.see()


@ONLY_SQLITE
def test_a_sqlite_file_that_goes_away_gives_503_until_it_is_back(api, tmp_path):
    file, aside = tmp_path / "test.db", tmp_path / "aside"
    assert_outage(api, lambda: file.rename(aside), lambda: aside.rename(file))


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_postgresql_that_goes_away_gives_503_until_it_is_back(api, database, cluster):
    name = sa.make_url(database).database

    def allow(allowed):
        cluster.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS {allowed}")
        theirs = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        cluster.execute(theirs, [name])

    assert_outage(api, lambda: allow(False), lambda: allow(True))


def copy_to_postgresql(file, url):
    """Build the tables of format 1, and fill them with the rows of a SQLite database."""
    source = sa.create_engine(f"sqlite:///{file}")
    target = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"))
    with source.connect() as rows, target.begin() as connection:
        config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", "settee.service.store:migrations")
        command.upgrade(config, "1")
        (old := sa.MetaData()).reflect(rows)
        for table in old.sorted_tables:
            connection.execute(table.delete())
            for row in rows.execute(table.select()).mappings():
                connection.execute(table.insert(), dict(row))
            if "id" in table.columns:
                connection.execute(sa.select(sa.func.setval(f"{table.name}_id_seq", 1000)))
    source.dispose()
    target.dispose()


def test_a_database_of_format_1_opens_whole(worker, database, tmp_path):
    """Every later version must pass this, with the same file."""
    shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path / "test.db")
    if database.startswith("postgresql"):
        copy_to_postgresql(tmp_path / "test.db", database)
    api = worker(build(Tables({"ratings": pl.DataFrame(FORMAT_1_DATA)})))
    assert ratings(api, "Ada") == {"A": 5, "B": 2, "C": None}
    assert ratings(api, "Dee") == {"A": 4, "E": pytest.approx(1 + 4 * 0.75 * 60 / 81)}  # a view
    refused(api.get("/v1/people/Cy"), 404)
    assert ok(api.get("/v1/people/Dee"))["details"]["age"] == 12
    assert ok(api.get("/v1/groups/home")) == {
        "group": "home",
        "members": ["Ada", "Bo"],
        "history": [{"item": "B", "rating": 4, "time": "2025-03-01T20:00:00Z"}],
    }
    assert api.live.current().data.table("items").filter(item="E")["title"].item() == "Elevenses"
    again = api.post("/v1/groups/home/history", json=FORMAT_1_HISTORY)
    assert ok(again)["changed"] == 0

    phone = Phone(api)
    phone.client.cookies = {"settee": "a" * 43}
    phone.room = re.search(r'href="(/r/[^"]+)"', phone.client.get("/").text)[1]
    assert "Dinner" in words(phone.see("/settings"))
    assert "Tacos Vetoed" in words(phone.see("/you"))
    assert "Pizza Loved it" in words(phone.see("/you"))
    assert re.search(r"Pizza Evening 1 .* Ada 100% Bo 80%", words(phone.see("/weeks")))


@ONLY_SQLITE
@pytest.mark.parametrize("file", ["format-3.db", "format-4.db"])
def test_a_database_of_a_later_format_opens_whole(worker, tmp_path, file):
    """Every later version must pass this, with the same files."""
    shutil.copy(Path(__file__).with_name(file), tmp_path / "test.db")
    api = worker(build(Tables({"ratings": pl.DataFrame(FORMAT_1_DATA)})))
    assert ratings(api, "Ada") == {"A": 5, "B": 2, "News": 5}
    refused(api.get("/v1/people/Cy"), 404)
    details = ok(api.get("/v1/people/Bo"))["details"]
    assert (details["age"], details["weight"]) == (40, 2)
    assert [row["item"] for row in ok(api.get("/v1/groups/Ada+Bo"))["history"]] == ["News"]
    assert picks(api, members=["Ada"], at="2025-03-01 21:30") == ["Quiz"]
    assert set(picks(api, members=["Ada"], hide_seen="none")) == {"A", "B", "News", "Quiz"}
    (problem,) = ok(api.get("/v1/status"))["problems"]
    assert problem["row"]["rating"] == 9
    phone = Phone(api)
    assert "Dinner" in words(phone.client.get("/").text)


FORMAT_1_DATA = {"person": ["Ada", "Bo", "Cy"], "item": ["A", "B", "C"], "rating": [5, 3, 1]}
FORMAT_1_HISTORY = [{"item": "B", "rating": 4, "time": "2025-03-01T20:00:00Z"}]
