"""Tidy tables, frames and mappings, and what bad ones are told."""

import gzip
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from settee import SetteeError, read
from settee.catalogue.ages import age_limits
from settee.data.generated import generate
from settee.ingest import read_tables, stream_groups, write_tables
from tests.ingest.checks import adds_up, assert_same, rated, utc, workbook, write

COLUMNS = {"user": ["007", "7", "NA"], "movieId": ["nan", "NA", "1917"], "rating": [4.5, 0, 3]}
RATED = {("007", "nan"): 4.5, ("7", "NA"): 0, ("NA", "1917"): 3}
FRAME = pl.DataFrame(COLUMNS, strict=False)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx", "csv.gz", "json"])
def test_ids_are_text_in_every_format(tmp_path, suffix):
    path = tmp_path / f"ratings.{suffix}"
    {
        "csv": FRAME.write_csv,
        "tsv": lambda path: FRAME.write_csv(path, separator="\t"),
        "parquet": FRAME.write_parquet,
        "xlsx": FRAME.write_excel,
        "csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_csv().encode())),
        "json": FRAME.write_json,
    }[suffix](path)
    assert rated(read(path)) == rated(read(ratings=path)) == rated(read(tmp_path)) == RATED


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.with_columns(pl.col("user").cast(pl.Categorical)),
        FRAME.to_dicts(),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"user": "category", "rating": "Float64"}),
        pd.DataFrame(COLUMNS).set_index(["user", "movieId"]),
        pd.DataFrame(COLUMNS).set_index(["user", "movieId"])["rating"],
        pd.DataFrame(COLUMNS).pivot(index="user", columns="movieId", values="rating"),
        {"007": {"nan": 4.5}, 7: {"NA": np.float32(0), "nan": None}, "NA": {1917: "3"}},
    ],
)
def test_frames_and_mappings(table):
    assert rated(read(table)) == rated(read(ratings=table)) == RATED


def test_rows_as_tuples():
    assert rated(read(ratings=FRAME.rows())) == RATED
    with pytest.raises(SetteeError, match="A row of groups is group, person"):
        read(FRAME, groups=[("g", "7", "NA")])


@pytest.mark.parametrize("library", [pl, pd])
def test_true_and_false_are_one_and_zero(library):
    frame = library.DataFrame({"person": "Ada", "item": ["A", "B"], "rating": [True, False]})
    assert rated(read(frame)) == {("Ada", "A"): 1, ("Ada", "B"): 0}


@pytest.mark.parametrize(
    "header", ["User-ID,ISBN,Book-Rating", "person,item,Rating out of 10", "user,asin,Score /10"]
)
def test_other_headings(tmp_path, header):
    assert rated(read(write(tmp_path, "r.csv", f"{header}\nAda,007,8\n"))) == {("Ada", "007"): 8}


@pytest.mark.parametrize("rows", [1, 9000])
def test_files_joined_end_to_end(tmp_path, rows):
    first = "user,item\n" + "".join(f"Ada,film {n}\n" for n in range(rows))
    data = read(write(tmp_path, "r.csv", f"{first}\ufeffuser,item\nBo,Up\n"))
    assert (list(data.people), data.report.skipped) == (["Ada", "Bo"], {"the header again": 1})


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("Length", 96, 170), ("Tomatometer", 98, 83), ("Ø", 3, 2), ("Where to watch", "TV", "DVD")],
)
def test_a_grids_other_columns_are_not_people(tmp_path, heading, first, second):
    data = read(write(tmp_path, "a.csv", f"Film,Ada,{heading},Bo\nA,4,{first},2\nB,1,{second},3\n"))
    assert rated(data) == {("Ada", "A"): 4, ("Bo", "A"): 2, ("Ada", "B"): 1, ("Bo", "B"): 3}
    assert f"Left out: '{heading}'" in str(data.report)


def test_a_stated_scale_keeps_a_generous_rater(tmp_path):
    path = write(tmp_path, "a.csv", "Film,Ada,Bo,Cy\nA,4,90,2\nB,1,80,3\n")
    assert rated(read(path, scale=(0, 100)), "Bo") == {"A": 90, "B": 80}


def test_a_group_on_one_row(tmp_path):
    groups = write(tmp_path, "g.csv", 'Group,Members\ng,"007, 7"\nh,NA|Ann Lee\n')
    expected = [("g", "007"), ("g", "7"), ("h", "NA"), ("h", "Ann Lee")]
    assert read(FRAME, groups).table("groups").rows() == expected
    assert pl.concat(stream_groups(groups)).rows() == expected


def test_each_season_has_its_own_first_episode(tmp_path):
    rows = "".join(
        f"{who},2025-01-{day} 20:00,2025-01-{day} 21:00,Moth,{season},1\n"
        for who, day, season in [("Ada", 13, 1), ("Ada", 14, 2), ("Bo", 14, 2)]
    )
    data = read(write(tmp_path, "log.csv", "person,start,end,series,season,episode\n" + rows))
    assert rated(data) == pytest.approx({("Ada", "Moth"): 3 / 7, ("Bo", "Moth"): 1 / 5})


@pytest.mark.parametrize(
    ("heading", "length"),
    [
        ("minutes", 42),
        ("Duration (s)", 2520),
        ("duration_seconds", "2520"),
        ("Duration", "0:42:00"),
        ("duration", timedelta(minutes=42)),
    ],
)
@pytest.mark.parametrize("library", [pl, pd])
def test_a_log_of_lengths(library, heading, length):
    log = {"user": ["Ada"], "start": ["2025-01-06 23:30"], heading: [length], "title": ["Up"]}
    assert read(library.DataFrame(log)).table("views")["end"][0] == utc(2025, 1, 7, 0, 12)


def test_a_set_top_boxs_headings_are_a_log(tmp_path):
    rows = "".join(f"p1,Up,2025-01-0{day} 20:00,2025-01-0{day} 21:00\n" for day in range(1, 7))
    known = write(tmp_path, "a.csv", "profile_id,programme_title,tune_in,tune_out\n" + rows)
    assert len(read(known).table("views")) == 6
    with pytest.raises(SetteeError, match=r"'pid, x, t0, t1'.*log person, start and end"):
        read(write(tmp_path, "b.csv", "pid,x,t0,t1\n" + rows))


def homes_log(tmp_path, views, name="v.csv"):
    rows = (
        f"{who},{home},2025-01-06 {hour}:00,2025-01-06 {hour + 1}:00,Up\n"
        for who, home, hour in views
    )
    return write(tmp_path, name, "person,household,start,end,series\n" + "".join(rows))


@pytest.mark.parametrize("homes", [2, 30_000])
def test_persons_numbered_within_each_home_are_not_merged(tmp_path, homes):
    views = [(person, f"H{home}", 20) for home in range(homes) for person in (1, 2)]
    with pytest.raises(SetteeError, match="within each household: '1' is in 'H0' and 'H1' at once"):
        read(homes_log(tmp_path, views))


def test_nor_are_they_when_each_home_has_its_own_file(tmp_path):
    logs = [homes_log(tmp_path, [(1, h, 20), (2, h, 20)], f"{h}.csv") for h in ("H0", "H1")]
    with pytest.raises(SetteeError, match="within each household: '1' is in 'H0' and 'H1' at once"):
        read(*logs)


@pytest.mark.parametrize(
    "views",
    [
        [(1, "H", 20), (1, "X", 20)],
        [(1, "H", 20), (2, "H", 20), (1, "X", 21), (2, "X", 21)],
        [(1, "H", 20), (2, "H", 20), *((person, "X", 20) for person in (1, 2, 3, 4))],
    ],
)
def test_people_may_visit_another_home(tmp_path, views):
    assert set(read(homes_log(tmp_path, views)).people) == {str(view[0]) for view in views}


def test_a_day_may_end_at_24(tmp_path):
    log = "person,start,end,series\nAda,2025-01-31 23:00,2025-01-31 24:00,Up\n"
    assert read(write(tmp_path, "v.csv", log)).table("views")["end"][0] == utc(2025, 2, 1)


def test_a_log_of_short_views_is_kept_for_later(tmp_path):
    log = "person,start,end,series\nAda,2025-01-06 20:00,2025-01-06 20:10,Up\n"
    written = write_tables(read(write(tmp_path, "v.csv", log)), tmp_path / "tidy")
    assert [written[f"{name}.csv"] for name in ("views", "guide", "ratings")] == [1, 0, 0]
    later = write(tmp_path, "v.csv", log.replace("20:", "21:"))
    assert rated(read(tmp_path / "tidy", later)) == pytest.approx({("Ada", "Up"): 0.75 * 20 / 81})


@pytest.mark.parametrize("who", ["channel", "person"])
@pytest.mark.parametrize(
    ("headings", "labels"), [("certificate", "15"), ("mpaa,BBFC", "PG,15"), ("Rated", "MA15+")]
)
def test_a_guide_or_a_log_has_certificates_under_any_heading(tmp_path, who, headings, labels):
    text = f"{who},start,end,series,genre,{headings}\n"
    text += f"A,2025-01-06 20:00,2025-01-06 21:00,Moth,Family,{labels}\n"
    assert age_limits(read_tables(write(tmp_path, "a.csv", text))["items"]).tolist() == [15]


def test_an_airing_never_lowers_the_catalogues_age_limit(tmp_path):
    items = write(tmp_path, "items.csv", "item,age_limit\nGore,18\nMoth,6\nPond,12\n")
    rows = [("Gore", "U"), ("Moth", "15"), ("Pond", "12")]
    text = "".join(f"{s},2025-03-01 19:00,2025-03-01 20:00,{s},{age}\n" for s, age in rows)
    guide = write(tmp_path, "guide.csv", "channel,start,end,series,certificate\n" + text)
    for sources in ([items, guide], [tmp_path]):
        catalogue = read({"Ada": {"Pond": 3}}, *sources).catalogue.sort("item")
        assert age_limits(catalogue).tolist() == [18, 15, 12]


def test_a_guide_keeps_its_genres_and_age_limits(tmp_path):
    rows = "A,2025-01-06 20:00,2025-01-06 21:00,Moth,Drama,12\n"
    rows += "A,2025-01-07 20:00,2025-01-07 21:00,Moth,Crime|Drama,18\n"
    data = read(write(tmp_path, "g.csv", "channel,start,end,series,Genre,Age limit\n" + rows))
    assert data.catalogue.rows() == [("Moth", "Moth", "Drama|Crime", "12|18")]


def test_pandas_floats_that_are_ids_and_its_times():
    times = pd.to_datetime(["2024-03-01 20:00", None]).tz_localize("Europe/Paris")
    frame = pd.DataFrame({"person": [1.0, 2.0], "item": [10, 20], "time": times}, index=[5, 3])
    assert read(frame).table("ratings").rows() == [
        ("1", "10", None, utc(2024, 3, 1, 19)),
        ("2", "20", None, None),
    ]


def test_a_mapping_keeps_its_order_and_its_empty_cells():
    tables = read_tables({"Bo": {"B": None, "A": 1}, "Cy": {}, "Ada": {"C": float("nan")}})
    assert tables["people"]["person"].to_list() == ["Cy", "Ada"]
    assert tables["items"]["item"].to_list() == ["B", "A", "C"]


def test_a_folder_of_every_table(tmp_path):
    write(tmp_path, "Ratings.CSV", "userId,itemId\nAda,1\nBo,2\n")
    write(tmp_path, "groups.tsv", "group_id\tuser\ng\tBo\ng\tAda\n")
    write(tmp_path, "history.csv", "group,item,date\ng,1,2024-01-05\ng,1,2024-02-05\n")
    write(tmp_path, "items.csv", "id,Title,Genre,Age limit,Code\n1,Up,Family,6,007\n3,Heat,,,12\n")
    write(tmp_path, "people.csv", "name,age,role\nAda,9,child\n")
    write(tmp_path, "relations.csv", "person,other,strength\nAda,Bo,0.5\n")
    write(tmp_path, "watchlist.csv", "person,item\nAda,3\n")
    write(tmp_path, "old.csv", "person,item\nCy,1\n")
    data = read(tmp_path)
    assert (data.feedback, list(data.people), list(data.items)) == (
        "consumed",
        ["Ada", "Bo"],
        ["1", "3", "2"],
    )
    assert data.catalogue.row(0, named=True) == {
        "item": "1",
        "title": "Up",
        "genres": "Family",
        "age_limit": 6,
        "code": "007",
    }
    assert data.table("groups").rows() == [("g", "Bo"), ("g", "Ada")]
    assert (len(data.history), data.table("people")["age"][0]) == (2, 9)
    assert data.table("relations").row(0) == ("Ada", "Bo", None, 0.5)
    assert data.report.read == 11
    assert "not read: 'old.csv'" in str(data.report)
    files = [path for path in tmp_path.iterdir() if path.name != "old.csv"]
    assert rated(read(*files)) == rated(data)


def test_a_workbook_of_tables(tmp_path):
    ratings = [["person", "item", "rating", "time"], [1, 7, 4, datetime(2024, 3, 4, 20)]]
    path = workbook(tmp_path / "a.xlsx", Ratings=ratings, Items=[["item", "title"], [7, "Up"]])
    assert read(path).table("ratings").rows() == [("1", "7", 4, utc(2024, 3, 4, 20))]
    assert rated(read(path)) == {("1", "Up"): 4}


def test_a_dataset_or_tables_is_a_source(films):
    assert_same(read(films), films)
    assert_same(read(generate()), films)
    more = read(films, ratings={"guest": {"1": 1}})
    assert more.table("ratings").row(-1) == ("guest", "1", 1, None)


def test_the_latest_rating_wins_and_every_row_is_counted(tmp_path):
    rows = "Ada,A,2,2024-02-01\nAda,A,5,2024-01-01\nAda,B,-,\nAda,C,Haven't seen it,\nBo,A,,\n"
    data = read(write(tmp_path, "r.csv", "person,item,rating,time\n" + rows))
    assert rated(data) == {("Ada", "A"): 2, ("Bo", "A"): None}
    assert (data.report.read, data.report.kept, data.report.skipped["not rated"]) == (5, 2, 2)
    assert adds_up(data.report)


def test_a_file_given_twice_counts_once(tmp_path):
    history = write(tmp_path, "h.csv", "group,item\ng,A\ng,A\n")
    data = read(history, history, groups={"g": ["Ada"]})
    assert (len(data.history), data.report.skipped) == (2, {"the same file again": 2})


def test_history_that_was_read_before_changes_nothing(tmp_path):
    rows = "group,item,rating,time\ng,A,3.3,2024-01-05\ng,B,,\ng,B,,\n"
    earlier = read(write(tmp_path, "h.csv", rows), groups={"g": ["Ada"]})
    assert_same(read(earlier, tmp_path / "h.csv"), earlier)
    longer = read(earlier, write(tmp_path, "h.csv", rows + "g,A,3.3,2024-02-05\ng,B,,\n"))
    assert longer.table("history")["item"].to_list() == ["A", "A", "B", "B", "B"]
    assert (longer.report.skipped, adds_up(longer.report)) == (
        {"an occasion listed again": 3},
        True,
    )


def test_namesakes_are_told_apart_by_year(tmp_path):
    rows = "Name,Film,Year,Score\nAda,Harbour,1961,4\nAda,Harbour,2019,2\nAda,Up,2009,5\n"
    assert list(read(write(tmp_path, "r.csv", rows)).items) == [
        "Harbour (1961)",
        "Harbour (2019)",
        "Up",
    ]


def test_lookalike_names_are_pointed_out():
    assert "'Ada' and 'ADA' are two" in str(read({"Ada": {"A": 1}, "ADA": {"B": 2}}).report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,item,rating\nAda,A,4\n\nBo,B,good\n", r"r.csv, line 4, column 'rating': 'good'"),
        ('person,item,rating\nAda,"A\nB",4\nBo,B,inf\n', "line 4, column 'rating'.*finite"),
        ("person,item,rating\nAda,,4\n", "line 2, column 'item': the cell is empty"),
        ("person,item,rating\nAda,A,4,5\n", "line 2, column 4: the row has more cells"),
        ('person,item,rating\nAda,"A,4\nBo,B,5\n', "line 2: a quote opens"),
        ('person,item,rating\nAda,A,"1,250"\n', "line 2.*--decimal"),
        ("person,item,time\nAda,A,soon\n", "line 2, column 'time': 'soon' is not a time"),
        ("person,item,time\nAda,A,2024-02-30\n", "line 2, column 'time'"),
        ("person,item,time\nAda,A,13/1/24\nAda,B,1/13/24\nAda,C,14/1/24\n", "line 3.*day-first"),
        ("person,item,rating,time\nAda,A,1,3/4/24\nAda,A,5,4/3/24\n", "line 2.*--dates"),
        ("person,start,end,series\nAda,3/4/24 20:00,3/4/24 21:00,A\n", "line 2.*--dates"),
        ("person,start,duration,series\nAda,2025-01-06,90,A\n", "line 2.*'minutes' or 'seconds'"),
        ("household,start,end,series\nh,2025-01-06,2025-01-07,A\n", "no column for person"),
        ("person,item,ratng\nAda,A,1\n", "If 'ratng' is one"),
        ("person,item,rating,Rating\nAda,A,1,2\n", "two columns named"),
        ("person,rating\nAda,1\n", "no column for item"),
        ("person,item,rating\n", "no items"),
        ("", "is empty"),
        ("just words\n", "neither a grid"),
        ("[" * 100_000, "nests too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(SetteeError, match=message):
        read(write(tmp_path, "r.csv", text))


def test_options_settle_what_is_ambiguous(tmp_path):
    path = write(tmp_path, "r.csv", 'person,item,rating,time\nЮля,A,"1,250",3/4/24 20:00', "cp1251")
    options = {"decimal": "comma", "dates": "day-first", "encoding": "cp1251"}
    data = read(path, **options, zone="Europe/Paris")
    assert data.table("ratings").rows() == [("Юля", "A", 1.25, utc(2024, 4, 3, 18))]


@pytest.mark.parametrize(
    "days", [["24. 3. 9."], ["24/03/09", "24/03/10", "24/03/11"], ["24-3-9", "24-3-10"]]
)
def test_a_short_year_that_comes_first_is_not_taken_for_the_day(tmp_path, days):
    log = "".join(f"Ada,{day} 20:00,{day} 21:00,A\n" for day in days)
    path = write(tmp_path, "views.csv", f"person,start,end,series\n{log}")
    with pytest.raises(SetteeError, match=r"the day or the year first.*--dates year-first"):
        read(path)
    assert read(path, dates="year-first").table("views")["start"][0] == utc(2024, 3, 9, 20)


def test_short_years_that_come_first_need_no_option_where_order_is_all(tmp_path):
    rows = "Ada,A,1,24/03/09\nAda,B,2,24/03/10\nAda,A,5,24/03/11\n"
    data = read(write(tmp_path, "r.csv", f"person,item,rating,time\n{rows}"))
    assert data.table("ratings").row(0) == ("Ada", "A", 5, utc(2024, 3, 11))


def test_bad_sources_and_options(tmp_path):
    path = write(tmp_path, "ratings.csv", "person,item,rating\n09488,A,4\n09488,B,7\n")
    for sources, options, message in [
        ((), {}, "Name something"),
        ((tmp_path / "ratngs.csv",), {}, "Did you mean .*ratings.csv"),
        ((42,), {}, "not a int"),
        ((pd.Series([1]),), {}, "not a Series"),
        (({"Ada": 3},), {}, "'Ada' has '3'"),
        (({"Ada": {"A": "x"}},), {}, "'Ada' rates 'A' 'x'"),
        (({"Ada": {"A": float("inf")}},), {}, "not a finite number"),
        ((path,), {"scale": (1, 5)}, "line 3, column 'rating': '7' is outside the scale 1 to 5"),
        ((path,), {"ratngs": path}, "Did you mean 'ratings'"),
        ((path,), {"dates": "european"}, "Choose from"),
        ((path,), {"encoding": "klingon"}, "Unknown encoding"),
        ((path,), {"groups": path}, "no column for group"),
        ((path,), {"groups": {"g": [9488]}}, "'9488' where ratings says '09488'"),
        ((pl.DataFrame({"person": [date.min], "item": [{"a": 1}]}),), {}, "expected text"),
    ]:
        with pytest.raises(SetteeError, match=message):
            read(*sources, **options)
    FRAME.write_parquet(tmp_path / "ratings.parquet")
    with pytest.raises(SetteeError, match="are the same table"):
        read(tmp_path)


@pytest.mark.parametrize("count", [3, 120_000])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_groups_come_in_chunks(tmp_path, count, suffix):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"person": rng.integers(10**9, size=count), "group": np.arange(count)})
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"g.{suffix}")
    chunks = list(stream_groups(path))
    assert pl.concat(chunks).equals(frame.select("group", "person").cast(pl.String))
    assert max(map(len, chunks)) <= 100_000
