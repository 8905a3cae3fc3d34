import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from settee.data import Tables, build
from settee.data.generated import generate
from settee.models import ItemKNN, UserKNN
from settee.models.linalg import neighbours
from tests.models import reference
from tests.models.samples import askers, dataset, datasets, guest, patched_once

KS = st.integers(1, 14)
POOLS = st.sampled_from(["fixed", "per-item"])
MASTHOFF = [  # Peter, Jane and Mary
    [10, 4, 3, 6, 10, 9, 6, 8, 10, 8],
    [1, 9, 8, 9, 7, 9, 6, 9, 3, 8],
    [10, 5, 2, 7, 9, 8, 5, 6, 7, 6],
]


@pytest.fixture(params=["index", "blocks"])
def either_search(request, monkeypatch):
    monkeypatch.setattr(neighbours, "_LINK_COST", 0 if request.param == "index" else 10**9)


def expected(data, profiles, form, *options):
    people, items = reference.profiles_of(data.profiles), range(len(data.items))
    asking = zip(reference.profiles_of(profiles), profiles.people, strict=True)
    return [form(people, profile, items, own, *options) for profile, own in asking]


@patched_once
@given(datasets(), KS, st.sampled_from(["cosine", "pearson"]), POOLS)
def test_user_knn_is_its_definition(either_search, data, k, similarity, pool):
    profiles = askers(data)
    scores = UserKNN(k, similarity, pool).fit(data).score(profiles)
    plain = expected(data, profiles, reference.user_knn, k, similarity, pool)
    assert_allclose(scores, plain, atol=1e-5)


@pytest.mark.parametrize("options", [(3, "cosine", "fixed"), (4, "pearson", "per-item")])
def test_user_knn_on_more_people_than_one_block(either_search, options):
    data = build(generate(140, 25, 1000))
    profiles = data.profiles.take(np.arange(100, 140))
    scores = UserKNN(*options).fit(data).score(profiles)
    assert_allclose(scores, expected(data, profiles, reference.user_knn, *options), atol=1e-5)


@patched_once
@given(datasets(ratings=(None,)), KS, POOLS)
def test_user_knn_on_consumed_rows_counts_votes(either_search, data, k, pool):
    profiles = askers(data)
    scorer = UserKNN(k, neighbours=pool).fit(data)
    assert_allclose(
        scorer.score(profiles), expected(data, profiles, reference.user_votes, k, pool), atol=1e-5
    )
    assert scorer.rate(profiles) is None


@patched_once
@given(datasets(), KS)
def test_item_knn_is_its_definition(either_search, data, k):
    def form(people, profile, items, _):
        return reference.item_knn(people, profile, items, k, data.scale)

    profiles = askers(data)
    assert_allclose(ItemKNN(k).fit(data).score(profiles), expected(data, profiles, form), atol=1e-5)


def test_masthoffs_table_gives_the_worked_similarities_and_prediction(either_search):
    data = dataset([dict(enumerate(row)) for row in MASTHOFF], scale=(1, 10))
    scorer = UserKNN(similarity="pearson", neighbours="fixed").fit(data)
    others, similarities = neighbours.unpack(scorer.fixed)
    assert others[[0, 2], 0].tolist() == [2, 0]
    assert_allclose(similarities, [[0.86353434, 0, 0], [0, 0, 0], [0.86353434, 0, 0]], atol=1e-7)
    assert scorer.score(data.profiles)[2, 0] == pytest.approx(6.5 + (10 - 7.4))


@pytest.mark.parametrize(("other", "worked"), [(0, -0.52216738), (2, -0.46152611)])
def test_masthoffs_negative_similarities_show_in_janes_mirror_image(other, worked):
    mirrored = {item: 11 - rating for item, rating in enumerate(MASTHOFF[1])}
    data = dataset([mirrored, dict(enumerate(MASTHOFF[other]))], scale=(1, 10))
    _, similarities = neighbours.unpack(UserKNN(1, "pearson", "fixed").fit(data).fixed)
    assert similarities[0, 0] == pytest.approx(-worked)


def test_a_rating_at_the_mean_has_no_variance_despite_rounding():
    data = dataset([{0: 0.3, 1: 0.3, 2: 0.1, 3: 0.5}, {0: 0, 1: 0, 4: 1}], scale=(0, 1))
    scorer = UserKNN(similarity="pearson").fit(data)
    for low_or_high in ({0: 0.1, 1: 0.1, 4: 0.7}, {0: 0.5, 1: 0.5, 4: 0.0}):
        mean = np.mean(list(low_or_high.values()))
        assert scorer.score(guest(low_or_high, 5))[0, 2:4] == pytest.approx([mean, mean])


def test_a_long_search_in_strips_and_single_precision_finds_the_same_similarities(
    films, monkeypatch
):
    monkeypatch.setattr(neighbours, "_LINK_COST", 10**9)
    model = UserKNN(10, neighbours="fixed")
    _, exact = neighbours.unpack(model.fit(films).fixed)
    for name, value in {"_LONG_SEARCH": 0, "_CACHED_COLUMNS": 50, "_ROW_COST": 1}.items():
        monkeypatch.setattr(neighbours, name, value)
    _, quick = neighbours.unpack(model.fit(films).fixed)
    assert_allclose(quick, exact, atol=1e-6)


def test_counting_in_bytes_survives_more_than_255_people_in_common(monkeypatch):
    for name, value in {"_LINK_COST": 10**9, "_LONG_SEARCH": 0, "_ROWS_A_PART": 1}.items():
        monkeypatch.setattr(neighbours, name, value)
    seen = np.random.default_rng(0).random((900, 140)) < 0.8
    person, item = np.nonzero(seen)
    data = build(Tables({"ratings": pl.DataFrame({"person": person, "item": item})}))
    seen = data.profiles.matrix().toarray()
    unit = seen / np.linalg.norm(seen, axis=0)
    assert_allclose(
        ItemKNN(140).fit(data).similar.toarray(), unit.T @ unit - np.eye(140), atol=1e-5
    )


@pytest.mark.parametrize("model", [UserKNN(), UserKNN(5, "pearson", "fixed")])
def test_many_people_with_two_ratings_each_need_no_square_matrix(model):
    data = build(generate(150_000, 20_000, 300_000))
    model.fit(dataset([{0: 1, 1: 2}])).score(guest({0: 1, 1: 3}, 2))  # compiling takes memory
    tracemalloc.start()
    scores = model.fit(data).score(data.profiles.take(np.arange(40)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert peak < 200e6
