"""Weights that make score matching valid at a boundary."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError


@dataclass(frozen=True)
class Weight:
    """h(x) = min(x, cap)^power, which vanishes at zero as score matching on x ≥ 0 needs.

    Calling it gives h and h′. ``Weight(0)`` is no weight at all, which is wrong unless the density vanishes at zero.

    >>> Weight(2, cap=3.0)(np.array([0.0, 1.0, 5.0]))
    (array([0., 1., 9.]), array([0., 2., 0.]))
    """

    power: float = 1.0
    cap: float = np.inf

    def __post_init__(self) -> None:
        if not (isinstance(self.power, Real) and (self.power == 0 or 1 <= self.power < np.inf)):
            raise InputError(f"The power of a weight is at least 1 (or 0, for no weight), not {self.power!r}.")
        if not (isinstance(self.cap, Real) and self.cap > 0):
            raise InputError(f"The cap of a weight is a positive number, not {self.cap!r}.")

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        capped = np.minimum(x, self.cap)
        return capped**self.power, self.power * capped ** max(self.power - 1, 0) * (x < self.cap)


@dataclass(frozen=True, eq=False)
class StandardizedWeight:
    """The weight in the data's own units that gives the same loss as `weight` on the columns divided by `scale`."""

    weight: Callable[[Floats], tuple[Floats, Floats]]
    scale: Floats

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        h, slope = self.weight(x / self.scale)
        return h * self.scale**2, slope * self.scale
