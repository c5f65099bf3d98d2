"""Conjugate gradients that judge each unknown on its own scale."""

from collections.abc import Callable

import numpy as np

from gaussgraph.arrays import Floats


def conjugate_gradients(
    multiply: Callable[[Floats], Floats],
    right: Floats,
    precondition: Callable[[Floats], Floats],
    settled: Callable[[Floats, Floats], bool],
    most_steps: int,
    start: Floats | None = None,
) -> tuple[Floats, int, bool]:
    """Solve Mx = right for a positive definite M. Returns x, the steps taken, and whether it settled.

    ``settled(x, correction)`` sees the preconditioned residual, an estimate of the error in x. A norm of the residual,
    which SciPy's solver tests, hears only the unknowns with the largest units.
    """
    x = np.zeros(len(right)) if start is None else start.copy()
    residual = right.copy() if start is None else right - multiply(x)
    direction, previous = np.zeros(len(right)), 1.0
    for step in range(most_steps):
        correction = precondition(residual)
        energy = np.einsum("i,i", residual, correction)
        if energy == 0 or settled(x, correction):
            return x, step, True
        direction = correction + energy / previous * direction
        image = multiply(direction)
        curvature = np.einsum("i,i", direction, image)
        if not (curvature > 0 and energy > 0):
            return x, step, False
        x += energy / curvature * direction
        residual -= energy / curvature * image
        previous = energy
    return x, most_steps, False
