"""The default with a past repays what members really had."""

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, extend


def first_say(rec, members, past):
    def work(block):
        return block.strategy.select(block.panel, 1).say[0, 0]

    [say] = rec.over_panels(work, [members], past=past)
    return say


@pytest.fixture(scope="module")
def rec(films):
    return settee.fit(films, model="ease")


def seen_by(rec, person):
    return rec.data.table("ratings").filter(person=person)["item"].to_list()


def told(rec, item, **ratings):
    rows = {"person": [p.strip("p") for p in ratings], "item": item, "rating": ratings.values()}
    return rec.with_data(extend(rec.data, Tables({"ratings": pl.DataFrame(rows)})))


def test_whoever_rated_the_last_pick_badly_is_repaid_whatever_was_predicted(rec):
    [item] = rec.recommend(["1", "2"], 1).items
    for ratings, loser in (
        ({"p1": 1.0, "p2": 5.0}, 0),
        ({"p1": 5.0, "p2": 1.0}, 1),
        ({"p2": 1.0}, 1),
    ):
        assert first_say(told(rec, item, **ratings), ["1", "2"], [[item]])[loser] > 0.6


def test_a_guess_moves_the_say_far_less_than_an_answer(rec):
    [item] = rec.recommend(["1"], 1, exclude=seen_by(rec, "2")).items
    guessed = first_say(rec, ["1", "2"], [[item]])[1]
    answered = first_say(told(rec, item, p1=5.0, p2=1.0), ["1", "2"], [[item]])[1]
    assert 0.5 < guessed < 0.9 < answered


def test_the_say_follows_the_percentiles_of_the_members_own_ratings(rec):
    members, [item] = ["1", "2", "3"], rec.recommend(["1", "2", "3"], 1).items
    later = told(rec, item, p1=2.0, p2=4.0, p3=5.0)
    rows = later.data.table("ratings").filter(pl.col("person").is_in(members))
    rank = (pl.col("rating").rank() - 0.5) / pl.len()
    had = rows.with_columns(had=rank.over("person")).filter(item=item).sort("person")["had"]
    say = 0.01 + np.exp(-10 * (had - had.min()).to_numpy())
    assert first_say(later, members, [[item]]) == pytest.approx(say / say.sum())


def test_a_harsh_rater_is_owed_no_more_than_a_kind_one():
    kind = dict(zip("ABCDE", [7, 8, 10, 9, 6], strict=True))
    harsh = dict(zip("ABCDE", [2, 3, 1, 4, 9], strict=True))
    level = settee.decide({"Kind": kind, "Harsh": harsh}, k=1, past=[["A"], ["B"]])
    assert level[0].reason.startswith("Nobody is behind")
