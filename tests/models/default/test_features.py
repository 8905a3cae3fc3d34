"""Each feature against a plain dense form, and against the contract."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import settee
from settee.data import Events, Profiles, Tables, extend
from settee.models import FEATURES, Auto
from settee.models.default.features import FitContext, ease
from settee.models.default.features.habits import Habits
from settee.models.default.features.opinions import rating_model
from settee.models.default.group_batch import GroupBatch
from settee.models.default.pipeline import FeaturePipeline
from settee.models.default.shares import ExpectedShares
from settee.testing import check_feature
from tests.models.default.worlds import dataset

PEOPLE, ITEMS, GROUPS = 30, 20, 12


class World:
    """Random data, both as a Dataset and as dense arrays."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.ratings = rng.integers(1, 6, (PEOPLE, ITEMS)) * (rng.random((PEOPLE, ITEMS)) < 0.3)
        self.ratings[:, 0] = 4
        self.times = rng.permutation(PEOPLE * ITEMS).reshape(PEOPLE, ITEMS)
        self.counts = rng.poisson(0.25, (GROUPS, ITEMS))
        self.members = np.zeros((GROUPS, PEOPLE))
        for group in range(GROUPS):
            self.members[group, rng.choice(12, 2 + group % 3, replace=False)] = 1
        self.data = dataset(
            items=[(i, "Drama|Crime" if i < 5 else "Comedy") for i in range(ITEMS)],
            ratings=[(*at, self.ratings[*at], self.times[*at]) for at in np.argwhere(self.ratings)],
            groups=np.argwhere(self.members).tolist(),
            history=[
                at for at in np.argwhere(self.counts).tolist() for _ in range(self.counts[*at])
            ],
        )
        self.seen, self.chosen = (self.ratings > 0) * 1.0, (self.counts > 0) * 1.0
        self.rows = np.vstack([self.seen, self.chosen])
        self.mix = self.members / self.members.sum(1, keepdims=True)
        self.met = self.mix @ self.seen
        self.context = FitContext(self.data, for_groups=True)
        self.batch = GroupBatch.of_known(self.data, np.arange(GROUPS))
        pipeline = FeaturePipeline.fit(self.context)
        self.signals = dict(zip(pipeline.names, pipeline.values(self.batch), strict=True))

    def check(self, name, expected):
        found = self.signals[name]
        np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), atol=5e-3)


@pytest.fixture(scope="module")
def world():
    return World()


def z(scores):
    spread = scores.std(1, keepdims=True) + 1e-12
    return np.arcsinh((scores - scores.mean(1, keepdims=True)) / spread)


def lift(scores):
    return np.log1p(10 * scores / (scores.mean(1, keepdims=True) + 1e-20))


def excess(arrived, usual, noise):
    expected = arrived.sum(1, keepdims=True) * usual / usual.sum()
    return 2 * np.log((arrived + noise) / (expected + noise))


def off_diagonal(square):
    return square * (1 - np.eye(len(square)))


def test_counts(world):
    world.check("popularity", np.log1p(world.seen.sum(0)))
    world.check("activity", np.log1p(world.met.sum(1, keepdims=True)))
    world.check("group popularity", np.log1p(world.counts.sum(0)))
    world.check("group size", np.log(world.members.sum(1, keepdims=True)))
    world.check("history size", np.log1p(world.counts.sum(1, keepdims=True)))
    world.check("chosen before", np.log1p(world.counts))
    world.check("known to all", world.met)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(world):
    weights = np.zeros((ITEMS, ITEMS))
    for item in range(ITEMS):
        others = np.arange(ITEMS) != item
        peer = Ridge(250, fit_intercept=False).fit(world.rows[:, others], world.rows[:, item])
        weights[others, item] = peer.coef_
    world.check("ease", z(world.met @ weights))
    world.check("liked ease", z(world.mix @ (world.ratings >= 4) @ weights))
    world.check("history ease", z(world.chosen @ weights))


def test_items_tied_at_the_edge_of_ease_all_stay_out(world, monkeypatch):
    counts = world.seen.sum(0)
    for head in range(1, ITEMS):
        monkeypatch.setattr(ease, "HEAD", head)
        fitted = ease.EASEFeature().fit(world.data, FitContext(world.data))
        inside = fitted.places < len(fitted.weights)
        assert inside.sum() <= head
        assert counts[inside].min() > counts[~inside].max()


def test_walks_pass_through_everyone_else(world):
    others = 1 - np.hstack([world.members, np.eye(GROUPS)])
    back = world.rows / np.sqrt(np.maximum(world.rows.sum(1, keepdims=True), 1))
    for name, start in (("walk", world.met), ("history walk", world.chosen)):
        arrived = ((start / (world.rows.sum(0) + 10)) @ world.rows.T * others) @ back
        world.check(name, lift(arrived))
        world.check(f"{name} excess", excess(arrived, back.sum(0), 0.03))


def test_agreement(world):
    signs = np.sign(world.ratings - world.ratings[world.ratings > 0].mean()) * world.seen
    agreeing = (world.mix @ signs / np.sqrt(world.seen.sum(0))) @ signs.T * (1 - world.members)
    world.check("agreement", z(agreeing / np.sqrt(world.seen.sum(1)) @ signs))


def test_successions(world):
    close = np.zeros((ITEMS, ITEMS))
    for seen, times in zip(world.seen, world.times, strict=True):
        order = [item for item in np.argsort(times) if seen[item]]
        for a, first in enumerate(order):
            for b, second in enumerate(order):
                close[first, second] += abs(a - b) ** -0.5 if 0 < abs(a - b) <= 5 else 0
    arrived = world.met / np.sqrt(world.seen.sum(0) + 10) @ close
    world.check("succession", excess(arrived, close.sum(0), 10 * arrived.mean(1, keepdims=True)))


def test_similar_groups_leave_the_group_itself_out(world):
    both = np.hstack([world.chosen, world.members])
    alike = off_diagonal(both / np.maximum(both.sum(0), 1) @ both.T) / np.sqrt(both.sum(1))
    world.check("similar groups", lift(alike @ world.chosen))
    for group in range(GROUPS):
        others = np.arange(GROUPS) != group
        elsewhere = world.members[others].T @ world.chosen[others] > 0
        expected = 3 * np.sqrt(world.mix[group] @ elsewhere)
        np.testing.assert_allclose(world.signals["chosen with others"][group], expected, atol=1e-5)


def test_genres(world):
    shares = np.where(np.arange(ITEMS)[:, None] < 5, [0.5, 0.5, 0], [0, 0, 1])
    usual = world.rows.sum(0) @ shares + 1
    usual /= usual.sum()
    own, expected = world.met @ shares + 10 * usual, (world.met.sum(1, keepdims=True) + 10) * usual
    world.check("genre", np.log((own + 0.5) / (expected + 0.5)) @ shares.T)


def test_opinions_use_known_ratings_as_they_are(world):
    predicted = rating_model(world.data, world.context).score(world.data.profiles)
    views = (np.where(world.seen, world.ratings, predicted) - 4) / world.data.ratings.rating.std()
    world.check("opinion", world.mix @ views)
    world.check("lowest opinion", np.array([views[row > 0].min(0) for row in world.members]))


def test_a_habit_is_the_share_of_its_chances_that_a_series_took(world):
    occasions = Events(np.zeros(4, np.int32), np.array([0, 0, 0, 1]), np.ones(4), np.zeros(4, int))
    on_air = np.array([[0, 1], [0, 2], [-1, -1], [0, 1]])
    habits = Habits.fit(occasions, on_air, (1, ITEMS), of_groups=True)
    assert habits.taken.toarray()[0, :4].tolist() == [3, 1, 0, 0]
    # Under Luce's model, each of the four occasions gives out one expected view.
    assert (habits.chances @ habits.usual).item() == pytest.approx(4, rel=1e-4)
    assert (np.diff(habits.chances.toarray()[0, :4]) < 0).all()
    signals = habits.values(world.batch, np.arange(ITEMS))
    assert signals["group share"][0, 0] > 0 > signals["group share"][0, 2]
    np.testing.assert_allclose(signals["group share"][1:], 0, atol=1e-6)  # groups that it never met


def test_views_since_the_fit_count_at_once(world):
    logged = replace(world.data, occasions=world.data.ratings)
    habits = FEATURES.parse("habits").fit(logged, FitContext(logged))
    view = Events(np.array([1], np.int32), np.array([7], np.int32), np.ones(1), np.array([10**9]))
    later = replace(logged, occasions=logged.occasions.including(view))
    people = GroupBatch.of_people(logged.profiles)
    before, after = (
        h.values(people, slice(None))["habit"] for h in (habits, habits.extended(later))
    )
    np.testing.assert_allclose(
        np.expm1(after) - np.expm1(before),
        np.outer(np.arange(PEOPLE) == 1, np.arange(ITEMS) == 7),
        atol=1e-5,
    )


def test_older_occasions_count_for_less():
    days = np.array([0, 28, 42]) * 86_400 * 10**6
    occasions = Events(np.zeros(3, np.int32), np.arange(3), np.ones(3), days)
    taken = Habits.fit(occasions, None, (1, 3), of_groups=False).taken
    assert taken.toarray().tolist() == [[1 / 16, 1 / 4, 1]]


def test_expected_shares_are_principal_components():
    rng = np.random.default_rng(0)
    shares = np.repeat(rng.random((40, 2)) < 0.5, 4, axis=1) * rng.uniform(0.5, 1, (40, 8))
    profiles = Profiles.of(*np.nonzero(shares), shares[shares > 0], shares.shape)
    peer = PCA(2).fit(shares)
    expected = peer.inverse_transform(peer.transform(shares))
    np.testing.assert_allclose(ExpectedShares.fit(profiles, 0).score(profiles), expected, atol=0.02)


def test_als_is_standardised_over_the_catalogue(world):
    factors = FEATURES.parse("als").fit(world.data, world.context).factors
    world.check("als", z(world.mix @ factors.rows[:PEOPLE] @ factors.columns.T))


@pytest.mark.parametrize("name", FEATURES)
def test_every_feature_keeps_the_contract(name):
    check_feature(name)


def test_a_value_with_no_prior_is_an_error(world, monkeypatch):
    monkeypatch.setattr(FEATURES["agreement"], "priors", {"agrement": 1})
    with pytest.raises(settee.SetteeError, match="'agreement', which has no prior"):
        FeaturePipeline.fit(world.context)


def test_features_can_be_left_out_of_the_model_and_its_ranker(world):
    rec = settee.fit(world.data, model="auto:without=walks+ease", approach="learned")
    for fitted in (rec.scorer, rec.ranker):
        assert "als" in fitted.choice.pipeline.names
        assert not {"walk", "ease"} & set(fitted.choice.pipeline.names)
    with pytest.raises(settee.SetteeError, match="walks"):
        Auto(without="wolks")


def test_an_item_added_after_the_fit_is_ranked_by_its_ratings(world):
    rows = pl.DataFrame({"person": [f"fan {n}" for n in range(40)] * 2})
    rows = rows.with_columns(item=pl.Series(["hit"] * 40 + ["flop"] * 40))
    rows = rows.with_columns(rating=pl.when(item="hit").then(5).otherwise(1))
    more = extend(world.data, Tables({"ratings": rows}))
    scorer = Auto().fit(world.data).extended(more, ITEMS)
    scores = scorer.score(more.profiles.take(np.arange(PEOPLE))).mean(axis=0)
    assert scores[more.items.number("hit")] > 1 > scores[more.items.number("flop")]
