"""Conjugate gradients for the equations of `linalg/ridge.py`, a row at a time."""

from typing import Any

import numpy as np

from settee.models.kernels.simd import axpy, dot, load, store, zero
from settee.support.arrays import Floats, Ints
from settee.support.jit import kernel

_SOLVED = np.float32(1e-12)  # the squared error, relative to the squared solution
_NEGLIGIBLE = np.float32(1e-24)  # stops short of subnormal numbers, which are very slow


@kernel(writes=("solutions",))
def refine(
    starts: Ints,
    columns: Ints,
    weights: Floats,
    targets: Floats,
    ridges: Floats,
    offsets: Floats,
    vectors: Any,
    solutions: Any,
    steps: int,
) -> None:
    zeros = zero(vectors)
    for row in range(len(solutions)):
        first, last, ridge = starts[row], starts[row + 1], ridges[row]
        if first == last:
            store(solutions, row, zeros)
            continue
        solution = load(solutions, row)
        residual = axpy(-ridge, solution, zeros)
        for cell in range(first, last):
            vector = load(vectors, columns[cell])
            gap = targets[cell] - offsets[columns[cell]] - weights[cell] * dot(vector, solution)
            residual = axpy(gap, vector, residual)
        direction, error = residual, dot(residual, residual)
        for _ in range(steps):
            if error <= _SOLVED * ridge * ridge * dot(solution, solution) + _NEGLIGIBLE:
                break
            image = axpy(ridge, direction, zeros)
            for cell in range(first, last):
                vector = load(vectors, columns[cell])
                image = axpy(weights[cell] * dot(vector, direction), vector, image)
            length = error / dot(direction, image)
            solution = axpy(length, direction, solution)
            residual = axpy(-length, image, residual)
            earlier, error = error, dot(residual, residual)
            direction = axpy(error / earlier, direction, residual)
        store(solutions, row, solution)
