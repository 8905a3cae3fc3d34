"""Who is owed what, as guests come and go."""

import re

from tests.service.test_rooms import gather
from tests.service.tools import ONLY_SQLITE, Phone, field, words

pytestmark = ONLY_SQLITE
DISHES = ["Pizza", "Noodles", "Tacos", "Curry"]


def stars(*marks):
    return dict(zip(DISHES, marks, strict=True)).get


def after_pizza(api):
    mum, dad = gather(api, ["Mum", "Dad"], source="list", entries="\n".join(DISHES))
    mum.rate(stars(5, 1, 1, 4)), dad.rate(stars(1, 5, 5, 2))
    mum.do("reveal")
    mum.do("watched", item="Pizza", evening=0)
    return mum


def test_nobody_is_repaid_for_an_evening_that_they_missed(api):
    mum = after_pizza(api)
    cy = Phone(api, mum.room)
    cy.do("join", name="Cy")
    cy.rate(stars(1, 1, 1, 5))
    page = mum.do("reveal")
    assert set(re.findall(r"(\w+) ha\w+ had least", words(page))) == {"Dad"}
    assert field(page, "item") == "Noodles"


def test_the_next_in_line_are_alternatives_for_tonight(api):
    page = after_pizza(api).do("reveal")
    assert re.findall(r"(\w+) has had least", words(page)) == ["Dad"] * 3
    assert re.findall(r"<h3>(\w+)</h3>", page) == ["Tacos", "Curry"]
