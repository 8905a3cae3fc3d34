"""Files saved again in the ways that people and spreadsheets do give the same result."""

import csv
import io
import unicodedata
from datetime import datetime

import pytest

from settee import SetteeError, read
from tests.ingest.checks import SAMPLES, adds_up, rated, utc, workbook, write

LONG = [
    ["person", "item", "rating", "time"],
    ["Ada", "Salt, Smoke", "4.5", "2024-03-02 19:30:00"],
    ["Zoë", "Café Noël", "3", "2024-03-15 20:00:00"],
    ["Zoë", "1207", "2.5", "2024-04-01 10:00:00"],
]
GRID = [
    ["Film", "Ada", "Zoë"],
    ["Salt, Smoke", "4.5", ""],
    ["Café Noël", "", "3"],
    ["1207", "", "2.5"],
]
RATED = {("Ada", "Salt, Smoke"): 4.5, ("Zoë", "Café Noël"): 3, ("Zoë", "1207"): 2.5}
LOG = [
    ["person", "household", "start", "end", "series"],
    ["Ada", "h", "2024-03-13 23:30:00", "2024-03-14 00:20:00", "Salt, Smoke"],
    ["Zoë", "h", "2024-03-13 23:35:00", "2024-03-14 00:20:00", "Salt, Smoke"],
]
TABLES = {
    "long": LONG,
    "grid": GRID,
    "people down": [["Name", *(row[0] for row in GRID[1:])], *map(list, [*zip(*GRID)][1:])],  # noqa: B905
    "log": LOG,
    **{
        name: list(csv.reader(io.StringIO((SAMPLES / name).read_text("utf-8"))))
        for name in ("imdb/ratings_2024.csv", "letterboxd/diary.csv", "netflix/ViewingActivity.csv")
    },
}


def text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def each_cell(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def with_decimal_comma(cell):
    return cell.replace(".", ",") if cell.replace(".", "").isdigit() else cell


WAYS = {
    "utf-16": lambda rows: text(rows, delimiter="\t").encode("utf-16"),
    "windows-1252": lambda rows: text(rows).encode("cp1252"),
    "bom and crlf": lambda rows: text(rows, lineterminator="\r\n").encode("utf-8-sig"),
    "cr": lambda rows: text(rows, lineterminator="\r"),
    "split accents": lambda rows: unicodedata.normalize("NFD", text(rows)),
    "european": lambda rows: text(each_cell(rows, with_decimal_comma), delimiter=";"),
    "quoted commas": lambda rows: text(each_cell(rows, with_decimal_comma)),
    "pipes": lambda rows: text(rows, delimiter="|"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "sep line": lambda rows: "sep=;\n" + text(rows, delimiter=";"),
    "title": lambda rows: "Film club, spring\n\n" + text(rows, delimiter=";"),
    "details": lambda rows: text([["Title", "Our club"], ["Exported", "today"], [], *rows]),
    "empty rows": lambda rows: text([rows[0], [], *rows[1:], [""] * len(rows[0]), ["  "]]),
    "margins": lambda rows: text([[], *(["", *row, ""] for row in rows)]),
    "spaces": lambda rows: text([[f" {cell}\xa0" for cell in row] for row in rows]),
    "capitals": lambda rows: text([[rows[0][0].upper(), *rows[0][1:]], *rows[1:]]),
    "reversed": lambda rows: text([row[::-1] for row in rows]),
    "total": lambda rows: text([*rows, ["Total", "", "99"]]),
    "notes": lambda rows: text([[*rows[0], "Notes"], *([*row, "so-so; 3"] for row in rows[1:])]),
}


def result(path):
    data = read(path)
    assert adds_up(data.report)
    return [sorted(data.table(name).rows(), key=str) for name in ("ratings", "history", "views")]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("table", TABLES)
def test_saved_again(tmp_path, table, way):
    path = write(tmp_path, "a.csv", text(TABLES[table]))
    expected = result(path)
    content = WAYS[way](TABLES[table])
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    assert result(path) == expected != [[], [], []]


@pytest.mark.parametrize("table", ["long", "grid", "people down"])
def test_as_text_or_as_a_workbook(tmp_path, table):
    def typed(cell):
        if cell.startswith("2024-"):
            return datetime.fromisoformat(cell)
        return float(cell) if cell[:1].isdigit() else cell

    rows = [["Our club"], [], *([None, *map(typed, row)] for row in TABLES[table])]
    book = workbook(tmp_path / "a.xlsx", About=[["Rate from", "1 to 5"]], Spring=rows)
    assert rated(read(book)) == rated(read(write(tmp_path, "a.csv", text(TABLES[table])))) == RATED


def test_several_sheets_need_a_choice(tmp_path):
    book = workbook(
        tmp_path / "a.xlsx", Spring=GRID, Autumn=[*GRID[:2], ["Up", 1, "dull"], GRID[2]]
    )
    with pytest.raises(SetteeError, match=r"Spring, Autumn.*--sheet"):
        read(book)
    assert rated(read(book, sheet="Spring")) == RATED
    with pytest.raises(SetteeError, match="sheet 'Autumn', row 3, column 'Zoë': 'dull'"):
        read(book, sheet="Autumn")


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15T20:00:00Z",
        "2024-03-16T01:30:00+05:30",
        "2024-03-15 15:00:00.000 -0500",
        "2024/03/15 9:00:00 PM GMT+1",
        "15/03/2024 20:00",
        "3/15/24 8:00 PM",
        "15.03.2024, 20:00",
        "15 Mar 2024 20:00",
        "15-Mar-24 20:00",
        "Friday, March 15th, 2024 at 8:00 pm",
        "20240315200000",
        "20240315210000 +0100",
        "1710532800",
        "1710532800000",
        "1,710,532,800",
        "1.7105328E+09",
        "45366.8333333333",
        "45366,8333333333",
    ],
)
def test_times(tmp_path, spelling):
    path = write(tmp_path, "a.csv", text([["person", "item", "time"], ["Ada", "Up", spelling]]))
    assert read(path).table("ratings")["time"][0] == utc(2024, 3, 15, 20)


def test_one_telling_date_decides_for_the_whole_file(tmp_path):
    rows = "person,start,end,series\nAda,12/3/24 23:30,13/3/24 0:30,Up\n"
    assert read(write(tmp_path, "a.csv", rows)).table("views")["start"][0].month == 3


@pytest.mark.parametrize("name", ["Up\x1b]0;x\x07", "−", "膀臭", "Бимо", "👩‍💻", "Ã©", "é"])  # noqa: RUF001
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    assert list(read(write(tmp_path, "a.csv", f"Film,Ada,Bo\n{name},4,5\n")).items) == [name]


def test_the_european_sample():
    data = read(SAMPLES / "spreadsheet_wide_eu.csv")
    assert list(data.people) == ["Ada", "Bo", "Zoë"]
    assert rated(data, "Ada") == {"The Matrix": 4.5, "Harbour (1961)": 4}
    assert (data.report.read, data.report.skipped) == (8, {"not rated": 1})


def test_a_grid_with_more_than_ratings(tmp_path):
    rows = "#,Film,Year,Max,Bo,Avg,Picked by\n1,Up,2009,4,not seen,4,Bo\n2,Heat,1995,,,,\n"
    data = read(write(tmp_path, "a.csv", rows + ",Average,,4,,,\n"))
    assert rated(data) == {("Max", "Up"): 4}
    assert data.catalogue.rows() == [("Up", "Up", 2009), ("Heat", "Heat", 1995)]
    assert list(data.people) == ["Max", "Bo"]


def test_which_way_a_grid_runs(tmp_path):
    path = write(tmp_path, "ratings.csv", ",ADA,Bo\nUp,4,5\nHeat,1,2\n")
    with pytest.raises(SetteeError, match="--rows people or --rows items"):
        read(path)
    assert list(read(path, rows="people").people) == ["Up", "Heat"]
    assert list(read(path, names=["Ada"]).people) == ["Ada", "Bo"]
    assert list(read(path, groups={"g": ["Heat"]}).people) == ["Up", "Heat"]
    write(tmp_path, "items.csv", "item,year\nUp,2009\n")
    assert list(read(tmp_path).people) == ["ADA", "Bo"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Film,Ada,Bo\nUp,4,5\nHeat,3,meh\n", "line 3, column 'Bo': 'meh'"),
        ("Film,Ada,Bo\nUp,4,5\n,3,1\n", "line 3, column 'Film': the cell is empty"),
        ("Film,Ada,,Cy\nUp,4,5,1\n", "column 3: the column has no name"),
        ("user,song,plays\n1,5,2\n1,6,3\n2,5,1\n2,7,9\n", "repeats its names too often"),
        ("Film,Ada,Ada\nUp,4,5\n", "two columns named 'Ada'"),
    ],
)
def test_bad_grids(tmp_path, rows, message):
    with pytest.raises(SetteeError, match=message):
        read(write(tmp_path, "a.csv", rows))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Film,Mark,Bo\nUp,1,2", {("Mark", "Up"): 1, ("Bo", "Up"): 2}),
        ("Film,Ada,Score,Average (1-5)\nUp,1,1,1", {("Ada", "Up"): 1}),
        ("Title,Ada,Date\nUp,1,2024-01-01", {("Ada", "Up"): 1}),
        ("Name,Up,It,Game\nAda,1,2,3", {("Ada", "Up"): 1, ("Ada", "It"): 2, ("Ada", "Game"): 3}),
        ("Timestamp,Your name,Up\n1/13/24,Ada,1", {("Ada", "Up"): 1}),
        ("user,song_id,rating\nAda,7,1", {("Ada", "7"): 1}),
        ("user,item,plays,days\nAda,7,1,2", {("Ada", "7"): None}),
        ("Name,Year,Rating\nUp,2009,1", {("a", "Up"): 1}),
        ("1,7,4.0,964000000", {("1", "7"): 4}),
    ],
)
def test_grids_and_tables_are_told_apart(tmp_path, rows, expected):
    assert rated(read(write(tmp_path, "a.csv", rows))) == expected


@pytest.mark.parametrize("separator", ",;\t")
def test_long_free_text_does_not_hide_the_separator(tmp_path, separator):
    review = 'So "good"; dull, though | no;\n\n' * 400
    rows = [[*LONG[0], "review"], *([*row, review] for row in LONG[1:])]
    assert rated(read(write(tmp_path, "a.csv", text(rows, delimiter=separator)))) == RATED
