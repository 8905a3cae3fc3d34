import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import settee
from settee import SetteeError
from settee.data import Tables, build, extend
from settee.data.generated import generate
from settee.models import MODELS, fallback_ratings, memory
from settee.testing import check_model
from tests.models.samples import askers, dataset, guest

PERSONAL = ["als", "biased-mf", "ease", "item-knn", "user-knn", "user-knn:neighbours=fixed"]
SPECS = ["popular", "trending", *PERSONAL]


def fitted(spec, data):
    return MODELS.parse(spec).fit(data, 0)


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "spec",
    [
        *sorted(set(MODELS) - {"table"}),
        "user-knn:similarity=pearson,neighbours=fixed",
        "user-knn:unrated=zero",
        "ease:items=5",
    ],
)
def test_the_contract_holds(spec):
    check_model(spec)


@pytest.mark.parametrize("spec", SPECS)
def test_a_catalogue_with_no_ratings_still_gives_scores(spec):
    data = build(Tables({"items": pl.DataFrame({"item": ["A", "B"]})}))
    assert np.isfinite(fitted(spec, data).score(guest({0: 1}, 2))).all()


@pytest.mark.parametrize("spec", SPECS)
def test_an_empty_profile_gets_what_many_people_like(spec):
    data = dataset([{0: 2, 1: 5}, {1: 5, 2: 3}, {1: 4, 3: 2}, {1: 5}], width=5)
    assert fitted(spec, data).score(guest({}, 5)).argmax() == 1


@pytest.mark.parametrize("spec", PERSONAL)
def test_new_ratings_count_with_no_refit(spec):
    comedies, horrors = {0: 4, 1: 4, 2: 5}, {3: 4, 4: 4, 5: 5}
    fans = [{**comedies, 3: 1}, {**horrors, 0: 1}, comedies, horrors] * 10
    data = dataset([{6: 3}, *fans])
    scorer = fitted(spec.replace("als", "als:factors=2"), data)
    for loved, hated, liked, disliked in ([0, 1], 3, 2, 5), ([3, 4], 0, 5, 2):
        rows = pl.DataFrame({"person": "0", "item": [*loved, hated], "rating": [5, 5, 1]})
        later = extend(data, Tables({"ratings": rows}))
        (scores,) = scorer.score(later.profiles.take(np.array([0])))
        assert scores[liked] > scores[disliked]


@pytest.mark.parametrize("spec", PERSONAL)
def test_one_thread_and_two_give_the_same_bits(spec, monkeypatch):
    data = build(generate(1500, 600, 200_000))
    answers = []
    for threads in "12":
        monkeypatch.setenv("SETTEE_THREADS", threads)
        answers.append(fitted(spec, data).score(data.profiles.take(np.arange(70))))
    assert_array_equal(*answers)


@pytest.mark.parametrize("spec", SPECS)
def test_a_saved_model_gives_the_same_scores(spec, films, tmp_path):
    rec = settee.fit(films, model=spec)
    rec.save(tmp_path / "m")
    profiles = askers(films).take(np.arange(0, 901, 20))
    assert_array_equal(
        settee.load(tmp_path / "m").scorer.score(profiles), rec.scorer.score(profiles)
    )


def test_saved_linear_models_and_small_fits_never_import_numba(films, tmp_path):
    for spec in ("als", "biased-mf", "ease", "item-knn", "popular"):
        settee.fit(films, model=spec).save(tmp_path / spec)
    code = """
import pathlib, sys, settee
from settee.data import build, generated
for path in pathlib.Path(sys.argv[1]).iterdir():
    str(settee.load(path).recommend(["1", "2"], guests={"Zed": {"1": 5, "2": 1}}))
for spec in ("als", "biased-mf", "ease"):
    settee.fit(build(generated.generate(6, 40, 100)), model=spec).recommend(["1", "2"])
print("numba" in sys.modules)
"""
    assert python(code, tmp_path) == "False\n"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("als:factors=0", "factors must be a whole number from 1"),
        ("als:factors=100000", "factors must be"),
        ("als:alpha=-1", "alpha must be"),
        ("als:factor=8", "Did you mean 'factors'"),
        ("biased-mf:iterations=2.5", "iterations"),
        ("biased-mf:regularization=nan", "regularization must be"),
        ("ease:regularization=0", "regularization must be"),
        ("ease:items=0", "items must be"),
        ("item-knn:k=-3", "k must be"),
        ("user-knn:similarity=person", "Did you mean 'pearson'"),
        ("user-knn:neighbours=fix", "Did you mean 'fixed'"),
        ("user-knn:neighbors=fixed", "Did you mean 'neighbours'"),
        ("popular:among=group", "Did you mean 'groups'"),
    ],
)
def test_bad_options_say_what_to_change(spec, message):
    with pytest.raises(SetteeError, match=message):
        MODELS.parse(spec)


@pytest.mark.parametrize("spec", ["als", "biased-mf", "ease", "item-knn", PERSONAL[-1]])
def test_a_model_too_large_for_memory_says_so(spec, films, monkeypatch):
    monkeypatch.setattr(memory, "_SMALL", 0)
    monkeypatch.setattr(memory, "free_memory", lambda: 1000)
    with pytest.raises(SetteeError, match="GB of memory"):
        fitted(spec, films)


def test_free_memory_respects_a_containers_limit(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "some").write_text("1000\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "none", tmp_path / "missing"])
    assert memory.free_memory() > 0
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "some"])
    assert memory.free_memory() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce this limit")
def test_free_memory_respects_a_limit_on_address_space():
    code = """
import resource, psutil
from settee.models.memory import free_memory
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**8, -1))
print(free_memory())
"""
    assert 0 < int(python(code)) <= 10**8


def test_popular_counts_groups_once_they_have_a_long_history():
    ratings = pl.DataFrame({"person": ["a", "b", "b"], "item": ["A", "A", "B"]})
    groups = pl.DataFrame({"group": "g", "person": ["a", "b"]})

    def favourite(spec, occasions):
        history = pl.DataFrame({"group": "g", "item": ["B"] * occasions})
        data = build(Tables({"ratings": ratings, "groups": groups, "history": history}))
        return data.items[fitted(spec, data).score(guest({}, 2)).argmax()]

    assert [favourite("popular", 3), favourite("popular", 100)] == ["A", "B"]
    assert [favourite("popular:among=groups", 3), favourite("popular:among=people", 100)] == [
        "B",
        "A",
    ]


def test_fallback_ratings_beat_each_items_mean(films):
    is_test = np.random.default_rng(0).random(len(films.ratings)) < 0.2
    train, test = replace(films, ratings=films.ratings.take(~is_test)), films.ratings.take(is_test)
    rater = fallback_ratings(train, fitted("ease", train))
    personal = rater.rate(train.profiles)[test.who, test.item]
    anyones = rater.rate(guest({}, len(films.items)))[0, test.item]
    assert abs(personal - test.rating).mean() < 0.95 * abs(anyones - test.rating).mean()


def test_fallback_ratings_of_consumed_rows_keep_the_order_of_the_scores():
    data = build(Tables({"ratings": generate(40, 30, 300)["ratings"].drop("rating")}))
    scorer = fitted("ease", data)
    rater = fallback_ratings(data, scorer)
    chances = rater.rate(data.profiles)
    in_order = np.take_along_axis(chances, scorer.score(data.profiles).argsort(), axis=1)
    assert 0 <= chances.min() < 0.5 < chances.max() <= 1
    assert (np.diff(in_order) >= 0).all()
    assert_allclose(rater.rate(data.profiles, np.array([4, 2])), chances[:, [4, 2]])
