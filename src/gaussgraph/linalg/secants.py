"""The memory of L-BFGS: recent steps s and changes of the gradient y, which correct an approximate inverse Hessian."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import ddot

from gaussgraph.arrays import Floats
from gaussgraph.runtime.compiled import kernel

_REMEMBERED_VALUES = 2e7


class Secants:
    """A ring of pairs (s, y) for vectors of one length: 40 of them, or as few as 6 if the vectors are long."""

    def __init__(self, length: int) -> None:
        most = max(6, min(40, int(_REMEMBERED_VALUES / length)))
        self._steps, self._changes = np.empty((most, length)), np.empty((most, length))
        self._products, self._weights = np.empty(most), np.empty(most)
        self.count = 0

    def record(self, step: Floats, length: float, gradient: Floats, previous: Floats) -> None:
        """Add the pair ``length * step`` and ``gradient - previous``. One without curvature clears the memory."""
        k = self.count % len(self._products)
        s, y = np.multiply(length, step, out=self._steps[k]), np.subtract(gradient, previous, out=self._changes[k])
        self._products[k] = ddot(s, y)
        self.count = self.count + 1 if self._products[k] > 0 else 0

    def descent(self, gradient: Floats, inverse: Callable[[Floats], Floats], rescale: bool) -> Floats:
        """Minus the corrected `inverse` times the gradient. `rescale` first fits `inverse` to the last pair."""
        if not self.count:
            return -inverse(gradient)
        ring = (self._steps, self._changes, self._products, self._weights, self.count)
        step, scale = inverse(_unwind(*ring, gradient)), 1.0
        if rescale:
            k = (self.count - 1) % len(self._products)
            scale = self._products[k] / (abs(ddot(self._changes[k], inverse(self._changes[k]))) or self._products[k])
        _rewind(*ring, step, scale)
        return step


def _work(steps: Floats, changes: Floats, products: Floats, weights: Floats, count: int, *_: object) -> float:
    return 2.0 * steps.shape[1] * count


@kernel(steps=_work, vectorize=True)
def _unwind(steps: Floats, changes: Floats, products: Floats, weights: Floats, count: int, gradient: Floats) -> Floats:
    q = np.empty(len(gradient))
    for i in range(len(q)):
        q[i] = -gradient[i]
    for age in range(min(count, len(products))):
        k, total = (count - 1 - age) % len(products), 0.0
        for i in range(len(q)):
            total += steps[k, i] * q[i]
        weights[k] = weight = total / products[k]
        for i in range(len(q)):
            q[i] -= weight * changes[k, i]
    return q


@kernel(steps=_work, vectorize=True)
def _rewind(
    steps: Floats, changes: Floats, products: Floats, weights: Floats, count: int, x: Floats, scale: float
) -> None:
    for i in range(len(x)):
        x[i] *= scale
    for age in range(min(count, len(products)) - 1, -1, -1):
        k, total = (count - 1 - age) % len(products), 0.0
        for i in range(len(x)):
            total += changes[k, i] * x[i]
        weight = weights[k] - total / products[k]
        for i in range(len(x)):
            x[i] += weight * steps[k, i]
