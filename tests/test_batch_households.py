"""Batches over people whom the model does not hold, and what a killed command leaves behind."""

import gc
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import settee
from settee import SetteeError, batch
from settee.batch import households
from settee.data import Tables, extend
from settee.datasets.simulation import simulate
from settee.support import executor
from settee.viewing import add_views
from tests.cluster import cluster, kill, start
from tests.test_batch import picks, wait_for_a_part, write_groups


@pytest.fixture(scope="module")
def split(films, tmp_path_factory):
    """A model of people 1 to 150, and the ratings of the rest in households of three."""
    rows, number = films.table("ratings"), pl.col("person").cast(int)
    model = tmp_path_factory.mktemp("households") / "model"
    sample = settee.read(ratings=rows.filter(number <= 150), items=films.catalogue)
    settee.fit(sample, model="ease").save(model)
    return model, rows.filter(number > 150).with_columns(household=(number - 1) // 3)


def write_parts(rows, folder, count):
    folder.mkdir()
    for (number,), part in rows.group_by(pl.col("household").hash() % count):
        part.write_parquet(folder / f"{number}.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def members(rows):
    return rows.select("person", group=pl.col("household").cast(str)).unique(maintain_order=True)


def assert_same(out, expected):
    expected = expected.sort("group", "rank")
    assert picks(out).drop("score").equals(expected.drop("score"))
    assert picks(out)["score"].to_numpy() == pytest.approx(expected["score"].to_numpy(), rel=1e-3)


@pytest.mark.parametrize("layout", [1, pytest.param("hive", marks=pytest.mark.slow)])
def test_shards_give_what_one_process_with_everyone_gives(
    split, tmp_path, monkeypatch, cli, layout
):
    model, rows = split
    monkeypatch.setattr(households, "SHARD_ROWS", 2_000)
    strays = rows.head(2).with_columns(item=pl.lit("unheard of"))
    if layout == "hive":
        for (name,), own in pl.concat([rows, strays]).group_by("household"):
            path = tmp_path / f"in/household={name}/0.parquet"
            own.drop("household").write_parquet(path, mkdir=True)
    else:
        write_parts(pl.concat([rows, strays]), tmp_path / "in", layout)
    command = "batch", model, "--households", tmp_path / "in", "--out", tmp_path / "out", "--json"
    summary = cli(*command).json
    assert (summary["groups"], summary["rows_skipped"], summary["parts"] > 2) == (50, 2, True)
    rec = settee.load(model)
    everyone = rec.with_data(extend(rec.data, Tables({"ratings": rows})))
    assert_same(tmp_path / "out", everyone.recommend_many(members(rows)))
    assert cli(*command).json["parts_resumed"] == summary["parts"]


def test_logs_are_read_against_the_models_guide_and_children_stay_safe(tmp_path, monkeypatch):
    panel = simulate(24, 14)
    views = panel["views"].join(panel["people"].select("person", "age"), "person")
    is_sampled = pl.col("household").str.slice(5).cast(int) <= 12
    sample = settee.read(views=views.filter(is_sampled), guide=panel["guide"], items=panel["items"])
    rec, rest = settee.fit(sample, model="ease"), views.filter(~is_sampled)
    rec.save(tmp_path / "model")
    monkeypatch.setattr(households, "SHARD_ROWS", len(rest) // 2)
    naive = rest.with_columns(pl.col("start", "end").dt.replace_time_zone(None))
    source = write_parts(naive, tmp_path / "in", 3)
    assert batch.run_households(tmp_path / "model", source, tmp_path / "out", 50).parts > 1
    people = rest.select("person", "age").unique()
    everyone = rec.with_data(add_views(rec.data, Tables({"views": rest, "people": people})))
    assert_same(tmp_path / "out", everyone.recommend_many(members(rest), 50))
    youngest = rest.group_by(group="household").agg(pl.min("age"))
    offered = picks(tmp_path / "out").join(youngest, "group").join(panel["items"], "item")
    assert offered["age"].min() < offered["age_limit"].max()
    assert (offered["age"] >= offered["age_limit"]).all()


def test_views_that_cannot_be_used_are_counted_and_never_pass_for_a_household(tmp_path):
    panel, model = simulate(3, 7), tmp_path / "model"
    settee.fit(settee.read(panel), model="popular").save(model)
    views, row = panel["views"], pl.int_range(pl.len())
    spoilt = views.with_columns(
        channel=pl.when(row > 1).then("channel").otherwise(pl.lit("Unlisted")),
        end=pl.when(row != 2).then("end"),
        episode=pl.when(row == 3).then(pl.lit("A film that the model lacks")),
    )
    spoilt.write_parquet(tmp_path / "spoilt")
    assert batch.run_households(model, tmp_path / "spoilt", tmp_path / "a").rows_skipped == 4
    views.with_columns(channel=pl.lit("ALDER")).write_parquet(tmp_path / "renamed")
    with pytest.raises(SetteeError, match=r"No row .* Is 'ALDER' the guide's 'Alder'"):
        batch.run_households(model, tmp_path / "renamed", tmp_path / "b")


def test_groups_that_are_left_out_are_summed_up_by_cause():
    causes = {f"g{n}": "Nothing is on." if n > 24 else f"Unknown person {n}." for n in range(1000)}
    lines = batch.Summary("out", 1, len(causes), 1, 0, causes).describe_causes()
    assert lines[0] == "Left out 'g25', 'g26', 'g27' and 972 more: Nothing is on."
    assert (len(lines), lines[-1]) == (21, "--json also lists 6 other causes.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop("household"), "b.parquet needs the column household"),
        (lambda rows: rows.with_columns(rating=99), "b.parquet.*99"),
        (lambda rows: rows, r"household '\d+' has rows in two parts"),
    ],
)
def test_bad_parts_are_named_and_never_pass_for_finished(
    split, tmp_path, monkeypatch, spoil, message
):
    model, rows = split
    monkeypatch.setattr(households, "SHARD_ROWS", len(rows))
    rows.write_parquet(tmp_path / "in/a.parquet", mkdir=True)
    spoil(rows).write_parquet(tmp_path / "in/b.parquet")
    with pytest.raises(SetteeError, match=message):
        batch.run_households(model, tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out" / batch.FINISHED).exists()


def eventually(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_a_cluster_scores_shards_keeps_no_model_and_is_not_awaited_for_ever(
    split, tmp_path, monkeypatch, caplog
):
    from distributed import Client

    model, rows = split
    source = write_parts(rows, tmp_path / "in", 2)
    batch.run_households(model, source, tmp_path / "local")
    write_groups(tmp_path / "groups.csv", 100_000)
    with cluster(workers=1) as (address, workers), Client(address, set_as_default=False) as client:

        def plugins():
            names = client.run_on_scheduler(
                lambda dask_scheduler: list(dask_scheduler.worker_plugins)
            )
            held = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
            return [name for each in (names, *held) for name in each if "settee" in name]

        def datasets_held():
            return sum(type(each).__name__ == "Dataset" for each in gc.get_objects())

        batch.run_households(model, source, tmp_path / "remote", scheduler=address)
        assert picks(tmp_path / "remote").equals(picks(tmp_path / "local"))
        assert not any(client.run(datasets_held).values())
        options = "--groups", tmp_path / "groups.csv", "--out", tmp_path / "killed"
        process = start("settee", "batch", model, *options, "--scheduler", address)
        wait_for_a_part(tmp_path / "killed", process)
        assert len(plugins()) == 2
        kill(process)
        eventually(lambda: not plugins())

        kill(workers[0])
        eventually(lambda: not client.nthreads())
        monkeypatch.setattr(executor, "_NO_WORKER_SECONDS", 1)
        with pytest.raises(SetteeError, match="no workers"):
            batch.run_households(model, source, tmp_path / "none", scheduler=address)
        assert "Waiting 1 s" in caplog.text


@pytest.mark.slow
def test_losing_the_scheduler_is_a_clear_error(split, tmp_path):
    write_groups(tmp_path / "groups.csv", 100_000)
    with cluster(workers=1) as (address, (_, scheduler)), ThreadPoolExecutor() as pool:
        files = split[0], tmp_path / "groups.csv", tmp_path / "out"
        job = pool.submit(batch.run, *files, scheduler=address)
        eventually(lambda: any(tmp_path.glob("out/part-*")))
        kill(scheduler)
        with pytest.raises(SetteeError, match="Run this again"):
            job.result(timeout=100)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_import_leaves_no_scratch_folder_for_long(tmp_path, monkeypatch, cli, number):
    monkeypatch.chdir(tmp_path)
    Path("club.csv").write_text("person,item,rating\nAda,Up,4\n")
    script = (
        "import os, sys, settee.support.files as files, settee.cli as cli\n"
        f"files._sync = lambda path: os.kill(os.getpid(), {int(number)})\n"
        "cli.main(['import', 'club.csv', '--out', 'tidy'])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    if number == signal.SIGKILL:  # nothing can run then, so the next write tidies up
        assert list(Path().glob(".*.partial"))
        assert cli("import", "club.csv", "--out", "tidy").status == 0
    assert not list(Path().glob(".*.partial"))
