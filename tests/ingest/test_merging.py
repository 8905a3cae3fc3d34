"""Merging sources: their ids, scales and facts."""

import polars as pl
import pytest

from settee import SetteeError, read
from tests.ingest.checks import SAMPLES, adds_up, rated, write
from tests.ingest.titled import FILMS, IMDB, LETTERBOXD, THUMBS, catalogue, export, ids, seen


def test_the_samples_meet_in_one_catalogue_on_one_scale():
    data = read(FILMS, LETTERBOXD, IMDB, f"cy={SAMPLES / 'trakt'}", THUMBS)
    rows = data.table("ratings")
    assert dict(rows.filter(item="9001").select("person", "rating").rows()) == {
        "1": 3.5,
        "me": 4.5,
        "partner": 4,
        "cy": 4.5,
    }


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_sources_does_not_change_the_matches(order):
    data = read(*[THUMBS, LETTERBOXD, IMDB, f"cy={SAMPLES / 'trakt'}"][::order])
    rows = data.table("ratings").remove(person="Bo")
    raters = rows.group_by("item").agg(pl.col("person").sort().str.join(" "))
    raters = {item.split(" (20")[0]: people for item, people in raters.rows()}
    assert raters["The Matrix (1999)"] == "cy me partner"
    assert raters["Café Noël"] == "me partner"  # dated 2012 and 2013
    assert raters["Night Ferry"] == "Ada cy partner"
    assert (raters["Harbour (1961)"], raters["Harbour"]) == ("me", "cy me")
    assert (ids(data, "Bo"), len(seen(data, "Bo"))) == ([], 2)  # a bare Harbour is in doubt
    assert adds_up(data.report)


def test_a_club_grid_joins_a_catalogue_by_title(tmp_path):
    grid = write(tmp_path, "club.csv", "Film,Ada,Bo\nThe Matrix,10,1\n9002,7,\nCafe Noel,,10\n")
    for data in (read(FILMS, grid), read(grid, FILMS)):
        # The film called 9002 is not the catalogue's number 9002.
        assert sorted(ids(data, "Ada")) == ["9001", "9002 [2]"]
        assert rated(data, "Bo") == {"Matrix, The (1999)": 1, "Café Noël (2013)": 5}


def test_own_lists_on_their_own_scales(tmp_path):
    five = write(tmp_path, "a.csv", "Title,Year,Stars\nUp,2009,5\nHeat,1995,1\n")
    ten = write(tmp_path, "b.csv", "Film,Score\nup,10\nHEAT,5.5\n")
    data = read(f"Ada={five}", f"Bo={ten}")
    assert (rated(data, "Ada"), rated(data, "Bo")) == ({"Up": 5, "Heat": 1}, {"Up": 5, "Heat": 3})


def test_ten_points_five_stars_and_a_log_are_comparable():
    log = f"cy={SAMPLES / 'netflix/ViewingActivity.csv'}#Ada"
    data = read(LETTERBOXD, IMDB, log)
    assert rated(data, "partner")["The Matrix (1999)"] == 4
    assert rated(data, "cy") == {"Night Ferry (2020)": 1.4}  # one episode: a fifth of the way up
    assert rated(read(LETTERBOXD, IMDB, scale=(1, 10)), "me")["The Matrix (1999)"] == 9


def test_two_data_sets_do_not_share_numbered_people(tmp_path):
    write(tmp_path, "ratings.dat", "1::0133093::10::964000000\n")
    write(tmp_path, "movies.dat", "0133093::La Matrice (1999)::Drama\n")
    with pytest.raises(SetteeError, match="each has a person '1'"):
        read(FILMS, tmp_path)
    write(tmp_path, "ratings.dat", "1::0133093::10::964000000\n2::0133093::0::964000000\n")
    data = read(FILMS, f"tweets={tmp_path}")
    assert rated(data, "tweets/1") == {"Matrix, The (1999)": 5}


def test_the_report_says_how_much_is_known():
    note = "me: 7 rated, 1 more seen, 2 on the watchlist. "
    note += "People outside these exports have seen 3 of those 8."
    assert note in read(FILMS, LETTERBOXD).report.notes


def test_a_matched_row_adds_what_the_catalogue_lacks(tmp_path):
    items = catalogue("Alien (1979)", "Up (2009)").with_columns(age_limit=pl.Series([12, None]))
    grid = write(tmp_path, "a.csv", "Film,Year,Runtime,Age limit,Ada,Bo\nAlien,1980,117,18,5,4")
    rows = read(grid, items=items).catalogue.select("title", "year", "runtime", "age_limit")
    assert rows.rows() == [("Alien (1979)", 1979, 117, 18), ("Up (2009)", 2009, None, None)]


def test_a_matched_row_never_lowers_an_age_limit(tmp_path):
    items = catalogue("Alien (1979)").with_columns(age_limit=18)
    grid = write(tmp_path, "a.csv", "Film,Age limit,Ada,Bo\nAlien,12,5,4")
    assert read(grid, items=items).catalogue["age_limit"].to_list() == [18]


def test_a_few_low_marks_are_no_scale_and_ids_with_years_stay_ids(tmp_path):
    low = write(tmp_path, "a.csv", "Person,Film,Rating\nZed,The Matrix,1")
    dated = write(tmp_path, "b.csv", "movieId,year,rating\n9001,1999,4")
    data = read(FILMS, low, f"me={dated}")
    assert (list(rated(data, "Zed").values()), ids(data, "me")) == ([1], ["9001"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_table_of_new_people_has_its_own_scale(tmp_path, order):
    club = write(tmp_path, "a.csv", "Person,Film,Rating\nAda,The Matrix,10\nAda,Jaws,1")
    data = read(*[FILMS, club][::order])
    assert (data.scale.high, sorted(rated(data, "Ada").values())) == (5, [1, 5])


@pytest.mark.parametrize(
    "text", ["Title,Year,Rating\n1917,2019,5\n300,2006,4", "Film,Rating\n1917,5\n300,4\nUp,1"]
)
def test_a_number_among_titles_is_no_id(tmp_path, text):
    items = {"item": ["300", "1917", "7"], "title": ["Quiz (1994)", "Rock (1998)", "300 (2006)"]}
    data = read(f"me={write(tmp_path, 'a.csv', text)}", items=pl.DataFrame(items))
    assert rated(data, "me").items() >= {("1917", 5), ("300 (2006)", 4)}


def test_a_partner_is_not_counted_as_the_public(tmp_path):
    both = [export(tmp_path, name, [("Zebra", 2024)]) for name in ("me", "you")]
    assert "outside these exports have seen 0 of those 1" in str(read(FILMS, *both).report)
    assert "The rest of you have seen 1 of those 1" in str(read(*both).report)


def test_catalogues_that_share_ids_keep_every_genre_and_the_first_spelling():
    first = catalogue("Moth, The (1995)", "Lamp (1990)").with_columns(genres=pl.lit("Children"))
    later = catalogue("The Moth", "Lantern").with_columns(
        genres=pl.lit("Comedy"), cast=pl.lit("Ada")
    )
    assert read(first, later).catalogue.select("title", "genres", "cast").rows() == [
        ("Moth, The (1995)", "Children|Comedy", "Ada"),
        ("Lantern", "Children|Comedy", "Ada"),
    ]


def test_a_library_with_only_items_is_linked_by_outside_ids():
    library = pl.DataFrame({"item": ["x"], "title": ["La Matrice"], "imdb": ["tt0133093"]})
    data = read(FILMS, items=library.with_columns(library_id=pl.lit("abc")))
    assert data.catalogue.drop_nulls("library_id")["item"].to_list() == ["9001"]
