"""Each intrinsic against numpy. One kernel runs them all, so that it is compiled once a type."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from settee.models.kernels.simd import add, axpy, dot, load, prefetch, store, zero
from settee.models.linalg.layout import as_vectors


@numba.njit
def use_all(a, rows, out, cells):
    x, y = load(rows, 0), load(rows, 2)
    prefetch(cells, np.uint64(0))
    prefetch(cells, np.uint64(1 << 40))  # far beyond the end
    store(out, 0, zero(rows))
    store(out, 1, y)
    store(out, 2, axpy(a, x, y))
    return dot(x, y)


@pytest.fixture(scope="module", params=[(np.float32, 96), (np.float64, 32), (np.float32, 5)])
def ran(request):
    dtype, width = request.param
    # Skipping one number misaligns the rows, as the rows of a slice or a saved model may be.
    cells = np.random.default_rng(0).standard_normal(3 * width + 1).astype(dtype)
    rows, out = cells[1:].reshape(3, width), np.full((4, width), 7, dtype)
    before = rows.copy()
    product = use_all(dtype(-1.5), as_vectors(rows), as_vectors(out), cells)
    return before, rows, out, product


def test_zero(ran):
    _, _, out, _ = ran
    assert_array_equal(out[0], 0)


def test_load_and_store_copy_one_row_and_touch_no_other(ran):
    _, rows, out, _ = ran
    assert_array_equal(out[1], rows[2])
    assert_array_equal(out[3], 7)


def test_axpy(ran):
    _, rows, out, _ = ran
    assert_allclose(out[2], -1.5 * rows[0] + rows[2], atol=8 * np.finfo(rows.dtype).eps)


def test_dot(ran):
    _, rows, _, product = ran
    assert_allclose(product, rows[0] @ rows[2], atol=100 * np.finfo(rows.dtype).eps)


def test_add_wraps_in_bytes_and_widens_to_floats():
    @numba.njit
    def add_both(counts, floats):
        store(floats, 0, add(load(counts, 0), load(floats, 0)))
        store(counts, 1, add(load(counts, 0), load(counts, 1)))

    counts = np.arange(256, dtype=np.uint8).reshape(2, 128)[::-1].copy()
    floats, expected = np.full((1, 128), 0.5, np.float32), counts[0] + counts[1]
    add_both(as_vectors(counts), as_vectors(floats))
    assert_array_equal(floats[0], counts[0] + 0.5)
    assert_array_equal(counts[1], expected)


def test_prefetch_changes_nothing(ran):
    before, rows, _, _ = ran
    assert_array_equal(rows, before)
