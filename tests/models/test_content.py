"""Item vectors, the regression on them, and item similarity."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import random_array
from sklearn.linear_model import Ridge

import settee
from settee.data import Tables, build, extend
from settee.models import ALIKE, ItemSimilarity
from settee.models.content import vectors as module
from settee.models.content.vectors import ItemVectors
from settee.models.linalg import sparse_ridge

FILMS = pl.DataFrame(
    [
        ("Moon Cats", "Animation|Children", "Two kittens build a rocket.", "Ann Lee|Bo Ray"),
        ("Moon Cats 2", "Animation|Children", "The kittens build a ROCKET again!", "ann lee"),
        ("Pond Song", "Animation|Children", "A frog learns to sing.", "Cy Dunn"),
        ("Night Ledger", "Thriller|Crime", "A clerk hides a murder.", "Bo Ray|Cy Dunn"),
        ("Cold Ledger", "Thriller|Crime", "A judge hides a murder.", None),
        ("Blank", None, None, None),
        *((f"Drama {n}", "Drama", f"plot{n}", None) for n in range(24)),
    ],
    ["item", "genres", "overview", "cast"],
    orient="row",
)


def alike(data, item):
    row = ItemSimilarity.of(data).between([data.items.number(item)])[0]
    return {data.items[other] for other in np.flatnonzero(row >= ALIKE)} - {item}


def watched(*tastes, items=FILMS):
    """Thirty people for each taste, who have each watched all of its films."""
    rows = [(f"{t}-{p}", i) for t, films in enumerate(tastes) for p in range(30) for i in films]
    return build(
        Tables({"ratings": pl.DataFrame(rows, ["person", "item"], orient="row"), "items": items})
    )


def test_cosines_are_those_of_idf_weighted_sets():
    names = [{"a", "b"}, {"a"}, {"a", "c"}, {"b", "c", "only once"}, {"a"}]
    catalogue = pl.DataFrame({"cast": ["|".join(sorted(some)) for some in names]})
    has = np.array([[name in some for name in "abc"] for some in names])
    plain = has * np.log1p(len(names) / has.sum(0))
    unique = np.array([0, 0, 0, plain.max(), 0])  # counts as much as the rarest shared name
    plain /= np.hypot(np.linalg.norm(plain, axis=1), unique)[:, None]
    cosines = ItemVectors.fit(catalogue).cosines(np.arange(5), np.arange(5))
    assert_allclose(cosines["cast"], plain @ plain.T, atol=1e-6)


def test_chunks_and_added_items_are_encoded_like_the_rest(monkeypatch):
    whole = ItemVectors.fit(FILMS)
    monkeypatch.setattr(module, "_CHUNK", 7)
    grown = ItemVectors.fit(FILMS).extended(pl.concat([FILMS, FILMS]))
    assert_allclose(grown.terms.toarray(), np.tile(whole.terms.toarray(), (2, 1)))
    assert_allclose(grown.numbers, np.tile(whole.numbers, (2, 1)))


def test_facts_that_come_after_their_item_count():
    fitted = ItemVectors.fit(FILMS)
    bare = fitted.extended(pl.concat([FILMS, FILMS[5]]))
    described = bare.extended(pl.concat([FILMS, FILMS[0]]))
    assert bare.terms[[-1]].nnz == 0
    assert_allclose(described.terms[[-1]].toarray(), fitted.terms[[0]].toarray())


@pytest.mark.parametrize(
    "column",
    [
        {"overview": [None, None, None]},
        {"overview": ["", " ", "?"]},
        {"year": ["soon", "1e99", "2001"]},
        {"votes": [float("inf"), float("nan"), -4.0]},
        {"public_rating": [7.0, 7.0, None]},
        {"cast": [["Ann"], ["Ann", "Bo"], []]},
        {"keywords": [1, 1, 2]},
    ],
)
def test_odd_columns_give_finite_vectors(column):
    vectors = ItemVectors.fit(pl.DataFrame(column))
    assert vectors.terms.shape[0] == 3
    assert np.isfinite(vectors.terms.data).all()
    assert not np.isinf(vectors.numbers).any()


@pytest.mark.parametrize("compiled", [False, True])
def test_the_sparse_ridge_matches_scikit_learn(compiled, monkeypatch):
    monkeypatch.setattr(sparse_ridge, "_WORTH_COMPILING", 0 if compiled else np.inf)
    inputs = random_array((60, 200), density=0.05, format="csr", dtype=np.float32, rng=0)
    targets = np.random.default_rng(0).standard_normal((60, 32), np.float32)
    targets[:, 0] = 0
    peer = Ridge(3, fit_intercept=False).fit(inputs.toarray(), targets)
    assert_allclose(sparse_ridge.solve_sparse_ridge(inputs, targets, 3), peer.coef_.T, atol=1e-3)


def test_a_shared_audience_does_not_make_a_cartoon_like_a_thriller():
    data = watched(["Moon Cats", "Night Ledger"], ["Drama 1"], ["Drama 2"])
    assert alike(data, "Moon Cats") <= {"Moon Cats 2", "Pond Song"}
    assert "Moon Cats 2" in alike(data, "Moon Cats")
    assert alike(data, "Night Ledger") == {"Cold Ledger"}
    assert alike(data, "Blank") == set()


def test_one_common_genre_is_not_enough_without_a_shared_audience():
    data = watched(["Drama 1", "Drama 2"], ["Drama 3"], ["Drama 4"], items=FILMS["item", "genres"])
    assert alike(data, "Drama 1") == {"Drama 2"}
    assert alike(data, "Pond Song") == {"Moon Cats", "Moon Cats 2"}


def test_with_only_ratings_what_everyone_has_seen_is_like_nothing():
    tastes = (["Blank", f"Drama {n}", f"Drama {n + 10}"] for n in range(3))
    data = watched(*tastes, items=FILMS.select("item"))
    assert alike(data, "Drama 1") == {"Drama 11"}
    assert alike(data, "Blank") == set()


def test_a_short_list_and_a_new_item_get_the_same_similarities():
    data = watched(["Moon Cats", "Pond Song"], ["Drama 1"])
    similarity, some = ItemSimilarity.of(data), np.array([29, 3, 28, 3])
    everything = similarity.between(np.arange(30))
    assert everything.min() >= 0
    assert (everything.diagonal() == 1).all()
    assert_allclose(similarity.between(some[:2], some), everything[some[:2]][:, some])
    assert similarity.between([], some).shape == (0, 4)
    more = extend(data, Tables({"items": FILMS[3].with_columns(item=pl.lit("New Ledger"))}))
    row = similarity.extended(more).between([30])[0]
    assert more.items[row[:30].argmax()] == "Night Ledger"


@pytest.mark.slow
def test_real_films(public):
    data = settee.read(public("ml-latest-small"), public("wikipedia-films"))
    coco, nocturnal_animals, moana, alien, aliens = "177765", "165347", "166461", "1214", "1200"
    assert moana in alike(data, coco)
    assert nocturnal_animals not in alike(data, coco)
    assert aliens in alike(data, alien)
