from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build, extend
from settee.datasets.simulation import simulate
from settee.models import MODELS, Auto
from settee.models.default.ranker import enough_choices, fit_ranker
from settee.viewing import Schedule, derive_ratings
from tests.models.default.worlds import block, camp_of, camps, dataset


def ranker_for(data, model="auto", validation=None, seed=0):
    return fit_ranker(data, MODELS.parse(model).fit(data), validation, seed)


def pairs(choose, rng, each=5):
    """Group g is two people of camp g % 4, and chooses among the items of camp `choose(g)`."""
    return {
        "groups": [(f"g{g}", f"p{p}") for g in range(120) for p in (g, g + 120)],
        "history": [
            (f"g{g}", f"{choose(g)}-{item}")
            for g in range(100)
            for item in rng.choice(25, each, replace=False)
        ],
    }


@pytest.fixture(scope="module")
def faithful():
    rng = np.random.default_rng(0)
    data = dataset(ratings=camps(rng), **pairs(lambda g: g % 4, rng))
    return data, ranker_for(data)


def best_camps(data, ranker, groups):
    return camp_of(data)[ranker.score(groups).argmax(axis=1)]


def known(data, numbers):
    return data.block(np.array([data.membership[g] for g in numbers]), np.array(numbers))


def test_an_unknown_group_is_served_from_its_members(faithful):
    data, ranker = faithful
    for camp in range(4):
        members = [f"p{camp + 4 * step}" for step in range(3)]
        assert best_camps(data, ranker, block(data, members)) == camp


def test_weights_shift_the_picks_and_no_weight_is_no_say(faithful):
    data, ranker = faithful
    assert best_camps(data, ranker, block(data, ["p0", "p1"], weights=[1.8, 0.2])) == 0
    assert best_camps(data, ranker, block(data, ["p0", "p1"], weights=[0.2, 1.8])) == 1
    silent = ranker.score(block(data, ["p0", "p1"], weights=[2, 0]))
    np.testing.assert_allclose(silent, ranker.score(block(data, ["p0"])), atol=1e-4)


def test_new_history_takes_over_by_degrees_with_no_refit():
    rng = np.random.default_rng(1)
    data = dataset(ratings=camps(rng), **pairs(lambda g: g // 4 % 4 if g % 3 else g % 4, rng))
    ranker, group, leanings = ranker_for(data), data.groups.number("g104"), []
    for count in (0, 1, 4):
        rows = pl.DataFrame({"group": ["g104"] * count, "item": [f"3-{i}" for i in range(count)]})
        scores = ranker.score(known(extend(data, Tables({"history": rows})), [group]))[0]
        fresh = np.array([data.items.number(f"3-{i}") for i in range(10, 25)])
        leanings.append(scores[fresh].mean() - scores[camp_of(data) == 0].mean())
    assert leanings[0] < 0 < leanings[2]
    assert leanings == sorted(leanings)


def test_learns_from_groups_that_share_members():
    rng = np.random.default_rng(2)
    groups = [(f"g{g}", person) for g in range(400) for person in (f"host{g % 40}", f"p{g % 240}")]
    history = [(f"g{g}", f"haunt{g % 40}") for g in range(360)]
    data = dataset(ratings=camps(rng), groups=groups, history=history)
    best = ranker_for(data).score(known(data, range(360, 400))).argmax(axis=1)
    assert [data.items[item] for item in best] == [f"haunt{host}" for host in range(40)]


@pytest.mark.parametrize("repeats", [True, False])
def test_learns_whether_groups_choose_the_same_again(repeats):
    rng = np.random.default_rng(3)
    tables = pairs(lambda g: g % 4, rng)
    tables["history"] *= 3 if repeats else 1
    data = dataset(ratings=camps(rng), **tables)
    groups = known(data, range(100))
    best = ranker_for(data).score(groups).argmax(axis=1)
    assert groups.history.matrix()[np.arange(100), best].mean() == pytest.approx(
        int(repeats), abs=0.1
    )


@pytest.mark.parametrize("rule", [np.min, np.max])
def test_validation_rows_teach_whose_opinion_decides(rule):
    rng = np.random.default_rng(4)
    ratings = rng.uniform(0, 10, (400, 3, 8))
    data = dataset(
        ratings=[(f"{g}.{m}", str(i), r) for (g, m, i), r in np.ndenumerate(ratings)],
        groups=[(str(g), f"{g}.{m}") for g in range(400) for m in range(3)],
    )
    chosen = rule(ratings, axis=1).argmax(axis=1)
    validation = pl.DataFrame({"group": range(300), "item": chosen[:300]}).cast(pl.String)
    ranker = ranker_for(data, validation=validation)
    learned = ranker.score(known(data, range(300, 400))).argmax(axis=1) == chosen[300:]
    average = ratings[300:].mean(axis=1).argmax(axis=1) == chosen[300:]
    assert learned.mean() > average.mean() + 0.1
    assert "300 choices given for validation" in ranker.notes[0]


@pytest.mark.parametrize("model", ["popular", "user-knn", "ease", "biased-mf"])
def test_works_on_any_member_model(faithful, model):
    data, _ = faithful
    groups = known(data, range(100, 120))
    assert (best_camps(data, ranker_for(data, model), groups) == np.arange(100, 120) % 4).all()


def test_a_score_depends_on_neither_the_block_nor_the_columns(faithful):
    data, ranker = faithful
    columns = np.array([79, 0, 12])
    whole = ranker.score(known(data, list(range(120)) * 25))
    np.testing.assert_allclose(
        ranker.score(known(data, [9]), columns), whole[[2889]][:, columns], atol=1e-3
    )


def test_threads_and_the_test_table_change_nothing(faithful, monkeypatch):
    data, ranker = faithful
    monkeypatch.setenv("SETTEE_THREADS", "1")
    answers = pl.DataFrame({"group": ["g0"] * 200, "item": "3-3"})
    other = ranker_for(replace(data, frames={"test": answers}))
    groups = known(data, range(120))
    np.testing.assert_allclose(other.score(groups), ranker.score(groups), atol=1e-4)


def test_with_no_choices_it_says_so_and_follows_the_members():
    data = dataset(ratings=camps(np.random.default_rng(5)))
    ranker = ranker_for(data)
    assert not enough_choices(data, None)
    assert "too few" in ranker.notes[0]
    assert best_camps(data, ranker, block(data, ["p2", "p6"])) == 2


def test_auto_takes_the_ranker_only_with_enough_choices(faithful):
    data, _ = faithful
    few = replace(data, history=data.history.take(slice(60)))
    assert settee.fit(data).approach == "learned"
    assert settee.fit(few).approach == "members+history"
    assert enough_choices(few, data.table("history")["group", "item"].tail(40))


def test_only_the_first_pick_is_called_the_likeliest(faithful):
    data, _ = faithful
    picks = settee.fit(data, approach="learned").recommend(data.groups[0], k=3)
    firsts = [pick.reason.startswith("It is this group's likeliest choice") for pick in picks]
    assert firsts == [True, False, False]


def test_groups_that_list_no_members_are_served_from_their_histories():
    data = dataset(history=pairs(lambda g: g % 4, np.random.default_rng(6))["history"])
    rec = settee.fit(data)
    assert [rec.recommend(f"g{g}", k=1).items[0][0] for g in range(4)] == list("0123")


@pytest.mark.parametrize(
    "tables",
    [
        {"history": [("g", "x")] * 50},
        {"history": [("g", str(item), 3, 1) for item in range(50)]},
        {"history": [("g", str(item % 7), None, item) for item in range(50)]},
        {"history": [(f"h{item % 3}", str(item)) for item in range(50)]},
        {"ratings": [("a", "x", 2)]},
    ],
    ids=["one-item", "one-moment", "dated", "no-members", "no-history"],
)
def test_degenerate_choices_give_a_result(tables):
    data = dataset(groups=[("g", "a"), ("g", "b")], **tables)
    assert np.isfinite(ranker_for(data).score(known(data, [0]))).all()


def test_what_was_on_air_and_not_chosen_is_evidence():
    tables = simulate(homes=40, days=35, seed=1)
    cut = tables["views"]["start"].quantile(0.75)
    early = {**tables.frames, "views": tables["views"].filter(pl.col("end") < cut)}
    data = build(derive_ratings(replace(tables, frames=early)))
    later = build(derive_ratings(tables)).table("group_occasions").filter(pl.col("time") >= cut)
    later = later.filter(pl.col("group").is_in(data.groups.names.implode()))
    groups, items = data.groups.encode(later["group"]), data.items.encode(later["item"])
    on_air = Schedule.of(data).on_air(later["time"].to_physical().to_numpy())

    def precision(data):
        ranker = fit_ranker(data, Auto().fit(data), None, 0)
        rows = {group: ranker.score(known(data, [group]))[0] for group in set(groups)}
        best = [
            row[row >= 0][rows[g][row[row >= 0]].argmax()]
            for g, row in zip(groups, on_air, strict=True)
        ]
        return np.mean(best == items)

    assert precision(data) > precision(replace(data, frames={})) > 1.3 / on_air.shape[1]


def test_a_choice_that_the_group_disliked_is_not_followed():
    rng = np.random.default_rng(0)

    def opinions(who, camp, count):
        items = rng.choice(60, count, replace=False)
        return [(who, f"{item % 2}-{item}", 5 if item % 2 == camp else 1) for item in items]

    data = dataset(
        ratings=[row for p in range(200) for row in opinions(f"p{p}", p // 2 % 2, 15)],
        groups=[(f"g{p // 2}", f"p{p}") for p in range(200)],
        history=[row for g in range(100) for row in opinions(f"g{g}", g % 2, 6)],
    )
    rec = settee.fit(data)
    picks = rec.recommend_many([f"g{g}" for g in range(100)], k=3)
    assert rec.approach == "learned"
    assert np.mean([int(item[0]) == int(g[1:]) % 2 for g, _, item, _ in picks.rows()]) > 0.95
