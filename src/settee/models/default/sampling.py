"""Samples the candidates that each training choice is compared with."""

import numpy as np

from settee.models.default.softmax import Choices
from settee.support.arrays import Floats, Ints

_CANDIDATES = 160


def sample_candidates(
    values: Floats, choosers: Ints, items: Ints, guesses: Floats, rng: np.random.Generator
) -> Choices:
    """The chosen items, and a sample of the others that favours the likely ones.

    This is priority sampling: a candidate stands for the inverse of its chance of being drawn, so
    sums over the sample are unbiased.
    """
    counts = np.zeros(guesses.shape, np.float32)
    np.add.at(counts, (choosers, items), 1)
    sizes = np.exp(0.7 * (guesses - guesses.max(axis=1, keepdims=True)))
    priorities = sizes / (1 - rng.random(sizes.shape, np.float32))
    priorities[choosers, items] = sizes[choosers, items] = np.finfo(np.float32).max
    if sizes.shape[1] > _CANDIDATES:
        order = np.argpartition(-priorities, _CANDIDATES, axis=1)
        drawn, edge = order[:, :_CANDIDATES], order[:, _CANDIDATES, None]
        bar = np.take_along_axis(priorities, edge, 1)
    else:
        drawn, bar = np.indices(sizes.shape)[1], np.zeros((1, 1), np.float32)
    rows = np.arange(len(drawn))[:, None]
    sizes, counts = sizes[rows, drawn], counts[rows, drawn]
    offsets = np.full(sizes.shape, -np.inf, np.float32)
    offsets[sizes > 0] = np.log(np.maximum(sizes, bar)[sizes > 0] / sizes[sizes > 0])
    # A chooser's many choices count for less each, so that the light ones are served too.
    return Choices(
        values[:, rows, drawn], counts / np.sqrt(counts.sum(axis=1, keepdims=True)), offsets
    )
