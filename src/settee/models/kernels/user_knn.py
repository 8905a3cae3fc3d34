"""The sums behind user-kNN's predictions, from ranked lists of neighbours."""

import numpy as np

from settee.models.kernels.simd import prefetch
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel

_ONE, _AHEAD = np.uint64(1), 4


@kernel(writes=("tallies", "sums", "weights"))
def sum_neighbours(
    starts: Ints,
    columns: Ints,
    deviations: Floats,
    neighbours: Ints,
    similarities: Floats,
    k: int,
    tallies: Ints,
    sums: Floats,
    weights: Floats,
) -> None:
    """Sum the weighted deviations and the similarities of each column's first `k` neighbours.

    Columns are sorted from rare to popular, so a row's loop stops at those that have k already.
    """
    for query in range(len(neighbours)):
        total, weight, open_below = sums[query], weights[query], np.uint64(len(tallies))
        for column in range(len(tallies)):
            tallies[column] = 0
        for rank in range(neighbours.shape[1]):
            other, similarity = neighbours[query, rank], similarities[query, rank]
            if similarity == 0:
                break
            if rank + _AHEAD < neighbours.shape[1] and similarities[query, rank + _AHEAD]:
                coming = starts[neighbours[query, rank + _AHEAD]]
                prefetch(columns, coming)
                prefetch(deviations, coming)
            for cell in range(starts[other], starts[other + _ONE]):
                column = columns[cell]
                if column >= open_below:
                    break
                vote = similarity * np.float32(tallies[column] < k)
                tallies[column] += 1
                total[column] += vote * deviations[cell]
                weight[column] += vote
            while open_below and tallies[open_below - _ONE] >= k:
                open_below -= _ONE
