import time

import numpy as np
import polars as pl
import pytest

import settee
from settee import SetteeError, batch
from tests.cluster import cluster, kill, start


def parts(out):
    return sorted(out.glob("*.parquet"))


def picks(out):
    return pl.read_parquet(out).sort("group", "rank")


def wait_for_a_part(out, process):
    while not parts(out):
        assert process.poll() is None
        time.sleep(0.005)


@pytest.fixture(scope="module")
def model(films, tmp_path_factory):
    path = tmp_path_factory.mktemp("batch") / "films.settee"
    settee.fit(films, model="ease").save(path)
    return path


def write_groups(path, count):
    """Pairs, with the rows shuffled so that no group's rows are adjacent."""
    rng = np.random.default_rng(0)
    first = rng.integers(300, size=count)
    people = np.concatenate([first, (first + rng.integers(1, 300, count)) % 300]) + 1
    rows = pl.DataFrame({"group": np.tile(np.arange(count), 2), "person": people}).cast(pl.String)
    rows = rows.sample(fraction=1, shuffle=True, seed=0)
    rows.write_csv(path)
    return rows


def test_parts_hold_what_recommend_many_gives_and_bad_groups_are_listed(model, tmp_path, cli):
    rows = write_groups(tmp_path / "groups.csv", 9_000)
    with (tmp_path / "groups.csv").open("a") as file:
        file.write("=bad,nobody\n")
    out = tmp_path / "out"
    run = cli("batch", model, "--groups", tmp_path / "groups.csv", "--out", out, "-k", 2, "--json")
    assert (run.json["groups"], run.json["bad_groups"], run.json["parts"]) == (9_000, 1, 3)
    expected = settee.load(model).recommend_many(rows, k=2).sort("group", "rank")
    assert picks(out).drop("score").equals(expected.drop("score"))
    assert picks(out)["score"].to_numpy() == pytest.approx(expected["score"].to_numpy(), abs=1e-4)
    assert run.json["causes"] == {"=bad": "Unknown person 'nobody'."}
    assert "'=bad': Unknown person 'nobody'" in run.err
    assert (out / batch.FINISHED).exists()


def test_a_job_with_no_good_group_fails_and_can_be_mended(model, tmp_path):
    groups, out = tmp_path / "groups.csv", tmp_path / "out"
    groups.write_text("group;person\n007;nobody\n")
    with pytest.raises(SetteeError, match="Group '007': Unknown person 'nobody'"):
        batch.run(model, groups, out)
    groups.write_text("group;person\n007;1\n")
    assert str(batch.run(model, groups, out, 1)) == f"{out}: picks for 1 group in 1 part."
    assert picks(out)["group"].to_list() == ["007"]


def test_a_group_with_nothing_to_pick_is_listed(model, films, tmp_path):
    rows = films.table("ratings")
    seen = rows.filter(person="1")["item"][0]
    other = next(name for name in films.people if rows.filter(person=name, item=seen).is_empty())
    (tmp_path / "groups.csv").write_text(f"group,person\nsated,1\nkeen,{other}\n")
    summary = batch.run(model, tmp_path / "groups.csv", tmp_path / "out", among=[seen])
    assert (summary.groups, picks(tmp_path / "out")["group"].to_list()) == (1, ["keen"])
    assert summary.causes["sated"].startswith("Nothing is left to pick")


def test_a_killed_run_resumes_without_losing_or_repeating_a_group(model, tmp_path):
    groups, out = tmp_path / "groups.csv", tmp_path / "out"
    write_groups(groups, 40_000)
    process = start(
        "settee",
        "batch",
        model,
        "--groups",
        groups,
        "--out",
        out,
        "-k",
        1,
        "--strategy",
        "least-misery",
    )
    wait_for_a_part(out, process)
    kill(process)
    finished = {part: part.stat().st_mtime_ns for part in parts(out)}
    summary = batch.run(model, groups, out, 1, strategy="least-misery")
    assert 0 < summary.parts_resumed == len(finished) < summary.parts
    assert finished == {part: part.stat().st_mtime_ns for part in finished}
    assert picks(out)["group"].to_list() == sorted(map(str, range(40_000)))


def test_another_job_or_another_persons_folder_is_left_alone(model, tmp_path):
    groups, out = tmp_path / "groups.csv", tmp_path / "out"
    write_groups(groups, 10)
    batch.run(model, groups, out)
    before = picks(out)
    with pytest.raises(SetteeError, match="other options"):
        batch.run(model, groups, out, k=3)
    write_groups(groups, 11)
    with pytest.raises(SetteeError, match="input that has changed"):
        batch.run(model, groups, out)
    with pytest.raises(SetteeError, match="did not write"):
        batch.run(model, groups, tmp_path)
    assert picks(out).equals(before)


def test_a_wrong_option_fails_before_anything_is_written(model, tmp_path):
    write_groups(tmp_path / "groups.csv", 10)
    with pytest.raises(SetteeError, match="Did you mean 'borda'"):
        batch.run(model, tmp_path / "groups.csv", tmp_path / "out", strategy="boarda")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_cluster_gives_the_local_output_even_when_a_worker_is_killed(model, tmp_path):
    groups, local, remote = (tmp_path / name for name in ("groups.csv", "local", "remote"))
    write_groups(groups, 100_000)
    summary = batch.run(model, groups, local)
    with cluster(workers=2) as (address, workers):
        process = start(
            "settee", "batch", model, "--groups", groups, "--out", remote, "--scheduler", address
        )
        wait_for_a_part(remote, process)
        kill(workers[0])
        assert len(parts(remote)) < summary.parts
        assert process.wait(timeout=120) == 0
    assert picks(remote).equals(picks(local))
