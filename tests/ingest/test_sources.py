"""Each export's sample, against values read off it by eye."""

import json
import shutil

import pytest

from settee import SetteeError, read
from settee.ingest.sources import SOURCES, source
from tests.ingest.checks import SAMPLES, adds_up, rated, utc, wanted, write, zipped

LETTERBOXD = {
    "The Matrix (1999)": 4.5,
    "The Glass Orchard (2004)": 5,
    "Café Noël (2012)": 0.5,
    "1207 (2018)": 3,
    "Harbour (1961)": 4,
    "Harbour (2019)": 2,
    "Salt, Smoke – Part Two (2021)": 3.5,  # noqa: RUF001
    "NA (2016)": None,
}
MATRIX, ORCHARD = "Matrix, The (1999)", "Glass Orchard, The (Verger de verre, Le) (2004)"


def mine(sample, **options):
    data = read(f"me={SAMPLES / sample}", **options)
    assert adds_up(data.report)
    return data


@pytest.mark.parametrize("prefix", [None, "", "letterboxd-ada-2024/"])
def test_letterboxd_as_a_folder_or_an_archive(tmp_path, prefix):
    folder = SAMPLES / "letterboxd"
    data = mine(folder if prefix is None else zipped(folder, tmp_path / "export.zip", prefix))
    assert rated(data, "me") == LETTERBOXD  # deleted/ would make Harbour (2019) a 5
    assert wanted(data) == {"Night Ferry: The Last Crossing (2023)", "Untitled Lighthouse Project"}
    assert data.report.read == 20


@pytest.mark.parametrize("sample", ["letterboxd/diary.csv", "letterboxd_resaved_semicolon.csv"])
def test_a_diary_gives_the_latest_rating(sample):
    assert rated(mine(sample), "me") == {"The Glass Orchard (2004)": 5, "NA (2016)": None}


def test_a_standing_rating_outranks_a_later_diary_entry(tmp_path):
    shutil.copy(SAMPLES / "letterboxd/diary.csv", tmp_path)
    row = "2024-01-01,The Glass Orchard,2004,https://boxd.it/a,2"
    write(tmp_path, "ratings.csv", f"Date,Name,Year,Letterboxd URI,Rating\n{row}\n")
    write(tmp_path, "watchlist.csv", "Date,Name,Year,Letterboxd URI\n")
    write(tmp_path, "profile.csv", "Date Joined,Username,Email Address\n2020-01-01,ada,a@x.test\n")
    assert rated(mine(tmp_path), "me")["The Glass Orchard (2004)"] == 2


def test_only_its_name_tells_a_watchlist_from_watched(tmp_path):
    assert len(rated(mine("letterboxd/watched.csv"))) == 8
    assert rated(mine("letterboxd/watchlist.csv")) == {}
    assert wanted(mine("letterboxd/lists/club-shortlist.csv")) == {"Harbour (1961)", "1207 (2018)"}
    with pytest.raises(SetteeError, match="'watched' or 'watchlist'"):
        mine(shutil.copy(SAMPLES / "letterboxd/watched.csv", tmp_path / "ada.csv"))


@pytest.mark.parametrize("sample", sorted(path.name for path in (SAMPLES / "imdb").iterdir()))
def test_imdb(sample):
    data = mine(f"imdb/{sample}")
    assert rated(data, "me") == {
        "The Matrix (1999)": 8,
        "The Glass Orchard (2004)": 3,
        "Café Noël (2013)": 9,
        "Night Ferry (2020)": 7,
    }
    assert data.table("ratings")["time"][0] == utc(2021 if "2018" in sample else 2024, 7, 3)
    assert data.catalogue.select("genres", "runtime").row(0) == ("Drama|Mystery", 136)
    assert (str(data.scale), sum(data.report.skipped.values())) == ("1 to 10", 1)


def test_an_imdb_watchlist_and_the_format_before_2017(tmp_path):
    header = "position,const,created,Title,Title type,You rated,IMDb Rating,Year"
    rows = "1,tt1,Sun Aug 26 15:14:50 2012,Up,Feature Film,9,8.2,2009\n2,tt2,,Heat,Movie,,8,1995"
    data = mine(write(tmp_path, "list.csv", f"{header}\n{rows}"))
    assert (rated(data, "me"), wanted(data)) == ({"Up (2009)": 9}, {"Heat (1995)"})
    assert data.table("ratings")["time"][0] == utc(2012, 8, 26, 15, 14, 50)


def test_trakt(tmp_path):
    folder = shutil.copytree(SAMPLES / "trakt", tmp_path / "trakt")
    write(folder, "ratings-seasons.json", "[]")
    write(folder, "user-profile.json", '{"username": "ada"}')
    other = {"listed_at": "2024-01-01T00:00:00Z", "movie": {"title": "Up", "year": 2009}}
    write(folder, "lists-list-1-favourites.json", json.dumps([other]))
    data = mine(folder)
    # Harbour and Night Ferry share a TMDb id, as a film and a series may.
    assert rated(data, "me") == {
        "The Matrix (1999)": 9,
        "Harbour (2019)": 4,
        "Night Ferry (2020)": 8,
    }
    assert wanted(data) == {"The Glass Orchard (2004)"}


def test_netflix_activity_sums_sittings_and_drops_trailers():
    data = read(SAMPLES / "netflix/ViewingActivity.csv", accounts={"Ada & Bo": ["Ada", "Bo"]})
    film = "Night Ferry: The Last Crossing"
    assert set(rated(data)) == {("Ada", "Night Ferry"), ("Bo", "Nachtfähre")} | {
        (person, film) for person in ("Ada", "Bo")
    }
    assert data.table("history").select("group", "item").rows() == [("Ada & Bo", film)]
    assert data.report.skipped == {"a trailer or a preview": 2}
    # Ada's sittings last 34 and 10 minutes; Bo's one lasts 42.
    strict = read(SAMPLES / "netflix/ViewingActivity.csv", min_minutes=43)
    assert set(rated(strict)) == {("Ada", "Night Ferry"), ("Ada & Bo", film)}


def test_netflix_thumbs_and_short_histories():
    thumbs = read(SAMPLES / "netflix/Ratings.csv")
    assert rated(thumbs) == {("Ada", "Night Ferry"): 5, ("Bo", "Harbour"): 1}
    german, american = (mine(f"netflix/NetflixViewingHistory_{to}.csv") for to in ("de", "us"))
    assert german.table("ratings").rows() == [("me", "Nachtfähre", None, utc(2024, 3, 5))]
    assert american.table("ratings").select("item", "time").rows() == [
        ("Night Ferry", utc(2024, 3, 9)),
        ("Night Ferry: The Last Crossing", utc(2024, 3, 2)),
    ]


@pytest.mark.parametrize(
    ("title", "item"),
    [
        ("Moth: The Return: Season 2: Wings: Part 1", "Moth: The Return"),
        ("Moth: Temporada 1: Alas", "Moth"),
        ("Moth : Saison 3 : Ailes", "Moth"),
        ("Moth: 6. řada: Wings", "Moth"),
        ("Moth: Limited Series: Wings", "Moth"),
        ("Moth: Mini Dizi: Kanatlar", "Moth"),
        ("Moth: Part 2: Wings", "Moth"),
        ("Moth: Moth 4: Chapter One: Wings", "Moth"),
        ("Moth: Episode 7", "Moth"),
        ("Moth: Wings (Episode 3)", "Moth"),
        ("Moth: Chapter 2", "Moth: Chapter 2"),
        ("Moth: Episode IV: Wings", "Moth: Episode IV: Wings"),
        ("Moth: Season of the Lamp", "Moth: Season of the Lamp"),
    ],
)
def test_netflix_titles(tmp_path, title, item):
    assert list(
        mine(write(tmp_path, "NetflixViewingHistory.csv", f'Title,Date\n"{title}",3/13/24')).items
    ) == [item]


@pytest.mark.parametrize(
    ("names", "is_series"),
    [
        ("Wings,Dust,The Lamp,The Night,Silk,Dawn", True),
        ("CHAPTER 1,CHAPTER 2,CHAPTER 9,CHAPTER 10", True),
        ("1화,2화,3화,4화", True),
        ("Wings,Dust,The Lamp,The Night,Silk", False),
        ("Vol. 1,Vol. 2,Vol. 3", False),
        ("Lamp,Lamp II,Lamp III,Lamp - Dust,Lamp - Silk,Lamp - Dawn", False),
    ],
)
def test_netflix_series_of_one_season_against_sequels(tmp_path, names, is_series):
    titles = [f"Moth: {name}" for name in names.split(",")]
    rows = "".join(f"{title},3/13/24\n" for title in [*titles, ": Episode 1"])
    data = mine(write(tmp_path, "NetflixViewingHistory.csv", "Title,Date\n" + rows))
    assert set(data.items) == ({"Moth"} if is_series else set(titles))


def test_netflix_archive_with_my_list(tmp_path):
    folder = tmp_path / "netflix-report"
    write(folder, "Cover sheet.pdf", "%PDF")
    write(folder, "PROFILES/Profiles.csv", "Profile Name,Email Address\nAda,ada@example.org\n")
    write(folder, "CONTENT_INTERACTION/Ratings.csv", (SAMPLES / "netflix/Ratings.csv").read_text())
    listed = 'Profile Name,Title Name,Country,Utc Title Add Date\nAda,"I, Moth",Peru,2023-01-16\n'
    write(folder, "CONTENT_INTERACTION/MyList.csv", listed)
    data = read(f"me={zipped(folder, tmp_path / 'n.zip')}#Ada")
    assert (rated(data), wanted(data)) == ({("me", "Night Ferry"): 5}, {"I, Moth"})


def test_an_old_imdb_list_names_whoever_rated(tmp_path):
    path = write(tmp_path, "i.csv", "position,const,Title,ada rated,IMDb Rating\n1,tt1,Up,7,8.3\n")
    assert rated(mine(path), "me") == {"Up": 7}


def test_goodreads_shelves_of_ones_own(tmp_path):
    rows = "A,0,wishlist,0\nB,0,did-not-finish,1\nC,0,read,0\n"
    data = mine(write(tmp_path, "g.csv", "Title,My Rating,Exclusive Shelf,Read Count\n" + rows))
    assert (rated(data, "me"), wanted(data)) == ({"B": None, "C": None}, {"A"})


def test_one_profile_out_of_several():
    path = SAMPLES / "netflix/ViewingActivity.csv"
    with pytest.raises(SetteeError, match=r"several profiles.*friend=FILE#Ada"):
        read(f"friend={path}")
    with pytest.raises(SetteeError, match="Did you mean 'Ada'"):
        read(f"friend={path}#Adda")
    data = read(f"friend={path}#bo")
    assert (list(data.people), list(data.items)) == (["friend"], ["Nachtfähre"])
    assert adds_up(data.report)
    assert set(read(f"ada={path}").people) == {"ada", "Bo", "Ada & Bo"}


def test_tautulli():
    data = read(SAMPLES / "tautulli_get_history.json")
    assert set(rated(data)) == {("Ada", "The Glass Orchard (2004)"), ("Bo", "Night Ferry")}
    assert "holiday clip" not in data.items
    assert data.table("views").select("start", "end").row(0) == (
        utc(2024, 3, 9, 20),
        utc(2024, 3, 9, 21, 38, 20),
    )
    assert "only 3 of 120 rows" in str(data.report)


def test_jellyfin_is_in_local_time():
    data = read(SAMPLES / "PlaybackReportingBackup-20240307-030000.tsv", zone="Europe/Paris")
    a, b = "a" * 31 + "1", "b" * 31 + "2"
    film = "The Glass Orchard"
    assert set(rated(data)) == {(a, film), (b, film), (a, "Night Ferry")}
    assert list(data.items) == [film, "Night Ferry"]
    assert data.table("views")["start"][0] == utc(2024, 3, 2, 18, 30, 0, 123456)
    assert (data.report.read, data.report.kept, len(data.report.skipped)) == (6, 3, 3)


def test_goodreads_joins_editions_and_takes_0_for_unrated():
    data = mine("goodreads_library_export.csv")
    assert rated(data, "me") == {
        "The Salt Road (2011)": 5,
        "Old Songs: A New Translation (-400)": None,
    }
    assert wanted(data) == {"Winter Bees"}
    assert data.catalogue["isbn"].to_list() == ["9780099000011", "9780099000035", None]


def test_boardgamegeek():
    data = mine("bgg_collection.csv")
    assert (rated(data, "me"), wanted(data)) == (
        {"Canal Barons (2017)": 8.5},
        {"Moth & Lamp (2017)"},
    )
    players = data.catalogue.select("min_players", "max_players", "runtime")
    assert players.rows() == [(2, 5, 60), (2, 5, 60)]
    assert data.report.skipped["an expansion"] == 1


@pytest.mark.parametrize("sample", ["download_from_forms.csv", "download_from_sheets.csv"])
def test_google_forms(sample):
    data = read(SAMPLES / "google_forms" / sample)
    salt = "Salt, Smoke – Part Two"  # noqa: RUF001
    assert list(data.items) == ["The Matrix", salt, "1207", "[Static]"]
    assert rated(data, "Ada") == {"The Matrix": 4, salt: 2, "[Static]": 3}
    assert rated(data, "Cy") == {salt: 1, "1207": 4}
    assert list(data.people) == ["Ada", "Bo", "Cy"]
    assert adds_up(data.report)


@pytest.mark.parametrize("release", ["100k", "1m", "latest"])
@pytest.mark.parametrize("packed", [False, True])
def test_movielens(tmp_path, release, packed):
    folder = SAMPLES / "movielens" / release
    data = read(zipped(folder, tmp_path / "ml.zip", "ml/") if packed else folder)
    first = 3.5 if release == "latest" else 4
    assert rated(data) == {("1", MATRIX): first, ("1", "Café Noël (2013)"): 2, ("2", ORCHARD): 5}
    assert data.table("ratings")["time"][0] == utc(2000, 7, 19, 9, 46, 40)
    genres = "Drama" if release == "100k" else "Drama|Mystery"
    assert data.catalogue.select("item", "year", "genres").row(0) == ("9001", 1999, genres)


def test_a_personal_movielens_export():
    assert rated(mine("movielens/personal_export.csv"), "me") == {MATRIX: 3.5, ORCHARD: 3.5}


def test_recbole_keeps_ids_as_text():
    data = read(SAMPLES / "recbole")
    assert rated(data) == {
        ("007", "Matrix, The"): 4,
        ("7", "Matrix, The"): 1,
        ("NA", "Glass Orchard, The"): 5,
    }
    assert data.catalogue.select("year", "genres").row(0) == (1999, "Action|Sci-Fi")


def test_a_guide_alone_is_data():
    items = ["Night Ferry", "The Matrix", "News & Views", "Weather"]
    assert list(read(SAMPLES / "xmltv_guide.xml").items) == items


def test_public_releases(public):
    small, tweets = read(public("ml-latest-small")), read(public("movietweetings"))
    assert (len(small.people), len(small.items), len(small.ratings)) == (610, 9742, 100_836)
    assert (len(tweets.ratings), str(tweets.scale)) == (100_000, "0 to 10")
    assert tweets.catalogue.select("item", "imdb", "year").row(0) == ("0002844", "tt0002844", 1913)


def test_a_new_source_takes_a_few_lines(tmp_path):
    @source("Reel Diary", "Reel", "Hearts", scale=(1, 3))
    def reel_diary(sheet):
        return {"title": sheet.text("Reel"), "rating": sheet.ratings("Hearts"), "kind": "film"}

    try:
        data = read(SAMPLES / "movielens/latest", f"me={write(tmp_path, 'r.csv', REELS)}")
    finally:
        SOURCES.pop()
    assert rated(data, "me") == {MATRIX: 5}


REELS = "Reel,Hearts\nThe Matrix (1999),3\n"
