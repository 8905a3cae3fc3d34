import pytest

from settee.strategies import LONG_TERM, STRATEGIES


@pytest.fixture
def club(tmp_path):
    path = tmp_path / "club.csv"
    path.write_text('Film,Ada,Bo,Cy\nHeat,5,2,5\n"Matrix, The",4,,3\nUp,3,4,4\nAlien,5,1,2\n')
    return path


def titles(result):
    return [pick["title"] for pick in result["picks"]]


def test_the_table_goes_to_standard_output_and_notes_to_standard_error(cli, club):
    run = cli("decide", club, "-k", 1, "--strategy", "least-misery", "--why-not", "Heat")
    assert run.status == 0
    assert "1  Up" in run.out
    assert "estimated" in run.err
    assert "estimated" not in run.out
    assert "Heat would be number 3" in run.out


def test_weights_past_and_sequence(cli, club):
    assert titles(cli("decide", club, "-k", 1, "--json").json) == ["Heat"]
    assert titles(cli("decide", club, "-k", 1, "--weights", "Bo=3", "--json").json) == ["Up"]
    later = cli("decide", club, "--past", "Heat", "--past", "Matrix, The", "--json").json
    assert (later["strategy"], titles(later)) == (LONG_TERM, ["Up", "Alien"])
    own = cli("decide", club, "--sequence", "Matrix, The,Alien", "--json").json
    assert titles(own) == ["The Matrix", "Alien"]


def test_all_side_by_side(cli, club):
    rows = {line.split()[0]: line for line in cli("decide", club, "--all").out.splitlines() if line}
    assert rows.keys() >= set(STRATEGIES)
    assert rows["least-misery"].split()[1] == "Up"
    results = cli("decide", club, "--all", "--json").json
    assert {result["strategy"] for result in results} == set(STRATEGIES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--strategy", "boarda"], "'borda'"),
        (["--all", "--strategy", "borda"], "only one"),
        (["--missing", "error"], "'Bo' has not rated"),
        (["--past", "Haet"], "'Heat'"),
        (["--scale", "1,3"], "scale"),
    ],
)
def test_bad_input(cli, club, arguments, message):
    run = cli("decide", club, *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_list_of_strategies(cli):
    listed = {rule["name"]: rule for rule in cli("strategies", "--json").json}
    assert listed.keys() == set(STRATEGIES)
    assert listed["gfar"]["options"] == {"top": 20}
    assert "fairness:turns=snake,ties=others" in cli("strategies").out
    assert "remembers" in cli("strategies", "sdaa").out
    assert cli("strategies", "sdaaa").status == 2


def test_a_scale_may_start_below_zero(cli, club):
    assert cli("decide", club, "--scale", "-10,10", "--json").json["scale"] == [-10, 10]


def test_a_strategy_like_no_other_gets_the_whole_list(cli, club):
    error = cli("decide", club, "--strategy", "veto").err
    assert all(name in error for name in STRATEGIES)
