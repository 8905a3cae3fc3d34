import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Scale
from settee.evaluation.sequence import play
from settee.strategies import LONG_TERM, STRATEGIES, Panel
from settee.strategies.memory import shares
from tests.strategies.tables import EXAMPLES, MASTHOFF

FEW = "divergent:size=3,count=4"


@pytest.mark.parametrize("example", [e for e in EXAMPLES["strategies"] if "rounds" in e])
def test_a_season_gives_the_worked_satisfactions(example):
    ratings = np.array([[list(own.values()) for own in MASTHOFF.values()]], float)
    after = play(Panel.of(ratings, Scale(1, 10)), STRATEGIES.parse(example["strategy"]), 3, 2)
    expected = [list(evening["satisfaction"].values()) for evening in example["rounds"]]
    assert pytest.approx(np.array(expected)) == shares(after)[0].T


def test_the_protocol_equals_asking_evening_after_evening(films):
    members = ["1", "2", "3"]
    data = settee.read(films, groups=pl.DataFrame({"group": "g", "person": members}))
    rec, past = settee.fit(data, model="biased-mf"), []
    fared = []
    for _ in range(4):
        picks = rec.recommend(members, 2, strategy="ltp", past=past)
        candidates = rec.recommend(members, 400, past=past).items
        best = [
            np.sort(rec.predict([who] * len(candidates), candidates))[-2:].sum() for who in members
        ]
        fared.append(
            [sum(picks.ratings[who]) / most for who, most in zip(members, best, strict=True)]
        )
        past.append(picks.items)
    season = np.mean(fared, axis=0)
    report = settee.evaluate(data, "sequence:evenings=4", models="biased-mf", strategies="ltp", k=2)
    found = report.leaderboard.select("worst", "utility", "gap", "evening_gap").row(0)
    expected = season.min(), season.mean(), np.ptp(season), np.ptp(fared, axis=1).mean()
    assert found == pytest.approx(expected, abs=1e-4)


def test_the_report_has_the_plots(films, tmp_path):
    page = tmp_path / "report.html"
    strategies = ["average", LONG_TERM]
    settee.evaluate(films, "sequence:evenings=5", strategies=strategies, groups=FEW, report=page)
    assert "Satisfaction so far" in page.read_text()
    assert "One group under average" in page.read_text()


def test_a_catalogue_that_runs_out_and_a_rule_that_refuses_everything(films):
    strategies = ["average", "average-without-misery:threshold=5"]
    report = settee.evaluate(films, "sequence:evenings=6", strategies=strategies, groups=FEW, k=100)
    utility = dict(report.leaderboard.select("contender", "utility").iter_rows())
    assert 0.5 < utility["average"] <= 1
    assert utility[strategies[1]] < 0.2


@pytest.mark.slow
def test_the_default_halves_the_gap_on_movielens(public):
    report = settee.evaluate(
        public("ml-latest-small"), "sequence", strategies=["average", LONG_TERM]
    )
    board = {row["contender"]: row for row in report.leaderboard.iter_rows(named=True)}
    assert board[LONG_TERM]["gap"] <= 0.5 * board["average"]["gap"]
    assert board[LONG_TERM]["utility"] >= 0.95 * board["average"]["utility"]
