"""Titles in doubt: the alias file, the report, and what counts as seen."""

import polars as pl
import pytest

from settee import SetteeError, fit, read
from settee.ingest import write_tables
from tests.ingest.checks import adds_up, rated, write
from tests.ingest.titled import LETTERBOXD, THUMBS, catalogue, export, seen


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


@pytest.mark.parametrize(("year", "offered"), [(1982, {"2"}), (1983, {"1", "2"})])
def test_the_start_of_a_title_of_that_year_is_not_offered_as_new(year, offered):
    titles = ["Q.T. the Quiet Tortoise (1982)", "Quays (1982)"]
    items = pl.DataFrame({"item": [1, 2], "title": titles})
    data = read({"Ada": {f"Q.T. ({year})": 4}}, items=items)
    assert set(fit(data, model="popular").recommend(["Ada"]).items) == offered
