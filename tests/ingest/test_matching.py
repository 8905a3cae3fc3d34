"""Matching titles between sources."""

import polars as pl
import pytest

from settee import SetteeError, read
from settee.catalogue.index import Record, TitleIndex
from settee.catalogue.matching import MOST_CANDIDATES, Matcher
from settee.ingest import read_upload
from tests.ingest.checks import SAMPLES, adds_up, write, zipped
from tests.ingest.titled import FILMS, catalogue, export, ids, seen


@pytest.mark.parametrize(
    ("titles", "film", "expected"),
    [
        (["Matrix, The (1999)"], ("the MATRIX!", 1999), "i0"),
        (["Orchard, The (Verger, Le) (2004)"], ("Le Verger", 2004), "i0"),
        (["Lamp, The: Part II (2004)"], ("The Lamp - Part 2", 2004), "i0"),
        (["Moth & Lamp (a.k.a. Wings) (1990)"], ("Moth and Lamp", 1990), "i0"),
        (["Heat (1995)", "Heat (1996)"], ("Heat", 1996), "i1"),
        (["Heat (1995)", "Heat (1972)"], ("Heat", 1996), "i0"),
        (["Heat (1995)", "Heat (1997)"], ("Heat", 1996), None),
        (["Heat (1995)", "Heat (1995)"], ("Heat", 1995), None),
        (["Heat (1995)"], ("Heat", 1972), "Heat (1972)"),
        (["Heat (1995)"], ("Heat", None), "i0"),
        (["Heat (1995)"], ("The Heat", 1995), "i0"),
        (["Heat (1995)"], ("The Heat", 1996), "The Heat (1996)"),
        (["Heat, The (2013)", "Heat (1995)"], ("The Heat", None), "i0"),
        (["Lamp: Part Two, The (1974)"], ("The Lamp Part II", 1974), "i0"),
        (["Heat"], ("Heat", 1995), "i0"),
        (["Heat (1995)", "Heat (1972)"], ("Heat", None), None),
        (["Us (2019)"], ("The Desk (U.S.)", None), "The Desk (U.S.)"),
        (["七人 (1954)", "八人 (1954)"], ("八人", 1954), "i1"),
        (["Up (2009)"], ("i0", None), "i0 [2]"),
        (["Moth Wars: Episode IV - A New Lamp (1977)"], ("Moth Wars", 1977), "i0"),
        (["Moth Wars: Episode V - The Lamp Returns (1980)"], ("The Lamp Returns", 1980), "i0"),
        (["Moth Wars: Episode IV - A New Lamp (1977)"], ("Moth Wars", 1999), "Moth Wars (1999)"),
        (["Moth Wars: Wings (1977)"], ("Moth Wars: Lamps", 1977), "Moth Wars: Lamps (1977)"),
        (["Ada Quill's Ferry (1979)"], ("Ferry", 1979), "i0"),
        (["Ferry, The (2017)"], ("Viceroy's Ferry", 2017), "Viceroy's Ferry (2017)"),
        (["Moths: Long War - Part I (2018)"], ("Moths: Long War", 2018), "i0"),
        (
            ["Moths: Long War - Part I (2018)", "Moths: Long War - Part II (2018)"],
            ("Moths: Long War", 2018),
            None,
        ),
        (["Moth"], ("Moth: Wings", 2018), "Moth: Wings (2018)"),
        (["Twelve Herons (1995)"], ("12 Herons", 1995), "i0"),
        (["Fifth Canal, The (1997)"], ("The 5th Canal", 1997), "i0"),
        (["9 (2009)"], ("Nine", 2009), "Nine (2009)"),
        (["Cold Tide 2: The Thaw (2006)"], ("Cold Tide: The Thaw", 2006), "i0"),
        (
            ["Moth (Hindi Dubbed) (2019)"],
            ("Lamp (Hindi Dubbed)", 2019),
            "Lamp (Hindi Dubbed) (2019)",
        ),
        (["Cold Tide 2 (2006)"], ("Cold Tide", 2006), "Cold Tide (2006)"),
        (["Cold Tide 2 (2006)"], ("Cold Tide 3", 2006), "Cold Tide 3 (2006)"),
        (["Night Ferry (Hindi) (2019)"], ("Low Tide (Hindi)", 2019), "Low Tide (Hindi) (2019)"),
    ],
)
def test_rules(tmp_path, titles, film, expected):
    data = read(export(tmp_path, "me", [film]), items=catalogue(*titles))
    assert ids(data, "me") == ([expected] if expected else [])
    if "Hindi" in film[0]:
        assert seen(data, "me") == []


def test_two_films_of_one_source_never_become_one(tmp_path):
    items = catalogue("Heat (1995)")
    both = read(export(tmp_path, "me", [("Heat", 1996), ("Heat", 1995)]), items=items)
    assert ids(both, "me") == ["i0", "Heat (1996)"]
    either = read(export(tmp_path, "me", [("Heat", 1996), ("Heat", 1994)]), items=items)
    assert ids(either, "me") == []


NAMESAKES = {
    "letterboxd": "Name,Year,Letterboxd URI,Rating\nSplit,2016,a,5\nSplit,2016,b,1\n",
    "imdb": "Const,Your Rating,Title,Title Type,Year\n"
    "tt0000001,10,Split,Movie,2016\ntt0000002,1,Split,Movie,2016\n",
}


@pytest.mark.parametrize("text", NAMESAKES.values(), ids=NAMESAKES)
def test_two_films_with_one_title_and_year_stay_two(tmp_path, text):
    source = f"me={write(tmp_path, 'me.csv', text)}"
    alone = read(source)
    assert (len(alone.items), alone.table("ratings")["rating"].n_unique()) == (2, 2)
    for title in ("Split (2016)", "Split (2017)"):
        data = read(source, items=catalogue(title))
        assert ids(data, "me") == []
        assert f"'Split (2016)' could be i0 = {title}" in str(data.report)


def test_ids_and_kinds_outrank_titles(tmp_path):
    rows = "tt0133093,8,La Matrice,Movie,1999\ntt5,7,Café Noël,Movie,2013\n"
    imdb = write(tmp_path, "i.csv", "Const,Your Rating,Title,Title Type,Year\n" + rows)
    books = write(tmp_path, "g.csv", "Title,My Rating,Exclusive Shelf\nThe Matrix,5,read\n")
    data = read(FILMS, f"a={imdb}", f"b={books}")
    assert (ids(data, "a"), ids(data, "b")) == (["9001", "Café Noël (2013)"], ["The Matrix"])


def test_both_forms_of_an_isbn_are_one_book(tmp_path):
    header = "Title,ISBN,ISBN13,My Rating,Exclusive Shelf\n"
    ten = write(tmp_path, "a.csv", header + 'Salt,"=""009900001X""",,5,read')
    thirteen = write(tmp_path, "b.csv", header + "Sel,,9780099000011,4,read")
    assert len(read(ten, thirteen).items) == 1


def test_an_upload_is_matched_to_the_catalogue(tmp_path):
    data = read(FILMS, scale=(0, 100))
    content = zipped(SAMPLES / "letterboxd", tmp_path / "a.zip").read_bytes()
    tables = read_upload(content, "../../a.zip", data, "Ada")
    assert sorted(tables["ratings"].select("person", "item", pl.col("rating").round()).rows()) == [
        ("Ada", "9001", 89),
        ("Ada", "9002", 100),
        ("Ada", "9003", 0),
    ]
    assert tables["watchlist"].rows() == [("Ada", "9007")]
    assert (tables.report.skipped["not in the catalogue"], adds_up(tables.report)) == (5, True)
    log = (SAMPLES / "netflix/ViewingActivity.csv").read_bytes()
    assert read_upload(log, "n.csv", data, "ada & bo")["ratings"]["item"].to_list() == ["9007"]
    with pytest.raises(SetteeError, match="several profiles"):
        read_upload(log, "n.csv", data, "Cy")


def test_namesakes_cost_a_bounded_number_of_comparisons(monkeypatch):
    rows, comparisons = TitleIndex(catalogue(*["Untitled"] * 100)).records(), []
    matcher = Matcher(TitleIndex(catalogue(*["Untitled"] * 2000)), rows)
    monkeypatch.setattr(Record, "is_compatible", lambda *_: comparisons.append(1) or True)
    assert not any(match.is_certain for match in matcher.match(rows))
    assert len(comparisons) <= 100 * MOST_CANDIDATES


def test_movietweetings_titles_find_their_movielens_films(public, tmp_path):
    small, tweets = (read(public(name)).catalogue for name in ("ml-latest-small", "movietweetings"))
    # Each title has its own person, so that each match can be checked against the IMDb ids.
    ratings = tweets.select(person="imdb", item="title", rating=4)
    data = read(ratings, items=small.select("item", "title"))
    found = data.table("ratings").drop_nulls("rating").join(small, "item")
    shared = tweets["imdb"].filter(tweets["imdb"].is_in(small["imdb"].implode()))
    right = (found["person"] == found["imdb"]).sum()
    wrong = found.filter(pl.col("person") != pl.col("imdb"))["person"]
    wrong_among_shared = wrong.is_in(shared.implode()).sum()
    print(f"{right} of {len(shared)} found, {wrong_among_shared} wrong; {len(wrong)} in all")
    assert right / len(shared) >= 0.98
    assert wrong_among_shared / len(shared) < 0.001
    assert len(wrong) / len(found) < 0.002  # most are one film under two IMDb ids


def test_short_titles_find_their_movielens_films(public, tmp_path):
    films = [("Star Wars", 1977), ("The Empire Strikes Back", 1980), ("Life of Brian", 1979)]
    source = export(tmp_path, "me", [*films, ("Avengers: Infinity War", 2018)])
    assert ids(read(public("ml-latest-small"), source), "me") == ["260", "1080", "1196", "122912"]


def test_a_subtitle_may_follow_or(tmp_path):
    items = catalogue("Dr. Moth or: How I Came to Love the Lamp (1964)")
    assert ids(read(export(tmp_path, "me", [("Dr. Moth", 1964)]), items=items), "me") == ["i0"]
