"""Three stand-ins for the inverse Hessian of -log det K, from the cheapest to the exact one.

Each has a rough time for setting it up, which is a function of the sizes alone, so that a fit repeats exactly.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from gaussgraph.arrays import Floats
from gaussgraph.estimators.likelihood.information import information, information_root
from gaussgraph.estimators.likelihood.local_information import LocalInformation
from gaussgraph.linalg import dense
from gaussgraph.linalg.cholesky import Cholesky, cholesky, entry_places, factor_cost
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.sandwich import sandwich, sandwich_nanoseconds
from gaussgraph.models.space import Space
from gaussgraph.runtime.budget import spend
from gaussgraph.runtime.memory import fits_in_memory

Operator = Callable[[Floats], Floats]

SANDWICH, LOCAL, EXACT = range(3)
_SMALL = 64
_MOST_EXACT = 6000
_MOST_IN_ROOT = 2e7


class Point(NamedTuple):
    """A positive definite K = Σ θ_u e_u, with its `entries` and those of its inverse."""

    theta: Floats
    entries: Floats
    log_determinant: float
    covariance: Floats

    @classmethod
    def of(cls, theta: Floats, entries: Floats, factor: Cholesky) -> tuple["Point", Floats]:
        """The point, and its `Cholesky.filled_inverse`."""
        filled = factor.filled_inverse()
        return cls(theta, entries, factor.log_determinant, filled[entry_places(factor.pattern)]), filled

    def gradient_units(self, space: Space) -> Floats:
        """What to divide a gradient by to put it on the correlation scale."""
        pattern = space.pattern
        sizes = pattern.multiplicity * pattern.outer(np.sqrt(self.covariance[: pattern.p]))
        return space.collect_sizes(sizes)


class Curvature:
    """The stand-ins for one space."""

    def __init__(self, space: Space) -> None:
        self.space, self.pattern = space, space.pattern
        self.step_nanoseconds = 3e4 + 80.0 * self.pattern.size + 0.13 * factor_cost(self.pattern).flops
        self.exact_succeeded = False

    def best_within(self, nanoseconds: float) -> int:
        """The best stand-in that can be set up in this time."""
        if self.exact_nanoseconds <= nanoseconds and self.exact_is_possible:
            return EXACT
        if self.pattern.p > _SMALL and self._local.least_nanoseconds <= nanoseconds >= self._local.nanoseconds:
            return LOCAL
        return SANDWICH

    @property
    def exact_is_possible(self) -> bool:
        return self.exact_nanoseconds < np.inf and fits_in_memory(24 * (self.pattern.p**2 + self.space.dimension**2))

    @cached_property
    def exact_nanoseconds(self) -> float:
        p, d = self.pattern.p, self.space.dimension
        if max(p, d) > _MOST_EXACT:
            return np.inf
        forming = 4.0 * self.pattern.size**2 + (30.0 * p**2 if p > _SMALL else 0)
        return (forming if self.space.basis is None else min(forming + 5e5, d * (3e4 + 0.1 * p**3))) + 0.01 * d**3

    def step_cost(self, kind: int) -> float:
        """The nanoseconds of a step with this stand-in."""
        return self.step_nanoseconds + (2 * sandwich_nanoseconds(self.pattern) if kind == SANDWICH else 0)

    def inverse(self, kind: int, point: Point, filled: Floats) -> Operator:
        """The product with a stand-in at a point, given its `Cholesky.filled_inverse`."""
        if kind == EXACT:
            spend(self.exact_nanoseconds)
            exact = self._exact(point)
            self.exact_succeeded = exact is not None
            if exact:
                return exact
        if kind == SANDWICH or self.pattern.p <= _SMALL:
            m = self.pattern.multiplicity
            return self._restricted(lambda g: sandwich(self.pattern, point.entries, g / m), point)
        return self._restricted(self._local.inverse(filled), point)

    def decrement_bound(self, point: Point, gradient: Floats) -> float:
        """An upper bound of the Newton decrement: √tr(KGKG), for a G whose traces are the gradient."""
        square = blas.ddot(gradient, self.inverse(SANDWICH, point, point.covariance)(gradient))
        return float(np.sqrt(abs(square)))

    @cached_property
    def _local(self) -> LocalInformation:
        return LocalInformation(self.pattern)

    def _exact(self, point: Point) -> Operator | None:
        factor = cholesky(self.pattern, point.entries)
        assert factor is not None
        covariance = factor.inverse()
        hessian = information(self.space, covariance)
        diagonal = hessian.diagonal().copy()
        root = dense.factor(hessian, 0.0, overwrite=True, clean=False)
        if root is None or dense.first_dependent(root, diagonal) is not None:
            if self.pattern.size * self.pattern.p**2 <= _MOST_IN_ROOT:
                root = information_root(self.space, covariance)
            elif root is None:
                return None
        return lambda g: dense.solve(root, g)

    def _restricted(self, on_entries: Operator, point: Point) -> Operator:
        """Carry an inverse Hessian for the whole pattern over to the space, by a weighted projection."""
        if self.space.basis is None:
            return on_entries
        weights = self.pattern.multiplicity * self.pattern.outer(point.covariance[: self.pattern.p])
        solve, expand, collect = gram_inverse(self.space, weights), self.space.expand, self.space.collect
        return lambda g: solve(collect(weights * on_entries(weights * expand(solve(g)))))


def gram_inverse(space: Space, weights: Floats) -> Operator:
    """The product with (Bᵀ diag(weights) B)⁻¹, where B is the space's basis."""
    basis = space.basis
    assert basis is not None
    if np.diff(basis.indptr).max() <= 1:
        diagonal = np.bincount(basis.indices, basis.data**2 * weights.repeat(np.diff(basis.indptr)), space.dimension)
        return lambda right: right / diagonal
    gram = sparse.csr_array(basis.T @ (sparse.diags_array(weights) @ basis))
    pattern = Pattern.from_matrix(gram)
    entries, margin = pattern.entries(gram), 1e-15
    while (factor := cholesky(pattern, entries)) is None and margin < 1:
        entries[: pattern.p] *= 1 + (margin := 10 * margin)
    return factor.solve if factor else lambda right: right / entries[: pattern.p]
