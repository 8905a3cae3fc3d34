"""The default's accuracy on public data, through the public evaluator."""

import numpy as np
import polars as pl
import pytest

import settee
from benchmarks import accuracy
from settee.data import build
from settee.datasets.simulation import simulate
from settee.viewing import derive_ratings

pytestmark = pytest.mark.slow


def test_predicts_what_people_like_next_better_than_trending(public):
    board = accuracy.on_next_ratings(public("ml-latest-small"), ())
    assert board.filter(model="auto")["ndcg_ratio"].item() >= 1.1  # the aim is 1.25


@pytest.mark.parametrize(
    ("name", "ndcg", "disliked", "rmse"),
    [("ml-latest-small", 1.04, 0.65, 0.855), ("movietweetings", 1.10, 0.70, None)],
)
def test_beats_ease_with_fewer_disliked_picks(public, name, ndcg, disliked, rmse):
    boards = pl.concat(accuracy.on_ratings(public(name), seed, ()) for seed in accuracy.SEEDS)
    ours = boards.filter(model="auto")
    assert ours["ndcg_ratio"].mean() >= ndcg
    assert ours["disliked_ratio"].mean() <= disliked
    assert (ours["rmse"] < boards.filter(model="ease")["rmse"]).all()  # biased-mf rates for EASE
    assert rmse is None or ours["rmse"].max() <= rmse


@pytest.mark.parametrize(
    ("name", "metric", "least"),
    [("camra2011", "ndcg", 0.570), ("mafengwo", "ndcg", 0.845), ("weeplaces", "recall", 0.875)],
)
def test_finds_what_real_groups_chose(public, name, metric, least):
    assert accuracy.on_choices(public(name).parent, name, "auto")[metric].item() >= least


def test_a_few_real_choices_beat_the_average_of_known_ratings(public):
    assert accuracy.on_tourism(public("tourism")) > 0.432


def test_a_light_rater_is_not_outvoted_by_a_heavy_one(public):
    heavy, light = accuracy.say_of_heavy_and_light(public("ml-latest-small"))
    assert min(heavy, light) >= 0.7 * max(heavy, light)


def test_leads_the_papers_pipelines_and_habit_on_a_simulated_panel():
    data = build(derive_ratings(simulate(homes=200, seed=5)))
    board = settee.evaluate(data, "tv:unwatched=unknown", models="auto").leaderboard
    others = dict(board["contender", "precision"].rows())
    default, habit = others.pop("default"), others.pop("habit")
    assert default >= 1.3 * max(others.values())
    assert default >= 1.25 * habit


@pytest.mark.parametrize("approach", ["members", "merged", "learned"])
def test_the_shortlist_holds_the_top_ten_on_a_real_catalogue(public, approach):
    rec = settee.fit(settee.read(public("weeplaces")), approach=approach)
    groups = np.random.default_rng(0).choice(list(rec.data.groups), 300, replace=False).tolist()
    exact = rec.recommend_many(groups, k=101).filter(pl.col("rank") <= 10)
    kept = len(exact.join(rec.recommend_many(groups), ["group", "item"])) / len(exact)
    print(f"{approach}: {kept:.1%}")
    assert kept >= 0.95
