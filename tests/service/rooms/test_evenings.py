"""Evenings in a room on a list: votes, debts, and the ways back."""

import re
from datetime import timedelta

import pytest

from settee.service.rooms import cache, room
from tests.service.rooms.tools import (
    DISHES,
    after_pizza,
    come,
    dinner,
    figures,
    finalists,
    gather,
    heading,
    pick,
    seat_id,
    start,
    vote,
)
from tests.service.tools import ONLY_SQLITE, Phone, exported, field, words


def second_round(ada, bo, cy):
    """Pasta has 1.5 votes and Curry 1, but Curry is Cy's."""
    come(ada, bo, cy)
    assert list(start(ada)) == ["Pasta", "Curry", "Sushi"]
    vote(ada, Yes=["Pasta"]), vote(bo, Maybe=["Pasta"]), vote(cy, Yes=["Curry"])


def test_votes_decide_and_the_next_evening_repays_who_gave_way(api):
    ada, bo, cy = after_pizza(api)
    assert figures(bo) == ["Ada 100% Bo 100% Cy 0%"]
    assert "Cy has had the least" in words(bo.page)
    second_round(ada, bo, cy)
    assert pick(bo) == "Curry"
    reason = "Cy said yes. Ada and Bo said no. Pasta did better on votes alone, but Cy has had"
    assert reason in words(bo.page)
    files = exported(api)
    assert re.search(r"Cy,[^,]*,Curry,yes", files["rooms/1/votes.csv"])
    assert "Tonight,Pizza," in files["rooms/1/history.csv"]


@ONLY_SQLITE
def test_answers_replace_votes_and_are_what_is_repaid(api):
    ada, bo, cy = after_pizza(api)
    cy.see(), cy.tap("Poor")
    assert figures(ada) == ["Ada 100% Bo 100% Cy 25%"]
    cy.tap("Poor")  # takes it back
    assert figures(ada) == ["Ada 100% Bo 100% Cy 0%"]
    cy.tap("Loved it")
    assert "Nobody is behind" in words(ada.see("/weeks"))
    second_round(ada, bo, cy)
    assert pick(bo) == "Pasta"
    assert "votes alone" not in bo.page


@ONLY_SQLITE
def test_an_evenings_figures_outlast_vetoes_and_changes_to_the_list(api):
    ada, bo, cy = after_pizza(api)
    second_round(ada, bo, cy)
    bo.see(), bo.tap("Veto it")
    ada.do("settings", entries="Soup\nRice\nPasta")
    assert figures(cy) == ["Ada 100% Bo 100% Cy 0%"]
    assert "Cy has had the least" in words(cy.page)


def test_a_mistaken_record_is_undone_and_an_old_one_corrected(api):
    ada, _, cy = after_pizza(api)
    ada.tap("Undo")
    assert (pick(cy), figures(cy)) == ("Pizza", [])
    ada.see()
    for _ in ("sent", "sent again"):
        assert ada.press("We chose this: Curry").is_success
    assert figures(cy) == ["Ada 0% Bo 50% Cy 100%"]
    cy.tap("Awful")

    correcting = re.search(r'href="/r/[^/]+(/find/watched.*?)"', ada.see("/weeks"))[1]
    ada.see(correcting), ada.tap("Pasta")
    assert figures(cy) == ["Ada 100% Bo 50% Cy 0%"]
    ada.see(correcting), ada.tap("It was this", title="Chips")
    assert figures(cy) == [""]
    assert "Chips Evening 1" in words(cy.tap("Good"))
    assert figures(ada) == ["Cy 75%"]
    ada.see(correcting), ada.tap("Nothing, in the end")
    assert figures(ada) == [""]
    assert "How was it" not in cy.see()
    ada.tap("Delete it")
    assert figures(cy) == []


@ONLY_SQLITE
def test_a_tap_applies_to_what_was_on_the_screen(api):
    ada, bo, cy = dinner(api)
    ada.see()
    for _ in ("sent", "sent again"):
        assert list(finalists(ada.press("Start the vote").text)) == DISHES
    for phone in (ada, bo, cy):
        vote(phone, Yes=["Pizza"], Maybe=["Curry"])
    bo.see(), cy.see()
    bo.tap("Veto it"), cy.tap("Veto it")
    assert pick(ada) == "Curry"
    assert "Bo and Cy vetoed Pizza" in words(ada.page)
    bo.tap("Undo"), cy.tap("Undo")
    assert pick(ada) == "Pizza"
    assert "Everyone said yes." in ada.page

    cy.see("/vote")
    ada.tap("We chose this")
    assert "That evening is over" in cy.press("No: Pizza").text
    assert figures(cy) == ["Ada 100% Bo 100% Cy 100%"]


@ONLY_SQLITE
def test_votes_are_hidden_until_the_last_and_can_be_changed_after(api):
    ada, bo = dinner(api, ["Ada", "Bo"])
    start(ada), vote(bo, Yes=["Sushi"])
    places = ("", "/people", "/weeks", "/you")
    before = [words(ada.see(place)) for place in places]
    vote(bo, Yes=["Curry"])
    assert [words(ada.see(place)) for place in places] == before
    vote(ada, "Maybe")
    assert pick(bo) == "Curry"
    vote(bo, "Maybe")
    assert pick(bo) == "Pizza"
    assert "It tied with 3 others, and Settee broke the tie." in bo.page


@ONLY_SQLITE
def test_an_absence_is_told_lasts_one_evening_and_owes_nothing(api):
    ada, bo, cy = after_pizza(api)
    come(ada, bo, cy), start(ada), cy.see()
    tonight = field(ada.page, "evening")
    ada.do("here", evening=tonight, guest=seat_id(ada, "Cy"), here=False)
    assert "not down as here" in cy.press("Yes: Curry").text
    assert "Cy is not down as here tonight" in words(cy.see())
    vote(ada, Yes=["Pasta"]), vote(bo, Yes=["Pasta"])
    ada.see(), ada.tap("We chose this")
    assert figures(cy)[1] == "Ada 100% Bo 100%"
    assert "Cy has had the least" in words(cy.page)

    come(ada, bo), start(ada)
    cy.see(), cy.tap("I'm here")
    vote(ada, Yes=["Sushi"]), vote(bo), vote(cy, Yes=["Curry"])
    assert pick(ada) == "Curry"
    assert "but Cy has had less" in ada.page


@ONLY_SQLITE
def test_a_newcomer_is_never_said_to_have_had_less(api):
    ada, *_ = after_pizza(api)
    dee = Phone(api, ada.room)
    dee.do("join", name="Dee"), come(ada), start(ada)
    vote(ada, Yes=["Pasta"]), vote(dee, Yes=["Sushi"])
    assert pick(ada) == "Sushi"
    assert "Pasta did as well on votes alone, but Ada has had more" in ada.page


@ONLY_SQLITE
def test_those_present_stand_in_for_a_host_who_is_out(api):
    ada, bo, _ = after_pizza(api)
    come(bo), start(bo), vote(bo, Yes=["Sushi"])
    bo.see(), bo.tap("We chose this: Sushi"), bo.tap("Undo")
    ada.see(), ada.tap("I'm here")
    assert "We chose this" not in bo.see()
    ada.tap("Back to the start"), ada.tap("Ada Here"), bo.see(), bo.tap("Bo Here")
    assert "Nobody is here yet" in ada.press("Start the vote").text


@ONLY_SQLITE
def test_a_round_left_open_last_week_can_be_closed_by_anyone_who_was_there(api, monkeypatch):
    ada, bo = dinner(api, ["Ada", "Bo"])
    start(ada), vote(ada, "Yes"), vote(bo, "Yes")
    assert "We chose this" not in bo.see()
    monkeypatch.setattr(room, "_LONGEST_EVENING", timedelta(0))
    bo.see(), bo.tap("We chose this")
    assert "How was it" not in bo.tap("Fine")  # which leaves room for tonight
    assert figures(ada) == ["Ada 100% Bo 50%"]


@ONLY_SQLITE
def test_votes_and_vetoes_follow_a_corrected_entry(api):
    ada, bo = gather(api, ["Ada", "Bo"], source="list", entries="tacos\nSoop\nRice")
    start(ada)
    for phone in (ada, bo):
        vote(phone, Yes=["tacos"], Maybe=["Soop"])
    bo.see(), bo.tap("Veto it")
    ada.see("/settings"), ada.tap("Save", now=["Tacos", "Soup", ""], entries="TACOS\nChips")
    assert pick(bo) == "Soup"
    assert "Ada and Bo said maybe. " in words(bo.page)
    assert "Bo vetoed Tacos" in words(bo.page)
    assert "Rice" not in bo.page


@ONLY_SQLITE
def test_a_long_list_is_narrowed_to_finalists_with_one_for_each(api):
    entries = [f"Game {letter}" for letter in "ABCDEFGHIJKLMN"]
    ada, bo, cy = gather(api, ["Ada", "Bo", "Cy"], source="list", entries="\n".join(entries))
    ada.tap("Done", liked=entries[:7]), bo.tap("Done", liked=entries[:7])
    cy.tap("Done", liked="Game N")
    first = start(ada)
    assert list(first) == [*entries[:5], "Game N"]
    assert "Picked for Cy Game N" in words(ada.page)
    assert not finalists(ada.tap("Show us others")).keys() & first.keys()
    assert heading(ada.tap("Back to the start")) == "Who is here?"
    assert start(ada) == first


@ONLY_SQLITE
@pytest.mark.slow
def test_fifty_phones_share_one_count_of_the_votes(worker, monkeypatch):
    api = worker(guest_rate=5000)
    host, *_ = phones = dinner(api, [f"Guest {n}" for n in range(50)])
    assert "is full" in Phone(api, host.room).send("join", name="Late").text
    start(host)
    for phone in phones:
        phone.see(), phone.tap("Yes: Curry")
    counts, count = [], cache.count_votes
    monkeypatch.setattr(cache, "count_votes", lambda *args: counts.append(1) or count(*args))
    host.see(), host.tap("Don't wait")
    assert ({pick(phone) for phone in phones}, len(counts)) == ({"Curry"}, 1)
    phones[7].tap("Veto it")
    assert ({pick(phone) for phone in phones}, len(counts)) == ({"Pizza"}, 2)
    version = {"Settee-Version": re.search(r'data-version="(\d+)"', host.page)[1]}
    assert host.client.get(host.room, headers=version).status_code == 204
