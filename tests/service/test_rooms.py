"""Rooms through their forms, on both databases."""

import re

import polars as pl
import pytest

import settee
from settee.data import Tables, build
from settee.datasets.simulation import simulate
from settee.service import limits
from settee.viewing import derive_ratings
from tests.service.test_records import ratings
from tests.service.tools import AWKWARD, KEY, ONLY_SQLITE, Phone, exported, field, ok, words

DINNER = {
    "Ada": {"Pizza": 5, "Pasta": 5, "Curry": 3, "Sushi": 2},
    "Bo": {"Pizza": 5, "Pasta": 5, "Curry": 3, "Sushi": 2},
    "Cy": {"Pizza": 1, "Pasta": 1, "Curry": 5, "Sushi": 4},
}


def gather(api, names, **form):
    """The first is the host."""
    host = Phone(api)
    assert host.open(**form).is_success
    phones = [host, *(Phone(api, host.room) for _ in names[1:])]
    for phone, name in zip(phones, names, strict=True):
        phone.do("join", name=name)
    return phones


def dinner(api, **form):
    phones = gather(api, list(DINNER), source="list", entries="\n".join(DINNER["Ada"]), **form)
    for phone, own in zip(phones, DINNER.values(), strict=True):
        phone.rate(own.get)
    return phones


def guest_ids(host):
    return list(dict.fromkeys(re.findall(r'name="guest" value="(\d+)"', host.see("/people"))))


def test_a_list_is_decided_and_the_next_evening_favours_who_lost(api):
    ada, _, cy = dinner(api)
    ada.do("reveal")
    result = words(cy.see())
    assert settee.decide(DINNER)[0].reason in result
    assert "Cy gives way most" in result
    assert "Nobody suffers Curry" in result
    assert cy.top_pick() == "Pizza"

    for _ in ("sent", "sent again"):
        weeks = words(ada.do("watched", item="Pizza", evening=0))
    assert "Cy has had the least of what" in weeks
    assert "On to evening 2" in weeks
    marks = re.findall(r'<circle cx="([\d.]+)" cy="([\d.]+)"', ada.see("/weeks"))
    assert len(set(marks)) == 3  # although Ada and Bo feel alike
    assert "Tonight's pick" not in words(cy.see())
    assert settee.decide(DINNER, "average", past=[["Pizza"]]).items[0] == "Pasta"  # with no memory
    assert "Cy has had least" in words(ada.do("reveal"))
    assert cy.top_pick() == "Curry"

    ada.do("rule", rule="average")
    assert cy.top_pick() == "Pasta"
    files = exported(api)
    assert "Cy,Sushi,4" in files["rooms/1/ratings.csv"]
    assert "Tonight,Pizza," in files["rooms/1/history.csv"]


@ONLY_SQLITE
def test_the_weeks_chart_what_decides_who_is_favoured(api):
    dishes = ["Pizza", "Noodles", "Tacos", "Curry"]
    mum, dad = gather(api, ["Mum", "Dad"], source="list", entries="\n".join(dishes))
    for phone, stars in ((mum, [5, 1, 3, 2]), (dad, [1, 5, 2, 3])):
        phone.rate(dict(zip(dishes, stars, strict=True)).get)
    for evening, dish in enumerate(dishes[:2]):
        assert field(mum.do("reveal"), "item") == dish
        weeks = mum.do("watched", item=dish, evening=evening)
    # Mum had 5 of 5, and then 1 where 3 was left. Dad had 1 of 5, and then 5 of 5.
    assert re.search("Evening 2 .* Mum 67% Dad 60% .* Evening 1 .* Mum 100% Dad 20%", words(weeks))
    assert "Dad has had the least" in words(weeks)
    mums, dads = map(float, re.findall(r'cy="([\d.]+)" r="9"', weeks))
    assert dads > mums  # lower on the page
    assert "Dad has had least" in words(mum.do("reveal"))

    before = words(mum.see("/weeks"))
    dad.do("vote", item="Pizza", answer=4)
    assert words(mum.see("/weeks")) == before  # else it would give his vote away
    assert "Mum has had least" in words(dad.see())
    for guest in guest_ids(mum):
        mum.do("seat", guest=guest, action="away")
    assert "Nobody is clearly behind" in words(mum.see("/weeks"))


@ONLY_SQLITE
def test_on_a_catalogue_the_lowest_on_the_chart_is_favoured(api):
    ada, *_ = phones = gather(api, ["Ada", "Bo", "Cy"])
    for shift, phone in enumerate(phones, 1):
        phone.rate(lambda item, shift=shift: 1 + (int(item) * shift + shift) % 5)
    result = ada.do("reveal")
    for evening in range(4):
        weeks = words(ada.do("watched", item=field(result, "item"), evening=evening))
        figures = {
            name: int(n) for name, n in re.findall(r"(\w+) (\d+)%", weeks.split("What you")[1])[:3]
        }
        result = ada.do("reveal")
        if evening == 0:  # the first pick was as good as any for all three
            assert (set(figures.values()), "had least" in words(result)) == ({100}, False)
            continue
        favoured = re.search(r"(\w+) has had least", words(result))[1]
        assert figures[favoured] == min(figures.values())
        assert favoured in weeks.partition("had the least")[0].partition("Over the weeks")[2]


@ONLY_SQLITE
@pytest.mark.parametrize("approach", ["history", "merged"])
def test_no_favour_is_promised_where_the_group_is_one_voice(worker, small, approach):
    ada, bo = gather(worker(settee.fit(small, approach=approach)), ["Ada", "Bo"])
    ada.rate(lambda _: 5), bo.rate(lambda _: 2)
    weeks = words(ada.do("watched", item=field(ada.do("reveal"), "item"), evening=0))
    assert re.search(r"Ada \d+% Bo \d+%", weeks)
    assert not re.search("more say|favours", weeks)


def test_a_catalogue_room_asks_the_model_with_its_votes_and_filters(api, rec):
    form = {"genres": ["Drama", "Crime", "Comedy", "Horror"], "from_year": 1975, "youngest": 15}
    phones = gather(api, ["Ada", "1"], **form)  # the second shares a stored person's name
    votes = [
        {item: 1 + (int(item) + n) % 5 for item in phone.rate(lambda i, n=n: 1 + (int(i) + n) % 5)}
        for n, phone in enumerate(phones)
    ]
    assert [len(own) for own in votes] == [10, 10]
    assert len(votes[0].keys() & votes[1].keys()) >= 5
    where = "genres=Drama|Crime|Comedy,year>=1975"
    assert set(votes[0]) <= set(rec.recommend(["1"], None, where=where, hide_seen="none").items)
    expected = rec.recommend([], guests=dict(zip("AB", votes, strict=True)), where=where).items
    phones[0].do("reveal")
    assert phones[1].top_pick() == expected[0]
    assert "\N{WORD JOINER}" not in phones[1].see()
    phones[1].do("vote", item=expected[0], answer="veto")
    assert phones[0].top_pick() == expected[1]
    phones[1].do("undo", item=expected[0])
    assert phones[0].top_pick() == expected[0]


@ONLY_SQLITE
def test_not_seen_undo_and_more_cards(api):
    (ada,) = gather(api, ["Ada"])
    first = field(ada.see(), "item")
    assert field(ada.do("vote", item=first, answer="unseen"), "item") != first
    assert field(ada.do("undo", item=first), "item") == first
    assert len(set(ada.rate(lambda _: "unseen"))) == 20
    ada.do("deal", more=True)
    assert len(ada.rate(lambda _: 4)) == 5
    ada.do("deal", more=True)
    assert "Reveal" in ada.do("deal", more=False)


@ONLY_SQLITE
def test_undoing_a_veto_brings_back_the_rating(api):
    ada, _, cy = dinner(api)
    ada.do("reveal")
    assert field(cy.do("vote", item="Pizza", answer="veto"), "item") == "Pasta"
    assert "Pizza No way" in words(cy.do("undo", item="Pizza", stay=True))
    for item in DINNER["Cy"]:
        page = cy.do("vote", item=item, answer="veto")
    assert "Nothing to pick" in page


@ONLY_SQLITE
def test_votes_are_hidden_until_the_reveal(api):
    ada, bo, _ = dinner(api)
    places = ("", "/people", "/weeks", "/you")
    before = [words(ada.see(place)) for place in places]
    bo.do("vote", item="Pizza", answer=1)
    bo.do("vote", item="Sushi", answer="veto")
    assert [words(ada.see(place)) for place in places] == before
    assert "Sushi Not keen Veto Keen" in words(ada.do("reveal"))


@ONLY_SQLITE
def test_the_host_looks_after_the_seats_and_the_list(api):
    ada, bo, cy = dinner(api, repeats="on")
    _, bos, cys = guest_ids(ada)
    ada.do("seat", guest=cys, action="away")
    assert "Cy" not in words(ada.do("reveal"))
    ada.do("watched", item="Pizza", evening=0)
    assert field(ada.do("reveal"), "item") == "Pizza"

    new_phone = Phone(api, ada.room)
    assert "Bo is here already" in new_phone.send("join", name=" b\u200bo").text
    ada.do("seat", guest=bos, action="free")
    new_phone.do("join", name="bo")
    assert "Sushi Not keen" in words(new_phone.see("/you"))
    assert bo.send("vote", item="Pizza", answer=1).status_code == 403

    ada.do("settings", entries="Pizza\nPasta\nSoup")
    assert cy.rate(lambda _: 3) == ["Soup"]
    cy.do("leave")
    assert "Cy" not in str(exported(api))
    ada.do("seat", guest=bos, action="host")
    assert ada.send("close").status_code == 403
    new_phone.do("close")
    assert ada.client.get(ada.room).status_code == 404
    assert "Pizza" not in str(exported(api))


def test_a_guest_can_act_only_as_themselves_and_only_in_their_room(api):
    ada, bo, _ = dinner(api)
    (other_host,) = gather(api, ["Dee"], name="Elsewhere")
    before = exported(api)
    stranger, other_room, other_host.room = Phone(api, ada.room), other_host.room, ada.room
    hosts_forms = {
        "reveal": {},
        "rule": {"rule": "average"},
        "watched": {"item": "Pizza", "evening": 0},
        "seat": {"guest": guest_ids(ada)[0], "action": "remove"},
        "settings": {"entries": "a\nb"},
        "close": {},
    }
    for phone in (bo, stranger, other_host):
        assert phone.client.get(f"{ada.room}/settings").status_code == 403
        for action, form in hosts_forms.items():
            assert phone.send(action, **form).status_code == 403
    for phone in (stranger, other_host):
        assert phone.send("vote", item="Pizza", answer=1, guest=1, name="Ada").status_code == 403
        for place in ("", "/people", "/weeks", "/you"):
            assert not {"Ada", "Pizza"} & set(words(phone.see(place)).split())
    other_host.room = other_room
    assert other_host.send("seat", guest=guest_ids(ada)[0], action="remove").status_code == 422
    assert "Elsewhere" not in bo.client.get("/").text
    assert bo.client.get("/v1/people/1").status_code == 401
    for token in ("1", "A" * 22, "%00", ada.room[3:-1]):
        assert bo.client.get(f"/r/{token}").status_code == 404
    assert exported(api) == before


@ONLY_SQLITE
def test_forms_from_other_sites_are_refused(api):
    ada, bo, _ = dinner(api)
    own = {"form_token": ada.token}
    for path in (f"{ada.room}/reveal", f"{ada.room}/leave", "/rooms"):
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
    assert ada.client.post(f"{ada.room}/reveal", data=own, headers=origin).is_success


@ONLY_SQLITE
def test_on_the_network_hosting_needs_the_key_once_and_joining_never(worker):
    api = worker(home_address="http://192.0.2.7:8000")
    for phone in (Phone(api, base="http://rebound.example"), Phone(api, address="192.0.2.9")):
        assert phone.open().status_code == phone.open(key="guess").status_code == 422
    assert phone.open(key=KEY).is_success
    assert phone.open().is_success
    local = Phone(api)
    page = local.open().text
    assert f"http://192.0.2.7:8000{local.room}" in words(page)
    assert re.search(r'aria-label="QR code[^>]*><svg', page)
    guest = Phone(api, local.room, address="192.0.2.10")
    guest.do("join", name="Bo")
    assert guest.open().status_code == 422


def test_profiles_need_the_key_stay_private_and_their_evening_is_history(api, rec):
    host = Phone(api)
    errors = {host.open(profiles=name).text.replace(name, "") for name in ("39", "3939")}
    assert all("needs the service" in error for error in errors)
    assert host.open(profiles="1\n2", key=KEY, repeats="on").is_success
    guest = Phone(api, host.room)
    host.do("join", profile="1")
    assert guest.send("join", profile="1").status_code == 422
    assert guest.send("join", profile="3").status_code == 422
    guest.do("join", profile="2")
    host.do("reveal")
    top = rec.recommend(["1", "2"], hide_seen="none")[0]
    page = guest.see()
    assert field(page, "item") == top.item
    assert set(re.findall(r'<li class="seat-(\d)">', page)) == {"1"}  # only their own bars
    assert "favourite" not in page
    assert top.reason not in words(page)

    before = ratings(api, "2")
    guest.do("vote", item="5", answer=1)
    host.do("watched", item=top.item, evening=0)
    assert ratings(api, "2") == before
    (group,) = ok(api.get("/v1/people/1"))["groups"]
    assert [row["item"] for row in ok(api.get(f"/v1/groups/{group}"))["history"]] == [top.item]


@ONLY_SQLITE
def test_an_uploaded_export_counts_and_stays_private(api, rec):
    films = rec.data.catalogue.head(12)
    lines = [
        f"2024-01-01,{title},{year},https://boxd.it/{item},{1 + int(item) % 5}"
        for item, title, year in films["item", "title", "year"].rows()
    ]
    lines.append("2024-01-01,No Such Film,1999,https://boxd.it/x,3")
    export = "\n".join(["Date,Name,Year,Letterboxd URI,Rating", *lines])
    ada, bo = gather(api, ["Ada", "Bo"])
    for name, content in (("x.zip", b"PK\3\4"), ("empty.csv", b""), ("../x.png", b"\x89PNG\0\0")):
        assert bo.send("upload", files={"export": (name, content)}).status_code == 422
    page = words(bo.do("upload", files={"export": ("ratings.csv", export)}))
    assert "12 of your titles are in the catalogue, and 1 " in page
    assert bo.rate(None) == []
    result = ada.do("reveal")
    assert field(result, "item") not in films["item"]
    assert not [title for title in films["title"] if title in result]
    assert api.get("/v1/people/Bo").status_code == 404
    assert "Upload" in bo.do("forget")


def test_names_stay_text_on_every_page(api):
    phones = gather(api, AWKWARD, name=AWKWARD[0], source="list", entries="\n".join(AWKWARD))
    host, pages = phones[0], [phones[0].see(), Phone(api, phones[0].room).see()]
    for phone in phones:
        phone.rate(lambda item: 1 + AWKWARD.index(item))
    pages += [host.see(), host.do("reveal"), host.do("watched", item=AWKWARD[0], evening=0)]
    pages += [host.see("/people"), host.see("/you"), host.see("/settings")]
    pages += [host.client.get("/").text, host.open(profiles=AWKWARD[0], key=KEY).text]
    for page in pages:
        assert AWKWARD[0] in words(page)
        assert "<script>" not in page
        assert "<img src=x" not in page
    assert all(name in words(pages[3]) for name in AWKWARD)


@ONLY_SQLITE
def test_a_form_with_a_fault_comes_back_as_it_was_typed(api, monkeypatch):
    host = Phone(api)
    page = host.open(name="Friday", source="list", entries="Pizza\n pizza \n").text
    assert "List from 2 to" in page
    assert 'value="Friday"' in page
    assert "Nothing in the catalogue" in host.open(from_year=2999).text
    monkeypatch.setattr(limits, "ROOM_GUESTS", 1)
    (ada,) = gather(api, ["Ada"])
    assert "Type a name" in Phone(api, ada.room).send("join", name=" \0").text
    assert "is full" in Phone(api, ada.room).send("join", name="Bo").text
    assert ada.send("vote", item="no such film", answer=3).status_code == 422


def tiny(**columns):
    rows = {"person": ["x", "x", "y"], "item": ["A", "B", "C"], **columns}
    return build(Tables({"ratings": pl.DataFrame(rows)}))


@ONLY_SQLITE
@pytest.mark.parametrize(
    "data",
    [lambda: tiny(rating=[10, 0, 70]), tiny, lambda: build(derive_ratings(simulate(6, 4, 1)))],
    ids=["fewer items than cards", "consumed rows", "viewing logs"],
)
def test_a_room_works_on_any_kind_of_data(worker, data):
    phones = gather(api := worker(data()), ["Ada", "Bo"])
    for phone in phones:
        assert phone.rate(lambda _: 4)
    for evening in range(2):
        item = field(phones[0].do("reveal"), "item")
        weeks = phones[0].do("watched", item=item, evening=evening)
    assert "On to evening 3" in weeks
    figures = re.findall(r"(?:Ada|Bo) (\d+)%", words(weeks))
    assert len(figures) == 6
    if len(api.live.current().data.items) > 3:  # the best of a catalogue is no misery
        assert all(50 < int(figure) <= 100 for figure in figures)
        phones[0].do("reveal")
        assert "On to evening 4" in phones[0].do("watched", item=item, evening=2)  # the same series
