"""Two ways to the same similarities, each keeping only the best k of a row as it goes.

Sums are in double precision and rounded at the end, so that equal similarities come out equal. A
neighbour is one key: the similarity's single-precision bits, then the complement of its number.
The largest key is then the most similar neighbour, and the first of equals.
"""

import numpy as np

from settee.models.neighbours import ROUNDING
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel, step

_ONE, _HALF = np.uint64(1), np.uint64(32)


@step
def _offer(heap: Ints, count: int, similarity: float, other: int) -> int:
    """Add to a min-heap of keys that fills from the back, and give its new count."""
    key = np.uint64(np.float32(similarity).view(np.uint32)) << _HALF | np.uint64(0xFFFFFFFF - other)
    if key <= heap[0]:
        return count
    size, has_room = np.uint64(len(heap)), count < len(heap)
    place = np.uint64(len(heap) - 1 - count if has_room else 0)
    while place + place + _ONE < size:
        left = place + place + _ONE
        child = left + np.uint64(left + _ONE < size and heap[left + _ONE] < heap[left])
        if heap[child] >= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key
    return count + has_room


@step
def _floor(heap: Ints) -> float:
    """No similarity below this can enter the heap, even once rounded."""
    least = np.uint32(heap[0] >> _HALF).view(np.float32)
    return least * (1 - ROUNDING) if least else ROUNDING


@step
def _pearson(products: float, my_squares: float, their_squares: float, common: float) -> float:
    return products / np.sqrt(my_squares * their_squares) if common >= 2 and products > 0 else 0.0


@kernel(writes=("sums", "touched", "heaps", "counts"))
def search_index(
    starts: Ints,
    columns: Ints,
    values: Floats,
    column_starts: Ints,
    others: Ints,
    their_values: Floats,
    own: Ints,
    sums: Floats,
    touched: Ints,
    heaps: Ints,
    counts: Ints,
) -> None:
    """For sparse data: follow each of a query's columns to the rows that share it."""
    pearson, dots = len(sums) > 1, sums[0]
    for query in range(len(heaps)):
        met = np.uint64(0)
        for cell in range(starts[query], starts[query + 1]):
            mine, column = values[cell], columns[cell]
            for link in range(column_starts[column], column_starts[column + _ONE]):
                other, theirs = others[link], their_values[link]
                touched[met] = other
                met += np.uint64(dots[other] == 0)  # a repeat is harmless: it finds zeros
                dots[other] += mine * theirs
                if pearson:
                    sums[1, other] += mine * mine
                    sums[2, other] += theirs * theirs
                    sums[3, other] += 1
        heap, count, floor = heaps[query], np.int64(0), ROUNDING
        for place in range(met):
            other = touched[place]
            similarity, dots[other] = dots[other], 0
            if pearson:
                similarity = _pearson(similarity, sums[1, other], sums[2, other], sums[3, other])
                sums[1, other] = sums[2, other] = sums[3, other] = 0
            if similarity >= floor and other != own[query]:
                count = _offer(heap, count, similarity, np.int64(other))
                floor = _floor(heap)
        counts[query] = count


@kernel(writes=("heaps", "counts"))
def search_block(sums: Floats, own: Ints, floors: Floats, heaps: Ints, counts: Ints) -> None:
    """For denser data: sums with every row, a query in each lane. Pearson has four of them."""
    pearson, dots = len(sums) > 1, sums[0]
    for other in range(len(dots)):
        for lane in range(len(heaps)):
            similarity = np.float64(dots[other, lane])
            if pearson:
                mine, theirs, common = (
                    sums[1, other, lane],
                    sums[2, other, lane],
                    sums[3, other, lane],
                )
                similarity = _pearson(similarity, mine, theirs, common)
            if similarity >= floors[lane] and other != own[lane]:
                counts[lane] = _offer(heaps[lane], counts[lane], similarity, other)
