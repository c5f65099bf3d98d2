"""A precision matrix that is sparse less low rank, and never formed unless it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Precision:
    """The inverse Q of K⁻¹ + LLᵀ, where K has the `entries` and L is `loadings`, of p rows. Q = K - GGᵀ.

    If `closed`, the variables have a constant sum. The direction `free`, by default all ones, is then a further factor,
    of infinite variance, and Q is the precision on the subspace. The entries of `free` have mean one.
    """

    pattern: Pattern
    entries: Floats
    loadings: Floats
    closed: bool = False
    free: Floats | None = None

    @property
    def rank(self) -> int:
        return self.loadings.shape[1] + self.closed

    @property
    def directions(self) -> Floats:
        free = np.ones((self.pattern.p, int(self.closed))) if self.free is None else self.free
        return np.column_stack((self.loadings, free))

    @cached_property
    def direct(self) -> sparse.csr_array:
        """K."""
        return self.pattern.matrix(self.entries)

    @cached_property
    def G(self) -> Floats:
        if not self.rank:
            return self.loadings
        pull, lower = self._core
        return np.linalg.solve(lower, pull.T).T

    @cached_property
    def log_determinant_shift(self) -> float:
        """log det Q - log det K. If `closed`, it also undoes the 2π of the dimension that is lacking."""
        if not self.rank:
            return 0.0
        return float(self.closed * np.log(2 * np.pi * self.pattern.p) - dense.log_determinant(self._core[1]))

    def __matmul__(self, right: Floats) -> Floats:
        product = self.direct @ right
        return product - self.G @ (self.G.T @ right) if self.rank else product

    def trace(self, on_pattern: Floats, multiplier: Callable[[Ints], Callable[[Floats], Floats]]) -> float:
        """tr QW, given W on the pattern and its `Moments.multiplier`."""
        trace = (self.pattern.multiplicity * self.entries) @ on_pattern
        return float(trace - (self.rank and np.vdot(self.G, multiplier(np.arange(self.pattern.p))(self.G))))

    def block(self, members: slice | Ints = slice(None)) -> Floats:
        """Q on some variables, by default all."""
        result, direct = -self.G[members] @ self.G[members].T, self.direct[members][:, members].tocoo()
        result[direct.row, direct.col] += direct.data
        return result

    def on_pattern(self) -> tuple[Pattern, Floats]:
        """Q as entries: on the complete pattern, unless it is K."""
        if not self.rank:
            return self.pattern, self.entries
        complete = Pattern.complete(self.pattern.p)
        return complete, complete.entries(self.block())

    @cached_property
    def _core(self) -> tuple[Floats, Floats]:
        """K times the directions, and the Cholesky factor of the factors' precision given the variables."""
        pull = self.direct @ self.directions
        core = self.directions.T @ pull + np.diag(np.arange(self.rank) < self.loadings.shape[1])
        return pull, dense.factor_definite(core)
