import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import settee
from settee import SetteeError
from settee.models import ScoreTable, fit_scorer, stored
from settee.testing import check_model
from tests.models.samples import guest

EXAMPLES = Path(__file__).parents[2] / "examples"
SCORES = {"person": ["Ada", "Ada", "Bo", "Bo"], "item": ["B", "C", "C", "D"]}


@pytest.fixture(scope="module")
def club():
    ratings = {"Ada": {"A": 4}, "Bo": {"A": 2}, "Cy": {"A": 1}}
    return settee.read(ratings, items=pl.DataFrame({"item": list("ABCD")}))


class Plain:
    """A model that is its own scorer, from a function."""

    def __init__(self, score, on_scale=False):
        self.score, self.on_scale = score, on_scale

    def fit(self, data):
        pass


def by_number(profiles, items):
    return [items.tolist()] * len(profiles)


def test_a_model_needs_only_fit_and_score(club):
    check_model(Plain(by_number))
    assert settee.fit(club, model=Plain(by_number)).recommend(["Ada", "Bo"]).items == list("DCB")


def test_the_seed_reaches_a_model_that_takes_one(club):
    class Seeded:
        def fit(self, data, seed=None):
            return Plain(lambda profiles, items: np.full((len(profiles), len(items)), seed))

    assert fit_scorer(Seeded(), club, 7).score(club.profiles).max() == 7


@pytest.mark.parametrize(("on_scale", "filler"), [(False, 1.98), (True, 3)])
def test_nan_ranks_last_or_is_rated_at_the_mean(club, on_scale, filler):
    def score(profiles, items):
        return np.tile(np.array([2, np.nan, 4, -np.inf])[items], (len(profiles), 1))

    scorer = fit_scorer(Plain(score, on_scale), club)
    assert_allclose(scorer.score(club.profiles)[0], [2, filler, 4, filler], atol=0.03)
    assert scorer.score(club.profiles, np.array([1]))[0, 0] == scorer.score(club.profiles)[0, 1]


def test_a_wrong_shape_or_a_missing_method_is_named(club):
    with pytest.raises(SetteeError, match=r"Plain.score must give profiles x items"):
        fit_scorer(Plain(lambda profiles, items: items), club).score(club.profiles)
    with pytest.raises(SetteeError, match=r"score\(profiles, items\)"):
        settee.fit(club, model=Plain(None))


@stored("test-constant")
@dataclass(frozen=True)
class Constant:
    values: np.ndarray

    def fit(self, data):
        return self

    def score(self, profiles, items):
        return np.tile(self.values[items], (len(profiles), 1))


def test_an_outside_scorer_is_saved_only_if_it_is_marked(club, tmp_path):
    settee.fit(club, model=Constant(np.array([0, 1, 3, 2]))).save(tmp_path / "m")
    assert settee.load(tmp_path / "m").recommend(["Ada"]).items == list("CDB")
    with pytest.raises(SetteeError, match="never pickles"):
        settee.fit(club, model=Plain(by_number)).save(tmp_path / "other")


@pytest.mark.parametrize(
    ("score", "complaint"),
    [
        (lambda profiles, items: [range(len(items))] * len(profiles), "depend on `items`"),
        (lambda profiles, items: [items * len(profiles)] * len(profiles), "depend on the batch"),
        (lambda p, items: np.random.default_rng().random((len(p), len(items))), "Two calls"),
    ],
)
def test_check_model_catches_a_broken_contract(score, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_model(Plain(score))


def test_check_model_catches_a_model_that_ignores_its_seed():
    class Unseeded:
        def fit(self, data):
            return Constant(np.random.default_rng().random(len(data.items)))

    with pytest.raises(AssertionError, match="same seed"):
        check_model(Unseeded())


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_score_table_ranks_by_its_scores(club, frame):
    model = ScoreTable(frame({**SCORES, "score": [-1e-05, 300.5, 0.0, -20.0]}))
    check_model(model, club)
    rec = settee.fit(club, model=model)
    assert rec.recommend(["Ada"]).scores[:2] == pytest.approx([300.5, -1e-05])
    assert rec.recommend(["Bo"]).items == list("CDB")


def test_a_table_of_ratings_fills_gaps_with_means(club):
    model = ScoreTable(pl.DataFrame({**SCORES, "score": [5, 4, 1, 2]}), ratings=True)
    scorer = model.fit(club)
    ada, bo = [4.5, 5, 4, 4.5], [1.5, 1.5, 1, 2]
    anyone = np.mean([ada, bo], axis=0)
    assert_allclose(scorer.rate(club.profiles), [ada, bo, anyone])
    assert_allclose(scorer.rate(guest({0: 5}, 4)), [anyone])


def test_a_score_file_works_by_name_and_once_saved(club, tmp_path):
    (tmp_path / "s.csv").write_text("userId;item;score\nAda;B;1e-3\nAda;D;2e-3\nAda;B;0.5\n")
    settee.fit(club, model=f"table:file={tmp_path / 's.csv'}").save(tmp_path / "m")
    (tmp_path / "s.csv").unlink()
    assert settee.load(tmp_path / "m").recommend(["Ada"]).items == list("BDC")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("table", "table:file="),
        ("table:file=nowhere.csv", "nowhere.csv"),
        (ScoreTable({"Adda": {"B": 1}}), "Did you mean 'Ada'"),
        (ScoreTable(pl.DataFrame(SCORES)), "no scores"),
    ],
)
def test_a_bad_score_table_says_what_to_change(club, model, message):
    with pytest.raises(SetteeError, match=message):
        settee.fit(club, model=model)


def test_the_example_of_a_model_of_ones_own_runs(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["own_model"])
    runpy.run_path(str(EXAMPLES / "own_model.py"), run_name="__main__")
    assert "The " in capsys.readouterr().out
