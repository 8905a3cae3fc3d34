"""Naming an item by its title."""

import subprocess
import sys

import polars as pl
import pytest

from settee import SetteeError
from settee.catalogue.names import ItemNames
from settee.cli.lists import split
from settee.data import Tables, build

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
        "Use an id: '6' for 'Thing, The (1982)', '7' for 'The Thing (2011)'."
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
