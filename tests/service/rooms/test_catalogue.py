"""Rooms on a catalogue: taste, uploads, mood, ages and finalists."""

import re

import polars as pl
import pytest
from starlette.testclient import TestClient

import settee
from settee.connectors import connect
from settee.data import Tables, build
from settee.datasets.simulation import simulate
from settee.viewing import derive_ratings
from tests.connectors.jellyfin import Jellyfin
from tests.connectors.standin import KEY as MEDIA_KEY
from tests.connectors.standin import family as media_family
from tests.service.rooms.tools import (
    come,
    family,
    figures,
    finalists,
    gather,
    heading,
    pick,
    seat_id,
    shown,
    start,
    vote,
)
from tests.service.tools import ONLY_SQLITE, Phone, exported, field, words

pytestmark = ONLY_SQLITE


def rows(rec, items):
    return rec.data.catalogue.filter(pl.col("item").is_in(list(items)))


def letterboxd(films, rating=5):
    lines = [f"2024-01-01,{t},{y},https://boxd.it/{n},{rating}" for n, (t, y) in enumerate(films)]
    return "\n".join(["Date,Name,Year,Letterboxd URI,Rating", *lines])


def upload(phone, name, content, **form):
    place = f"upload?as={seat_id(phone, phone.name)}"
    return phone.send(place, files={"export": (name, content)}, **form)


def test_the_grid_spans_genres_and_turns_towards_taps(api, rec):
    (ada,) = gather(api, ["Ada"])
    first = rows(rec, shown(ada.page))
    assert len(first) == 12
    assert first["genres"].n_unique() >= 7
    assert (first["year"] // 10).n_unique() >= 4
    loved = first.filter(genres="Horror")["item"].to_list()
    second = rows(rec, shown(ada.tap("Show more", liked=loved)))
    assert not set(first["item"]) & set(second["item"])
    assert second["genres"].mode().to_list() == ["Horror"]

    item, title = rec.data.catalogue.filter(~pl.col("item").is_in(loved))[-1].row(0)[:2]
    assert item in shown(ada.tap("Search", q=title.lower()[4:-1]))
    assert heading(ada.tap("Done", liked=item)) == "Who is here?"
    assert f"{title} Loved it" in words(ada.see("/you"))
    for _ in ("sent", "sent again"):
        page = ada.press("Undo").text
    assert words(page).count("Loved it") == len(loved)

    ada.do("settings", genres=["Drama", "Crime"])
    assert set(rows(rec, shown(ada.see("/taste")))["genres"]) == {"Drama", "Crime"}
    assert "Tonight: Drama or Crime." in ada.see()


@pytest.mark.slow
def test_a_guest_who_knows_only_childrens_films_finds_five_in_two_screens(worker, public):
    rec = settee.fit(settee.read(public("ml-latest-small")))
    (host,) = gather(api := worker(rec), ["Host"])
    for name, age in (("Kit", 7), ("Kit, who gave no age", "")):
        child, found = Phone(api, host.room), []
        child.do("join", name=name, age=age)
        for _ in range(2):
            known = rows(rec, shown(child.page)).filter(pl.col("genres").str.contains("Children"))
            found += known["item"].to_list()
            child.tap("Show more", liked=known["item"].to_list())
        assert len(found) >= (24 if age else 5)


def test_everyone_gets_a_finalist_that_suits_the_mood_and_the_youngest(api, rec):
    ada, _ = family(api)
    ada.see(), ada.tap("Up to 2 hours")
    first = rows(rec, start(ada))
    assert (len(first), first["runtime"].max() <= 120) == (6, True)
    assert sorted(re.findall(r"Picked for (\w+)", words(ada.page))) == ["Ada", "Bo"]
    assert first["age_limit"].max() > 7

    ada.do("join", name="Kit", age=7)  # late, and with no phone
    assert "Kit 's turn" in words(ada.page)
    assert rows(rec, shown(ada.page))["age_limit"].max() <= 7
    later = rows(rec, finalists(ada.tap("Done", liked=shown(ada.page)[0])))
    assert later["age_limit"].max() <= 7
    assert "Picked for Kit" in words(ada.page)
    vote(ada)
    assert "Now it's Kit's turn" in words(ada.page)

    assert "Horror" not in ada.tap("Back to the start")
    ada.tap("Kit Age 7"), ada.tap("Horror"), ada.tap("Kit Not here")
    assert "Tonight: Horror, 120 minutes at most, suitable for age 7." in ada.page
    assert "Nothing is left that fits" in words(ada.press("Start the vote").text)


def test_a_child_is_offered_titles_with_no_certificate_only_if_the_host_says_so(worker):
    data = tiny(rating=[5, 4, 3])
    items = pl.DataFrame({"item": ["A", "B", "C"], "age_limit": ["U", None, "18"]})
    rec = settee.fit(
        build(Tables({"ratings": data.table("ratings"), "items": items})), model="popular"
    )
    host = Phone(worker(rec))
    host.open(), host.do("join", name="Kit", age=9), host.tap("Done")
    assert list(start(host)) == ["A"]
    host.do("settings", unrated="on")
    assert list(finalists(host.page)) == ["A", "B"]


def test_something_like_changes_the_finalists(api, rec):
    ada, _ = family(api)
    usual = start(ada)
    ada.tap("Back to the start")
    item, title = rec.data.catalogue.filter(genres="Documentary").row(0)[:2]
    ada.see(f"/find/like?evening={field(ada.page, 'evening')}&q={title}")
    assert f"Tonight: like {title}." in ada.tap(title)
    alike = start(ada)
    assert item not in alike
    counts = [len(rows(rec, each).filter(genres="Documentary")) for each in (usual, alike)]
    assert counts[0] < counts[1]


def test_a_returning_family_needs_ten_taps_each_and_sees_nothing_refused_again(api):
    mum, *_ = phones = family(api, ["Mum", "Dad", "Max", "Mia"])
    assert re.findall(r'class="avatar.*?>(\w+)<', mum.see()) == ["Mu", "D", "Ma", "Mi"]
    winner, seen, wanted, *refused = start(mum).values()
    vote(mum, Yes=[winner, wanted], Seen_it=[seen])
    for phone in phones[1:]:
        vote(phone, Yes=[winner], Maybe=[seen, wanted])
    mum.see(), mum.tap("We watched this")

    for phone in phones:
        phone.taps = 0
        phone.see(), phone.tap("Good"), come(phone)
    titles = list(start(mum).values())
    for phone in phones:
        vote(phone, Yes=titles[2:3])
    assert [pick(phone) for phone in phones] == [titles[2]] * 4
    assert [phone.taps for phone in phones] == [9, 8, 8, 8]
    assert not {winner, seen, *refused} & set(titles)


def test_an_export_is_listed_once_and_none_of_its_films_is_ever_offered(api, rec):
    films = rec.data.catalogue.head(60)
    export = letterboxd([*films["title", "year"].rows(), ("No Such Film", 1999)])
    ada, bo = gather(api, ["Ada", "Bo"], repeats="on")
    tapped = next(item for item in shown(bo.page) if item in films["item"])
    bo.tap("Upload my", liked=tapped)
    report = words(upload(bo, "ratings.csv", export).text)
    assert "60 matched" in report
    assert "1 did not match No Such Film" in report
    assert all(title in report for title in films["title"])
    bo.see("/you"), bo.tap("Undo")  # the tap, and not the upload
    assert heading(bo.see()) == "Who is here?"

    # The host takes Bo's seat, and looks everywhere.
    seat = seat_id(ada, "Bo")
    ada.see(), ada.tap("Done"), ada.do("seat", guest=seat, action="free")
    ada.do("join", name="Bo")
    offered = start(ada)
    while (reply := ada.press("Show us others")).is_success:
        offered |= finalists(ada.see())
    assert "nothing else to offer" in reply.text
    assert set(offered) == set(rec.data.items) - set(films["item"])
    pages = [ada.see(f"{place}?as={seat}") for place in ("", "/you", "/upload", "/weeks")]
    assert not [title for title in films["title"] if title in "".join(pages)]
    assert api.get("/v1/people/Bo").status_code == 404
    assert exported(api)["rooms/1/ratings.csv"].count("Bo,") == 60


def test_more_files_a_watchlist_a_chooser_and_forgetting(api, rec):
    (ada,) = gather(api, ["Ada"])
    for name, content in (("x.zip", b"PK\3\4"), ("empty.csv", b""), ("../x.png", b"\x89PNG\0\0")):
        refusal = upload(ada, name, content)
        assert (refusal.status_code, " --" in words(refusal.text)) == (422, False)
    assert "nothing was added" in upload(ada, "a.csv", letterboxd([("Nope", 1999)])).text

    least = rec.recommend(["1"], None, hide_seen="none").items[-1]
    title, year = rows(rec, [least])["title", "year"].row(0)
    wished = f"Date,Name,Year,Letterboxd URI\n2024-01-01,{title},{year},https://boxd.it/a"
    assert "1 matched from your watchlist" in upload(ada, "watchlist.csv", wished).text
    one, two = rec.data.catalogue.filter(pl.col("item") != least)["title"][:2]
    netflix = "Profile Name,Start Time,Duration,Title\n" + "".join(
        f"{who},2024-01-01 20:00:00,01:45:00,{film}\n"
        for who, film in (("Mum", one), ("Kids", two))
    )
    chooser = upload(ada, "ViewingActivity.csv", netflix).text
    assert sorted(re.findall(r'name="profile" value="(\w+)"', chooser)) == ["Kids", "Mum"]
    report = upload(ada, "ViewingActivity.csv", netflix, profile="Kids").text
    assert (one in report, two in report) == (False, True)
    for _ in ("another file with the same name", "the same file"):
        upload(ada, "ViewingActivity.csv", netflix, profile="Mum")
    assert least in start(ada)

    assert ada.see("/you").count("Forget it") == 3
    for _ in range(3):
        ada.tap("Forget it")
    assert heading(ada.see()) == "Tap the ones you love"


def test_people_from_a_media_server_get_posters_and_the_pick_on_their_tv(worker, monkeypatch):
    monkeypatch.setenv("SETTEE_JELLYFIN_KEY", MEDIA_KEY)
    with Jellyfin(*media_family()) as server:
        connect("jellyfin", server.url, "home", ages={})
        api = worker(settee.fit(settee.read("home"), model="popular"), library="home")
        host = Phone(api)
        host.open()
        host.do("join", name="bo")
        kit = Phone(api, host.room)
        kit.do("join", name="Kit"), kit.tap("Done")
        assert "anything goes" in kit.page  # a name alone is not enough
        host.see(), host.press("Ada"), host.do("profile", person="Kit")
        assert "suitable for age 7" in host.page
        host.tap("Ada Here")
        titles = set(start(host).values())
        assert "The Amber Ferry" in titles
        assert not titles & {"Night Harbour", "Spider Hollow", "Our Wedding"}  # Kit's limits
        poster = re.search(r'<img src="(/posters/.*?)"', host.page)[1]
        assert TestClient(api.app).get(poster).headers["content-type"] == "image/jpeg"
        vote(host, Yes=["The Amber Ferry"]), vote(kit)
        item = field(host.see(), "item")
        assert kit.send("playlist", item=item).status_code == 403
        assert not server.writes
        host.tap("Playlist"), host.see(f"/play?item={item}")
        assert "It is starting on the TV" in host.tap("Lounge TV")
        assert (len(server.playlists), len(server.started)) == (1, 1)


def test_a_servers_child_shows_their_age_and_is_asked_on_the_hosts_phone(worker, monkeypatch):
    monkeypatch.setenv("SETTEE_JELLYFIN_KEY", MEDIA_KEY)
    with Jellyfin(*media_family()) as server:
        connect("jellyfin", server.url, "home", ages={"Kit": 6})
    others = pl.DataFrame({"item": ["x"], "title": ["Not Ours"], "imdb": ["tt1"]})
    api = worker(settee.fit(settee.read("home", items=others), model="popular"), library="home")
    assert "Filter the 8 titles" in TestClient(api.app).get("/").text
    host = Phone(api)
    host.open()
    host.do("join", name="Bo"), host.do("profile", person="Kit")
    assert "Age 6" in host.see()
    assert '<option value="">Age 6' in host.see("/people")
    host.see(), start(host), vote(host), host.tap("Don't wait: show the pick")
    assert "How was it, Kit?" in host.tap("We watched this")


def tiny(**columns):
    rows = {"person": ["x", "x", "y"], "item": ["A", "B", "C"], **columns}
    return build(Tables({"ratings": pl.DataFrame(rows)}))


@pytest.mark.parametrize(
    "source",
    [
        lambda _: tiny(rating=[10, 0, 70]),
        lambda _: tiny(),
        lambda _: build(derive_ratings(simulate(6, 4, 1))),
        lambda small: settee.fit(small, model="ease", approach="history"),
        lambda small: settee.fit(small, model="ease", approach="merged"),
    ],
    ids=["three items", "consumed rows", "viewing logs", "history", "merged"],
)
def test_a_room_works_on_any_kind_of_data(worker, small, source):
    ada, bo = family(worker(source(small)))
    for _ in range(2):
        assert start(ada)
        vote(ada, "Yes"), vote(bo, "Maybe")
        ada.see(), ada.tap("We watched this")
        come(ada, bo)
    assert figures(bo) == ["Ada 100% Bo 50%"] * 2
