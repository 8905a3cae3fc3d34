"""Memory layouts for the kernels, and small row and column operations."""

from functools import cache
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from settee.support.arrays import Columns, Floats, Ints, Sparse

T = TypeVar("T", bound=np.generic)

_CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Floats:
    """Zeros that start on a cache line: a load across two lines costs double."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def as_vectors(matrix: Floats) -> NDArray[Any]:
    """View each row as one record, which makes the width a compile-time constant for numba."""
    return matrix.view(_row_type(matrix.dtype, matrix.shape[1]))[:, 0]


def unsigned_indices(matrix: Sparse) -> tuple[Ints, Ints]:
    """A CSR matrix's `indptr` and `indices`, unsigned so that numba skips wraparound checks."""
    columns = matrix.indices.astype(np.int32, copy=False)
    return matrix.indptr.astype(np.uint64), columns.view(np.uint32)


def take_columns(scores: Floats, columns: Columns) -> Floats:
    """`scores[:, columns]`, in row-major order, which fancy indexing would not keep."""
    return scores[:, columns] if isinstance(columns, slice) else scores.take(columns, axis=1)


def item_rows(table: Floats, items: Columns) -> Floats:
    """`table[items]`, in half the time of fancy indexing."""
    return table[items] if isinstance(items, slice) else table.take(items, axis=0)


def row_sums(starts: Ints, values: NDArray[T]) -> NDArray[T]:
    """Sum `values`, which has one number for each cell of a CSR matrix, by row."""
    filled = np.diff(starts) > 0
    sums = np.zeros(len(filled), values.dtype)
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums


@cache
def _row_type(dtype: np.dtype[Any], width: int) -> np.dtype[Any]:
    return np.dtype([("lanes", dtype, (width,))])
