"""Values from the literature, and worked examples."""

import runpy
from pathlib import Path

import pytest

from settee import decide
from tests.strategies.tables import BLOG, EXAMPLES, MASTHOFF, table


def run(example, **options):
    scale = EXAMPLES["tables"][example["table"]]["scale"]
    weights = example.get("weights")
    ratings = table(example["table"])
    return decide(ratings, example.get("strategy"), scale=scale, weights=weights, **options)


def having(key):
    found = [example for example in EXAMPLES["strategies"] if key in example]
    return pytest.mark.parametrize("example", found, ids=lambda e: f"{e['table']}-{e['strategy']}")


def scores(picks):
    return dict(zip(picks.items, picks.scores, strict=True))


@having("scores")
def test_scores_and_order(example):
    picks = run(example)
    assert scores(picks) == pytest.approx(example["scores"], abs=1e-6)
    assert picks.items == [item for tier in example["order"] for item in tier]


@having("allowed_sequences")
def test_sequences(example):
    assert run(example, k=example.get("k")).items in example["allowed_sequences"]


@having("allowed_sets")
def test_sets(example):
    assert sorted(run(example, k=example["k"]).items) in example["allowed_sets"]


@having("rounds")
def test_successive_evenings(example):
    past = []
    for evening in example["rounds"]:
        assert scores(run(example, past=past)) == pytest.approx(evening["scores"], abs=1e-6)
        assert run(example, past=past, k=example["k"]).items == evening["list"]
        past.append(evening["list"])


@pytest.mark.parametrize("example", EXAMPLES["satisfaction"])
def test_satisfaction(example):
    options = {name: example[name] for name in ("decay", "assimilation", "averaged")}
    own = run(example, satisfaction=options).instead(example["sequence"])
    for member, moods in example["after_each_item"].items():
        assert own.satisfaction[member] == pytest.approx(moods, abs=1e-6)


def test_similarity():
    (example,) = (other for other in EXAMPLES["other"] if other["method"] == "pearson")
    found = {",".join(pair): value for pair, value in decide(MASTHOFF).similarity.items()}
    assert found == pytest.approx(example["similarity"])


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("approval:threshold=5", {"A": 1, "C": 3}),
        ("borda", {"F": 17}),
        ("copeland", {"I": 5}),
        ("additive", {"A": 13, "C": 26}),
        ("average", {"B": 7.67}),
        ("average-without-misery:threshold=5", {"E": 7.33, "F": None}),
        ("multiplicative", {"A": 48}),
        ("least-misery", {"A": 2}),
        ("most-pleasure", {"A": 8}),
        ("most-respected:member=Jay", {"A": 2}),
        ("most-respected:member=Sara", {"A": 8}),
    ],
)
def test_blog_values(strategy, expected):
    found = scores(decide(BLOG, strategy))
    assert {item: found.get(item) for item in expected} == pytest.approx(expected, abs=0.005)


def test_the_script_reproduces_masthoffs_tables(capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "masthoff.py"))
    assert capsys.readouterr().out.count("as published") == 9


def test_blog_sequences():
    seated = {name: BLOG[name] for name in ("Jay", "Emma", "Sara")}
    assert decide(BLOG, "plurality", 2).items == ["F", "C"]
    assert decide(seated, "fairness:ties=first", 3).items == ["F", "C", "B"]
    assert decide(seated, "fairness", 3).items == ["F", "C", "I"]
