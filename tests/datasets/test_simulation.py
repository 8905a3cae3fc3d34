from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import build
from settee.datasets.simulation import simulate
from settee.viewing import derive_ratings
from tests.viewing.logs import contents


@pytest.fixture(scope="module")
def panel():
    return simulate(30, 14)


def test_the_seed_settles_the_panel(panel):
    assert all(rows.equals(panel[name]) for name, rows in simulate(30, 14).frames.items())
    assert not simulate(30, 14, seed=1)["views"].equals(panel["views"])


def test_the_log_is_clean_and_the_guide_runs_past_it(panel):
    report = derive_ratings(panel).report
    assert (report.skipped, report.mended) == ({}, {})
    assert panel["guide"]["end"].max() - panel["views"]["end"].max() >= timedelta(days=2)


def test_nobody_watches_above_their_age(panel):
    watched = (
        derive_ratings(panel)["ratings"]
        .join(panel["people"], "person")
        .join(panel["items"], "item")
    )
    assert watched["age"].min() < 12 < watched["age_limit"].max()
    assert watched.filter(pl.col("age") < pl.col("age_limit")).is_empty()


def test_company_makes_groups(panel):
    apart = derive_ratings(simulate(30, 14, company=0))
    assert len(apart["group_occasions"]) < len(derive_ratings(panel)["group_occasions"]) / 10


@pytest.mark.parametrize("seed", range(4))
def test_the_smallest_panel(seed):
    assert len(build(derive_ratings(simulate(1, 1, seed))).people) >= 1


def test_the_command_writes_what_reads_back_and_imports_to_the_same(cli, tmp_path):
    raw, tidy = tmp_path / "raw", tmp_path / "tidy"
    made = cli("simulate", "--homes", 5, "--days", 7, "--seed", 3, "--out", raw, "--json").json
    assert made["simulated"]
    expected = contents(build(derive_ratings(simulate(5, 7, 3))))
    assert contents(settee.read(raw)) == expected
    assert cli("import", raw, "--out", tidy).status == 0
    assert contents(settee.read(tidy)) == expected
    assert len(settee.fit(settee.read(tidy), model="popular").schedule.at(made["tonight"])) == 4


@pytest.mark.parametrize(
    "options",
    [("--homes", 0), ("--days", 5000), ("--company", 2), ("--first-day", "soon"), ("--seed=-1",)],
)
def test_bad_settings_are_refused(cli, tmp_path, options):
    assert cli("simulate", "--out", tmp_path / "panel", *options).status == 2
    assert not (tmp_path / "panel").exists()


@pytest.mark.slow
def test_the_default_panel_has_the_papers_shape():
    data = build(derive_ratings(simulate()))
    assert len(data.people) == pytest.approx(3318, rel=0.05)
    assert len(data.items) == pytest.approx(1958, rel=0.1)
    assert len(data.table("guide")) == pytest.approx(21_480, rel=0.05)
    views = np.bincount(data.group_occasions.who)
    assert np.mean(views < 25) == pytest.approx(0.5, abs=0.05)
    assert np.sum(views > 300) > 30
