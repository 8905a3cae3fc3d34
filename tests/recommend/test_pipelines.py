"""Kim & Lee's 13 pipelines against their plain form."""

from statistics import mean

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import settee
from settee.data import Tables, build
from tests.models.reference import user_knn

ITEMS = range(6)
RULES = {"least-misery": min, "most-pleasure": max, "average": mean}
PIPELINES = [("history", "average")] + [
    (approach, rule)
    for approach in ("members", "members+history", "merged", "merged+history")
    for rule in RULES
]
profile = st.dictionaries(st.sampled_from(ITEMS), st.integers(1, 5), min_size=1)


def dataset(people, members, history):
    ratings = [(who, *cell) for who, person in enumerate(people) for cell in person.items()]
    frames = {
        "items": pl.DataFrame({"item": ITEMS}),
        "ratings": pl.DataFrame(ratings, ["person", "item", "rating"], orient="row"),
        "groups": pl.DataFrame({"group": "g", "person": members}),
        "history": pl.DataFrame({"item": list(history), "rating": list(history.values())})
        .with_columns(group=pl.lit("g"))
        .head(len(history)),
    }
    return build(Tables(frames, scale=(1, 5)))


def plain(people, members, history, approach, rule, **options):
    def predicted(ratings, own=None):
        guesses = user_knn(people, ratings, ITEMS, own, **options)
        return [ratings.get(item, guesses[item]) for item in ITEMS]

    voices = [] if approach == "history" else [(people[who], who) for who in members]
    if "history" in approach and history:
        voices.append((history, None))
    if approach.startswith("merged"):
        known = {item: [voice[item] for voice, _ in voices if item in voice] for item in ITEMS}
        return predicted({item: rule(values) for item, values in known.items() if values})
    return [rule(column) for column in zip(*(predicted(*voice) for voice in voices), strict=True)]


@given(
    people=st.lists(profile, min_size=3, max_size=7),
    size=st.integers(1, 3),
    history=profile | st.just({}),
    similarity=st.sampled_from(["pearson", "cosine"]),
    neighbours=st.sampled_from(["fixed", "per-item"]),
)
def test_all_13_agree_with_the_plain_form(people, size, history, similarity, neighbours):
    members = list(range(size))
    model = f"user-knn:similarity={similarity},neighbours={neighbours}"
    fitted = settee.fit(dataset(people, members, history), model=model)
    assert len(PIPELINES) == 13
    for approach, rule in PIPELINES[0 if history else 1 :]:
        options = {"similarity": similarity, "neighbours": neighbours}
        expected = np.array(plain(people, members, history, approach, RULES[rule], **options))
        picks = fitted.using(approach).recommend("g", k=None, strategy=rule, hide_seen="none")
        assert picks.scores == pytest.approx(expected[list(map(int, picks.items))], abs=1e-4)
        assert picks.scores == pytest.approx(sorted(expected, reverse=True), abs=1e-4)


def test_with_no_history_gp_falls_back_to_popularity_and_says_so():
    people = [{4: 1, 2: 1}, {4: 2, 2: 3, 0: 5}, {4: 1}]
    rec = settee.fit(dataset(people, [0, 1], {}), model="user-knn", approach="history")
    picks = rec.recommend("g", k=3, hide_seen="none")
    assert picks.items == ["4", "2", "0"]
    assert any("popularity" in note for note in picks.notes)


def test_a_rule_that_leaves_the_scale_cannot_merge(films):
    rec = settee.fit(films, model="popular", approach="merged")
    with pytest.raises(settee.SetteeError, match="merge"):
        rec.recommend([1, 2], strategy="borda")
