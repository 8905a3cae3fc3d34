"""Array type aliases, and index arithmetic for CSR-style arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # scipy.sparse.csr_array, which ships no types

# Some items by number, or all of them. Indexing with ALL copies nothing.
Columns: TypeAlias = Ints | slice
ALL = slice(None)


def column_count(columns: Columns, width: int) -> int:
    return len(range(width)[columns]) if isinstance(columns, slice) else len(columns)


def offsets(lengths: Ints) -> Ints:
    """Cumulative sums that start at 0: the `indptr` of rows with these lengths."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def matches(ascending: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """An inner join: every pair of indices, into `keys` and `ascending`, with equal values.

    >>> matches(np.array([2, 5, 5]), np.array([5, 3, 2]))
    (array([0, 0, 2]), array([1, 2, 0]))
    """
    keys = keys.astype(ascending.dtype)  # else numpy converts the long one
    first = np.searchsorted(ascending, keys)
    lengths = np.searchsorted(ascending, keys, "right") - first
    return np.repeat(np.arange(len(keys)), lengths), spans(first, lengths)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate the ranges that have these starts and lengths.

    >>> spans(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    ends = offsets(lengths)
    return np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])
