"""Arguments in the forms that callers have to hand."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import settee
from settee import SetteeError
from settee.catalogue.filters import apply_filter
from settee.data import Tables, extend
from settee.models import fallback_ratings
from settee.recommend import fitted

PAIRS = {"a": [1, 2], "b": [3, 4]}
ROWS = {"group": ["a", "a", "b", "b"], "person": [1, 2, 3, 4]}


@pytest.fixture(scope="module")
def rec(films):
    return settee.fit(films, model="ease")


@pytest.fixture(scope="module")
def homes():
    ratings = {"1": {"x": 5, "y": 1}, "2": {"x": 4, "z": 2}, "3": {"w": 3}}
    return settee.read(ratings=ratings, groups={"home": ["1", "2"]})


@pytest.mark.parametrize(
    "groups",
    [
        pl.DataFrame(ROWS),
        pl.LazyFrame(ROWS),
        pl.DataFrame(ROWS).rename({"person": "userId"}),
        pl.DataFrame({"group": list(PAIRS), "person": list(PAIRS.values())}),
        pd.DataFrame(ROWS),
        pd.DataFrame({**ROWS, "person": [1, "2", 3, "4"]}),
        pd.DataFrame(ROWS).groupby("group")["person"].apply(list),
    ],
)
def test_groups_in_any_frame_keep_their_ids_and_members(rec, groups):
    assert rec.recommend_many(groups, 2).equals(rec.recommend_many(PAIRS, 2))


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_frame_of_known_groups(homes, frame):
    rec = settee.fit(homes, model="popular")
    assert rec.recommend_many(frame({"group": ["home", "home"]}))["item"].to_list() == ["w"]
    with pytest.raises(SetteeError, match="no column for person"):
        rec.recommend_many(frame({"group": ["home"], "folk": ["3"]}))


def test_a_guests_ratings_are_never_taken_for_items(rec):
    with pytest.raises(SetteeError, match="item: rating"):
        rec.recommend([1], guests={"Dee": pd.Series({7: 5, 8: 1})})


def test_a_guest_named_twice_keeps_all_their_ratings(rec, cli, tmp_path):
    rec.save(tmp_path / "m")
    run = cli("recommend", tmp_path / "m", "--guest", "Dee:7=5", "--guest", "Dee:8=1", "--json")
    assert run.json["known"] == {"Dee": 2}


def test_one_groups_past_is_never_ignored(rec):
    with pytest.raises(SetteeError, match="list of evenings"):
        rec.recommend([1, 2], past={"Monday": [7]})


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("age_limit<=12", [0, 2]),
        ("age_limit<=pg-13", [0, 2, 3]),
        ("age_limit>13", [1]),
        ({"age_limit": ("PG", "R")}, [0, 1]),
        ({"year": range(1991, 1993)}, [1, 2]),
        ({"year": np.array([1990, 1994])}, [0, 4]),
    ],
)
def test_filters_read_age_labels_and_any_list(where, kept):
    ages = ["PG", "R", "12", "PG-13", None, "Unrated"]
    catalogue = pl.DataFrame({"age_limit": ages, "year": range(1990, 1996)})
    assert np.flatnonzero(apply_filter(catalogue, where)[0]).tolist() == kept


def test_the_learned_strategy_is_taken_back_by_its_name(homes):
    rec = settee.fit(homes, approach="learned")
    picks = rec.recommend("home", hide_seen="none")
    again = rec.recommend("home", hide_seen="none", strategy=picks.strategy)
    assert (again.strategy, again.scores) == ("learned", picks.scores)


def test_a_ranker_can_be_added_after_the_catalogue_has_grown(homes):
    more = extend(homes, Tables({"items": pl.DataFrame({"item": ["new"]})}))
    rec = settee.fit(homes).with_data(more).using("learned")
    expected = settee.fit(more, approach="learned").recommend("home")
    assert rec.recommend("home").to_dict() == expected.to_dict()


def test_validation_is_checked_and_never_ignored_in_silence(homes):
    assert "not used" in settee.fit(homes, model="ease", validation=[("home", "w")]).notes[-1]
    with pytest.raises(SetteeError, match="Did you mean 'home'"):
        settee.fit(homes, model="ease", validation=[("hone", "w")])


def test_a_path_that_will_not_do(rec, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetteeError, match="Cannot write"):
        rec.save(tmp_path / "file" / "model")
    for call in (rec.save, settee.load):
        with pytest.raises(SetteeError, match="name of a file"):
            call(None)


def test_no_thread_waits_on_another_that_is_fitting_the_ratings(films, monkeypatch):
    """The one that fits needs the pool, so the pool's threads must not be waiting for it."""
    both = threading.Barrier(2, timeout=30)

    def together(data, scorer):
        both.wait()
        return fallback_ratings(data, scorer)

    monkeypatch.setattr(fitted, "fallback_ratings", together)
    rec = settee.fit(films, model="popular")
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: rec.predict(1, 2), range(2))
    assert one == other
