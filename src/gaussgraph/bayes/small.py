"""Kernels on the leading k × k corner of small work arrays."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.runtime.compiled import kernel


@kernel(borrows=True)
def factor_corner(matrix: Floats, k: int) -> None:
    """Overwrite the lower triangle with its Cholesky factor."""
    for a in range(k):
        for b in range(a + 1):
            value = matrix[a, b]
            for c in range(b):
                value -= matrix[a, c] * matrix[b, c]
            matrix[a, b] = np.sqrt(value) if a == b else value / matrix[b, b]


@kernel(borrows=True)
def invert_triangle(lower: Floats, k: int) -> None:
    """Overwrite a lower triangle with its inverse."""
    for a in range(k):
        lower[a, a] = 1 / lower[a, a]
        for b in range(a):
            value = 0.0
            for c in range(b, a):
                value -= lower[a, c] * lower[c, b]
            lower[a, b] = value * lower[a, a]


@kernel(borrows=True)
def triangle_gram(lower: Floats, k: int, out: Floats) -> None:
    """Write all of LᵀL, for a lower triangle L."""
    for a in range(k):
        for b in range(a + 1):
            value = 0.0
            for c in range(a, k):
                value += lower[c, a] * lower[c, b]
            out[a, b] = out[b, a] = value


@kernel(borrows=True)
def invert_corner(matrix: Floats, k: int, out: Floats) -> None:
    """Write the inverse of a positive definite matrix, whose lower triangle is destroyed."""
    factor_corner(matrix, k)
    invert_triangle(matrix, k)
    triangle_gram(matrix, k, out)
