import polars as pl
import pytest

import settee
from settee.ingest import read_title_list
from tests.ingest.checks import SAMPLES

TITLES = {
    "1": "Amber Ferry, The (2019)",
    "2": "Harbour (1961)",
    "3": "Harbour (2019)",
    "4": "300 (2007)",
    "5": "Bread, Salt and Café (1999)",
    "300": "Night Moth (1994)",
}
ITEMS = pl.DataFrame({"item": [*TITLES], "title": [*TITLES.values()]}).with_columns(
    imdb="tt" + pl.col("item").str.zfill(7)
)
ROWS = [("the amber ferry", None), ("Harbour", 2019), ("300", None), ("Bread, Salt and Café", 1999)]
FRAME = pl.DataFrame(ROWS, ["Film", "Year"], orient="row")
LINES = "the amber ferry\nHarbour (2019)\n\n300\nBread, Salt and Café\n"


@pytest.fixture(scope="module")
def data():
    return settee.read(ratings={"Ada": {"300": 4}}, items=ITEMS)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_text(LINES),
        lambda path: path.write_text("Title\n" + LINES, "utf-16", newline="\r\n"),
        lambda path: path.write_text("".join(f"- {line}\n" for line in LINES.split("\n") if line)),
        lambda path: FRAME.write_csv(path, include_header=False),
        lambda path: path.write_text("Our shelf\n\n" + FRAME.write_csv(separator=";"), "cp1252"),
        lambda path: FRAME.write_parquet(path),
        lambda path: FRAME.write_excel(path.with_suffix(".xlsx")),
        lambda path: path.write_text("1\n3\n4\n5\n"),
        lambda path: path.write_text("tt0000001\ntt0000003\ntt0000004\ntt0000005\n"),
    ],
)
def test_a_list_in_any_form_gives_the_same_items(data, tmp_path, write):
    write(tmp_path / "shelf")
    found = read_title_list(next(tmp_path.iterdir()), data)
    assert (sorted(found.items), found.unmatched) == (["1", "3", "4", "5"], [])


def test_a_letterboxd_list_is_read_below_its_description(data):
    found = read_title_list(SAMPLES / "letterboxd/lists/club-shortlist.csv", data)
    assert len(found.items) + len(found.unmatched) == 2


def test_among_takes_a_file_and_names_what_it_could_not_match(data, tmp_path, cli):
    settee.fit(data, model="popular").save(tmp_path / "model")
    shelf = tmp_path / "shelf.txt"
    command = "recommend", tmp_path / "model", "--members", "Ada", "--among", shelf, "--json"
    assert "shelf.txt" in cli(*command).err
    shelf.write_text("The Amber Ferry\nHarbour\nNowhere Road (2024)\n")
    run = cli(*command)
    assert [pick["item"] for pick in run.json["picks"]] == ["1"]
    assert "2 of 3 titles could not be matched" in run.err
    assert "'Harbour', which may be Harbour (1961), Harbour (2019)" in run.err
    assert "'Nowhere Road (2024)'" in run.err
