import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build, extend
from settee.data.generated import generate
from settee.models import Auto, BiasedMF
from tests.models.default.worlds import camp_of, camps, dataset, guests

CLUB = {
    "Ada": {"Alien": 5, "Dune": 5, "Emma": 1, "Grease": 2},
    "Bo": {"Alien": 5, "Dune": 4, "Solaris": 5, "Amelie": 1},
    "Cy": {"Emma": 5, "Grease": 4, "Amelie": 5, "Solaris": 2},
    "Di": {"Emma": 5, "Grease": 5, "Alien": 1, "Dune": 2},
    "Ed": {"Dune": 5, "Solaris": 4, "Amelie": 2, "Grease": 1},
}


@pytest.fixture(scope="module")
def scorer(films):
    return Auto().fit(films)


@pytest.fixture(scope="module")
def club():
    data = dataset(ratings=[(p, item, r) for p, row in CLUB.items() for item, r in row.items()])
    return data, Auto().fit(data)


def unseen(profiles):
    return profiles.matrix().toarray() == 0


def test_a_club_of_five_gets_personal_picks(club):
    data, scorer = club
    scores = scorer.score(data.profiles)
    solaris, amelie = (scores[:, data.items.number(film)] for film in ("Solaris", "Amelie"))
    ada, di = map(data.people.number, ("Ada", "Di"))
    assert solaris[ada] > amelie[ada]
    assert amelie[di] > solaris[di]


def test_dislikes_count(club):
    data, scorer = club
    fan, foe = scorer.score(guests(data, {"Alien": 5}, {"Alien": 1}))
    dune, emma = map(data.items.number, ("Dune", "Emma"))
    assert fan[dune] > fan[emma]
    assert foe[dune] < foe[emma]


def test_the_same_films_rated_the_other_way_give_other_picks(films, scorer):
    genres = films.catalogue["genres"].to_numpy()
    common = np.argsort(-np.bincount(films.ratings.item, minlength=len(genres)))
    crime, comedy = (common[genres[common] == genre] for genre in ("Crime", "Comedy"))

    def rating(loved, hated):
        return {films.items[i]: 5 for i in loved[:6]} | {films.items[i]: 1 for i in hated[:6]}

    scores = scorer.score(guests(films, rating(crime, comedy), rating(comedy, crime)))
    leaning = scores[:, crime[6:]].mean(axis=1) / scores[:, comedy[6:]].mean(axis=1)
    assert leaning[0] > 3 * leaning[1]


def test_seen_items_follow_the_members_own_ratings(films, scorer):
    profiles = films.profiles.take(np.flatnonzero(films.profiles.lengths > 30)[:20])
    scores = scorer.score(profiles)
    for row in range(len(profiles)):
        own = profiles.take(np.array([row]))
        assert (np.diff(scores[row, own.items[np.argsort(own.ratings)]]) >= 0).all()
    best_unseen = np.where(unseen(profiles), scores, 0).max(axis=1)
    loved = scores[profiles.rows, profiles.items] / best_unseen[profiles.rows]
    assert ((loved > 0.1) & (loved < 3))[profiles.ratings == 5].all()


def test_members_have_equal_say_however_much_they_rated(films, scorer):
    scores, fresh = scorer.score(films.profiles), unseen(films.profiles)
    assert (scores > 0).all()
    np.testing.assert_allclose(scores.mean(axis=1, where=fresh), 1, atol=0.06)


def test_finds_planted_camps_in_consumed_rows():
    data = dataset(ratings=camps(np.random.default_rng(0)))
    scorer = Auto().fit(data)
    scores = np.where(unseen(data.profiles), scorer.score(data.profiles), 0)
    assert (camp_of(data)[np.argsort(-scores)[:, :10]] == np.arange(240)[:, None] % 4).all()
    assert camp_of(data)[scorer.score(guests(data, {"2-0": 1})).argmax()] == 2
    assert scorer.rate(data.profiles) is None


def test_an_item_that_nobody_has_seen_is_placed_by_its_genre():
    rows = camps(np.random.default_rng(0))
    items = [(f"{camp}-{item}", f"Genre {camp}|Film") for camp in range(4) for item in range(26)]
    data = dataset(ratings=rows, items=items)
    new = np.array([data.items.number(f"{camp}-25") for camp in range(4)])
    assert (Auto().fit(data).score(data.profiles, new).argmax(axis=1) == np.arange(240) % 4).all()


def test_one_row_in_a_rare_genre_does_not_fill_the_list_with_it():
    rows = [*camps(np.random.default_rng(0)), ("p0", "9-0")]
    items = [(f"{camp}-{item}", f"Genre {camp}") for camp in (0, 1, 2, 3, 9) for item in range(25)]
    data = dataset(ratings=rows, items=items)
    best = np.argsort(-Auto().fit(data).score(guests(data, {"0-0": 1, "9-0": 1}))[0])[:10]
    assert (camp_of(data)[best] == 9).sum() <= 1


def test_predicts_ratings_better_than_plain_biased_mf(films):
    held = np.random.default_rng(0).random(len(films.ratings)) < 0.2
    train, test = replace(films, ratings=films.ratings.take(~held)), films.ratings.take(held)
    ours, plain = (
        model.fit(train).rate(train.profiles)[test.who, test.item] - test.rating
        for model in (Auto(), BiasedMF())
    )
    assert np.mean(ours**2) < np.mean(plain**2)


def test_a_score_depends_on_neither_the_block_nor_the_columns(films, scorer):
    whole = scorer.score(films.profiles.take(np.tile(np.arange(300), 3)))
    one, columns = films.profiles.take(np.array([7])), np.array([79, 0, 12])
    np.testing.assert_allclose(scorer.score(one, columns)[0], whole[607, columns], rtol=1e-3)


def test_new_ratings_and_people_count_without_a_refit(films, scorer):
    rows = films.table("ratings").filter(pl.col("person") == "5")
    more = extend(films, Tables({"ratings": rows.with_columns(person=pl.lit("new"))}))
    old, new = scorer.score(more.profiles.take(np.array([films.people.number("5"), 300])))
    assert np.corrcoef(np.log([old, new]))[0, 1] > 0.98
    changed = extend(
        films,
        Tables(
            {"ratings": rows.with_columns(rating=6 - pl.col("rating"), time=pl.col("time").max())}
        ),
    )
    assert (
        np.corrcoef(np.log([old, scorer.score(changed.profiles)[films.people.number("5")]]))[0, 1]
        < 0.95
    )


def test_the_seed_settles_the_answer_on_any_number_of_threads(films, monkeypatch):
    answers = []
    for threads in "12":
        monkeypatch.setenv("SETTEE_THREADS", threads)
        answers.append(Auto().fit(films, seed=3).score(films.profiles))
    np.testing.assert_allclose(*answers, rtol=1e-4)


def test_the_order_of_ids_says_nothing():
    tables = generate(40, 4000, 3500)
    data = build(Tables({"ratings": tables["ratings"], "items": tables["items"]["item", "title"]}))
    never_rated = np.setdiff1d(np.arange(4000), data.ratings.item)
    scores = Auto().fit(data).score(data.profiles, never_rated)
    np.testing.assert_allclose(scores.min(axis=1), scores.max(axis=1), rtol=1e-4)


@pytest.mark.parametrize(
    "tables",
    [
        {"ratings": [("a", "x", 3)]},
        {"ratings": [("a", str(item), item % 5 + 1) for item in range(60)]},
        {"ratings": [(str(person), "x", person % 5 + 1) for person in range(60)]},
        {"ratings": [(str(p), str(i), 4) for p in range(12) for i in range(12) if (p + i) % 3]},
        {"ratings": [(str(p), str(i), 0) for p in range(9) for i in range(9)]},
        {"ratings": [(str(p), str(p), p * 1e7 - 3e8) for p in range(60)]},
        {"ratings": [("a", "x", None), ("b", "x", 2), ("b", "y", None)]},
        {"ratings": [("a", "x")], "items": [("y", None, None), ("z", "", 1e30), ("w", "A", 5.0)]},
        {"items": [("x",), ("y",)]},
        {"history": [("g", "x", 4)], "groups": [("g", "a")]},
    ],
    ids=lambda tables: "-".join(f"{len(rows)} {name}" for name, rows in tables.items()),
)
def test_degenerate_data_gives_a_result(tables):
    data = dataset(**tables)
    scorer, first = Auto().fit(data), data.items[0]
    for profiles in (data.profiles, guests(data, {}, {first: np.nan}, {first: data.scale.low})):
        scores, ratings = scorer.score(profiles), scorer.rate(profiles)
        assert scores.shape == (len(profiles), len(data.items))
        assert scores.dtype == np.float32
        assert (np.isfinite(scores) & (scores > 0)).all()
        assert ratings is None or np.isfinite(ratings).all()


@pytest.mark.slow
@pytest.mark.parametrize(("people", "items"), [(150_000, 100_000), (40_000, 12)])
def test_many_people_with_two_ratings_each_need_no_square_matrix(people, items):
    data = build(generate(people, items, 2 * people))
    tracemalloc.start()
    try:
        scores = (
            Auto().fit(data).score(data.profiles.take(np.arange(people // items * 3)), np.arange(9))
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert peak < 2**30


def test_a_saved_model_answers_alike_without_numba(films, tmp_path):
    rec = settee.fit(films)
    rec.save(tmp_path / "films.settee")
    script = (
        "import sys, settee\n"
        "print(settee.load(sys.argv[1]).recommend(['1', 'Jo'], guests={'Jo': {'3': 5}}).items)\n"
        "assert not {'numba', 'scipy.linalg'} & set(sys.modules)"
    )
    run = [sys.executable, "-c", script, tmp_path / "films.settee"]
    printed = subprocess.run(run, check=True, capture_output=True, text=True).stdout
    assert printed.strip() == str(rec.recommend(["1", "Jo"], guests={"Jo": {"3": 5}}).items)
