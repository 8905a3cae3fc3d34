import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import random_array

from settee.models import EASE, ease
from settee.models.linalg.inverse import invert
from settee.models.linalg.matmul import sparse_matmul
from tests.models import reference
from tests.models.samples import datasets, dense, guest, patched_once


@pytest.mark.parametrize("worth_compiling", [0, 10**9])
@patched_once
@given(datasets(), st.sampled_from([0.5, 10, 250]))
def test_ease_is_a_regression_for_each_item(monkeypatch, worth_compiling, data, regularization):
    monkeypatch.setattr(ease, "_WORTH_COMPILING", worth_compiling)
    scores = EASE(regularization).fit(data).score(data.profiles)
    chosen = dense(data.profiles, 1)
    assert_allclose(scores, chosen @ reference.ease_weights(chosen, regularization), atol=1e-5)


@pytest.mark.parametrize("shape", [(900, 700), (300, 800)])
def test_weights_across_several_tiles_solve_the_normal_equations(shape):
    chosen = random_array(shape, density=0.1, format="csr", rng=0).astype(bool).astype(np.float32)
    gram = (chosen.T @ chosen).toarray().astype(float)
    weights = ease.ease_weights(chosen, 20)
    gradient = (gram + 20 * np.eye(len(gram))) @ weights - gram
    np.fill_diagonal(gradient, 0)
    assert abs(gradient).max() < 1e-3
    assert not weights.diagonal().any()


def test_a_limit_on_items_keeps_the_most_popular(films):
    chosen = dense(films.profiles, 1)
    kept = np.sort(np.argsort(-chosen.sum(axis=0), kind="stable")[:30])
    plain = np.zeros_like(chosen)
    plain[:, kept] = chosen[:, kept] @ reference.ease_weights(chosen[:, kept], 250)
    plain[~chosen[:, kept].any(axis=1)] = chosen.mean(axis=0)
    scorer = EASE(items=30).fit(films)
    assert_allclose(scorer.score(films.profiles), plain, atol=1e-5)
    rarest = guest({chosen.sum(axis=0).argmin(): 5}, len(films.items))
    assert_allclose(scorer.score(rarest)[0], chosen.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("size", [0, 1, 256, 257, 1100])
def test_invert_reads_the_lower_triangle_and_agrees_with_lapack(size):
    root = np.random.default_rng(0).normal(size=(size, size))
    matrix = root @ root.T / max(size, 1) + np.eye(size)
    inverse = np.tril(matrix).astype(np.float32)
    invert(inverse)
    assert_allclose(inverse, np.linalg.inv(matrix), atol=1e-5)


@pytest.mark.parametrize(("height", "density"), [(0, 0.1), (3, 0.02), (200, 0.01), (200, 0.5)])
@pytest.mark.parametrize("columns", [slice(None), np.array([7, 2]), np.arange(90)[::-1]])
def test_every_way_to_a_product_gives_the_product(height, density, columns, monkeypatch):
    monkeypatch.setattr("settee.models.linalg.matmul._WORTH_COMPILING", 0)
    rows = random_array((height, 80), density=density, format="csr", dtype=np.float32, rng=0)
    matrix = np.random.default_rng(0).random((80, 150), np.float32)
    assert_allclose(
        sparse_matmul(rows, matrix, columns), (rows.toarray() @ matrix)[:, columns], rtol=1e-5
    )
