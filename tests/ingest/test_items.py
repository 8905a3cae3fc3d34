"""The columns that describe items."""

import settee
from settee.ingest import write_tables
from tests.ingest.checks import SAMPLES, assert_same, utc, write

ITEMS = """\
item,title,Overview,Cast,Director,Keywords,Collection,Votes,Public_rating,Poster,\
Available from,Available until
1,Harbour,"A ferry, late.",Ada Vale|Bo Wren,Cy Quill,1984,300,"12,345",7.5,https://example.org/1.jpg,\
2024-03-01,2024-04-01 12:00
2,Moth,,,,,,"1,234,567",,,,
"""


def test_item_columns_survive_reading_importing_and_saving(tmp_path):
    data = settee.read({"Ada": {"1": 4, "2": 2}}, items=write(tmp_path, "items.csv", ITEMS))
    assert data.catalogue.row(0, named=True) == {
        "item": "1",
        "title": "Harbour",
        "overview": "A ferry, late.",
        "cast": "Ada Vale|Bo Wren",
        "directors": "Cy Quill",
        "director": "Cy Quill",
        "keywords": "1984",
        "collection": "300",
        "votes": 12345,
        "public_rating": 7.5,
        "poster": "https://example.org/1.jpg",
        "available_from": utc(2024, 3, 1),
        "available_until": utc(2024, 4, 1, 12),
    }
    write_tables(data, tmp_path / "tidy")
    assert_same(settee.read(tmp_path / "tidy"), data)
    settee.fit(data, model="popular").save(tmp_path / "model")
    assert settee.load(tmp_path / "model").data.catalogue.equals(data.catalogue)


def test_a_filter_may_use_the_files_own_heading(tmp_path):
    items = write(tmp_path, "items.csv", "item,title,vote_count\n1,Harbour,500\n2,Moth,9")
    picks = settee.decide({"Ada": {"1": 2, "2": 4}}, items=items, where="vote_count>100")
    assert picks.items == ["1"]


def test_an_imdb_export_gives_directors_and_public_ratings():
    items = settee.read(SAMPLES / "imdb/ratings_2024.csv").catalogue
    assert items.select("directors", "votes", "public_rating").row(0) == ("Inés Orrin", 1200, 7.1)


def test_two_catalogues_that_share_ids_are_one(public):
    items = settee.read(public("ml-latest-small"), public("wikipedia-films")).catalogue
    assert (len(items), items["overview"].count()) == (9742 + 1161, 7405)
    assert items.filter(item="1")["cast"][0].startswith("Tim Allen|Tom Hanks")
