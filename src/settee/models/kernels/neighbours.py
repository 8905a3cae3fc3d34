"""Top-k similarity search: by an inverted index, or from a blocked matrix product.

Sums are in double precision and rounded at the end, so that equal similarities come out equal. A
neighbour is one key: the similarity's single-precision bits, then the complement of its number.
The largest key is then the most similar neighbour, and the first of equals. Each query's row of
`found` is cut back to its best k whenever it fills, and at the end.
"""

from typing import Any

import numpy as np

from settee.models.kernels.simd import prefetch
from settee.support.arrays import Floats, Ints
from settee.support.jit import inline, kernel

_ONE, _AHEAD, _HALF = np.uint64(1), np.uint64(4), np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inline
def _key(similarity: float, other: int) -> Any:
    return np.uint64(np.float32(similarity).view(np.uint32)) << _HALF | np.uint64(
        0xFFFFFFFF - other
    )


@inline
def _keep_best(keys: Ints, count: Any, k: Any) -> Any:
    """Move the `k` largest of `count` keys to the front, by quickselect; give the least of them."""
    low, high = np.uint64(0), count
    while True:
        middle, last = (low + high) >> _ONE, high - _ONE
        pivot, keys[middle] = keys[middle], keys[last]
        edge = low
        for place in range(low, last):  # with no branch to mispredict
            key = keys[place]
            keys[place] = keys[edge]
            keys[edge] = key
            edge += np.uint64(key > pivot)
        keys[last] = keys[edge]
        keys[edge] = pivot
        if edge + _ONE == k:
            return pivot
        low, high = (edge + _ONE, high) if edge < k else (low, edge)


@inline
def _pearson(products: float, my_squares: float, their_squares: float, common: float) -> float:
    return products / np.sqrt(my_squares * their_squares) if common >= 2 and products > 0 else 0.0


@kernel(writes=("sums", "touched", "found", "counts"))
def search_index(
    starts: Ints,
    columns: Ints,
    values: Floats,
    column_starts: Ints,
    others: Ints,
    their_values: Floats,
    sums: Floats,
    touched: Ints,
    own: Ints,
    least: float,
    k: Any,
    found: Ints,
    counts: Ints,
) -> None:
    """For sparse data: follow each of a query's columns to the rows that share it."""
    pearson, dots = len(sums) > 1, sums[0]
    for query in range(len(found)):
        reached = np.uint64(0)
        for cell in range(starts[query], starts[query + 1]):
            if cell + _AHEAD < len(columns):
                prefetch(others, column_starts[columns[cell + _AHEAD]])
                prefetch(their_values, column_starts[columns[cell + _AHEAD]])
            mine, column = values[cell], columns[cell]
            for link in range(column_starts[column], column_starts[column + _ONE]):
                other, theirs = others[link], their_values[link]
                touched[reached] = other
                reached += np.uint64(dots[other] == 0)  # a repeat is harmless: it finds zeros
                dots[other] += mine * theirs
                if pearson:
                    sums[1, other] += mine * mine
                    sums[2, other] += theirs * theirs
                    sums[3, other] += 1
        keys, count, floor, myself = found[query], np.uint64(0), np.uint64(0), own[query]
        for place in range(reached):
            other = touched[place]
            similarity, dots[other] = dots[other], 0
            if pearson:
                similarity = _pearson(similarity, sums[1, other], sums[2, other], sums[3, other])
                sums[1, other] = sums[2, other] = sums[3, other] = 0
            keys[count] = key = _key(similarity, other)
            count += np.uint64((similarity >= least) & (key > floor) & (other != myself))
            if count == len(keys):
                floor, count = _keep_best(keys, count, k), k
        keys[count], counts[query] = 0, count
        if count > k:
            _keep_best(keys, count, k)


@kernel(writes=("floors", "found", "counts"))
def search_block(
    sums: Floats, floors: Floats, own: Ints, k: Any, found: Ints, counts: Ints
) -> None:
    """For denser data: select from products with every row, which hold a query in each lane."""
    pearson, dots = len(sums) > 1, sums[0]
    for other in range(len(dots)):
        for lane in range(len(found)):
            similarity: float = np.float64(dots[other, lane])
            if pearson:
                mine, theirs = sums[1, other, lane], sums[2, other, lane]
                similarity = _pearson(similarity, mine, theirs, sums[3, other, lane])
            if similarity >= floors[lane] and other != own[lane]:
                found[lane, counts[lane]] = _key(similarity, other)
                counts[lane] += _ONE
                if counts[lane] == found.shape[1]:
                    least, counts[lane] = _keep_best(found[lane], counts[lane], k), k
                    floors[lane] = np.uint32(least >> _HALF).view(np.float32)
    for lane in range(len(found)):
        if counts[lane] > k:
            _keep_best(found[lane], counts[lane], k)


@kernel(writes=("counts",))
def count_keys(keys: Ints, counts: Ints) -> None:
    """Add up how many of the `keys` name each neighbour."""
    for key in keys:
        if key:
            counts[~key & _LOW_HALF] += 1


@kernel(writes=("places", "queries", "similarities"))
def scatter_keys(keys: Ints, first: int, places: Ints, queries: Ints, similarities: Floats) -> None:
    """Write each key's query and similarity at its neighbour's next place, as in a transpose.

    `keys` has a row for each query from `first` on.
    """
    for row in range(len(keys)):
        for key in keys[row]:
            if key:
                other = ~key & _LOW_HALF
                place = places[other]
                queries[place] = first + row
                similarities[place] = np.uint32(key >> _HALF).view(np.float32)
                places[other] = place + _ONE
