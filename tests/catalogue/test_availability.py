"""Availability windows, withdrawn items, and dates in `where`."""

from datetime import date

import polars as pl
import pytest

import settee
from settee.catalogue.filters import apply_filter
from tests.ingest.checks import write

ITEMS = """item,available_from,available_until,withdrawn,restored
Always,,,,1999-05-01
Gone,2001-01-01,2002-01-01 12:00,,2000-12-31
Soon,2090-01-01,,false,
Pulled,,,true,2010-01-01
"""


@pytest.fixture(scope="module")
def rec(tmp_path_factory):
    items = write(tmp_path_factory.mktemp("windows"), "items.csv", ITEMS)
    return settee.fit(settee.read({"Ada": {"Own": 4}}, items=items), model="popular")


@pytest.mark.parametrize(
    ("at", "offered"),
    [
        (None, "Always"),
        ("2001-01-01 00:00", "Always Gone"),
        ("2002-01-01 12:00", "Always"),
        ("2090-06-01", "Always Soon"),
    ],
)
def test_only_what_is_available_is_offered(rec, at, offered):
    assert sorted(rec.recommend(["Ada"], at=at).items) == offered.split()


def test_why_not_says_which(rec):
    picks = rec.recommend(["Ada"])
    for item, why in {
        "Gone": "no longer",
        "Soon": "not available yet",
        "Pulled": "withdrawn",
    }.items():
        assert why in picks.why_not(item)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("available_from>=2001-01-02", "Soon"),
        ("available_from<now", "Gone"),
        ("available_until=2002-01-01", "Gone"),
        ("available_until<=2002-01-01", "Gone"),
        ("available_until<2002-01-01 11:00", ""),
        ("available_from!=2001-01-01", "Own Always Soon Pulled"),
        ({"restored": (date(2000, 1, 1), "now")}, "Gone Pulled"),
    ],
)
def test_where_compares_dates(rec, where, kept):
    catalogue = rec.data.catalogue
    assert catalogue["item"].filter(apply_filter(catalogue, where)[0]).to_list() == kept.split()


@pytest.mark.parametrize("where", ["available_from>soon", "title>2001-01-01"])
def test_a_date_needs_a_date(rec, where):
    with pytest.raises(settee.SetteeError, match="such as 2024-03-09"):
        apply_filter(rec.data.catalogue, where)


def test_empty_columns_are_noted_once_for_each_item():
    films = pl.DataFrame({"year": [1990, None, None, None], "runtime": [90, 80, None, None]})
    films = films.vstack(films.clear(1))
    assert apply_filter(films, "year>1980,runtime<100")[1] == [
        "Left out 4 of the 5 items, as they have no year or no runtime."
    ]
