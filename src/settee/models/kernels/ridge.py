"""Conjugate gradients for the equations of `ridge.py`, a row at a time."""

from typing import Any

import numpy as np

from settee.models.kernels.simd import axpy, dot, load, store, zero
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel

_SOLVED = np.float32(1e-12)  # the squared error, as a share of the squared answer
_NEGLIGIBLE = np.float32(1e-24)  # stops short of subnormal numbers, which are very slow


@kernel(writes=("answers",))
def refine(
    starts: Ints,
    columns: Ints,
    weights: Floats,
    targets: Floats,
    ridges: Floats,
    offsets: Floats,
    vectors: Any,
    answers: Any,
    steps: int,
) -> None:
    nothing = zero(vectors)
    for row in range(len(answers)):
        first, last, ridge = starts[row], starts[row + 1], ridges[row]
        if first == last:
            store(answers, row, nothing)
            continue
        answer = load(answers, row)
        residual = axpy(-ridge, answer, nothing)
        for cell in range(first, last):
            vector = load(vectors, columns[cell])
            pull = targets[cell] - offsets[columns[cell]] - weights[cell] * dot(vector, answer)
            residual = axpy(pull, vector, residual)
        direction, error = residual, dot(residual, residual)
        for _ in range(steps):
            if error <= _SOLVED * ridge * ridge * dot(answer, answer) + _NEGLIGIBLE:
                break
            image = axpy(ridge, direction, nothing)
            for cell in range(first, last):
                vector = load(vectors, columns[cell])
                image = axpy(weights[cell] * dot(vector, direction), vector, image)
            length = error / dot(direction, image)
            answer = axpy(length, direction, answer)
            residual = axpy(-length, image, residual)
            earlier, error = error, dot(residual, residual)
            direction = axpy(error / earlier, direction, residual)
        store(answers, row, answer)
