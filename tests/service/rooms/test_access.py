"""Who may open, join, run and recover a room, and what each can see."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

from settee.data import Tables, build
from tests.service.rooms.tools import (
    after_pizza,
    dinner,
    figures,
    gather,
    heading,
    pick,
    seat_id,
    shown,
    start,
    vote,
)
from tests.service.test_database import FORMAT_1_DATA
from tests.service.tools import AWKWARD, KEY, ONLY_SQLITE, Phone, exported, field, ok, words


def stranger(api, room=None):
    return Phone(api, room, address="192.0.2.9")


def test_a_guest_can_act_only_as_themselves_and_only_in_their_room(api):
    ada, bo, _ = dinner(api)
    start(ada)
    tonight, adas = {"evening": field(ada.page, "evening")}, {"guest": seat_id(ada, "Ada")}
    other_host = stranger(api)
    other_host.open(name="Elsewhere", key=KEY)
    before, outsider = exported(api), stranger(api, ada.room)
    other_room, other_host.room = other_host.room, ada.room
    forms = {
        "round": {**tonight, "step": "result"},
        "mood": {**tonight, "part": "like", "on": False},
        "watched": {**tonight, "item": "Pizza"},
        "unrecord": tonight,
        "here": {**tonight, **adas, "here": False},
        "vote": {**tonight, **adas, "item": "Pizza", "vote": "no"},
        "answer": {**tonight, **adas, "face": 1},
        "veto": {**adas, "item": "Pizza"},
        "undo": {**adas, "item": "Pizza", "kind": "veto"},
        "taste": {**adas, "step": "done"},
        "age": {**adas, "age": 3},
        "forget": {**adas, "upload": 1},
        "leave": adas,
        "seat": {**adas, "action": "remove"},
        "profile": {"person": "1"},
        "settings": {"entries": "a\nb"},
        "close": {},
    }
    for phone in (bo, outsider, other_host):
        assert phone.client.get(f"{ada.room}/settings").status_code == 403
        assert {phone.send(action, **form).status_code for action, form in forms.items()} == {403}
    for place in ("", "/you", "/taste", "/vote", "/upload"):
        assert bo.client.get(f"{ada.room}{place}?as={adas['guest']}").status_code == 403
    for place in ("", "/vote", "/taste", "/people", "/weeks", "/you"):
        assert "Pizza" not in outsider.see(place)
    other_host.room = other_room
    assert other_host.send("seat", **adas, action="remove").status_code == 422
    assert "Elsewhere" not in bo.client.get("/").text
    assert bo.client.get("/v1/people/1").status_code == 401
    for token in ("1", "A" * 22, "%00", ada.room[3:-1]):
        assert bo.client.get(f"/r/{token}").status_code == 404
    assert exported(api) == before


@ONLY_SQLITE
def test_forms_from_other_sites_are_refused(api):
    ada, bo = dinner(api, ["Ada", "Bo"])
    own = {"form_token": ada.token}
    for path in (f"{ada.room}/close", f"{ada.room}/leave", f"{ada.room}/round", "/rooms"):
        for form, headers in (
            ({}, {}),
            ({"form_token": bo.token}, {}),
            ({"form_token": "é"}, {}),
            (own, {"Origin": "http://127.0.0.1:81"}),
            (own, {"Origin": "null"}),
            (own, {"Sec-Fetch-Site": "same-site"}),
        ):
            response = ada.client.post(path, data=form, headers=headers)
            assert response.status_code == 403
            assert "set-cookie" not in response.headers
    origin = {"Origin": "http://127.0.0.1"}
    assert ada.client.post(f"{ada.room}/close", data=own, headers=origin).is_success


@ONLY_SQLITE
def test_hosting_needs_the_key_once_and_joining_never(worker):
    api = worker(home_address="http://192.0.2.7:8000")
    phone = stranger(api)
    assert phone.open().status_code == phone.open(key="guess").status_code == 422
    page = phone.open(key=KEY, name="Friday", source="list", entries="Pizza\n pizza \n").text
    assert ("List from 2 to" in page, 'value="Friday"' in page) == (True, True)
    assert 'name="key"' not in page
    assert "Nothing in the catalogue" in phone.open(from_year=2999).text
    assert phone.client.get("/rooms").is_success  # the address that the refusal left
    assert phone.open().is_success
    phone.do("close")
    assert phone.open().is_success

    local = Phone(api)
    first, again = (local.press("Open the room").url.path for _ in range(2))
    assert first == again
    local.room = first
    assert f"http://192.0.2.7:8000{local.room}" in words(local.see())
    assert re.search(r'aria-label="QR code[^>]*><svg', local.page)
    guest = stranger(api, local.room)
    assert "Type a name" in guest.send("join", name=" \0").text
    assert guest.see("/join") == guest.see()
    guest.do("join", name="Bo")
    assert guest.open().status_code == 422


@ONLY_SQLITE
def test_the_key_takes_a_room_back(api):
    ada, bo, _ = after_pizza(api, name="Dinner")
    new = stranger(api, ada.room)
    assert "Dinner" not in new.page
    assert "Dinner" in new.tap("Show every room", key=KEY)
    for attempt in ("", "guess"):
        assert bo.send("recover", key=attempt).status_code == 422
    new.see(), new.tap("Become the host"), new.tap("Join", name="ada")
    assert "How was it, Ada?" in new.page
    assert ada.send("close").status_code == 403
    assert figures(new) == ["Ada 100% Bo 100% Cy 0%"]
    new.see("/people"), new.tap("Hand it over")
    assert bo.send("close").is_success


@ONLY_SQLITE
def test_a_regular_on_a_new_phone_taps_their_name(api):
    ada, bo, cy = after_pizza(api)
    new, rival = stranger(api, ada.room), stranger(api, ada.room)
    new.see()
    assert "ask the host" in new.tap("Bo")
    assert "Pizza" not in new.page
    assert "Bo wants to join from another phone" in words(ada.see())
    rival.do("join", name=" b\u200bo")
    ada.tap("Let them in")  # for a request that is no longer the latest
    assert "How was it, Bo?" in bo.see()
    new.tap("Bo"), ada.see(), ada.tap("Let them in")
    assert "How was it, Bo?" in new.see()
    assert "Pizza" not in bo.see() + rival.see()

    ada.do("seat", guest=seat_id(ada, "Cy"), action="free")
    assert "How was it, Cy?" in rival.tap("Cy")
    assert "Pizza" not in cy.see()
    rival.see("/you"), rival.tap("Leave")
    assert "Cy" not in str(exported(api))


def test_profiles_need_the_key_and_no_page_shows_their_ratings(api, rec):
    host = stranger(api)
    errors = {host.open(profiles=name).text for name in ("39", "3939")}
    assert all("enter the service" in error for error in errors)
    assert host.open(profiles="21\n22", key=KEY).is_success
    guest = stranger(api, host.room)
    assert not {"21", "22"} & set(words(guest.see()).split())
    guest.do("join", name="21")
    assert heading(guest.page) == "Who is here?"  # with no need of the grid
    host.do("seat", guest=seat_id(host, "21"), action="host")
    assert "needs the service" in guest.send("settings", profiles="21\n33").text
    assert "needs the service" in guest.send("settings", profiles="21", repeats="on").text

    before = ok(api.get("/v1/people/21"))
    offered = start(guest)
    assert list(offered) == rec.recommend(["21"], 6).items
    vote(guest, "Yes")
    pages = [guest.see(place) for place in ("", "/vote", "/you", "/people")]
    guest.see(), guest.tap("We watched this"), guest.tap("Awful")
    rated = rec.data.table("ratings").filter(person="21").join(rec.data.catalogue, "item")
    assert not [title for title in rated["title"] if title in "".join(pages)]
    assert ok(api.get("/v1/people/21")) == before

    namesake = stranger(api, host.room)
    assert shown(namesake.do("join", name="33"))  # who was not offered, and so is a newcomer


@ONLY_SQLITE
def test_closing_a_room_leaves_nothing_on_disk(api, tmp_path):
    (zelda,) = gather(api, ["Zeldarina"], source="list", entries="Quenelles\nSoup")
    start(zelda), vote(zelda, "Yes"), zelda.see(), zelda.tap("We chose this")

    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.glob("test.db*"))

    assert b"Zeldarina" in stored()
    zelda.see("/settings"), zelda.tap("Close it")
    assert not re.search(b"Zeldarina|Quenelles", stored())
    assert zelda.client.get(zelda.room).status_code == 404


def test_names_stay_text_on_every_page(api):
    phones = gather(api, AWKWARD, name=AWKWARD[0], source="list", entries="\n".join(AWKWARD))
    host, pages = phones[0], [phones[0].see(), stranger(api, phones[0].room).see()]
    start(host)
    pages += [host.page, host.see(f"/find/watched?evening={field(host.page, 'evening')}")]
    for phone in phones:
        vote(phone, Yes=AWKWARD[:1])
    assert pick(host) == AWKWARD[0]
    pages += [host.page, host.tap("We chose this")]
    pages += [host.see(place) for place in ("/people", "/weeks", "/you", "/settings", "/taste")]
    pages += [host.client.get("/").text, host.open(profiles=AWKWARD[0]).text]
    for page in pages:
        assert AWKWARD[0] in words(page)
        assert "<script>" not in page
        assert "<img src=x" not in page


@ONLY_SQLITE
def test_a_format_1_room_on_the_catalogue_migrates_whole(worker, tmp_path):
    """The fixture's own room is on a list, so this adds one to a copy, as format 1 wrote them."""
    shutil.copy(Path(__file__).parents[1] / "format-1.db", tmp_path / "test.db")
    with closing(sqlite3.connect(tmp_path / "test.db")) as db, db:
        host, setup = db.execute("SELECT host, setup FROM rooms").fetchone()
        setup = json.dumps(json.loads(setup) | {"entries": None, "strategy": "average"})
        room = "id, token, name, host, setup, revealed, version"
        db.execute(
            f"INSERT INTO rooms ({room}) VALUES (2, ?, 'Films', ?, ?, 1, 5)",
            ("f" * 22, host, setup),
        )
        guests = [(3, "Em", host, 0, 0), (4, "Flo", None, 1, 10)]
        db.executemany("INSERT INTO guests VALUES (?, 2, ?, ?, NULL, ?, ?)", guests)
        votes = [("A", "imported", 0.75), ("B", "veto", 1.0)]
        db.executemany("INSERT INTO votes VALUES (NULL, 3, ?, ?, ?)", votes)
    api = worker(build(Tables({"ratings": pl.DataFrame(FORMAT_1_DATA)})))
    em = Phone(api, "/r/" + "f" * 22)
    em.client.cookies = {"settee": "a" * 43}
    assert re.search("Em Here .*Flo Not here", words(em.see()))
    assert re.search("B Vetoed .* Your export 1 title", words(em.see("/you")))
    assert "B Loved it" in words(em.tap("Undo"))
    assert "Em,A,4" in exported(api)["rooms/2/ratings.csv"]
    assert not {"A", "B"} & start(em).keys()

    em.room = re.search(r'href="(/r/[^"f][^"]+)"', em.client.get("/").text)[1]
    assert "Bo will have a little more say" in words(em.see())
    assert list(start(em)) == ["Soup"]  # Pizza was chosen, and Tacos is vetoed
