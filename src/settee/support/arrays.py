"""Names for the arrays that the layers hand to each other."""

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
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def matches(ascending: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Every pair of a place in `keys` and a place in `ascending` that hold the same value.

    >>> matches(np.array([2, 5, 5]), np.array([5, 3, 2]))
    (array([0, 0, 2]), array([1, 2, 0]))
    """
    keys = keys.astype(ascending.dtype)  # else numpy converts the long one
    first = np.searchsorted(ascending, keys)
    lengths = np.searchsorted(ascending, keys, "right") - first
    return np.repeat(np.arange(len(keys)), lengths), spans(first, lengths)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Several ranges, end to end.

    >>> spans(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    ends = offsets(lengths)
    return np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])
