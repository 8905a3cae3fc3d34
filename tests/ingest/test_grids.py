"""Grids as families and clubs type them."""

import polars as pl
import pytest

from settee import SetteeError, read
from settee.ingest import write_tables
from tests.ingest.checks import adds_up, assert_same, rated, workbook, write


@pytest.fixture
def typed(tmp_path):
    return lambda rows, name="a.csv": write(tmp_path, name, rows.replace(" / ", "\n"))


def ages(data):
    return dict(data.table("people").select("person", "age").rows())


def test_a_grid_does_not_hide_how_the_people_file_spells_a_name(typed):
    grid = typed("Film,Emma,09488 / Up,4,3")
    for table in (grid, {"Emma": {"Up": 4}, "09488": {"Up": 3}}):
        assert ages(read(table, people=typed("person,age / Emma,8", "p.csv"))) == {"Emma": 8}
        for name in ("9488",) if table is grid else ("emma", "9488"):
            with pytest.raises(SetteeError, match=f"people says '{name}' where ratings says"):
                read(table, people=typed(f"person,age / {name},8", "p.csv"))
    assert rated(read(grid, people=typed("person,age / emma,8", "p.csv")), "emma") == {"Up": 4}


def test_lookalikes_in_one_source_are_two_though_one_has_no_rating(typed, tmp_path):
    netflix = (
        "Profile Name,Start Time,Duration,Title / ADA,2024-03-09 20:05:11,01:34:02,Up"
        " / Ada,2024-03-08 20:05:11,00:04:02,Up"
    )
    for source in (
        {"Ada": {}, "ADA": {"Up": 4}},
        typed(netflix, "n.csv"),
    ):
        data = read(source)
        assert (list(data.people), list(rated(data))) == (["ADA", "Ada"], [("ADA", "Up")])
        write_tables(data, tmp_path / "out")
        assert_same(read(tmp_path / "out"), data)


@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ("Film,Ada,Bo,Cy / Up,4,3,5 / Heat,2,45,2 / Jaws,1,3,4", "line 3, column 'Bo': '45'"),
        ("Film,Length,Ada,Bo / Up,96,9,3 / Heat,170,2,77 / Elf,97,10,4", "column 'Bo': '77'"),
        ("Name,Up,Heat / Ada,4,11 / Bo,2,5", "line 2, column 'Heat': '11'"),
        ("person,item,rating / A,X,4 / A,Y,35 / B,X,2 / B,Y,1", "line 3, column 'rating': '35'"),
        ("Film,A,B,C,D / Up,4,3,5,1 / Heat,2,45,2,3 / Jaws,1,3,44,4", "line 3, column 'B': '45'"),
        ("Film,Length,A,B,C,D / U,96,4,3,5,1 / H,170,2,45,2,3 / J,97,1,3,44,4", "'B': '45'"),
    ],
)
def test_mistyped_ratings_do_not_set_the_scale(typed, tmp_path, rows, cell):
    with pytest.raises(SetteeError, match=f"{cell} is far above.*--scale 0,100"):
        read(typed(rows))
    meant = read(typed(rows), scale=(0, 200))
    write_tables(meant, tmp_path / "out")
    assert_same(read(tmp_path / "out"), meant)


@pytest.mark.parametrize(
    "rows",
    [
        "Film,Ada,Bo / Up,90,5",
        "Film,Ada,Bo / Up,90,0 / Heat,0,0",
        "Film,Ada,Bo / Up,90,5 / Heat,3,70 / Elf,8,1",
        "person,item,rating / A,X,1 / A,Y,90 / B,X,2 / B,Y,1 / C,X,31",
    ],
)
def test_large_ratings_that_may_be_meant(typed, rows):
    data = read(typed(rows))
    assert (str(data.scale), max(rated(data).values())) == ("0 to 100", 90)


@pytest.mark.parametrize(
    "rows",
    [
        "Name,Age,Up,Heat / Mum,41,4,3 / Tim,8,2,4 / Amy,6,5,1 / Bo,,1,1",
        "Film,Mum,Tim,Amy,Bo / Age,41,8,6, / Up,4,2,5,1 / Heat,3,4,1,1",
    ],
)
def test_age_describes_the_people(typed, rows):
    data = read(typed(rows))
    assert (list(data.items), ages(data)) == (["Up", "Heat"], {"Mum": 41, "Tim": 8, "Amy": 6})
    assert (rated(data, "Tim"), str(data.scale)) == ({"Up": 2, "Heat": 4}, "1 to 5")
    assert adds_up(data.report)


MARKS = [["Up", 4, 3], ["Heat", 2, 4], ["Jaws", 1, 3], ["Elf", 5, 4]]
RATED = {(who, row[0]): row[n] for n, who in ((1, "Ada"), (2, "Bo")) for row in MARKS}


def lines(rows):
    return " / ".join(",".join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Total points", [7, 6, "", ""]),
        ("Family average", [4, 3, 2, 5]),
        ("Smith family average", [4, 3, 2, 5]),
        ("Average/5", [4, 3, 2, 5]),
        ("Schnitt", [4, 3, 2, 5]),
        ("Together", [7, 6, 4, 9]),
        ("Keskiarvo", [3.5, 3, 2, 4.5]),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_a_summary_is_not_a_member(typed, heading, values, turned):
    rows = [["Name" if turned else "Film", "Ada", "Bo", heading]]
    rows += [[*row, value] for row, value in zip(MARKS, values, strict=True)]
    data = read(typed(lines(zip(*rows, strict=True) if turned else rows)))
    assert (rated(data), list(data.people)) == (RATED, ["Ada", "Bo"])
    assert f"Left out: '{heading}'" in str(data.report)
    assert adds_up(data.report)


@pytest.mark.parametrize("heading", ["Price", "Rental price", "Cost (£)", "Hours", "Priority"])
def test_a_price_is_no_member_but_vincent_price_is(typed, heading):
    data = read(typed(f"Film,Ada,Vincent Price,{heading} / Up,4,5,3 / Heat,2,1,4 / Elf,3,4,2"))
    assert list(data.people) == ["Ada", "Vincent Price"]


@pytest.mark.parametrize(
    ("heading", "ada", "kit"),
    [("Ålder", 41, 6), ("Born", 1985, 2020), ("Child?", "no", "yes"), ("Type", "mum", "Kid")],
)
def test_people_whose_ages_may_be_under_another_heading_are_refused(typed, heading, ada, kit):
    table, people = {"Kit": {"Up": 4}}, typed(f"Name,{heading} / Ada,{ada} / Kit,{kit}")
    with pytest.raises(SetteeError, match="may say who is a child"):
        read(table, people=people)
    assert ages(read(table, people=people, ignore=heading))["Kit"] is None


def test_ages_in_a_grid_and_columns_that_are_not_ages(typed):
    grid = typed("Person,Years old,Ice Age,Old / Ada,41,4,3 / Kit,6,3,5")
    with pytest.raises(SetteeError, match="--columns 'Years old=age'"):
        read(grid)
    assert ages(read(grid, columns="Years old=age")) == {"Ada": 41, "Kit": 6}
    table = {"Kit": {"Up": 4}}
    assert ages(read(table, people=typed("person,household,sex,zip / Kit,3,2,10115"))) == {
        "Kit": None
    }
    with pytest.raises(SetteeError, match="'Kit' has the age 2020"):
        read(table, people=typed("person,age / Kit,2020"))


def test_a_summary_is_not_a_film_nor_players_a_person(typed):
    rows = [["Game", "Ada", "Bo", "Players"], *([*row, 4] for row in MARKS)]
    data = read(typed(lines([*rows, ["Average per person", 3, 3.5, ""]])))
    assert (rated(data), list(data.people)) == (RATED, ["Ada", "Bo"])


@pytest.mark.parametrize(
    "rows",
    [
        "Film,Ada,Bo,Cy / Up,4,3,3.5 / Heat,2,4,3",
        "Film,Ada,Bo,Cy / Up,5,3,4 / Heat,2,4,3 / Elf,1,3,2",
        "Film,Ada,Bo,Cy / Up,1,2,3 / Heat,2,2,4 / Elf,1,4,5",
        "Film,Average Joe,Max / Total Recall,4,2 / The Count,2,4 / Mean Girls,3,3",
        "Name,Players,Below Average / Ada,4,2 / Bo,2,4",
        "Name,A,B,C / "
        + " / ".join(f"P{n},{1 + n % 2 * 9},{10 - n % 2 * 9},5.5" for n in range(12)),
    ],
)
def test_what_only_resembles_a_summary_is_kept(typed, rows):
    header, *body = rows.split(" / ")
    assert len(rated(read(typed(rows)))) == header.count(",") * len(body)


@pytest.mark.parametrize(("heading", "fact"), [("Year", 2009), ("Genre", "Drama"), ("Runtime", 96)])
def test_names_beside_a_year_or_a_genre_are_items(typed, heading, fact):
    rows = [["Name", heading, "Ada", "Bo"], *([film, fact, *marks] for film, *marks in MARKS)]
    data = read(typed(lines(rows)))
    assert (rated(data), data.catalogue.row(0)) == (RATED, ("Up", "Up", fact))


def test_people_may_have_a_year_too(typed):
    path = typed("Name,Year,Up,Heat / Ada,2009,4,3 / Bo,1995,2,5")
    for options in ({"rows": "people"}, {"names": ["Ada"]}):
        assert rated(read(path, **options), "Ada") == {"Up": 4, "Heat": 3}
    assert list(read(typed("Name,Director,Up / Ada,4,3 / Bo,2,5")).people) == ["Ada", "Bo"]


@pytest.mark.parametrize(
    "rows",
    [
        "Film,Rating,Ada,Bo / Up,PG,4,3 / Heat,15,2,4",
        "Film,Ada,Bo,Rating / Up,4,3,3.5 / Heat,2,4,3",
        "Name,Year,Rating,Ada,Bo / Up,2009,U,4,3 / Heat,1995,15,2,4",
    ],
)
@pytest.mark.parametrize("options", [{}, {"rows": "items"}])
def test_a_rating_column_beside_the_members(typed, rows, options):
    data = read(typed(rows), **options)
    assert rated(data) == {key: mark for key, mark in RATED.items() if key[1] in ("Up", "Heat")}
    is_average = "3.5" in rows  # the others are certificates
    assert ("Left out: 'Rating'" in str(data.report)) == is_average
    assert ("age_limit" in data.catalogue) != is_average


def test_one_column_beside_a_rating_may_be_a_member_or_not(typed):
    path = typed("Film,Rating,Ada,Length / Up,5,4,96 / Heat,3,2,170")
    with pytest.raises(SetteeError, match=r"no column for person.*--rows items"):
        read(path)
    path = typed("Film,Rating,Ada / Up,PG,4 / Heat,15,2")
    assert rated(read(path, rows="items")) == {("Ada", "Up"): 4, ("Ada", "Heat"): 2}


def test_a_frame_with_ages_is_a_grid_as_its_file_is():
    data = read(pl.DataFrame({"Name": ["Tim", "Mum"], "Age": [8, 41], "Up": [3, 4], "Saw": [5, 1]}))
    assert rated(data, "Mum") == {"Up": 4, "Saw": 1}
    assert data.table("people")["person", "age"].rows() == [("Tim", 8), ("Mum", 41)]


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Week", [1, 2, 3, 4]),
        ("Meeting no.", [1, 2, 3, 4]),
        ("Seen?", ["TRUE", "FALSE", "", "TRUE"]),
        ("Length", ["1:36", "2:50", "2:04", "1:37"]),
        ("RT", ["98%", "83 %", "97%", "85%"]),
    ],
)
def test_counters_ticks_times_and_percentages_are_nobody(typed, heading, values):
    rows = [[*row, value] for row, value in zip(MARKS, values, strict=True)]
    data = read(typed(lines([["Film", "Ada", "Bo", heading], *rows])))
    assert (rated(data), f"Left out: '{heading}'" in str(data.report)) == (RATED, True)


@pytest.mark.parametrize(("label", "films"), [("Films seen", 3), ("So far", 8)])
def test_a_row_of_counts_is_no_film(typed, label, films):
    rows = [[f"F{n}", 1 + n % 5, 1 + n % 3] for n in range(films)]
    data = read(typed(lines([["Film", "Ada", "Bo"], *rows, [label, films, films]])))
    assert (len(data.items), str(data.scale)) == (films, "1 to 5")
    assert len(read(typed(lines([["Film", "Ada", "Bo"], *rows[:3], ["Up", 3, 3]]))).items) == 4


@pytest.mark.parametrize(
    "rows",
    [
        "Date,Film,Ada,Bo / 2024-01-05,Heat,5,3 / 2023-01-05,Heat,1,1",
        "Person,Film,Rating,Watched on / Ada,Heat,5,2024-06-01 / Ada,Heat,1,2023-01-05",
        "Date,Film,Ada,Bo / 2024-01-05,Heat,1,3 / ,Heat,5,1",
        "Date,Film,Ada,Bo / 12 Jan,Heat,1,3 / 19 Jan,Heat,5,1",
        "Person,Film,Rating,Watched on / Ada,Heat,1,Netflix / Ada,Heat,5,DVD",
    ],
)
def test_the_date_says_which_rating_is_the_latest(typed, rows):
    assert rated(read(typed(rows)), "Ada") == {"Heat": 5}


@pytest.mark.parametrize("name", ["movies", "Watchlist"])
def test_a_grid_may_have_the_name_of_another_table(typed, tmp_path, name):
    grid = [["Film", "Ada", "Bo"], *MARKS]
    for path in (typed(lines(grid), f"{name}.csv"), workbook(tmp_path / "a.xlsx", **{name: grid})):
        assert rated(read(path)) == RATED
    wishes = typed("Title,Priority,Length / Up,1,96 / Elf,2,97", "watchlist.csv")
    assert len(read(wishes).table("watchlist")) == 2


def test_beside_other_data_only_known_names_make_a_catalogue_a_grid(typed):
    ratings = typed("person,item,rating / Cy,Up,4 / Cy,Elf,2", "r.csv")
    movies = typed("Title,Oscars,Sequels / Up,2,0 / Elf,0,1", "movies.csv")
    assert list(read(ratings, movies).people) == ["Cy"]
    grid = typed("Title,Ada,Bo / Up,2,1 / Elf,3,1", "movies.csv")
    assert list(read(ratings, grid, names=["Ada"]).people) == ["Cy", "Ada", "Bo"]


def test_no_sheet_of_ratings_is_passed_over_in_silence(tmp_path):
    grid = [["Film", "Ada", "Bo"], *MARKS]
    data = read(workbook(tmp_path / "a.xlsx", Ratings=grid, Summary=grid))
    assert (rated(data), "sheets not read: 'Summary'" in str(data.report)) == (RATED, True)
    with pytest.raises(SetteeError, match=r"several sheets.*--sheet"):
        read(workbook(tmp_path / "b.xlsx", **{"Ratings": grid, "Ratings 2024": grid}))
