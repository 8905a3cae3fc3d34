"""Predictions from a ranked list of neighbours."""

import numpy as np

from settee.models.kernels.simd import prefetch
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel

_ONE, _AHEAD = np.uint64(1), 4


@kernel(writes=("tallies", "sums", "weights"))
def poll(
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
    """Add up each column's first `k` neighbours: their deviations, and their similarities.

    Columns run from rare to popular, so the full ones drop off the end of every row.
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
                say = similarity * np.float32(tallies[column] < k)
                tallies[column] += 1
                total[column] += say * deviations[cell]
                weight[column] += say
            while open_below and tallies[open_below - _ONE] >= k:
                open_below -= _ONE
