"""A precision matrix that is sparse less low rank, and never formed unless it is asked for."""

from gaussgraph.linalg import dense
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats
from gaussgraph.linalg.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Precision:
    """The inverse Q of K⁻¹ + LLᵀ, where K has the `entries` and L is `loadings`, of p rows. Q = K - GGᵀ.

    If `closed`, the variables have a constant sum. The direction of all ones is then a further factor, of infinite
    variance, and Q is the precision on the subspace across it.
    """

    pattern: Pattern
    entries: Floats
    loadings: Floats = field(default=None)  # type: ignore[assignment]
    closed: bool = False

    def __post_init__(self) -> None:
        if self.loadings is None:
            object.__setattr__(self, "loadings", np.empty((self.pattern.p, 0)))

    @property
    def rank(self) -> int:
        return self.loadings.shape[1] + self.closed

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

    def block(self, members: slice | np.ndarray = slice(None)) -> Floats:
        """Q on some variables, by default all."""
        return self.direct[members][:, members].toarray() - self.G[members] @ self.G[members].T

    def on_pattern(self) -> tuple[Pattern, Floats]:
        """Q as entries: on the complete pattern, unless it is K."""
        if not self.rank:
            return self.pattern, self.entries
        return (complete := Pattern.complete(self.pattern.p)), complete.entries(self.block())

    @cached_property
    def _core(self) -> tuple[Floats, Floats]:
        """K times the directions, and the Cholesky factor of the factors' precision given the variables."""
        p, count = self.loadings.shape
        directions = np.hstack((self.loadings, np.ones((p, int(self.closed)))))
        pull = self.direct @ directions
        core = directions.T @ pull + np.diag(np.arange(self.rank) < count)
        return pull, dense.factor_definite(core)
