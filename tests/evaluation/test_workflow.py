"""A paper's workflow: several cut-offs and seeds, options chosen on validation rows, LaTeX."""

import shlex

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build, extend
from settee.data.generated import generate
from settee.evaluation.splits import RandomSplit
from settee.models import ScoreTable
from tests.evaluation.fakes import Fixed, Recording

FEW = "random:size=3,count=20"


@pytest.fixture(scope="module")
def small():
    data = build(generate(80, 60, 1500))
    groups = pl.DataFrame({"group": [n // 2 for n in range(40)], "person": range(1, 41)})
    history = pl.DataFrame({"group": list(range(20)) * 3, "item": range(1, 61)})
    return extend(data, Tables({"groups": groups, "history": history}))


@pytest.mark.parametrize("protocol", ["coupled", "decoupled", "choice"])
def test_several_cutoffs_equal_a_run_for_each_and_share_one_fit(small, protocol):
    options = {"strategies": "average,greedy-lm", "approaches": "members"}
    options |= {} if protocol == "choice" else {"groups": FEW}
    model = Recording("ease")
    both = settee.evaluate(small, protocol, models=model, k=[3, 8], **options)
    assert len(model.fits) == 1
    for k in (3, 8):
        alone = settee.evaluate(small, protocol, models="ease", k=k, **options).leaderboard
        for name in {"ndcg", "recall_high", "coverage", "disliked", "share"} & set(alone.columns):
            metric, _, end = name.partition("_")
            column = f"{metric}@{k}" + f"_{end}" * bool(end)
            found = both.leaderboard.sort("contender")[column].to_list()
            assert found == pytest.approx(alone.sort("contender")[name].to_list())
    assert "NDCG@3" in str(both)
    assert "NDCG@8" in str(both)
    assert both.compare(metric="ndcg").equals(both.compare(metric="ndcg@3"))


@pytest.mark.parametrize(("groups", "count"), [("real", 20), (FEW, 40)])
def test_several_seeds_are_pooled_and_shown_apart(small, groups, count):
    options = {"models": "ease", "groups": groups, "split": "random"}
    report = settee.evaluate(small, seed=[0, 1], **options)
    each = [settee.evaluate(small, seed=seed, **options) for seed in (0, 1)]
    ndcg = [one.leaderboard["ndcg"][0] for one in each]
    pooled = pl.concat(one.per_group for one in each)["ndcg"].mean()
    assert report.leaderboard["ndcg"][0] == pytest.approx(pooled)
    assert report.findings.sections[0].table.row(0)[1:] == pytest.approx(
        (*ndcg, np.std(ndcg, ddof=1))
    )
    assert report.per_group["group"].n_unique() == count


def test_options_are_chosen_without_the_test_rows(small):
    """One candidate knows the test rows, and one the training rows. Only the second can win."""
    [(train, held)] = RandomSplit().folds(small, "ratings", 0)
    [(_, validation)] = RandomSplit().folds(train, "ratings", 0)

    def knowing(rows):
        liked = np.bincount(rows.item[rows.rating >= 4], minlength=len(small.items))
        return Fixed(dict(zip(small.items, liked, strict=True)))

    cheat, honest = knowing(held), knowing(validation)
    options = {"groups": "random:size=1", "split": "random"}
    report = settee.evaluate(small, models=[cheat, honest, "popular"], tune=True, **options)
    assert (len(cheat.fits), len(honest.fits)) == (1, 2)
    assert not set(cheat.fits[0].ratings.pairs) & {*held.pairs, *validation.pairs}
    assert sorted(report.contenders) == ["fixed", "popular"]
    assert report.findings.sections[0].table.row(0)[:3] == ("fixed", "fixed (2)", 2)


def test_validation_choices_are_split_from_the_training_history(small):
    model = Fixed()
    settee.evaluate(small, "choice", models=model)
    settee.evaluate(small, "choice:rows=validation", models=model)
    tested, validated = (set(train.history.pairs) for train in model.fits)
    assert validated < tested


def test_the_command_line_takes_it_all(cli, tmp_path):
    generate(80, 60, 1500)["ratings"].write_csv(tmp_path / "ratings.csv")
    options = f"--models ease:regularization=1|50 --strategies gfar:top=2|20 --groups {FEW}"
    options += " -k 3,5 --seed 0,1 --tune --split random"
    first = cli("evaluate", tmp_path / "ratings.csv", *options.split(), "--json").json
    assert [row["contender"] for row in first["leaderboard"]] == ["ease"]
    chosen = [(row["name"], row["seed"]) for row in first["sections"][1]["table"]]
    assert chosen == [("ease", "0"), ("gfar", "0"), ("ease", "1"), ("gfar", "1")]
    latex = cli(*shlex.split(first["command"])[1:], "--latex").out
    assert f"ease & $\\mathbf{{{first['leaderboard'][0]['ndcg@3']:.3f}}}" in latex


def test_latex_tests_each_column_against_its_own_best(small):
    report = settee.evaluate(small, models="ease,biased-mf", groups="random:size=1", split="random")
    latex = report.to_latex(["ndcg", "novelty", "coverage"], names={"ease": "EASE & co"})
    rows = [line.split(" & ") for line in latex.splitlines() if "\\mathbf" in line]
    daggers = {name: ["dagger" in cell for cell in cells] for name, *cells in rows}
    assert daggers == {r"EASE \& co": [False, True, False], "biased-mf": [True, False, False]}
    assert "There is no test for Coverage." in latex
    predictors = report.findings.sections[0].table["model", "predicted by"].rows()
    assert predictors == [("ease", "biased-mf"), ("biased-mf", "itself")]
    with pytest.raises(settee.SetteeError, match="Did you mean 'ease'"):
        report.to_latex(names={"eas": "EASE"})


@pytest.mark.parametrize("protocol", ["coupled", "choice", "sequence:known=5,evenings=1"])
def test_a_table_of_scores_meets_a_split_only_if_it_is_independent(small, protocol):
    scores = small.table("ratings")["person", "item", "rating"]  # the answers among them
    options = {"strategies": "average"} | ({} if protocol == "choice" else {"groups": FEW})
    with pytest.raises(settee.SetteeError, match="may have learned the answers"):
        settee.evaluate(small, protocol, models=ScoreTable(scores), **options)
    table = ScoreTable(scores, independent=True)
    report = settee.evaluate(small, protocol, models=table, **options)
    assert "table" in report.leaderboard["model"]


class Counting:
    """Adds each fit to what it has, as a network that builds its layers in __init__ does."""

    def __init__(self, shape):
        self.seen = np.zeros(shape)

    def fit(self, data):
        self.seen += data.profiles.matrix().toarray()

    def score(self, profiles, items):
        return self.seen[profiles.people][:, items]


def test_no_split_learns_from_another_through_the_model_object(small):
    class Afresh(Counting):
        def fit(self, data):
            self.seen = data.profiles.matrix().toarray()

    shape = len(small.people), len(small.items)
    models = [Counting(shape), Afresh(shape)]
    for options in ({"split": "kfold:k=3"}, {"split": "random", "seed": [0, 1]}):
        board = settee.evaluate(small, models=models, groups=FEW, **options).leaderboard
        assert board["ndcg"][0] == pytest.approx(board["ndcg"][1])


def test_self_judged_models_are_not_compared_with_each_other(small):
    options = {"models": "ease,biased-mf", "groups": FEW}
    report = settee.evaluate(small, "decoupled", strategies="average,most-pleasure", **options)
    assert report.leaderboard["model"].to_list() == ["ease"] * 2 + ["biased-mf"] * 2
    assert report.leaderboard["p"].is_null().to_list() == [True, False] * 2
    assert "only within a block" in report.to_latex()
    assert [line.partition("that use ")[2].split(",")[0] for line in report.advice] == [
        "ease",
        "biased-mf",
    ]
    assert settee.evaluate(small, "decoupled", strategies="average", **options).advice == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": []}, "k must be"),
        ({"models": Fixed}, r"Fixed\(\), and not the class"),
        ({"k": [5, 0]}, "k must be"),
        ({"seed": [0, "x"]}, "seed must be"),
        ({"protocol": "sequence", "k": [1, 2]}, "takes one k"),
        ({"tune": True}, "several options"),
        ({"tune": True, "protocol": "decoupled"}, "coupled or the choice"),
        ({"tune": True, "models": "ease:items=5|9", "split": "kfold"}, "no validation rows"),
        ({"models": "als:" + ",".join(f"o{n}=1|2" for n in range(40))}, "combinations"),
    ],
)
def test_bad_settings(small, options, message):
    with pytest.raises(settee.SetteeError, match=message):
        settee.evaluate(small, **options)
