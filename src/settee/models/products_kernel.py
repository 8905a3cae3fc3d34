"""Sparse rows times a narrow dense block, which stays in the cache while they stream past."""

from typing import Any

from settee.models.simd import axpy, load, store
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel


@kernel(writes=("products",))
def multiply(starts: Ints, columns: Ints, values: Floats, block: Any, products: Any) -> None:
    """`products += rows @ block`"""
    for row in range(len(starts) - 1):
        total = load(products, row)
        for cell in range(starts[row], starts[row + 1]):
            total = axpy(values[cell], load(block, columns[cell]), total)
        store(products, row, total)
