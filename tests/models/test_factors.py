from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import settee
from settee.models import ALS, BiasedMF
from settee.models.linalg import ridge
from tests.models import reference
from tests.models.samples import dataset, datasets, dense, patched_once, strangers

FACTORS, SEEDS = st.integers(1, 12), st.integers(0, 3)


@pytest.fixture(params=["numpy", "kernel"])
def either_solver(request, monkeypatch):
    """With the kernel left to converge at every sweep, so that it can match exact solves."""
    monkeypatch.setattr(ridge, "_WORTH_COMPILING", 10**9 if request.param == "numpy" else -1)
    monkeypatch.setattr(ridge, "QUICK_STEPS", ridge.FINAL_STEPS)


def start(data, width, seed):
    return ridge.initial_factors((len(data.people), len(data.items)), width, seed)[1][:, :width]


@patched_once
@given(datasets(), FACTORS, SEEDS)
def test_als_is_its_definition(either_solver, data, factors, seed):
    profiles = data.profiles
    strengths = dense(profiles, [reference.strength(r, data.scale) for r in profiles.ratings])
    first = start(data, min(factors, *strengths.shape), seed)
    plain = reference.als(strengths, first, alpha=4, regularization=0.5, iterations=3)
    scorer = ALS(factors, 3, regularization=0.5, alpha=4).fit(data, seed)
    assert_allclose(scorer.score(profiles), plain, atol=1e-3)
    assert_allclose(scorer.score(strangers(profiles)), plain, atol=1e-3)


@patched_once
@given(datasets(), FACTORS, SEEDS)
def test_biased_mf_is_its_definition(either_solver, data, factors, seed):
    ratings = dense(data.profiles, data.profiles.ratings, np.nan)
    first = start(data, 1 + min(factors, *ratings.shape), seed)[:, 1:]
    plain = reference.biased_mf(ratings, first, regularization=0.1, iterations=3)
    scorer = BiasedMF(factors, 3, 0.1).fit(data, seed)
    assert_allclose(scorer.score(data.profiles), plain, atol=1e-4)
    assert_allclose(scorer.score(strangers(data.profiles)), plain, atol=1e-4)


def test_biased_mf_is_the_same_on_any_scale(films):
    percent = replace(films.ratings, rating=25 * films.ratings.rating - 25)
    wide = replace(films, ratings=percent)
    scores, wide_scores = (BiasedMF().fit(data).score(data.profiles) for data in (films, wide))
    assert_allclose(wide_scores, 25 * scores - 25, atol=0.01)


def test_als_does_not_shrink_a_few_long_profiles_to_nothing():
    rng = np.random.default_rng(0)
    data = dataset([dict.fromkeys(rng.choice(900, 500).tolist(), 5) for _ in range(4)])
    scores = ALS().fit(data).score(data.profiles)
    assert scores[data.profiles.rows, data.profiles.items].mean() > 0.5


@pytest.mark.parametrize("model", [ALS(), BiasedMF()])
def test_unchanged_people_are_not_folded_in_again(films, model, monkeypatch):
    scorer = model.fit(films)
    folded = scorer.score(strangers(films.profiles))
    monkeypatch.delattr(ridge.RidgeProblems, "solve")
    assert_allclose(scorer.score(films.profiles), folded, atol=1e-4)


def test_biased_mf_predicts_movielens(public):
    data = settee.read(public("ml-latest-small"))
    errors = []
    for seed in range(5):
        is_test = np.random.default_rng(seed).random(len(data.ratings)) < 0.2
        train, test = replace(data, ratings=data.ratings.take(~is_test)), data.ratings.take(is_test)
        predicted = BiasedMF().fit(train).score(train.profiles)[test.who, test.item]
        errors.append(np.sqrt(np.mean((data.scale.clip(predicted) - test.rating) ** 2)))
    print("RMSE", np.round(errors, 4), "mean", np.mean(errors))
    assert np.mean(errors) <= 0.85
