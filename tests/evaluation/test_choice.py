from datetime import UTC, datetime
from unittest.mock import ANY

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build
from tests.evaluation.fakes import Fixed, chance

SCORES = {"a": 4, "b": 3, "c": 2, "d": 1}


def benchmark(**tables):
    usual = {
        "items": {"item": list(SCORES)},
        "ratings": {"person": ["p", "q", "r"], "item": ["a", "b", "d"]},
        "groups": {"group": ["g", "g", "h", "h"], "person": ["p", "q", "q", "r"]},
    }
    return build(Tables({name: pl.DataFrame(rows) for name, rows in (usual | tables).items()}))


def result(data, protocol=None, **options):
    return settee.evaluate(data, protocol, models=Fixed(SCORES), **options).leaderboard.row(
        0, named=True
    )


def test_repeated_negatives_each_count_and_a_copy_of_the_answer_ties():
    test = {
        "group": ["g", "g", "h"],
        "item": ["b", "c", "d"],
        "negatives": [["a", "a", "d"], ["c", "d"], ["a"]],
    }
    data = benchmark(test=test)
    assert result(data)["mrr"] == pytest.approx((1 / 3 + (1 + 1 / 2) / 2 + 1 / 2) / 3)
    assert result(data, "choice:negatives=false")["mrr"] == pytest.approx((1 / 2 + 1 / 4) / 2)


def test_a_choice_counts_although_it_could_not_be_offered_today():
    items = {"item": list(SCORES), "available_until": datetime(2020, 1, 1, tzinfo=UTC)}
    people = {"person": ["p"], "age": [8]}
    data = benchmark(items=items, people=people, test={"group": ["g"], "item": ["a"]})
    assert result(data)["mrr"] == 1


def test_recall_divides_by_no_more_than_k():
    data = benchmark(test={"group": ["g"] * 3 + ["h"], "item": ["a", "c", "d", "b"]})
    assert result(data, k=2)["recall"] == pytest.approx((1 / 2 + 1) / 2)


def test_choices_that_a_member_knows_can_be_dropped_or_hidden():
    data = benchmark(test={"group": ["g", "g", "h"], "item": ["a", "c", "b"]})
    assert "drop_known=true" in settee.evaluate(data, models=Fixed()).notes[0]
    report = settee.evaluate(data, "choice:drop_known=true", models=Fixed(SCORES))
    assert report.per_group["group", "mrr"].rows() == [("g", pytest.approx(1 / 3))]
    assert "Left out 2 of the 3" in report.notes[0]
    assert result(data, "choice:drop_known=true,hide_seen=any")["mrr"] == 1


@pytest.mark.parametrize(
    ("rows", "left", "mrr"), [("test", {"validation"}, 1 / 3), ("validation", set(), 1)]
)
def test_the_model_never_sees_the_rows_that_judge_it(rows, left, mrr):
    data = benchmark(
        test={"group": ["g"], "item": ["c"]}, validation={"group": ["h"], "item": ["a"]}
    )
    model = Fixed(SCORES)
    assert settee.evaluate(data, f"choice:rows={rows}", models=model).leaderboard["mrr"][
        0
    ] == pytest.approx(mrr)
    assert set(model.fits[0].frames) == left


def test_without_given_rows_the_history_is_split():
    history = {"group": ["g", "h", "g", "h", "g"], "item": list("abbac"), "time": range(5)}
    report = settee.evaluate(benchmark(history=history), "choice", models=Fixed(SCORES))
    assert report.settings["split"] == "time"
    assert report.per_group["contender", "group", "history", "mrr"].rows() == [
        ("fixed", "g", 2, pytest.approx(1 / 3)),
        ("trending", "g", 2, ANY),
    ]


def test_a_random_split_makes_every_choice_new_so_what_was_seen_is_hidden():
    data = benchmark(history={"group": ["g"] * 4, "item": list("cdcd")})
    assert result(data, "choice", split="kfold:k=2")["mrr"] == 1
    assert result(data, "choice:hide_seen=none", split="kfold:k=2")["mrr"] == pytest.approx(7 / 24)


@pytest.fixture(scope="module")
def first_is_right():
    """The answer is always the first candidate, so any favour shown to early items would tell."""
    rivals = [str(item) for item in range(1, 30)]
    groups = np.arange(600).astype(str)
    return benchmark(
        items={"item": ["0", *rivals]},
        groups={"group": groups.repeat(2), "person": ["p", "q"] * 600},
        test={"group": groups, "item": "0", "negatives": [rivals] * 600},
    )


@pytest.mark.parametrize("negatives", [True, False])
def test_a_constant_scorer_gets_chance_under_every_strategy(first_is_right, negatives):
    model = Fixed()
    model.on_scale = True
    data = first_is_right
    report = settee.evaluate(
        data, f"choice:negatives={negatives},hide_seen=any", models=model, strategies="all"
    )
    found = dict(report.leaderboard["strategy", "ndcg"].rows())
    assert len(found) == 29
    assert found["average"] == found["borda"] == pytest.approx(chance(30 if negatives else 31))
    assert found == pytest.approx(dict.fromkeys(found, chance(30)), abs=0.02)


@pytest.mark.parametrize(
    ("tables", "protocol", "options", "message"),
    [
        ({}, "choice", {}, "needs what groups chose"),
        ({"test": {"group": ["g"], "item": ["z"]}}, None, {}, "Unknown item among the held-out"),
        (
            {"test": {"group": ["g"], "item": ["a"]}},
            None,
            {"groups": "random"},
            "no use for groups",
        ),
        ({"test": {"group": ["g"], "item": ["a"]}}, "choice:drop_known=1", {}, "leaves none"),
        (
            {"test": {"group": ["g"], "item": ["a"]}},
            "choice:rows=validation",
            {},
            "needs what groups chose",
        ),
    ],
)
def test_what_cannot_be_judged(tables, protocol, options, message):
    with pytest.raises(settee.SetteeError, match=message):
        result(benchmark(**tables), protocol, **options)


@pytest.mark.parametrize(("name", "popularity"), [("camra2011", 0.463), ("mafengwo", 0.398)])
def test_popularity_and_chance_on_the_benchmarks(public, name, popularity):
    report = settee.evaluate(public(name), models=["popular", Fixed()])
    assert report.leaderboard["ndcg"].to_list() == pytest.approx(
        [popularity, chance(101)], abs=5e-4
    )


def test_the_tourism_study(public):
    report = settee.evaluate(
        public("tourism"), models="user-knn", strategies="average,least-misery"
    )
    found = dict(report.leaderboard["contender", "top"].rows())
    assert found == pytest.approx({"average": 0.432, "least-misery": 0.288}, abs=5e-4)
