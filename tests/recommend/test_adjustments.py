"""Watchlists, sequels, `like` and equal say, on generated ratings with a few invented titles."""

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, extend

PAIR = ["1", "2"]
SPACE = "A crew of astronauts repairs a drifting starship near a comet"
KITCHEN = "Two rival pastry chefs fall in love in a seaside bakery"


@pytest.fixture(scope="module")
def rec(fit_films):
    return fit_films("auto")


@pytest.fixture(scope="module")
def ranked(rec):
    return rec.recommend(PAIR, None).items


def adding(rec, **frames):
    return rec.with_data(extend(rec.data, Tables({n: pl.DataFrame(f) for n, f in frames.items()})))


def test_a_film_gains_from_each_watchlist_that_holds_it(rec, ranked):
    wanted = ranked[40]
    one, both = (
        adding(rec, watchlist={"person": people, "item": wanted}).recommend(PAIR, None)
        for people in (PAIR[:1], PAIR)
    )
    assert both.items.index(wanted) < one.items.index(wanted) < 40
    assert "on the watchlist for member 1 and member 2." in both[both.items.index(wanted)].reason


def test_a_long_watchlist_gives_its_owner_no_more_say(rec, ranked):
    wishful = adding(rec, watchlist={"person": ["1"] * len(ranked), "item": ranked})
    before, after = (one.recommend(PAIR, None).match for one in (rec, wishful))
    assert [max(after[name]) for name in PAIR] == pytest.approx([max(before[n]) for n in PAIR])


@pytest.mark.parametrize("strategy", ["average", "least-misery", "most-pleasure", "borda"])
def test_a_sequel_ranks_behind_the_earlier_film_until_everyone_has_seen_that(rec, ranked, strategy):
    third, second, first = ranked[0], ranked[1], ranked[30]
    series = {"item": [first, second, third], "collection": "Comet", "year": [2001, 2004, 2009]}
    rec = adding(rec, items=series)
    items = rec.recommend(PAIR, None, strategy=strategy).items
    assert items.index(first) < items.index(second) < items.index(third)

    def seen_by(people):
        return adding(rec, ratings={"person": people, "item": first, "rating": 4}).recommend(PAIR)

    assert second not in seen_by(["1"]).items
    assert "which not everyone has seen" in seen_by(["1"]).why_not(second)
    assert second in seen_by(PAIR).items
    assert second in rec.recommend(PAIR, past=[[first]], strategy="average").items


def test_a_short_list_of_candidates_keeps_the_order_and_the_scores(rec):
    whole = rec.recommend(PAIR, None)
    some = rec.recommend(PAIR, None, among=whole.items[5:60:4])
    assert some.items == whole.items[5:60:4]
    assert some.scores == pytest.approx(whole.scores[5:60:4], rel=1e-4)


@pytest.fixture(scope="module")
def described(films):
    items = films.table("items")
    kind = np.arange(len(items)) % 40
    overview = np.select([kind == 0, kind == 1], [SPACE, KITCHEN], items["title"].to_numpy())
    genres = np.select([kind == 0, kind == 1], ["Sci-Fi", "Romance"], items["genres"].to_numpy())
    items = items.with_columns(
        overview=pl.Series(overview.tolist()), genres=pl.Series(genres.tolist())
    )
    return settee.read(ratings=films.table("ratings"), items=items)


@pytest.mark.parametrize("model", ["auto", "ease", "biased-mf"])
def test_like_finds_what_is_alike_and_never_the_item_itself(described, model):
    rec = settee.fit(described, model=model)
    for overview in SPACE, KITCHEN:
        example, *alike = described.table("items").filter(overview=overview)["item"]
        picks = rec.recommend(PAIR, 3, like=[example])
        assert set(picks.items) <= set(alike)
        assert all(" It is like " in pick.reason for pick in picks)
        assert "not a candidate" in picks.why_not(example)


def test_a_note_says_when_no_candidate_is_like_the_example(described):
    rec = settee.fit(described, model="ease")
    example = described.table("items").filter(overview=SPACE)["item"][0]
    unlike = described.table("items").filter(overview=KITCHEN)["item"].to_list()
    for among, is_noted in (None, False), (unlike, True):
        notes = rec.recommend(PAIR, 3, like=[example], among=among).notes
        assert any("only the nearest" in note for note in notes) == is_noted


def test_like_narrows_a_table_and_leaves_its_ratings_alone():
    table = {"Ada": {"A": 3, "B": 5, "C": 2}, "Bo": {"A": 4, "B": 5, "C": 2}}
    items = pl.DataFrame({"item": list("ABC"), "genres": ["Horror", "Comedy", "Horror"]})
    picks = settee.decide(table, items=items, like="C")
    assert (picks.items, picks.scores) == (["A"], [3.5])


@pytest.mark.parametrize(("column", "guessers"), [("overview", []), ("shelf", ["Ada"])])
def test_described_items_are_evidence_though_nobody_else_knows_them(column, guessers):
    items = pl.DataFrame({"item": [f"i{n}" for n in range(24)], column: [SPACE, KITCHEN] * 12})
    data = settee.read({"Ada": {f"i{n}": 5 - 3 * (n % 2) for n in range(12)}}, items=items)
    assert settee.fit(data).recommend(["Ada"])[0].estimated == guessers


@pytest.mark.parametrize("strategy", [None, "sdaa", "ltp"])
@pytest.mark.parametrize("tonight", [{"where": "genres=Comedy"}, {"like": ["7"]}])
def test_tonights_filters_change_no_debt(rec, ranked, strategy, tonight):
    options = {"k": 1, "past": [list(ranked)[:1], list(ranked)[5:6]], "strategy": strategy}
    usual, filtered = (rec.recommend(PAIR, **options, **more).shares for more in ({}, tonight))
    assert filtered == usual
    assert len({shares[0] for shares in usual.values()}) == len(PAIR)
