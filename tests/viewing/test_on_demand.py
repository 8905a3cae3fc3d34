"""Logs with no guide are rated by completion and by coming back."""

import json
from pathlib import Path

import polars as pl
import pytest

from settee import read
from settee.data import build
from settee.ingest import write_tables
from settee.viewing import add_views, derive_ratings
from tests.ingest.checks import adds_up, rated, write
from tests.viewing.logs import shares, tables

SAMPLES, DAY = Path(__file__).parent / "samples", 1440


def episodes(person, series, starts, minutes=40):
    return [(person, t, t + minutes, None, None, str(n), series) for n, t in enumerate(starts)]


def test_following_beats_bingeing_beats_trying_once():
    views = [
        *episodes("Ada", "Followed", range(0, 70 * DAY, 7 * DAY)),
        *episodes("Ada", "Binged", range(100, 500, 40)),
        *episodes("Ada", "Tried", [600]),
    ]
    found = shares(derive_ratings(tables(views=views)))
    assert list(found.values()) == [round(share, 5) for share in (19 / 23, 10 / 14, 1 / 5)]


def test_short_episodes_count_whole_but_not_as_glimpses():
    found = rated(read(SAMPLES / "netflix-short-episodes.csv"), "Kit")
    assert found == pytest.approx({"Puppet Lane": 11 / 15, "Grey Coast": 1 / 5})
    views = [*episodes("Sofa", "Short", [0, 11], 11), ("Sofa", 22, 25, None, None, "x", "Short")]
    derived = derive_ratings(tables(views=views, groups=[("Sofa", "Ada"), ("Sofa", "Kit")]))
    assert shares(derived, "history") == {("Sofa", "Short"): round(2 / 6, 5)}


def test_a_film_is_rated_by_how_much_of_its_runtime_was_watched():
    minutes = {"Left": 30, "Done": 180, "Twice": 360}
    views = [(who, 0, length, None, None, None, "Epic") for who, length in minutes.items()]
    source = tables(items=[("Epic",)])
    source.frames["items"] = source["items"].with_columns(runtime=200)
    expected = {("Left", "Epic"): 0.125, ("Done", "Epic"): 0.75, ("Twice", "Epic"): 0.875}
    assert shares(derive_ratings(source + tables(views=views))) == expected
    earlier = build(derive_ratings(source + tables(views=views[:1])))
    assert shares(add_views(earlier, tables(views=views[1:]))) == expected


def test_tautulli_says_what_was_abandoned(tmp_path):
    data = read(SAMPLES / "tautulli-abandoned.json")
    assert set(rated(data, "Ada")) == {"Harbour (1961)", "Low Tide"}
    assert adds_up(data.report)
    history = json.loads((SAMPLES / "tautulli-abandoned.json").read_text())
    plays = history["response"]["data"]["data"]
    plays.append(plays[1] | {"started": 1700400000, "play_duration": 3860, "percent_complete": 97})
    resumed = read(write(tmp_path, "resumed.json", json.dumps(history)))
    assert rated(resumed, "Ada")["Moth (1961)"] == 0.75


def test_a_folder_with_the_old_shares_is_worked_out_afresh(tmp_path):
    views = [*episodes("Ada", "Followed", [0, DAY, 2 * DAY]), *episodes("Ada", "Tried", [100])]
    old = [("Ada", "Followed", 0.3, 2 * DAY), ("Ada", "Tried", 1.0, 100), ("Ada", "Own", 0.9, 5)]
    write_tables(tables(views=views, ratings=old), tmp_path / "old")
    rows = read(tmp_path / "old").table("ratings").select("item", pl.col("rating").round(2))
    assert dict(rows.rows()) == {"Followed": 0.56, "Tried": 0.2, "Own": 0.9}
