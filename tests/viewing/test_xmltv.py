import io
import random
import sys
from pathlib import Path

import pytest

import settee
from settee.catalogue.ages import age_limits
from settee.data import build
from settee.support.errors import SetteeError
from settee.viewing import derive_ratings, read_xmltv, xmltv
from tests.viewing.logs import at, shares

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = (Path(__file__).parent / "guide.xml").read_bytes()


def read(text):
    return read_xmltv(io.BytesIO(text.encode() if isinstance(text, str) else text), "tv.xml")


def programme(inside="", start="20240309200000", more=""):
    return f'<programme start="{start}" channel="c" {more}><title>T</title>{inside}</programme>'


def one(*args, **keywords):
    return read(f"<tv>{programme(*args, **keywords)}</tv>")


def test_the_sample():
    data = build(derive_ratings(read(SAMPLE)))
    assert data.table("guide").select("series", "start", "end").rows() == [
        ("Night Ferry", at("19:00"), at("19:45")),
        ("The Matrix", at("19:45"), at("23:05")),
        ("News & Views", at("23:05"), at("24:30")),
        ("Weather", at("23:05"), at("24:30")),
    ]
    assert data.table("guide")["episode"][0] == "S01E02"
    assert data.catalogue["genres"][0] == "Drama"
    assert data.catalogue.select("year", "runtime", "age_limit").row(1) == (1999, 136, 15)
    assert (data.report.read, data.report.kept) == (4, 4)


@pytest.mark.parametrize(
    "start",
    ["2024030920", "202403092100 BST", "20240309163000 -0330", "20240309210000+01:00"],
)
def test_times(start):
    assert one(start=start)["guide"]["start"][0] == at("20:00")


@pytest.mark.parametrize("start", ["", "20241309", "202403092000 IST", "soon", "00010101 +0100"])
def test_a_time_that_cannot_be_read_is_a_counted_skip(start):
    assert one(start=start).report.skipped == {"a programme whose time cannot be read": 1}


@pytest.mark.parametrize(
    ("inside", "episode"),
    [
        ('<episode-num system="xmltv_ns">1 . 0 . 0/1</episode-num>', "S02E01"),
        ('<episode-num system="xmltv_ns">.4.1/2</episode-num>', "E05 part 2"),
        ('<sub-title>Tide</sub-title><episode-num system="xmltv_ns">3..</episode-num>', "Tide"),
        ("<sub-title>Tide</sub-title><episode-num>#FFEE</episode-num>", "#FFEE"),
        ('<episode-num system="dd_progid">SH0123.0000</episode-num>', None),
        ('<episode-num system="thetvdb.com">series/7</episode-num>', None),
        ('<episode-num system="thetvdb.com">episode/7</episode-num>', "episode/7"),
        ('<episode-num system="dd_progid">EP0123.0004</episode-num>', "EP0123.0004"),
        ("<sub-title>Tide</sub-title><episode-num>Season 2</episode-num>", "Tide"),
    ],
)
def test_episodes(inside, episode):
    assert one(inside)["guide"]["episode"][0] == episode


def test_the_last_programme_ends_by_its_length():
    assert one('<length units="hours">2</length>')["guide"]["end"][0] == at("22:00")


def test_a_series_takes_the_strictest_age_rating_of_its_airings():
    airings = [programme(f"<rating><value>{age}</value></rating>") for age in ("6", "TV-MA", "12")]
    assert age_limits(read(f"<tv>{''.join(airings)}</tv>")["items"]).tolist() == [17]


def test_the_declared_encoding_is_used():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><tv>' + programme() + "</tv>"
    assert read(text.replace(">T<", ">Fähre<").encode("latin-1"))["items"]["item"][0] == "Fähre"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE tv [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><tv>&b;</tv>', "declares entities"),
        ('<!DOCTYPE tv [<!ENTITY a SYSTEM "other.txt">]><tv>&a;</tv>', "declares entities"),
        ('<!DOCTYPE tv [<!ENTITY % a SYSTEM "other.dtd">%a;]><tv/>', "declares entities"),
        ('<!DOCTYPE tv SYSTEM "xmltv.dtd"><tv>&nothing;</tv>', "undefined entity"),
        ("<tv>\n<programme></tv>", "mismatched tag: line 2"),
        (SAMPLE[:400], "not well-formed"),
        ("", "not well-formed"),
        ('<?xml version="1.0" encoding="rot13"?><tv/>', "not well-formed"),
        ("<html/>", "root element is 'html'"),
        ("<tv>" + "<a>" * 1000, "nested more than 32"),
        ('<tv><programme start="' + "9" * 2**21, "over the limit of 1 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_xml_gets_a_clear_error(text, message):
    with pytest.raises(SetteeError, match=rf"tv\.xml.*{message}"):
        read(text)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(xmltv, "LARGEST_FILE", 100)
    with pytest.raises(SetteeError, match="file is over the limit"):
        read(SAMPLE)


def test_the_doctype_is_never_opened(tmp_path):
    dtd = tmp_path / "trap.dtd"
    dtd.write_text('<!ENTITY secret "leaked">')
    opened = []
    sys.addaudithook(
        lambda event, args: event == "open" and "trap.dtd" in str(args[0]) and opened.append(args)
    )
    with pytest.raises(SetteeError, match="undefined entity"):
        read(f'<!DOCTYPE tv SYSTEM "{dtd}"><tv>{programme("<sub-title>&secret;</sub-title>")}</tv>')
    assert not opened


def test_damaged_guides_are_read_and_accounted_for_or_refused():
    rng = random.Random(0)
    outcomes = set()
    for _ in range(150):
        damaged = bytearray(SAMPLE)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(damaged))
            damaged[place : place + rng.randint(0, 2)] = rng.choices(b"0099 ./+-x<&", k=2)
        try:
            data = build(derive_ratings(read(bytes(damaged))))
        except SetteeError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert data.report.kept == len(data.table("guide"))
        assert data.report.read == data.report.kept + sum(data.report.skipped.values())
    assert outcomes == {"read", "refused"}


def test_accents_are_composed_as_in_a_log():
    slot = '<programme start="20250106210000" stop="20250106220000" channel="Te\u0301le\u0301">'
    xml = f"<tv>{slot}<title>Cafe\u0301</title></programme></tv>"
    guide = read_xmltv(io.BytesIO(xml.encode()), "guide.xml")["guide"]
    assert guide.select("channel", "series").rows() == [("T\xe9l\xe9", "Caf\xe9")]


def test_the_strictest_certificate_holds_and_advisories_are_none():
    data = settee.read(SAMPLES / "guide-two-ratings.xml", people=SAMPLES / "guide-people.csv")
    assert age_limits(data.catalogue).tolist() == [17, 0]


def test_national_certificates():
    data = settee.read(SAMPLES / "guide-all-ages.xml")
    assert age_limits(data.catalogue).tolist() == [0] * 6 + [15]
    assert not data.report.notes


def test_the_number_of_a_series_is_not_an_episode():
    files = (SAMPLES / f"guide-series-numbers{end}" for end in (".xml", "-views.csv"))
    assert list(shares(settee.read(*files)).values()) == [0.25] * 6


def test_two_episodes_of_one_series_may_share_a_slot():
    guide = settee.read(SAMPLES / "guide-clump.xml").table("guide")
    assert guide["episode"].to_list() == ["Wings", "Lamps"]


@pytest.mark.parametrize("first_line", [0, 1])
def test_html_entities_are_mended_with_or_without_a_doctype(first_line):
    tables = read("".join((SAMPLES / "guide-nbsp.xml").read_text().splitlines()[first_line:]))
    assert tables["items"]["overview"].to_list() == ["Who left ?", None]
    assert list(tables.report.mended.values()) == [1]


def test_a_second_between_programmes_is_no_gap():
    times = [("2000", "205959"), ("2100", "2159"), ("2200", "2230"), ("2300", "2330")]
    listed = (programme(start=f"20240309{a}", more=f'stop="20240309{b}"') for a, b in times)
    notes = derive_ratings(read(f"<tv>{''.join(listed)}</tv>")).report.notes
    assert notes == ("Gaps between programmes in the guide: 1.",)


def test_descriptions_and_credits_describe_the_series():
    credits = "<credits><director>Di</director><actor>Ada<image>x.png</image></actor>{}</credits>"
    first = programme("<desc>A ferry sails.</desc>" + credits.format(""))
    second = programme(credits.format("<actor>Bo</actor>"))
    row = read(f"<tv>{first}{second}</tv>")["items"].select("overview", "cast", "directors").row(0)
    assert row == ("A ferry sails.", "Ada|Bo", "Di")
