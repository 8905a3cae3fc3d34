"""Households' Parquet as other programs write it."""

from datetime import datetime

import polars as pl
import pytest

import settee
from settee import SetteeError, batch
from settee.batch import households
from tests.test_batch import picks

HOME = pl.DataFrame(
    {"household": 7, "person": ["mum", "kid"], "item": [1, 3], "rating": [5, 4], "age": [40, 6]}
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The even items are for adults."""
    items = pl.DataFrame({"item": range(1, 9), "age_limit": [0, 18] * 4})
    ratings = {"Ada": {"1": 5, "2": 5, "4": 4}, "Bo": {"3": 5, "2": 4, "5": 1}}
    path = tmp_path_factory.mktemp("files") / "model"
    settee.fit(settee.read(ratings, items=items), model="popular").save(path)
    return path


@pytest.fixture
def run(model, tmp_path):
    def run(files, **options):
        for name, rows in files.items():
            rows.write_parquet(tmp_path / "in" / name, mkdir=True)
        return batch.run_households(model, tmp_path / "in", tmp_path / "out", **options)

    return run


@pytest.mark.parametrize(
    "files",
    [
        {"a": HOME.rename(str.upper)},
        {"a": HOME.rename({"person": "userId", "item": "movieId", "household": "home_id"})},
        {"a": HOME.cast({"household": float, "item": float}), "empty": pl.DataFrame()},
        {"a": HOME[:1].cast({"item": float}), "b": HOME[1:].cast({"item": str, "age": str})},
        {"a": pl.concat([HOME.cast(str), HOME.cast(str).with_columns(person=pl.lit(" "))])},
        {"a": HOME.cast({"age": str}).cast({"age": pl.Categorical})},
        {"a": HOME.drop("age").with_columns(Role=pl.Series(["parent", "Child"]))},
        {
            "household=7/age=40/a": HOME[:1].drop("household", "age"),
            "household=7/age=6/a": HOME[1:].drop("household", "age"),
            "household=__HIVE_DEFAULT_PARTITION__/a": HOME.drop("household"),
        },
        {"user=etl/date=1/a": HOME.rename({"person": "userId"})},
    ],
)
def test_any_spelling_or_type_gives_the_same_safe_picks(run, tmp_path, files):
    run(files)
    assert picks(tmp_path / "out")["group", "item"].rows() == [("7", "5"), ("7", "7")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (HOME.rename({"age": "viewer_age"}), "'viewer_age' may say who is a child"),
        (HOME.drop("age").with_columns(is_kids=True), "'is_kids' may say who is a child"),
        *(
            (HOME.rename({"age": name}), f"'{name}' may say who is a child")
            for name in ("viewer_is_adult", "viewerYearsOld", "user_edad", "member_agegroup")
        ),
        (HOME.with_columns(age=2019), "has the age 2019"),
        (HOME.rename({"rating": "stars_given"}), "add the column rating"),
        (HOME.cast({"person": pl.Binary}), "person as text or numbers"),
        (pl.concat([HOME, HOME.with_columns(household=pl.lit(8))]), "'mum' is in several"),
    ],
)
def test_what_would_mislead_is_refused(run, rows, message):
    with pytest.raises(SetteeError, match=message):
        run({"a": rows})


def test_a_split_household_is_refused_even_if_one_half_has_no_picks(run, monkeypatch):
    monkeypatch.setattr(households, "SHARD_ROWS", 2)
    with pytest.raises(SetteeError, match="'7' has rows in two parts"):
        run({"a": HOME[:1], "b": HOME[1:]}, among=["2", "4"])


def test_a_renamed_folder_is_another_job(run, tmp_path):
    run({"household=a/0": HOME.drop("household")})
    (tmp_path / "in/household=a").rename(tmp_path / "in/household=b")
    with pytest.raises(SetteeError, match="input that has changed"):
        run({})


def test_a_last_few_bad_rows_and_repeats_are_counted(run, monkeypatch):
    monkeypatch.setattr(households, "SHARD_ROWS", 20)
    stray = HOME[:1].with_columns(item=99)
    assert run({"a": pl.concat([HOME] * 6), "b": stray}).rows_skipped == 11


def test_each_part_of_a_log_has_its_own_zone(tmp_path):
    def view(person, hour):
        times = {"start": datetime(2025, 7, 1, hour), "end": datetime(2025, 7, 1, hour + 1)}
        return pl.DataFrame({"household": "h", "person": person, "series": "Quiz", **times})

    rec = settee.fit(settee.read(views=view("Ada", 9), zone="Europe/London"), model="popular")
    view("Bo", 20).write_parquet(tmp_path / "local")
    in_paris = pl.col("start", "end").dt.replace_time_zone("Europe/Paris")
    view("Cy", 21).with_columns(in_paris).write_parquet(tmp_path / "paris")
    (shard,), _ = households.plan_shards(tmp_path)
    assert "Bo+Cy" in households.load_shard(rec, shard)[0].data.groups  # they watched together
