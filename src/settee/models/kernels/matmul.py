"""Sparse times dense, in column blocks that are narrow enough to stay in the cache."""

from typing import Any

import numpy as np

from settee.models.kernels.simd import add, axpy, load, prefetch, store, zero
from settee.support.arrays import Floats, Ints
from settee.support.jit import inline, kernel

_AHEAD, _LINE = 8, 16  # rows, and numbers in a cache line
_MOST_IN_BYTE = np.uint64(255)


@kernel(writes=("products",))
def multiply(starts: Ints, columns: Ints, values: Floats, block: Any, products: Any) -> None:
    """`products += rows @ block`"""
    _multiply(starts, columns, values, block, products)


@kernel(writes=("products",))
def multiply_binary(starts: Ints, columns: Ints, block: Any, products: Any) -> None:
    """`products += rows @ block`, for binary matrices, summed in bytes to fill the registers."""
    for row in range(len(starts) - 1):
        first, end = starts[row], starts[row + 1]
        while first < end:
            last, counts = min(first + _MOST_IN_BYTE, end), zero(block)
            for cell in range(first, last):
                counts = add(load(block, columns[cell]), counts)
            store(products, row, add(counts, load(products, row)))
            first = last


@kernel(writes=("block", "sums", "product"))
def multiply_wide(
    starts: Ints, columns: Ints, values: Floats, matrix: Floats, block: Any, sums: Any, product: Any
) -> None:
    """`product = rows @ matrix`, a strip at a time. `block` and `sums` are scratch space."""
    width, lanes = matrix.shape[1], block["lanes"].shape[1]
    cells = matrix.reshape(-1)
    for first in range(0, width, lanes):
        count = min(lanes, width - first)
        for row in range(len(matrix)):
            for lane in range(0, lanes + 1, _LINE):  # hardware prefetch misses these strides
                prefetch(cells, np.uint64((row + _AHEAD) * width + first + lane))
            _copy(matrix[row, first:], block[row].lanes, count)
        sums["lanes"][:] = 0
        _multiply(starts, columns, values, block, sums)
        for row in range(len(product)):
            _copy(sums[row].lanes, product[row, first:], count)


@inline
def _multiply(starts: Ints, columns: Ints, values: Floats, block: Any, products: Any) -> None:
    for row in range(len(starts) - 1):
        total = load(products, row)
        for cell in range(starts[row], starts[row + 1]):
            total = axpy(values[cell], load(block, columns[cell]), total)
        store(products, row, total)


@inline
def _copy(source: Floats, target: Floats, count: int) -> None:
    for place in range(np.uint64(count)):
        target[place] = source[place]
