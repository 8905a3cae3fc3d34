"""Predicts, from an item's vector, what is otherwise learned from its ratings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from settee.models.content.vectors import ItemVectors
from settee.models.linalg.sparse_ridge import solve_sparse_ridge
from settee.support.arrays import ALL, Columns, Floats, Ints, Sparse
from settee.support.stored import stored

_RIDGE = 1.5  # times the mean squared length of the inputs
_NUMBER_SCALE = 0.3  # of a z-score, against a field of terms, whose length is at most 1
_MOST_EXAMPLES = 20_000


@stored("content-regression")
@dataclass(frozen=True, eq=False)
class ContentRegression:
    """A ridge regression from item vectors onto several targets."""

    weights: Floats  # inputs x targets
    means: Floats

    @classmethod
    def fit(cls, vectors: ItemVectors, targets: Floats, examples: Ints, seed: int) -> Self:
        """`targets` has a row for every item, of which only the `examples` are read."""
        if len(examples) > _MOST_EXAMPLES:
            examples = np.sort(np.random.default_rng(seed).permutation(examples)[:_MOST_EXAMPLES])
        known = targets[examples].astype(np.float32)
        means = known.sum(axis=0) / max(len(examples), 1)
        inputs = _inputs(vectors, examples)
        ridge = _RIDGE * float(inputs.data @ inputs.data) / max(len(examples), 1)
        return cls(solve_sparse_ridge(inputs, known - means, ridge or 1), means)

    def predict(self, vectors: ItemVectors, items: Columns = ALL) -> Floats:
        count = vectors.terms.shape[1]
        predicted: Floats = vectors.take(items) @ self.weights[:count]
        predicted += _number_inputs(vectors, items) @ self.weights[count:] + self.means
        return predicted


def _inputs(vectors: ItemVectors, items: Ints) -> Sparse:
    from scipy.sparse import csr_array, hstack

    return hstack([vectors.terms[items], csr_array(_number_inputs(vectors, items))], format="csr")


def _number_inputs(vectors: ItemVectors, items: Columns) -> Floats:
    """The numbers, and whether each is known."""
    numbers = vectors.numbers[items]
    inputs: Floats = np.hstack([np.nan_to_num(numbers), ~np.isnan(numbers)])
    return _NUMBER_SCALE * inputs
