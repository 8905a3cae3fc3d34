"""Which film each sequel follows."""

import polars as pl
import pytest

import settee
from settee.catalogue.sequels import find_earlier
from settee.data import Tables, build, extend
from settee.data.generated import generate


def links(data):
    titles = data.catalogue["title"]
    return {titles[n]: titles[int(e)] for n, e in enumerate(find_earlier(data)) if e >= 0}


def catalogue(*titles, **columns):
    return Tables({"items": pl.DataFrame({"title": titles, **columns}).with_row_index("item")})


def rated_by(*fans):
    rows = [{"person": p, "item": item} for item, people in enumerate(fans) for p in people]
    return Tables({"ratings": pl.DataFrame(rows)})


@pytest.mark.parametrize(
    "series",
    [
        ["Lamp, The (1972)", "Lamp: Part II, The (1974)", "The Lamp: Part III (1990)"],
        ["Moth Story (1995)", "Moth Story 2: Wings (1999)", "Moth Story 4 (2019)"],
        ["Kill Time: Vol. 1 (2003)", "Kill Time: Vol. 2 (2003)"],
        ["Heron's Eleven (2001)", "Heron's Twelve (2004)"],
        ["Low Tide: The Ferry (2001)", "Low Tide: The Canal (2002)"],
        ["Ada Quill (1964)", "Ada Quill Returns (1990)"],
        ["Harbour (1986)", "Harbour: Maverick (2022)"],
    ],
)
def test_titles_and_years_give_a_series(series):
    expected = dict(zip(series[1:], series, strict=False))
    assert links(build(catalogue(*reversed(series)))) == expected


@pytest.mark.parametrize(
    "titles",
    [
        ["Heat (1972)", "Heat (1995)"],
        ["Super (2010)", "Super 8 (2011)"],
        ["Moth 2 (1990)", "Moth (2010)"],
        ["News at 9", "News at 10"],
        ["1 (2001)", "2 (2002)"],
    ],
)
def test_remakes_and_other_numbers_are_no_sequels(titles):
    assert links(build(catalogue(*titles))) == {}


def test_a_collection_needs_no_likeness_and_overrules_the_titles():
    titles = "Knight (2008)", "Begins (2005)", "Moth (2001)", "Moth 2 (2002)", "Rises (2012)"
    data = build(catalogue(*titles, collection=["Bat", "Bat", None, "Other", "Bat"]))
    assert links(data) == {"Knight (2008)": "Begins (2005)", "Rises (2012)": "Knight (2008)"}


def test_an_overview_may_name_the_earlier_film():
    said = [None, None, "It is the sequel to the 2005 crime film The Moth Begins, and stars Ada."]
    data = build(
        catalogue("Moth (1990)", "Moth Begins, The (2005)", "Knight (2008)", overview=said)
    )
    assert links(data) == {"Knight (2008)": "Moth Begins, The (2005)"}


def test_a_word_in_common_counts_only_if_the_same_people_rated_both():
    titles = "Quill Identity (2002)", "Quill Supremacy (2004)", "Quill Pens (2005)", "Up (2009)"
    ratings = rated_by(range(20), range(12), range(15, 60), range(100))
    assert links(build(catalogue(*titles) + ratings)) == {titles[1]: titles[0]}


@pytest.mark.parametrize(
    ("genres", "is_linked"),
    [("Action|Crime", True), ("Action", True), (None, True), ("Action|War", False), ("War", False)],
)
def test_a_word_in_common_needs_half_of_the_genres_if_they_are_known(genres, is_linked):
    titles = "Quill Identity (2002)", "Quill Supremacy (2004)", "Up (2009)"
    items = catalogue(*titles, genres=["Action|Crime", genres, "Drama"])
    assert bool(links(build(items + rated_by(range(20), range(12), range(100))))) == is_linked


@pytest.mark.parametrize(
    ("middle", "raters", "new", "follows"),
    [
        ("Tin Owl: Cubs (1999)", (30, 2), "Tin Owl: Dusk (2010)", 0),
        ("Tin Owl: Cubs (1999)", (30, 2), "Tin Owl: Dusk (2026)", 0),
        ("Tin Owl: Cubs (1999)", (30, 2), "Tin Owl 2 (2010)", 0),
        ("Tin Owl (1999)", (30, 2), "Tin Owl Returns (2010)", 0),
        ("Tin Owl: Cubs (1999)", (30, 20), "Tin Owl: Dusk (2010)", 1),
        ("Tin Owl: Cubs (1999)", (3, 0), "Tin Owl: Dusk (2010)", 1),
        ("Tin Owl (1999)", (30, 0), "Tin Owl: Part Two (2010)", 1),
        ("Tin Owl: Cubs 1 (1999)", (30, 0), "Tin Owl: Cubs 2 (2010)", 1),
    ],
)
def test_an_unrated_film_passes_over_a_spin_off(middle, raters, new, follows):
    titles = "Tin Owl (1975)", middle, new
    assert links(build(catalogue(*titles) + rated_by(*map(range, raters))))[new] == titles[follows]


def test_a_film_added_after_the_fit_is_linked_once_and_not_for_each_rating():
    titles = "Tin Owl (1990)", "Tin Owl: Cubs (1999)", "Up (2009)"
    rec = settee.fit(build(catalogue(*titles) + rated_by(range(30), range(2), range(40))))
    new = pl.DataFrame({"item": ["new"], "title": ["Tin Owl: Dusk (2026)"]})
    rec = rec.with_data(extend(rec.data, Tables({"items": new})))
    found, number = rec.indexes.sequels, rec.data.items.number
    assert dict(zip(*found, strict=True))[number("new")] == number("0")
    rating = pl.DataFrame({"person": ["35"], "item": ["new"]})
    assert rec.with_data(extend(rec.data, Tables({"ratings": rating}))).indexes.sequels is found


def test_a_sequel_waits_until_everyone_has_seen_the_earlier_film():
    tables = generate(60, 40, 900)
    first, second = tables["ratings"]["item"].value_counts(sort=True)["item"][[10, 0]]
    named = {"item": [first, second], "title": ["Moth", "Moth 2"], "year": [1990, 1993]}
    rec = settee.fit(build(tables + Tables({"items": pl.DataFrame(named)})))
    other = next(item for item in rec.data.items if item not in (first, second))
    one = rec.recommend([], None, guests={"Ada": {first: 5}, "Bo": {other: 4}}, hide_seen="all")
    both = rec.recommend([], None, guests={"Ada": {first: 5}, "Bo": {first: 4}})
    assert one.titles.index("Moth 2") > one.titles.index("Moth")
    assert both.titles.index("Moth 2") < one.titles.index("Moth 2")
    reasons = [picks[picks.titles.index("Moth 2")].reason for picks in (one, both)]
    assert ["It follows Moth" in reason for reason in reasons] == [True, False]
