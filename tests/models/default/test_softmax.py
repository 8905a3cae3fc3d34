import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from settee.models.default.sampling import sample_candidates
from settee.models.default.softmax import Choices, fit_utility, ridges


def occasions(count, width, rng, score=lambda x: x[0] - 0.5 * x[1] + 0.4 * x[0] * x[2]):
    signals = rng.normal(1, [[[1.0]], [[2.0]], [[1.5]]], (3, count, width)).astype(np.float32)
    chosen = np.eye(width, dtype=np.float32)[
        (score(signals) + rng.gumbel(size=(count, width))).argmax(1)
    ]
    return Choices(signals, chosen, np.zeros((count, width), np.float32))


def terms(signals):
    """Occasions x candidates x the standardised signals and their products."""
    flat = signals.reshape(len(signals), -1).T.astype(float)
    standard = (flat - flat.mean(0)) / flat.std(0)
    return (
        PolynomialFeatures(include_bias=False)
        .fit_transform(standard)
        .reshape(*signals.shape[1:], -1)
    )


def test_agrees_with_a_general_optimiser():
    rng = np.random.default_rng(0)
    block, prior = occasions(400, 6, rng), np.array([0.5, 0.2, 0])
    block.offsets[:] = rng.random(block.offsets.shape)
    design = terms(block.features)
    start = np.append(prior * block.features.std(axis=(1, 2)), np.zeros(6))

    def loss(weights):
        scores = design @ weights
        misfit = logsumexp(scores + block.offsets, axis=1) - (scores * block.chosen).sum(1)
        return misfit.mean() + ridges(3, 400) @ (weights - start) ** 2 / 2

    expected = softmax(design @ minimize(loss, start).x, axis=1)
    found = softmax(fit_utility([block], prior)(block.features.copy()), axis=1)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_choice_between_two_is_logistic_regression():
    block = occasions(3000, 2, np.random.default_rng(1))
    gaps = np.diff(terms(block.features), axis=1)[:, 0] / np.sqrt(ridges(3, 3000))
    peer = LogisticRegression(C=1 / 3000, fit_intercept=False, tol=1e-8).fit(
        gaps, block.chosen[:, 1]
    )
    found = softmax(fit_utility([block], np.zeros(3))(block.features.copy()), axis=1)
    np.testing.assert_allclose(found, peer.predict_proba(gaps), atol=3e-3)


def test_recovers_planted_weights_from_blocks_of_different_widths():
    rng = np.random.default_rng(2)
    utility = fit_utility([occasions(6000, 8, rng), occasions(6000, 5, rng)], np.zeros(3))
    np.testing.assert_allclose(utility.linear, [1, -0.5, 0], atol=0.1)
    np.testing.assert_allclose(utility.quadratic, [[0, 0, 0.4], [0, 0, 0], [0, 0, 0]], atol=0.05)


def test_few_choices_stay_near_the_prior_and_many_overrule_it():
    rng, prior = np.random.default_rng(3), np.array([-1.0, 0, 0])
    few, many = (occasions(count, 5, rng, lambda x: x[0]) for count in (2, 2000))
    assert fit_utility([], prior).linear.tolist() == prior.tolist()
    assert fit_utility([few], prior).linear[0] < -0.5
    assert fit_utility([many], prior).linear[0] > 0.8


def test_a_signal_that_never_varied_keeps_its_prior_weight():
    block = occasions(500, 4, np.random.default_rng(4))
    block.features[1] = 0
    utility = fit_utility([block], np.array([0, 0.7, 0]))
    scores = utility(np.array([[1, 1], [0, 10], [1, 1]], np.float32))
    assert scores[1] - scores[0] == pytest.approx(7, abs=1e-3)


def test_padding_changes_nothing():
    block = occasions(200, 4, np.random.default_rng(5))
    padded = Choices(
        np.pad(block.features, ((0, 0), (0, 0), (0, 2)), constant_values=9),
        np.pad(block.chosen, ((0, 0), (0, 2))),
        np.pad(block.offsets, ((0, 0), (0, 2)), constant_values=-np.inf),
    )
    plain, other = (fit_utility([b], np.zeros(3))(block.features.copy()) for b in (block, padded))
    np.testing.assert_allclose(log_softmax(other, axis=1), log_softmax(plain, axis=1), atol=1e-3)


def test_sampled_candidates_stand_for_the_whole_catalogue():
    rng = np.random.default_rng(6)
    guesses = np.tile(rng.normal(0, 2, 2000).astype(np.float32), (300, 1))
    guesses[:, :100] = -np.inf
    numbers = np.broadcast_to(np.arange(2000, dtype=np.float32), (1, 300, 2000))
    block = sample_candidates(numbers, np.arange(300), np.full(300, 777), guesses, rng)
    assert block.features[0][block.chosen > 0].tolist() == [777] * 300
    assert block.features.min() >= 100
    assert np.exp(block.offsets).sum(axis=1).mean() == pytest.approx(1900, rel=0.03)
