"""The default model on items that nobody has rated. The data is simulated, with planted tastes."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import settee
from benchmarks import unrated
from settee.data import Tables, build, extend
from settee.models.default import cold_start

THEMES = ("pirate", "robot", "wizard", "cowboy")


def catalogue(count, prefix=""):
    """Item n has theme n % 4, which only its overview tells."""
    towns = np.random.default_rng(0).integers(6, size=count)
    plots = [f"In town{town}, a {THEMES[n % 4]} makes friends." for n, town in enumerate(towns)]
    ids = [f"{prefix}{THEMES[n % 4]} {n}" for n in range(count)]
    return pl.DataFrame({"item": ids, "overview": plots})


def themes(picks):
    return {item.removeprefix("new ").split()[0] for item in picks.items}


@pytest.fixture(scope="module")
def crowd():
    """Person p loves theme p % 4 and dislikes the next. Nobody has rated items 120 to 159."""
    rng, items = np.random.default_rng(0), catalogue(160)
    rows = [
        (f"p{p}", items["item"][int(4 * n + (p + shift) % 4)], rating)
        for p in range(80)
        for shift, rating, count in ((0, 5, 10), (1, 1, 4))
        for n in rng.choice(30, count, replace=False)
    ]
    ratings = pl.DataFrame(rows, ["person", "item", "rating"], orient="row")
    rec = settee.fit(build(Tables({"ratings": ratings, "items": items})))
    return rec, items["item"][120:].to_list()


def predicted(rec, person, item):
    data = rec.data
    profile = data.profiles.take(np.array([data.people.number(person)]))
    return rec.scorer.rate(profile)[0, data.items.number(item)]


def test_unrated_items_are_ranked_and_rated_by_their_overviews(crowd):
    rec, unrated_items = crowd
    for person, theme in enumerate(THEMES):
        assert themes(rec.recommend([f"p{person}"], k=5, among=unrated_items)) == {theme}
    gaps = [
        predicted(rec, "p0", f"pirate {n}") - predicted(rec, "p0", f"robot {n + 1}")
        for n in range(0, 160, 4)
    ]
    assert np.mean(gaps[30:]) > 0.7 * np.mean(gaps[:30]) > 0.7


def test_ratings_of_items_that_nobody_else_knows_shape_the_picks(crowd):
    rec, unrated_items = crowd
    for loved, hated in (THEMES[:2], THEMES[1::-1]):
        marks = {loved: 5, hated: 1}
        own = {item: marks[item.split()[0]] for item in unrated_items if item.split()[0] in marks}
        assert themes(rec.recommend([], k=3, guests={"Zed": own})) == {loved}


def test_an_item_added_after_the_fit_counts_with_its_facts_and_its_ratings(crowd):
    rec, _ = crowd
    new = catalogue(8, "new ")
    grown = rec.with_data(extend(rec.data, Tables({"items": new})))
    assert themes(grown.recommend(["p1"], k=2, among=new["item"].to_list())) == {"robot"}
    before = predicted(grown, "p1", "new robot 1")
    assert before > predicted(grown, "p1", "new wizard 2") + 1

    fans = [f"p{p}" for p in range(5, 80, 4)]
    for item, rating in (("new robot 1", 1), ("new robot 5", 5)):
        rows = pl.DataFrame({"person": fans, "item": item, "rating": rating})
        grown = grown.with_data(extend(grown.data, Tables({"ratings": rows})))
    assert predicted(grown, "p1", "new robot 1") < before - 1.5
    assert grown.recommend(["p1"], k=1, among=new["item"].to_list()).items == ["new robot 5"]


@pytest.mark.slow
def test_a_few_described_items_do_not_crowd_out_the_rest(films):
    described = films.table("items").with_columns(
        overview=pl.when(pl.int_range(pl.len()) % 20 == 0).then(pl.lit("A quiet film."))
    )
    extra = pl.DataFrame({"item": ["unrated 1", "unrated 2"], "overview": "A quiet film."})
    items = pl.concat([described, extra], how="diagonal")
    data = build(Tables({"ratings": films.table("ratings").drop("time"), "items": items}))
    scores = settee.fit(data).scorer.score(data.profiles)
    assert scores[:, data.items.number("unrated 1")].mean() < 2  # times an average item


def test_a_new_item_keeps_its_genres():
    items = catalogue(40).select("item", genres=pl.col("item").str.split(" ").list.first())
    rows = [(THEMES[n % 4], item, 5) for n, item in enumerate(items["item"][:24])]
    ratings = pl.DataFrame(rows, ["person", "item", "rating"], orient="row")
    rec = settee.fit(build(Tables({"ratings": ratings, "items": items[:32]})))
    grown = rec.with_data(extend(rec.data, Tables({"items": items[32:]})))
    assert themes(grown.recommend(["robot"], k=2, among=items["item"][32:].to_list())) == {"robot"}


@pytest.mark.parametrize("each", [3, 20])
def test_a_family_library_needs_no_other_ratings(each):
    items = catalogue(160)
    rows = [(THEMES[n % 4], item) for n, item in enumerate(items["item"][: 4 * each]) if n % 4 < 3]
    played = pl.DataFrame(rows, ["person", "item"], orient="row")
    rec = settee.fit(build(Tables({"ratings": played, "items": items})))
    for theme in THEMES[:3]:
        assert themes(rec.recommend([theme], k=5)) == {theme}


def test_votes_and_public_ratings_order_what_nobody_has_rated():
    items = pl.DataFrame(
        {
            "item": ["seen", "obscure", "panned", "acclaimed"],
            "votes": [90_000, 40, 800_000, 800_000],
            "public_rating": [7.0, 6.0, 5.0, 8.5],
        }
    )
    ratings = pl.DataFrame({"person": ["Ada"], "item": ["seen"], "rating": [4]})
    rec = settee.fit(build(Tables({"ratings": ratings, "items": items})))
    assert rec.recommend(["Ada"]).items == ["acclaimed", "panned", "obscure"]


def test_a_saved_model_reads_its_overviews_without_numba(crowd, tmp_path):
    rec, unrated_items = crowd
    rec.save(tmp_path / "model")
    code = (
        "import sys, settee; rec = settee.load(sys.argv[1]);"
        "picks = rec.recommend(['p0', 'p4'], k=3, among=sys.argv[2:]); str(picks);"
        "print(picks.items, 'numba' in sys.modules)"
    )
    command = [sys.executable, "-c", code, tmp_path / "model", *unrated_items]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == f"{rec.recommend(['p0', 'p4'], k=3, among=unrated_items).items} False\n"


@pytest.mark.slow
def test_a_hidden_fifth_of_real_films(public):
    public("wikipedia-films")
    figures = unrated.run(public("ml-latest-small").parent, "text-dated")
    assert figures["ndcg"] >= 0.20
    assert figures["rmse"] < 0.92


def test_someone_who_watches_unrated_items_is_offered_more_of_them(crowd, monkeypatch):
    rec, unrated_items = crowd
    cold_pirates = unrated_items[::4]

    def score(seen):
        guests = {"Kit": dict.fromkeys(seen, 5)}
        return rec.recommend([], among=cold_pirates[-1:], guests=guests).scores[0]

    habits = cold_pirates[:5], [f"pirate {n}" for n in range(0, 20, 4)]
    adventurous, usual = map(score, habits)
    monkeypatch.setattr(cold_start, "_MOST_APPETITE", 1)
    assert adventurous > 1.1 * score(habits[0])
    assert usual == score(habits[1])
