from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, precision_score, recall_score, top_k_accuracy_score

from settee.evaluation.metrics import accuracy, aggregate_members, utility
from settee.evaluation.ranking import top_k_with_ties

MASTHOFF = np.array(
    [
        [10, 4, 3, 6, 10, 9, 6, 8, 10, 8],
        [1, 9, 8, 9, 7, 9, 6, 9, 3, 8],
        [10, 5, 2, 7, 9, 8, 5, 6, 7, 6],
    ],
    float,
)


def judged(scores, relevant, k, tiebreak=None):
    """One list for each row of `scores`, each judged by one member."""
    lists = top_k_with_ties(np.array(scores, float), k, tiebreak)
    cells = relevant[lists.row, lists.column, None]
    values = accuracy(lists, cells, relevant.sum(axis=1, keepdims=True))
    values["two"] = lists.at_least(cells, 2)
    return {name: value[:, 0] for name, value in values.items()}


def plain(order, relevant, k):
    places = [place for place, item in enumerate(order[:k], 1) if relevant[item]]
    ideal = sum(1 / np.log2(1 + place) for place in range(1, min(k, sum(relevant)) + 1))
    return {
        "ndcg": sum(1 / np.log2(1 + place) for place in places) / ideal,
        "precision": len(places) / k,
        "recall": len(places) / sum(relevant),
        "hit": bool(places),
        "mrr": 1 / places[0] if places else 0,
        "dfh": 1 / np.log2(1 + places[0]) if places else 0,
        "two": len(places) >= 2,
    }


ITEM = st.tuples(st.sampled_from([-np.inf, -1, 0, 0, 2]), st.integers(0, 1), st.booleans())


@given(
    st.lists(ITEM, min_size=1, max_size=6).filter(lambda i: any(x[2] for x in i)), st.integers(1, 7)
)
def test_ties_count_as_the_mean_over_every_order(items, k):
    scores, seconds, relevant = zip(*items, strict=True)
    orders = permutations(item for item, score in enumerate(scores) if score > -np.inf)
    each = [
        plain(sorted(order, key=lambda item: (-scores[item], -seconds[item])), relevant, k)
        for order in orders
    ]
    found = judged([scores], np.array([relevant]), k, np.array([seconds], float))
    for name, value in found.items():
        assert value[0] == pytest.approx(np.mean([one[name] for one in each]), abs=1e-12), name


def test_they_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, relevant = rng.random((50, 700)), rng.random((50, 700)) < 0.05
    found = judged(scores, relevant, 10)
    picked = scores >= np.sort(scores)[:, [-10]]
    assert found["ndcg"].mean() == pytest.approx(ndcg_score(relevant, scores, k=10))
    for name, theirs in (("precision", precision_score), ("recall", recall_score)):
        assert found[name].mean() == pytest.approx(theirs(relevant, picked, average="samples"))
    answers = rng.integers(700, size=50)
    hit = judged(scores, np.eye(700, dtype=bool)[answers], 100)["hit"].mean()
    assert hit == pytest.approx(top_k_accuracy_score(answers, scores, k=100, labels=range(700)))


def test_graded_ndcg_with_ties_agrees_with_scikit_learn():
    rng = np.random.default_rng(1)
    scores, gains = rng.integers(8, size=(2, 30, 40)).astype(float)
    lists = top_k_with_ties(scores, 7)
    found = utility(lists, gains[lists.row, lists.column, None], -np.sort(-gains)[:, None, :7])
    assert found["ndcg"].mean() == pytest.approx(ndcg_score(gains, scores, k=7))


def test_the_worked_example():
    scores = np.full((1, 10), -np.inf)
    scores[0, [4, 0, 8]] = 3, 2, 1  # E, A, I
    lists = top_k_with_ties(scores, 3)
    ratings = MASTHOFF.T[lists.column]
    members = accuracy(lists, ratings >= 9, (MASTHOFF >= 9).sum(axis=1)[None])
    members |= utility(lists, ratings, -np.sort(-MASTHOFF)[None, :, :3])
    group = aggregate_members(lambda _: members, lists)
    for name, each, (mean, lowest, minmax) in [
        ("recall", [0.75, 0, 1], (0.58333333, 0, 0)),
        ("dfh", [1, 0, 1], (0.66666667, 0, 0)),
        ("ndcg", [1, 0.47610568, 0.95583626], (0.81064731, 0.47610568, 0.47610568)),
        ("share", [1, 0.40740741, 0.96296296], (0.79012346, 0.40740741, 0.40740741)),
    ]:
        assert members[name][0] == pytest.approx(each)
        found = [group[name + end][0] for end in ("", "_min", "_minmax")]
        assert found == pytest.approx([mean, lowest, minmax])
    assert group["zrecall"] == pytest.approx([1 / 3])
    assert group["dfh_jain"] == pytest.approx([2 / 3])
    served = [lists.at_least(ratings >= 9, m).mean() for m in (1, 2, 3)]
    assert served == pytest.approx([2 / 3, 2 / 3, 1 / 3])


def test_a_member_with_nothing_to_find_is_skipped():
    lists = top_k_with_ties(np.array([[2.0, 1.0]]), 1)
    group = aggregate_members(
        lambda s: accuracy(s, np.array([[True, False]]), np.array([[1, 0]])), lists
    )
    assert (group["ndcg"], group["ndcg_min"], group["zrecall"]) == ([1], [1], [0])
    assert np.isnan(group["ndcg_minmax"]).all()


def test_scores_apart_by_rounding_error_tie():
    assert judged([[0.1 + 0.2, 0.3]], np.array([[True, False]]), 1)["hit"] == [0.5]
