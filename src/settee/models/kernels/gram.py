"""Co-occurrence counts: the Gram matrix of a binary matrix."""

import numpy as np

from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel


@kernel(writes=("gram",))
def count_pairs(starts: Ints, columns: Ints, gram: Floats, first: int, last: int) -> None:
    """Add to the rows `first` to `last` of `gram`, up to the diagonal. Columns must be sorted."""
    for row in range(len(starts) - 1):
        begin, end = starts[row], starts[row + 1]
        low, high = begin, end
        while low < high:
            middle = (low + high) >> np.uint64(1)
            if columns[middle] < first:
                low = middle + np.uint64(1)
            else:
                high = middle
        while low < end and columns[low] < last:
            column = columns[low]
            low += np.uint64(1)
            for cell in range(begin, low):
                gram[column, columns[cell]] += np.float32(1)
