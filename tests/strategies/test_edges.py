"""Odd groups, odd options, and scores that are not ratings."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from settee import SetteeError, decide
from settee.data import Scale
from settee.strategies import LONG_TERM, STRATEGIES, KnownRatings, Opinions, Panel, merge
from tests.strategies.tables import MASTHOFF

every_rule = pytest.mark.parametrize("spec", [*STRATEGIES, LONG_TERM])
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def as_table(ratings):
    return {
        f"u{u}": {f"i{i}": x for i, x in enumerate(row)} for u, row in enumerate(ratings.tolist())
    }


@dataclass(frozen=True)
class OffScale(Opinions):
    scores: np.ndarray = None
    ratings: np.ndarray = None
    on_scale = False


@every_rule
def test_a_group_of_one_gets_their_favourite(spec):
    picks = decide({"Ada": {"A": 2, "B": 10, "C": 5}}, spec, 1)
    assert picks.items == ["B"]
    assert "give way" not in picks[0].reason


@every_rule
def test_a_group_of_500(spec):
    ratings = np.random.default_rng(0).integers(1, 6, (500, 12))
    ratings[:, 7] = 10
    picks = decide(as_table(ratings), spec, 3)
    assert picks.items[0] == "i7"
    assert (
        len(json.loads(json.dumps(picks.to_dict(), allow_nan=False))["picks"][0]["ratings"]) == 500
    )
    assert max(map(len, picks.table().splitlines())) <= 100


@every_rule
def test_no_candidates_give_an_empty_list_and_a_note(spec):
    for picks in decide({"Ada": {}, "Bo": {}}, spec), decide({"Ada": {"A": 1}}, spec, past=["A"]):
        assert (picks.items, picks.scores, picks.satisfaction["Ada"]) == ([], [], [])
        assert "no candidates" in str(picks)
        assert picks.to_frame().is_empty()


@every_rule
@pytest.mark.parametrize("rating", [0, 4])
def test_equal_ratings_keep_the_input_order(spec, rating):
    picks = decide(as_table(np.full((3, 6), rating)), spec, past=[["i2"]])
    dropped = spec == "average-without-misery" and rating == 0
    assert picks.items == ([] if dropped else ["i0", "i1", "i3", "i4", "i5"])
    assert np.isfinite(picks.scores).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("boarda", "Did you mean 'borda'"),
        ("approval:treshold=3", "Did you mean 'threshold'"),
        ("approval:threshold=11", "outside the scale"),
        ("approval:threshold=nan", "outside the scale"),
        ("weakly-support-grumpiest:threshold=0", "outside the scale"),
        ("consensus:relevance=1.5", "from 0 to 1"),
        ("greedy-var:relevance=-1", "from 0 to 1"),
        ("siaa:recency=2", "from 0 to 1"),
        ("gfar:top=0", "1 or more"),
        ("sp-greedy:top=1.5", "will not do"),
        ("fairness:turns=random", "snake"),
        ("footrule:shortlist=100000", "2,000"),
        ("satisfaction-weighted:by=luck", "'mood' or 'share'"),
        ("most-respected:member=Petra", "Did you mean 'Peter'"),
        ("strongly-support-grumpiest:base=fairness", "item by item"),
        ("borda:top=3", "takes no options"),
        (42, "A strategy is a name"),
    ],
)
def test_a_bad_option_says_what_to_change(spec, message):
    with pytest.raises(SetteeError, match=message):
        decide(MASTHOFF, spec)


def test_rounding_error_is_a_tie():
    table = {"Ada": {"A": 0.3, "B": 0.1}, "Bo": {"A": 0.0, "B": 0.2}}
    assert 0.1 + 0.2 > 0.3
    assert decide(table, "additive").items == ["A", "B"]
    assert decide({"Ada": {"A": 0.3, "B": 0.1 + 0.2}}, "borda").scores == [0.5, 0.5]


def test_a_long_product_is_ranked_by_its_logarithm():
    picks = decide(as_table(np.tile([0, 99, 100], (500, 1))), "multiplicative")
    assert picks.items == ["i2", "i1", "i0"]
    assert picks.scores == pytest.approx([100, 99, 0])
    assert "geometric means" in picks.notes[0]


def test_weights_are_exponents_in_a_product():
    picks = decide({"Ada": {"A": 4}, "Bo": {"A": 9}}, "multiplicative", weights={"Ada": 3})
    assert picks.scores == pytest.approx([4**1.5 * 9**0.5])


@every_rule
def test_a_member_with_no_weight_breaks_nothing(spec):
    picks = decide(MASTHOFF, spec, 3, weights={"Jane": 0}, past=[["A"]])
    assert len(picks) == 3
    assert np.isfinite(picks.scores).all()
    assert all(pick.reason for pick in picks)


def test_a_base_rule_that_drops_items_drops_them_for_the_grumpiest_too():
    spec = "strongly-support-grumpiest:base=average-without-misery:threshold=4"
    assert sorted(decide(MASTHOFF, spec).items) == list("BDEFGHJ")


@every_rule
def test_tiny_scores_are_not_mistaken_for_ties(spec):
    scores = np.tile(np.float32([1e-7, 3e-7, 2e-7]), (1, 3, 1))
    panel = Panel.of(scores, Scale(1, 5))
    panel = replace(panel, opinions=OffScale(scores, np.full_like(scores, 5)))
    assert STRATEGIES.parse(spec).select(panel, 2).items.tolist() == [[1, 2]]


@pytest.mark.parametrize("spec", ["approval", "seq-pav"])
def test_a_crowd_of_equal_counts_is_settled_by_the_mean_score(spec):
    scores = np.random.default_rng(0).normal(size=(2, 3, 2000)).astype(np.float32)
    ratings = np.full_like(scores, 4)
    ratings[:, 0, ::2] = 1
    panel = replace(Panel.of(scores, Scale(1, 5)), opinions=OffScale(scores, ratings))
    expected = 2 * np.argsort(-scores.mean(axis=1)[:, 1::2])[:, :5] + 1
    assert STRATEGIES.parse(spec).select(panel, 5).items.tolist() == expected.tolist()


@pytest.mark.parametrize("spec", ["average", "additive"])
def test_a_linear_rule_reads_only_the_total(spec):
    class Blended(Opinions):
        on_scale = False
        scores = ratings = property(lambda self: pytest.fail("each member was scored"))

        def total(self, weights):
            return np.float32([[1, 3, 2]])

    panel = replace(Panel.of(np.ones((1, 2, 3)), Scale(1, 5)), opinions=Blended())
    assert STRATEGIES.parse(spec).select(panel, 2).items.tolist() == [[1, 2]]


@pytest.mark.parametrize("spec", ["fairness", "strongly-support-grumpiest", "sdaa", LONG_TERM])
def test_the_history_has_no_turn_and_no_mood(spec):
    members = [[9, 8, 7, 6, 5, 2], [5, 6, 7, 8, 9, 2]]
    panel = Panel.of(np.array([[*members, [1, 1, 1, 1, 1, 10]]], float), Scale(1, 10))
    panel = replace(panel, names=panel.names[:, :2], past=np.array([[[0]]]))
    panel.allowed[0, 0] = False
    assert 5 not in STRATEGIES.parse(spec).select(panel, 4).items


@every_rule
def test_a_merged_voice_gets_its_best(spec):
    class Merged(KnownRatings):
        member_ratings = np.array([[[1.0, 2, 9, 9], [9, 1, 1, 3]]])

    voice = np.array([[[5.0, 9, 10, 7]]])
    names = np.array([["Ada", "Bo"]], object)
    allowed, past = np.array([[True, True, True, False]]), np.array([[[3]]])
    panel = Panel(Merged(voice), Scale(1, 10), np.ones((1, 1)), allowed, names, past, merged=True)
    assert set(STRATEGIES.parse(spec).select(panel, 2).items[0]) == {1, 2}


def test_nothing_is_owed_to_a_member_with_no_weight():
    table = {"Ada": {"A": 9, "B": 9, "C": 5}, "Bo": {"A": 6, "B": 6, "C": 8}}
    table["Cy"] = {"A": 1, "B": 10, "C": 1}
    assert decide(table, k=1, past=[["A"]], weights={"Cy": 0}).items == ["C"]


def test_a_lost_bet_is_made_good():
    """The highest totals all go to one member, whose share is soon full."""
    lopsided = np.tile([[100.0], [0.0]], 500)
    ratings = np.hstack([lopsided, [[40, 41], [40, 41]]])
    assert decide(as_table(ratings), "ep-fuzzda", 2).items == ["i501", "i500"]


def test_copeland_finds_a_winner_with_a_poor_mean():
    ratings = np.random.default_rng(0).uniform(1, 9, (5, 1500))
    ratings[:, 700] = 10, 10, 10, 0, 0
    wins = np.sign(np.sign(ratings[:, :, None] - ratings[:, None]).sum(axis=0)).sum(axis=1)
    picks = decide(as_table(ratings), "copeland", 10)
    assert picks.items == [f"i{i}" for i in np.argsort(-wins, kind="stable")[:10]]
    assert (picks.items[0], picks.scores[0], picks.notes) == ("i700", 1499, [])


@pytest.mark.parametrize("weights", [[1], [1, 1], [1, 1, 1, 1], [0, 1, 2, 3], [1, 1, 1, 1, 5]])
@pytest.mark.parametrize("levels", [2, 5, 10_000])
def test_copelands_short_cuts_keep_every_score(weights, levels):
    rng = np.random.default_rng(levels)
    ratings = rng.integers(levels, size=(len(weights), 500)) + rng.integers(levels, size=500)
    votes = np.sign(ratings[:, :, None] - ratings[:, None])
    wins = np.sign(np.tensordot(weights, votes, 1)).sum(axis=1)
    say = {f"u{u}": weight for u, weight in enumerate(weights)}
    for k in 3, 100, 500:
        picks = decide(as_table(ratings), "copeland", k, weights=say)
        order = np.argsort(-wins, kind="stable")[:k]
        assert (picks.items, picks.scores) == ([f"i{i}" for i in order], wins[order].tolist())


@pytest.mark.parametrize("spec", ["copeland", "footrule"])
def test_a_shortlist_is_declared(spec):
    opposed = np.array([np.arange(6000), np.arange(6000)[::-1]])
    assert "shortlist" in decide(as_table(opposed), spec, 10).notes[0]
    assert decide(MASTHOFF, spec).notes == []


@pytest.mark.slow
def test_a_very_long_list_ends_by_average_and_says_so():
    ratings = np.random.default_rng(0).uniform(1, 5, (2, 2000))
    picks = decide(
        as_table(ratings), "satisfaction-weighted:base=average-without-misery:threshold=2"
    )
    assert len(set(picks.items)) == len(picks) == (ratings.min(axis=0) >= 2).sum() > 1000
    assert picks.scores[1000:] == sorted(picks.scores[1000:], reverse=True)
    assert "the rest follow by average" in picks.notes[0]
    assert "the average decides" in picks[1000].reason


def test_merging_uses_only_known_ratings():
    ratings, weights = np.array([[1, 4, np.nan], [np.nan, np.nan, 3]]), np.array([[2, 1, 0]] * 2)
    merged = {
        name: merge(STRATEGIES.parse(name), ratings, weights).tolist()
        for name in ("average", "least-misery", "most-pleasure", "median")
    }
    assert list(merged.values()) == [[2, 3], [1, 3], [4, 3], [2.5, 3]]
    with pytest.raises(SetteeError, match="borda cannot merge"):
        merge(STRATEGIES.parse("borda"), ratings, weights)


def test_no_strategy_needs_numba():
    script = (
        "import sys, settee; from settee.strategies import STRATEGIES\n"
        f"for name in STRATEGIES: str(settee.decide({MASTHOFF}, name))\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
