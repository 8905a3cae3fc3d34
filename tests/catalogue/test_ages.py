"""Certificates, and what a child may be offered."""

import numpy as np
import polars as pl
import pytest

import settee
from settee.catalogue.ages import certified_ages, suits_age
from settee.catalogue.certificates import find_unknown_labels, parse_certificate

LABELS = {
    None: ["", " ", "Not Rated", "NR", "N/A", "unrated", "US:NR", "Approved", "NaN"],
    8: ["PG", "TV-PG", "GB-PG", "U|PG"],
    0: ["G", "U", "TV-Y", "tv-g", "All Ages", "AL", "L", "Tous publics", "0+", "FSK 0"],
    7: ["TV-Y7", "TV-Y7-FV", "K-7", "7.0", "ES-7"],
    12: ["12A", "DE-12", "M/12", "-12", "PG12", "U/A", "12세 관람가", "gb/12A"],
    13: ["PG-13", "US:PG-13", "Rated PG-13", "T", "UA 13+"],
    15: ["gb/15", "MA15+", "AU-M", "ACB:M", "U|15", "15|Not Rated", "US:PG / GB:15"],
    17: ["R", "tv-ma", "Rated R", "US-R", "TV-PG, R", "M"],
    18: ["NC-17", "X", "R18+", "A", "C", "CA-R", "MX-C", "청소년 관람불가"],
}
FILMS = {
    "Puppets": ("Animation|Children", None),
    "Picnic": ("Kids & Family", "Not Rated"),
    "Ferry": ("Drama", "G"),
    "Robots": ("Family", "PG-13"),
    "Knives": ("Crime", "R"),
    "Ink": ("Animation|Horror", None),
    "Feud": ("Family drama", "NR"),
}
ITEMS = pl.DataFrame(
    [(name, *facts) for name, facts in FILMS.items()], ["item", "genres", "age_limit"], orient="row"
)
TABLE = {person: dict.fromkeys(FILMS, 3) for person in ("Ada", "Kit")}


def people(age):
    return pl.DataFrame({"person": ["Ada", "Kit"], "age": [40, age]})


@pytest.mark.parametrize("age", LABELS)
def test_certificates(age):
    assert {label: parse_certificate(label) for label in LABELS[age]} == dict.fromkeys(
        LABELS[age], age
    )
    assert not find_unknown_labels("|".join(LABELS[age]))


def test_the_strictest_column_holds():
    items = pl.DataFrame({"age_limit": [15.0, None, np.nan], "MPAA": ["R", "G", None]})
    np.testing.assert_equal(certified_ages(items), [17, 0, np.nan])


@pytest.mark.parametrize(
    ("age", "unrated", "offered"),
    [
        (7, False, "Puppets Picnic Ferry"),
        (7, True, "Puppets Picnic Ferry Ink Feud"),
        (17, False, "Puppets Picnic Ferry Robots Knives"),
        (18, False, " ".join(FILMS)),
    ],
)
def test_a_child_is_offered_only_what_is_known_to_suit(age, unrated, offered):
    picks = settee.decide(TABLE, people=people(age), items=ITEMS, unrated=unrated)
    rec = settee.fit(settee.read(TABLE, people=people(age), items=ITEMS), model="popular")
    fitted = rec.recommend(["Ada", "Kit"], hide_seen="none", unrated=unrated)
    assert set(picks.items) == set(fitted.items) == set(offered.split())
    assert set(ITEMS["item"].filter(suits_age(rec.age_limits, age, unrated))) == set(picks.items)


@pytest.mark.parametrize(("age", "offered"), [(6, ["Frost"]), (8, ["Frost", "Ghosts"])])
def test_under_eight_a_pg_film_must_be_a_family_film(age, offered):
    items = {"item": ["Frost", "Ghosts"], "genres": ["Family", "Horror"], "age_limit": "PG"}
    table = {person: {"Frost": 5, "Ghosts": 4} for person in TABLE}
    assert settee.decide(table, people=people(age), items=pl.DataFrame(items)).items == offered


@pytest.mark.parametrize(
    ("role", "age", "offered"), [("Child", None, 3), ("teen", None, 4), ("child", 30, len(FILMS))]
)
def test_a_role_stands_in_for_a_missing_age(role, age, offered):
    family = people(age).with_columns(role=pl.Series(["parent", role]))
    assert len(settee.decide(TABLE, people=family, items=ITEMS).items) == offered


def test_the_note_counts_what_was_left_out():
    notes = " ".join(settee.decide(TABLE, people=people(7), items=ITEMS).notes)
    assert "Left out 2 of the candidates, each because a member is under 18" in notes


def test_a_list_with_no_certificates_or_genres_is_theirs_to_judge():
    picks = settee.decide(TABLE, people=people(7))
    assert len(picks.items) == len(FILMS)
    assert "no item has a certificate or a genre" in " ".join(picks.notes)
    assert not settee.decide(TABLE, people=people(18)).notes
    films = ITEMS.select("item", kind=pl.lit("film"))  # as an export describes them
    assert settee.decide(TABLE, people=people(7), items=films).items == []


def test_a_title_takes_the_genres_of_its_strictest_namesake():
    titles = ["Puppets (1990)", "Ink (1980)", "Ink (2010)"]
    items = pl.DataFrame({"item": [1, 2, 3], "title": titles, "genres": ["Kids", "War", "Kids"]})
    assert settee.decide(TABLE, people=people(7), items=items).items == ["Puppets"]


def test_a_namesake_from_another_year_does_not_make_a_film_suitable():
    items = pl.DataFrame({"item": [1, 2], "title": ["Ink (2013)", "Up (2009)"], "genres": "Kids"})
    table = {person: {"Ink (1990)": 5, "Up": 3} for person in TABLE}
    assert settee.decide(table, people=people(7), items=items).items == ["Up"]


def test_a_label_that_is_not_understood_is_named_and_counts_as_18():
    items = ITEMS.with_columns(age_limit=pl.lit("Zz"))
    assert "count as 18: 'Zz'" in str(settee.read(TABLE, items=items).report)
    assert settee.decide(TABLE, people=people(17), items=items, unrated=True).items == []
