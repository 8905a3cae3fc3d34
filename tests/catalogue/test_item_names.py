"""Naming an item by its title."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import settee
from settee import SetteeError
from settee.catalogue import index
from settee.catalogue.names import ItemNames
from settee.catalogue.titles import display_title
from settee.cli.lists import split
from settee.data import Tables, build
from settee.data.generated import invented_titles

TITLES = {
    "1": "Heat (1995)",
    "2": "Up (2009)",
    "3": "Alien (1979)",
    "4": "Aliens (1986)",
    "5": "Matrix, The (1999)",
    "6": "Thing, The (1982)",
    "7": "The Thing (2011)",
    "8": "12 (2007)",
    "9": "Rocky II (1979)",
    "10": "Paris, Texas (1984)",
    "11": "Seven (a.k.a. Se7en) (1995)",
    "13": "2 (2001)",
    "14": "The Piano (1993)",
    "15": "Solaris",
    "16": "Solaris (2002)",
}


@pytest.fixture
def names():
    items = pl.DataFrame({"item": list(TITLES), "title": list(TITLES.values())})
    return ItemNames(build(Tables({"items": items})))


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("Heat", "1"),
        (" UP ", "2"),
        ("Alien", "3"),
        ("the matrix", "5"),
        ("Matrix, The", "5"),
        ("The Matrix (1999)", "5"),
        ("The Thing (1982)", "6"),
        ("Piano, The", "14"),
        ("Seven", "11"),
        ("12", "8"),
        ("2", "2"),  # an id comes first,
        ("Solaris", "15"),  # and then a whole title
    ],
)
def test_a_title_needs_no_year(names, name, item):
    assert names.data.items[names.number(name)] == item


def test_namesakes_are_listed(names):
    with pytest.raises(SetteeError) as error:
        names.number("The Thing")
    assert str(error.value) == (
        "Several items are called 'The Thing'. "
        "Use an id: '6' for 'The Thing (1982)', '7' for 'The Thing (2011)'."
    )


@pytest.mark.parametrize("name", ["Heat (1972)", "1.2", "Ali", ""])
def test_a_near_miss_is_no_match(names, name):
    with pytest.raises(SetteeError, match="Unknown item"):
        names.number(name)


def test_a_slip_suggests_the_bare_title(names):
    with pytest.raises(SetteeError, match="Did you mean 'Heat'"):
        names.number("Heet")


def test_a_typed_list_is_split_between_titles(names):
    typed = ["1", "2", "Matrix, The", "Rocky", "2", "Paris, Texas", "Piano, The", "Up"]
    assert split(",".join(typed), names) == typed


def test_ids_load_no_readers(tmp_path):
    script = (
        "import sys; from settee.cli.lists import split;"
        "from settee.catalogue.names import ItemNames;"
        "from settee.data import build; from settee.data.generated import generate;"
        "names = ItemNames(build(generate(5, 9, 20))); names.numbers(split('1,2,3', names));"
        "sys.exit('settee.ingest' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Lamp: Part II, The (1974)", "The Lamp: Part II (1974)"),
        ("Lamp, The: Part II", "The Lamp: Part II"),
        ("Good, the Bad and the Moth, The (1966)", "The Good, the Bad and the Moth (1966)"),
        ("Orchard, An (Été, L') (2004)", "An Orchard (L'Été) (2004)"),
        ("Lamp (a.k.a. Moth, The)", "Lamp (a.k.a. The Moth)"),
        *[(title, title) for title in ("Me, Myself, I (1999)", "Paris, Texas", "Lamp, The Moth")],
    ],
)
def test_titles_are_shown_as_people_write_them(title, shown):
    assert display_title(title) == display_title(shown) == shown


def test_picks_show_titles_so_and_take_them_back():
    items = pl.DataFrame({"item": ["1", "2"], "title": ["Lamp: Part II, The (1974)", "Up (2009)"]})
    picks = settee.decide({"Ada": {"1": 5, "2": 3}}, items=items)
    assert picks.to_dict()["picks"][0]["title"] == "The Lamp: Part II (1974)"
    assert picks.why_not(picks.titles[0]).startswith("The Lamp: Part II (1974)")


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("ali", ["3", "4"]),
        ("ALIENS", ["4"]),
        ("the mat", ["5"]),
        ("piáno", ["14"]),
        ("Solarus", ["15", "16"]),
        ("?", []),
    ],
)
def test_search(names, text, items):
    assert [names.data.items[number] for number in names.search(text)] == items


def test_a_write_takes_a_title_but_a_number_may_be_new(names):
    stored = [names.id_to_store(name) for name in ("The Matrix", "12", "New Film")]
    assert stored == ["5", "12", "New Film"]


def test_a_withdrawn_phantom_loses_to_the_real_title():
    items = {"item": ["5", "The Matrix", "x"], "title": ["Matrix, The (1999)", None, None]}
    items = pl.DataFrame(items | {"withdrawn": [None, True, True]})
    assert ItemNames(build(Tables({"items": items}))).numbers(["The Matrix", "x"]).tolist() == [
        0,
        2,
    ]


def test_a_slip_in_a_large_catalogue_normalises_few_titles(monkeypatch):
    titles = [*invented_titles(5000, np.random.default_rng(0)), "Matrix, The (1999)"]
    titles += ["Lost Moths, The (Papillons de nuit perdus, Les) (1995)"]
    names = ItemNames(
        build(Tables({"items": pl.DataFrame({"title": titles}).with_row_index("item")}))
    )
    sizes, keys = [], index.title_keys
    monkeypatch.setattr(
        index, "title_keys", lambda titles: sizes.append(len(titles)) or keys(titles)
    )
    with pytest.raises(SetteeError, match="Did you mean 'The Matrix'"):
        names.number("The Matrx")
    with pytest.raises(SetteeError, match="Did you mean 'The Lost Moths"):
        names.number("lost moths")
    assert names.data.items[names.number("The Matrix")] == "5000"
    assert max(sizes) < 10


def test_part_of_a_title_suggests_the_whole():
    items = pl.DataFrame({"item": [1, 2], "title": ["Tetro (2009)", "My Neighbor Totoro (1988)"]})
    with pytest.raises(SetteeError, match="'My Neighbor Totoro"):
        ItemNames(build(Tables({"items": items}))).number("Totoro")


def test_a_title_in_brackets_names_its_item(names):
    assert names.numbers(["Se7en"]).tolist() == [names.data.items.number("11")]


def test_an_id_that_is_another_items_title_is_pointed_out(names):
    assert list(names.note_numeric_titles(["1", "12", "2"])) == [
        "2 is the id of Up (2009). For 2 (2001), use its id, 13."
    ]
