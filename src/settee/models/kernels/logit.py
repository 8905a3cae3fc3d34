"""The gradient of a conditional logit whose utilities are dot products."""

import numpy as np

from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel


@kernel(writes=("by_chooser", "by_item"))
def add_gradients(
    who: Ints,
    options: Ints,
    choosers: Floats,
    items: Floats,
    by_chooser: Floats,
    by_item: Floats,
    first: int,
    step: int,
) -> None:
    """Add the log-likelihood's gradient over every `step`th choice from `first` on.

    A row of `options` is the item that was chosen and then its rivals, with -1 for none.
    """
    odds = np.empty(options.shape[1], np.float32)
    for choice in range(first, len(who), step):
        chooser, total = who[choice], np.float32(0)
        for slot in range(len(odds)):
            item = options[choice, slot]
            if item >= 0:
                utility = np.float32(0)
                for k in range(items.shape[1]):
                    utility += choosers[chooser, k] * items[item, k]
                odds[slot] = np.exp(min(max(utility, np.float32(-40)), np.float32(40)))
                total += odds[slot]
        for slot in range(len(odds)):
            item = options[choice, slot]
            if item >= 0:
                error = np.float32(slot == 0) - odds[slot] / total
                for k in range(items.shape[1]):
                    by_chooser[chooser, k] += error * items[item, k]
                for k in range(items.shape[1]):
                    by_item[item, k] += error * choosers[chooser, k]
