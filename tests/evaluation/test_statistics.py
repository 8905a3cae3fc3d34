import numpy as np
import polars as pl
import pytest
from scipy import stats

from settee.evaluation.findings import Metric
from settee.evaluation.statistics import GroupSample, compare

SCORE = Metric("score", "Score", "")


def sample(members=None, weight=1, **scores):
    frames = (
        pl.DataFrame(
            {
                "contender": name,
                "group": np.arange(len(own)).astype(str),
                "score": own,
                "weight": weight,
            }
        )
        for name, own in scores.items()
    )
    return GroupSample(pl.concat(frames), members)


def test_intervals_and_paired_tests_agree_with_scipy():
    a, b = np.random.default_rng(0).random((2, 25))
    both = sample(a=a, b=b)
    assert both.means(SCORE)[0][1:3] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    test = stats.ttest_rel(b, a)
    expected = ("b", (b - a).mean(), *test.confidence_interval(), test.pvalue)
    assert compare(both, SCORE, "a").row(0) == pytest.approx(expected)


def test_holms_correction():
    rng = np.random.default_rng(3)
    base = rng.random(30)
    others = {
        f"c{n}": base + rng.normal(gap, 0.2, 30) for n, gap in enumerate([0.08, 0.2, 0, 0.07])
    }
    raw = np.array([stats.ttest_rel(own, base).pvalue for own in others.values()])
    order = np.argsort(raw)
    expected = np.maximum.accumulate(raw[order] * [4, 3, 2, 1]).clip(max=1)
    found = compare(sample(base=base, **others), SCORE, "base")["p"].to_numpy()
    assert found[order] == pytest.approx(expected)


def test_weights_pool_the_rows_behind_each_group():
    found = sample(weight=[1, 3, 9], a=[1.0, 0.0, None]).means(
        Metric("score", "", "", weight="weight")
    )
    assert found[0].value == 0.25


def test_equal_contenders_and_lone_groups():
    assert compare(sample(a=[0.1, 0.7], b=[0.1, 0.7]), SCORE, "a").row(0) == ("b", 0, 0, 0, 1)
    assert compare(sample(a=[0.1], b=[0.3]), SCORE, "a")["p"].to_list() == [None]


def test_intervals_hold_when_groups_share_people():
    rng = np.random.default_rng(0)
    seats = np.array([rng.choice(150, 3, replace=False) for _ in range(400)])
    members = {str(group): list(map(str, people)) for group, people in enumerate(seats)}

    def coverage(members):
        draws = (rng.normal(size=150)[seats].mean(axis=1) for _ in range(200))
        estimates = sample(members, **{str(n): own for n, own in enumerate(draws)}).means(SCORE)
        return np.mean([low < 0 < high for _, low, high, _ in estimates])

    assert coverage(None) < 0.7
    assert 0.9 < coverage(members) < 0.99
