import os
import subprocess
import sys

import pytest

from settee.cli import COMMANDS


@pytest.fixture(scope="module")
def folder(films, tmp_path_factory):
    path = tmp_path_factory.mktemp("films")
    films.table("ratings").write_csv(path / "ratings.csv")
    films.table("items").write_csv(path / "items.csv")
    return path


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_an_example(cli, command):
    run = cli(command, "--help")
    assert run.status == 0
    assert f"settee {command}" in run.out.partition("For example")[2]


@pytest.mark.slow
def test_least_misery_on_real_ratings(cli, public):
    run = cli(
        "recommend",
        public("ml-latest-small"),
        "--members",
        "1,2,3",
        "--strategy",
        "least-misery",
        "--json",
    )
    picks = run.json["picks"]
    assert run.json["strategy"] == "least-misery"
    assert [pick["rank"] for pick in picks] == list(range(1, 11))
    assert all(pick["title"].endswith(")") for pick in picks)
    assert all(0.5 <= pick["ratings"][member] <= 5 for pick in picks for member in "123")


def test_a_saved_model_answers_as_the_data_does(cli, folder, tmp_path):
    assert cli("fit", folder, "--out", tmp_path / "m", "--json").json["people"] == 300
    question = ("--members", "1, 2", "-k", 4, "--where", "year>1990", "--weights", "1=2", "--json")
    assert (
        cli("recommend", tmp_path / "m", *question).json == cli("recommend", folder, *question).json
    )


def test_results_go_to_stdout_and_notes_to_stderr(cli, folder, films):
    title = films.catalogue["title"][0]
    run = cli(
        "recommend", folder, "--guest", "Dee:2=5,3=1", "--among", f"{title},2", "--why-not", 2
    )
    assert title in run.out
    assert "Read 12," in run.err
    assert "seen it" in run.out
    assert "Read 12," not in run.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--members", "1,2x", "--model", "popular"], "Unknown person '2x'"),
        ([], "--members"),
        (["--members", "1", "--group", "g"], "--members"),
        (["--members", "1", "-k", "many"], "many"),
        (["--members", "1", "--model", "user-nkk"], "Did you mean 'user-knn'"),
        (["--members", "1", "--model", "als:factor=3"], "Did you mean 'factors'"),
        (["--members", "1", "--model", "als:factors=lots"], "'lots'"),
        (["--members", "1", "--weights", "1=heavy", "--model", "popular"], "name=number"),
        (["--members", "1", "--strategi", "borda"], "--strategy"),
        (["no-such-file.csv", "--members", "1"], "no-such-file.csv"),
    ],
)
def test_bad_input_gives_status_2_and_a_short_message(cli, folder, arguments, message):
    run = cli("recommend", folder, *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err.splitlines()[-1]


def test_a_title_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "club.csv").write_text("Film,Ada,Bo\nUp\x1b]0;x\x07,4,5\nHeat,2,3\n")
    run = cli("decide", tmp_path / "club.csv")
    assert "Up" in run.out
    assert not {"\x1b", "\x07"} & set(run.out)


def test_a_terminal_without_unicode_still_gets_the_picks(tmp_path):
    (tmp_path / "club.csv").write_text("Film,Ada,Bo\n\u4e03\u4eba,4,5\nHeat,2,3\n", "utf-8")
    command = [sys.executable, "-m", "settee", "decide", tmp_path / "club.csv"]
    assert b"Heat" in subprocess.check_output(
        command, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )


def test_help_imports_nothing_heavy():
    script = "import sys, settee.cli; settee.cli.main(['--help']); sys.exit('numpy' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode
        == 0
    )


@pytest.mark.slow
def test_the_demo_says_that_its_data_is_simulated(cli):
    run = cli("demo")
    assert run.status == 0
    assert "simulated" in run.out
    assert "least-misery" in run.out
    assert all(
        pick["reason"] and pick["channel"] for pick in cli("demo", "--json").json["on_air"]["picks"]
    )
