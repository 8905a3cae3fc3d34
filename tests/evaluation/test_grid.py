from dataclasses import dataclass

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import settee
from settee.data import Tables, extend
from settee.strategies import OneShot
from settee.support.progress import listening
from tests.evaluation.fakes import Fixed

FEW = "random:size=3,count=12"


@dataclass(frozen=True)
class Lowest(OneShot):
    def merit(self, panel):
        return panel.scores.min(axis=1)


@pytest.fixture(scope="module")
def homes(films):
    groups = pl.DataFrame({"group": [n // 3 for n in range(120)], "person": range(1, 121)})
    history = pl.DataFrame({"group": list(range(40)) * 3, "item": range(1, 121), "rating": 4})
    return extend(films, Tables({"groups": groups, "history": history}))


def test_a_model_is_fitted_once_and_its_scores_are_shared(films):
    alone, shared = Fixed(), Fixed()
    settee.evaluate(films, models=alone, strategies="borda", groups=FEW)
    settee.evaluate(films, models=shared, strategies="borda,least-misery,fairness,gfar", groups=FEW)
    assert sum(shared.asked) == sum(alone.asked) > 0
    settee.evaluate(films, models=shared, approaches="members,merged", strategies="all", groups=FEW)
    assert len(shared.fits) == 2


def test_a_contender_fares_the_same_in_a_grid_as_alone(homes):
    options = {"models": "user-knn", "groups": "real"}
    grid = settee.evaluate(
        homes, approaches="all", strategies="average,least-misery,borda", **options
    )
    assert len(grid.contenders) == 2 + 2 * 3 + 2 * 2 + 1
    assert grid.notes[-1].startswith("Left out merged / borda, merged+history / borda: ")
    for approach in ("members+history", "merged"):
        alone = settee.evaluate(homes, approaches=approach, strategies="least-misery", **options)
        own = grid.per_group.filter(contender=f"{approach} / least-misery")
        assert_frame_equal(
            own.drop("contender"), alone.per_group.filter(contender="user-knn").drop("contender")
        )


def test_objects_compete_beside_specs(films):
    strategies = [Lowest(), "least-misery", "least-misery"]
    report = settee.evaluate(films, models="ease", strategies=strategies, groups=FEW)
    assert report.compare("Lowest").row(0) == ("least-misery", 0, 0, 0, 1)
    twins = settee.evaluate(films, models=[Fixed(), Fixed()], groups=FEW)
    assert sorted(twins.contenders) == ["fixed", "fixed (2)", "trending"]


def test_what_cannot_run_is_left_out_with_a_note(films):
    class TooLarge:
        def fit(self, data, seed=0):
            raise settee.SetteeError("It needs 9 TB.")

    report = settee.evaluate(
        films,
        models=[TooLarge(), "popular"],
        approaches="members,history",
        strategies="average,most-respected:member=Zed",
        groups=FEW,
    )
    assert sorted(report.contenders) == ["popular / members / average", "trending"]
    for cause in ("TooLarge: It needs 9 TB.", "no group history", "Unknown member 'Zed'"):
        assert cause in str(report)
    with pytest.raises(settee.SetteeError, match=r"Nothing could be evaluated.*9 TB"):
        settee.evaluate(films, models=TooLarge(), groups=FEW)


def test_a_model_that_fails_in_one_fold_is_not_judged_on_the_others(films):
    class Once(Fixed):
        def fit(self, data, seed=0):
            if self.fits:
                raise settee.SetteeError("Not again.")
            return super().fit(data, seed)

    report = settee.evaluate(films, models=[Once(), "popular"], groups=FEW, split="kfold:k=2")
    assert report.contenders == ["popular"]
    assert "Not again." in str(report)


def test_threads_do_not_change_the_result(films, monkeypatch):
    def run(threads):
        monkeypatch.setenv("SETTEE_THREADS", threads)
        return settee.evaluate(films, models=Fixed(), strategies="gfar", groups="random:count=150")

    assert_frame_equal(run("1").per_group, run("2").per_group)


def test_progress_says_which_fit_is_running(films):
    labels = []
    with listening(lambda steps, label, total: labels.append(label) or steps):
        settee.evaluate(films, models="popular", groups=FEW, split="kfold:k=2")
    assert labels[-1].startswith("popular, fit 2 of 2: ")


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_result(films):
    distributed = pytest.importorskip("distributed")
    options = {"models": "popular,ease", "groups": FEW, "split": "kfold:k=2"}
    here = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **here) as cluster:
        there = settee.evaluate(films, scheduler=cluster.scheduler_address, **options)
    assert_frame_equal(there.per_group, settee.evaluate(films, **options).per_group)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "copled"}, "Did you mean 'coupled'"),
        ({"models": "eaze"}, "Did you mean 'ease'"),
        ({"approaches": [["members"]]}, "Unknown approach"),
        ({"strategies": 3}, "A strategy is a name"),
        ({"k": 0}, "k must be"),
        ({"seed": -1}, "seed must be"),
        ({"report": 3}, "name of a file"),
        ({"protocol": "coupled:relevant=8"}, "relevant must be"),
        ({"protocol": "decoupled", "split": "time"}, "no use for split"),
        ({"data": {"a": 1}}, r"use settee\.read"),
    ],
)
def test_bad_settings(films, options, message):
    with pytest.raises(settee.SetteeError, match=message):
        settee.evaluate(**{"data": films} | options)
