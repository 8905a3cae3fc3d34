"""The habit baseline, and Kim & Lee's neighbours with unwatched series as 0."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import settee
from settee.data import build
from settee.data.generated import generate
from settee.viewing import derive_ratings
from tests.viewing.logs import tables


def test_habit_counts_views_that_fade_by_half():
    days = {"Old": [0, 0.1, 0.2], "New": [2]}
    views = [
        ("Ada", day * 1440, day * 1440 + 30, None, None, str(day), series)
        for series, own in days.items()
        for day in own
    ]
    rec = settee.fit(build(derive_ratings(tables(views=views))), model="habit:half_life=1")
    picks = rec.recommend(["Ada"])
    old = sum(0.5 ** (2 - day) for day in days["Old"])
    assert (picks.items, picks.scores) == (["New", "Old"], pytest.approx([1, old]))


@pytest.fixture(scope="module")
def homes():
    rows = generate(40, 30, 400)["ratings"].with_columns(pl.col("rating") / 5).drop("time")
    return settee.read(ratings=rows)


def predict(table, profile, own=None, k=5):
    """The textbook formula, over whole vectors."""
    similarity = np.corrcoef(profile, table)[0, 1:]
    if own is not None:
        similarity[own] = 0
    near = [v for v in np.argsort(-similarity)[:k] if similarity[v] > 0]
    deviations = table[near] - table[near].mean(axis=1, keepdims=True)
    predicted = profile.mean() + similarity[near] @ deviations / similarity[near].sum()
    return np.where(profile > 0, profile, predicted)


@pytest.mark.parametrize(("strategy", "rule"), [("average", np.mean), ("least-misery", np.min)])
def test_unrated_as_zero_equals_the_formula_on_dense_vectors(homes, strategy, rule):
    table = homes.profiles.matrix(homes.profiles.ratings).toarray()
    people = np.argsort(-homes.profiles.lengths)[:2]
    expected = {
        "members": rule([predict(table, table[p], p) for p in people], axis=0),
        "merged": predict(table, rule(table[people], axis=0)),
    }
    for approach, scores in expected.items():
        rec = settee.fit(homes, model="user-knn:k=5,unrated=zero", approach=approach)
        picks = rec.recommend(
            homes.people.decode(people), None, strategy=strategy, hide_seen="none"
        )
        assert_allclose(picks.scores, scores[homes.items.encode(pl.Series(picks.items))], atol=1e-5)
