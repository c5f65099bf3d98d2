"""What the penalized estimators share: the penalty, and a point on its path."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, refusing
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.linalg import dense
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

_ROUNDING = 1e-12
_FACTORED_DENSE = 600  # a pattern is used once, and up to here its analysis costs more than a dense factor


@dataclass(frozen=True, eq=False)
class Weights:
    """The penalty on each entry of K, as a multiple of one number.

    `pairs` is p × p, or 1 × p when all pairs are alike; its diagonal is ignored. Infinity forbids an edge.
    """

    pairs: Floats
    diagonal: Floats

    def times(self, penalty: float) -> Floats:
        """The penalties of the pairs. A forbidden edge stays forbidden when the penalty is zero."""
        return penalty * self.pairs if penalty > 0 else np.where(np.isinf(self.pairs), np.inf, 0.0)

    def emptying(self, R: Floats) -> float:
        """The least multiple at which no penalized correlation exceeds its penalty."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(self.pairs > 0, np.abs(R) / self.pairs, 0.0)
        np.fill_diagonal(ratios, 0.0)
        return float(ratios.max())


@dataclass(frozen=True, eq=False)
class Solution:
    """A penalized estimate on the pattern of its nonzeros."""

    pattern: Pattern
    estimate: Estimate

    def loss(self, W: Floats) -> float:
        """tr(KW) - log det K, which is infinite unless K is positive definite."""
        if self.estimate.log_determinant is None:
            return np.inf
        return float(_trace(self.pattern.edges, self.estimate.theta, W) - self.estimate.log_determinant)


@kernel(steps=lambda edges, entries, W: 2 * len(entries))
def _trace(edges: Ints, entries: Floats, W: Floats) -> float:
    total = 0.0
    for j in range(len(W)):
        total += entries[j] * W[j, j]
    for e in range(len(edges)):
        total += 2 * entries[len(W) + e] * W[edges[e, 0], edges[e, 1]]
    return total


def log_determinant(matrix: Floats) -> float:
    """Of a correlation matrix; minus infinity if it is singular to rounding error."""
    lower = dense.factor(matrix, _ROUNDING, clean=False)
    return -np.inf if lower is None else dense.log_determinant(lower)


def log_determinant_if_definite(pattern: Pattern, entries: Floats, upper: Floats | None = None) -> float | None:
    """log det K, or None. `upper` is K's upper triangle if that is at hand, and is overwritten."""
    if pattern.p > _FACTORED_DENSE:
        sparse = cholesky(pattern, entries)
        return None if sparse is None else sparse.log_determinant
    lower = dense.factor(pattern.dense(entries) if upper is None else upper, 0.0, overwrite=True, clean=False)
    return None if lower is None else dense.log_determinant(lower)


def default_tolerance(p: int) -> float:
    """Small problems are solved nearly to rounding error, which costs them nothing."""
    return 1e-11 if p <= 50 else 1e-6


def checked_penalty(penalty: Any, p: int) -> Floats:
    """A user's penalty as an array: a number, a sequence of numbers, or a symmetric p × p matrix."""
    wanted = f"penalty is a number, a sequence of numbers or a {p} × {p} matrix"
    with refusing(f"{wanted}, not {{value}}.", value=penalty):
        values = np.array(penalty.toarray() if hasattr(penalty, "toarray") else penalty, dtype=np.float64, order="C")
    if not values.size or (values.ndim > 1 and values.shape != (p, p)):
        raise InputError(f"{wanted}, not an array of shape {values.shape}.")
    if not (values >= 0).all() or (values.ndim < 2 and np.isinf(values).any()):
        raise InputError("A penalty cannot be negative or missing, and only entries of a matrix can be infinite.")
    if values.ndim < 2:
        return values
    if (uneven := np.argwhere(~np.isclose(values, values.T, rtol=1e-8, atol=0))).size:
        raise InputError("The matrix of penalties must be symmetric, but is not for {variables}.", uneven[0])
    return np.maximum(values, values.T)
