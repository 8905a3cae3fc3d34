"""Several sources: one catalogue, one scale, and the alias file."""

import polars as pl
import pytest

from settee import SetteeError, fit, read
from settee.catalogue.index import Record, TitleIndex
from settee.catalogue.matching import MOST_CANDIDATES, Matcher
from settee.ingest import read_upload, write_tables
from tests.ingest.checks import SAMPLES, adds_up, rated, write, zipped

FILMS, LETTERBOXD = SAMPLES / "movielens/latest", f"me={SAMPLES / 'letterboxd'}"
IMDB, THUMBS = f"partner={SAMPLES / 'imdb/ratings_2024.csv'}", SAMPLES / "netflix/Ratings.csv"


def export(folder, name, films):
    """A Letterboxd file of these (title, year) pairs, each rated 4."""
    frame = pl.DataFrame(films, {"Name": pl.String, "Year": pl.Int64}, orient="row")
    frame = frame.with_columns(pl.lit("x").alias("Letterboxd URI"), Rating=4)
    return f"{name}={write(folder, f'{name}.csv', frame.write_csv())}"


def catalogue(*titles):
    return pl.DataFrame({"item": [f"i{n}" for n in range(len(titles))], "title": titles})


def ids(data, person):
    return data.table("ratings").filter(person=person).drop_nulls("rating")["item"].to_list()


def seen(data, person):
    return data.table("ratings").filter(pl.col("rating").is_null(), person=person)["item"].to_list()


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


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Harbour (1961)", {"Harbour (1961)": 1}),
        ("harbour (2019)", {"Harbour (2019)": 1}),
        ("new", {"Harbour": 1}),
        ("skip", {}),
        ("no such film", {"Harbour (1961)": None, "Harbour (2019)": None}),
    ],
)
def test_an_answer_in_the_alias_file_is_used_next_time(tmp_path, answer, expected):
    path = tmp_path / "aliases.csv"
    first = read(LETTERBOXD, THUMBS, aliases=path)
    assert "'Harbour' could be Harbour (1961) | Harbour (2019)" in str(first.report)
    listed = pl.read_csv(path)
    assert listed.select("title", "item").rows() == [("Harbour", None)]
    listed.with_columns(item=pl.lit(answer)).write_csv(path, separator=";")
    corrected = path.read_bytes()
    assert rated(read(LETTERBOXD, THUMBS, aliases=path), "Bo") == expected
    assert path.read_bytes() == corrected


def test_another_file_is_not_taken_for_the_alias_file(tmp_path):
    with pytest.raises(SetteeError, match="not an alias file"):
        read(LETTERBOXD, THUMBS, aliases=write(tmp_path, "a.csv", "my,own\n1,2\n"))


def test_answers_in_a_file_of_ones_own_are_read_and_the_file_is_left_alone(tmp_path):
    path = write(tmp_path, "own.csv", "item;title\nskip;Night Ferry\n")
    data = read(LETTERBOXD, THUMBS, aliases=path)
    assert "Ada" not in data.people
    assert "in a new row for each title" in str(data.report)
    assert path.read_text() == "item;title\nskip;Night Ferry\n"


def test_an_alias_file_that_cannot_be_written_is_no_failure(tmp_path):
    data = read(LETTERBOXD, THUMBS, aliases=write(tmp_path, "a file", "") / "aliases.csv")
    assert "aliases.csv cannot be written" in str(data.report)
    assert rated(data, "Ada") == {"Night Ferry": 5}


def test_the_report_says_how_much_is_known():
    note = "me: 7 rated, 1 more seen, 2 on the watchlist. "
    note += "People outside these exports have seen 3 of those 8."
    assert note in read(FILMS, LETTERBOXD).report.notes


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


@pytest.mark.parametrize(
    ("titles", "film"),
    [
        (["Heat (1995)", "Heat (1997)"], ("Heat", 1996)),
        (["Heron Drive (2001)"], ("Herron Drve", 2001)),
        (["Low Tide 2: A New Moon (2000)"], ("Low Tide: A New Moon", 1999)),
        (["Quiet Valley (2009)"], ("Quiet Valley", 2007)),
        (["Ada Quill's Long Ferry (1979)"], ("Long Ferry", None)),
    ],
)
def test_what_a_doubtful_title_may_be_is_never_offered_as_new(tmp_path, titles, film):
    items = catalogue(*titles, "Other (1950)")
    data = read(export(tmp_path, "me", [film]), {"Bo": {"i0": 5}}, items=items)
    assert seen(data, "me") == items["item"][:-1].to_list()
    assert data.report.unmatched.select("title", "year", "doubtful").rows() == [(*film, True)]
    assert adds_up(data.report)
    write_tables(data, tmp_path / "out")
    rec = fit(read(tmp_path / "out"), model="popular")
    assert rec.recommend(["me"]).titles == ["Other (1950)"]


def test_a_doubtful_title_on_a_watchlist_is_not_seen(tmp_path):
    wanted = write(
        tmp_path, "watchlist.csv", "Date,Name,Year,Letterboxd URI\n2024-01-01,Heat,1996,x"
    )
    assert seen(read(f"me={wanted}", items=catalogue("Heat (1995)", "Heat (1997)")), "me") == []


def test_the_report_lists_what_matched_nothing_with_its_nearest(tmp_path):
    films = [("Up", 2009), ("The Glass Orchid", 2009), ("Zebra", 2024)]
    items = catalogue("Up (2009)", "Brass Orchard, The (2009)")
    report = read(export(tmp_path, "me", films), items=items).report
    assert report.unmatched.drop("source").rows() == [
        ("The Glass Orchid", 2009, "i1 = The Brass Orchard (2009)", False),
        ("Zebra", 2024, None, False),
    ]
    assert "2 titles that the catalogue lacks. It ends in 2009, before 1 of them." in str(report)


def test_a_partner_is_not_counted_as_the_public(tmp_path):
    both = [export(tmp_path, name, [("Zebra", 2024)]) for name in ("me", "you")]
    assert "outside these exports have seen 0 of those 1" in str(read(FILMS, *both).report)
    assert "The rest of you have seen 1 of those 1" in str(read(*both).report)


def test_short_titles_find_their_movielens_films(public, tmp_path):
    films = [("Star Wars", 1977), ("The Empire Strikes Back", 1980), ("Life of Brian", 1979)]
    source = export(tmp_path, "me", [*films, ("Avengers: Infinity War", 2018)])
    assert ids(read(public("ml-latest-small"), source), "me") == ["260", "1080", "1196", "122912"]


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


def test_a_doubtful_title_in_a_log_or_a_history_is_seen_by_its_viewers(tmp_path):
    log = "Profile Name,Start Time,Duration,Title\nCy,2024-03-01 17:00:00,01:30:00,Heat\n"
    data = read(
        write(tmp_path, "ViewingActivity.csv", log),
        items=catalogue("Heat (1972)", "Heat (1995)"),
        groups={"us": ["Ada", "Bo"]},
        history=pl.DataFrame({"group": ["us"], "item": ["Heat"]}),
    )
    assert [seen(data, person) for person in ("Ada", "Bo", "Cy")] == [["i0", "i1"]] * 3


@pytest.mark.parametrize(
    ("film", "other"),
    [
        (("Sin", 2019), "Skin (2019)"),
        (("Rocks", 2019), "On the Rocks (2020)"),
        (("Rocks", 2020), "On the Rocks (2020)"),
        (("Happy Days", 2007), "Those Happy Days (2006)"),
    ],
)
def test_a_short_title_does_not_hide_a_similar_one(tmp_path, film, other):
    data = read(export(tmp_path, "me", [film]), items=catalogue(other))
    assert "i0" not in data.table("ratings")["item"]


def test_a_subtitle_may_follow_or(tmp_path):
    items = catalogue("Dr. Moth or: How I Came to Love the Lamp (1964)")
    assert ids(read(export(tmp_path, "me", [("Dr. Moth", 1964)]), items=items), "me") == ["i0"]


@pytest.mark.parametrize(("year", "offered"), [(1982, {"2"}), (1983, {"1", "2"})])
def test_the_start_of_a_title_of_that_year_is_not_offered_as_new(year, offered):
    titles = ["Q.T. the Quiet Tortoise (1982)", "Quays (1982)"]
    items = pl.DataFrame({"item": [1, 2], "title": titles})
    data = read({"Ada": {f"Q.T. ({year})": 4}}, items=items)
    assert set(fit(data, model="popular").recommend(["Ada"]).items) == offered
