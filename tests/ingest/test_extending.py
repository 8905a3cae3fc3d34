"""Rows that are read later join a Dataset as they would have if read with it."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from settee import read
from settee.data import extend
from settee.ingest import read_tables
from tests.ingest.checks import write
from tests.ingest.titled import catalogue, export, ids, seen

ITEMS = catalogue("Tin Owl, The (1990)", "Harbour (1961)", "Harbour (2019)", "Quiz Night")
RATINGS = pl.DataFrame({"person": "Bo", "item": ["i0", "i1"], "rating": [9, 2], "time": 10**9})


@pytest.fixture
def data():
    return read(RATINGS, items=ITEMS)


def test_titles_are_matched_and_ids_are_kept(data):
    rows = {"Kit": {"the tin owl": 8, "i3": 3, "Harbour": 5, "sku-7": 6, "77": 1}}
    later = extend(data, read_tables(rows))
    assert sorted(ids(later, "Kit")) == ["77", "i0", "i3", "sku-7"]
    assert seen(later, "Kit") == ["i1", "i2"]
    assert later.report.unmatched.filter("doubtful")["title"].to_list() == ["Harbour"]


def test_an_export_gives_the_ratings_that_it_would_if_read_at_first(data, tmp_path):
    source = export(tmp_path, "Ada", [("The Tin Owl", 1990), ("Brass Moon", 2024)])
    later, whole = extend(data, read_tables(source)), read(RATINGS, source, items=ITEMS)
    assert sorted(later.table("ratings").rows()) == sorted(whole.table("ratings").rows())
    assert len(extend(later, read_tables(source)).items) == len(whole.items) == 5


@pytest.mark.parametrize(
    "text",
    [
        "person,series,start,end\nAda,Quiz Night,2025-03-01 20:00,2025-03-01 21:00",
        "Profile Name,Start Time,Duration,Title,Supplemental Video Type\n"
        "Ada,2025-03-01 20:00:00,01:30:00,The Tin Owl,",
    ],
)
def test_a_log_gives_the_rows_that_it_would_if_read_at_first(data, tmp_path, text):
    log = write(tmp_path, "ViewingActivity.csv", text)
    later, whole = extend(data, read_tables(log)), read(RATINGS, log, items=ITEMS)
    assert later.items.names.sort().equals(whole.items.names.sort())
    for table in ("ratings", "occasions"):
        assert_frame_equal(later.table(table), whole.table(table), check_row_order=False)


def test_a_namesake_with_an_id_of_its_own_is_a_new_item(data):
    items = pl.DataFrame({"item": ["new"], "title": ["Quiz Night"]})
    assert len(extend(data, read_tables(items=items)).items) == 5


def test_a_rating_with_no_time_replaces_a_dated_one_and_a_viewing_does_not(data):
    rows = pl.DataFrame({"person": "Bo", "item": ["i0", "i1"], "rating": [1, None]})
    later = extend(data, read_tables(rows, scale=data.scale))
    assert later.table("ratings").select("item", "rating").rows() == [("i0", 1), ("i1", 2)]
