"""The penalized score matching estimator: minimize tr(KWK)/2 - tr K + Σ ρ_ij |K_ij| over symmetric K."""

from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.penalized.pairwise_lasso import UNBOUNDED, EdgeEstimate, UnboundedError, pairwise_lasso
from gaussgraph.estimators.penalized.penalty import Solution, Weights, log_determinant_if_definite
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

_ESCAPE_STEPS = 100


class PenalizedScoreMatching:
    """Solves for one penalty after another, each from the last solution.

    W is the correlation matrix R with its diagonal times `multiplier`. Above 1 that makes the loss bounded.
    """

    def __init__(self, R: Floats, weights: Weights, multiplier: float = 1.0) -> None:
        self.W, self.weights = R.copy(), weights
        np.fill_diagonal(self.W, multiplier * R.diagonal())
        self.last: EdgeEstimate | None = None

    def solve(self, penalty: float, tolerance: float) -> Solution:
        """The estimate, which need not be positive definite."""
        if penalty * self.weights.diagonal.max() >= 1:
            raise InputError("A penalty of 1 or more on the diagonal makes the score matching estimate zero. Lower it.")
        loss = _GaussianLoss(self.W, 1 - penalty * self.weights.diagonal)
        rho = self.weights.times(penalty)
        try:  # an edge stands twice in K, hence twice the penalty
            found = pairwise_lasso(loss, 2 * rho, tolerance, self.last, _Escape(loss, rho).search)
        except UnboundedError as error:
            raise UnboundedError(f"{error} Or set diagonal_multiplier a little above 1, such as 1.1.") from None
        self.last = found
        entries = loss.entries(found.pattern, found.theta)
        log_determinant = log_determinant_if_definite(found.pattern, entries)
        estimate = Estimate(entries, found.converged, found.residual / 2, found.passes, log_determinant)
        return Solution(found.pattern, estimate)

    step = solve  # a point on a path has no check to skip


class _GaussianLoss:
    """tr(KWK)/2 - Σ b_j K_jj as a function of the edges, with the diagonal at its best."""

    width = 1

    def __init__(self, W: Floats, b: Floats) -> None:
        self.W, self.b, self.p = W, b, len(W)

    def quadratic(self, pattern: Pattern) -> tuple[Floats, Floats]:
        indptr, indices, _ = pattern.neighbors
        blocks = np.empty((pattern.degrees**2).sum())
        _partial_blocks(self.W, indptr, indices, blocks)
        alone = self.b / self.W.diagonal()
        return blocks, -(self.W[tuple(pattern.edges.T)] * alone[pattern.edges].sum(axis=1))[:, None]

    def slopes(self, pattern: Pattern, theta: Floats) -> Floats:
        entries = self.entries(pattern, theta)
        sparse = self.p > 100 and len(entries) < 0.03 * self.p**2
        product = (pattern.matrix(entries) if sparse else pattern.dense(entries)) @ self.W
        return np.abs(product + product.T)

    def entries(self, pattern: Pattern, theta: Floats) -> Floats:
        terms = self.W[tuple(pattern.edges.T)] * theta[:, 0]
        sums = np.bincount(pattern.edges.ravel(), np.repeat(terms, 2), self.p)
        return np.concatenate(((self.b - sums) / self.W.diagonal(), theta[:, 0]))


class _Escape:
    """Looks for a D with WD = 0 along which the loss falls faster than the penalty rises: proof of no minimum.

    With P the projection on W's null space, a minimum exists just when some Z with diagonal b and |Z_ij| ≤ ρ_ij has
    PZP = 0. Accelerated projected gradients minimize ‖PZP‖, and if that stays positive, PZP tends to such a D.
    """

    def __init__(self, loss: _GaussianLoss, rho: Floats) -> None:
        self.loss, self.rho = loss, rho
        self.Z: Floats | None = None

    @cached_property
    def span(self) -> Floats:
        values, vectors = np.linalg.eigh(self.loss.W)
        return vectors[:, values > 1e-13 * values[-1]]

    def search(self) -> None:
        V, b = self.span, self.loss.b
        if V.shape[1] == len(V):
            return
        rho = np.broadcast_to(self.rho, self.loss.W.shape).copy()
        np.fill_diagonal(rho, 0.0)
        forbidden = np.isinf(rho)
        Z = ahead = np.diag(b) if self.Z is None else self.Z
        for k in range(_ESCAPE_STEPS):
            D = ahead - V @ (V.T @ ahead)
            D -= (D @ V) @ V.T
            size = np.abs(D)
            gain = b @ D.diagonal() - np.vdot(np.where(forbidden, 0.0, rho), size)
            if gain > 1e-9 * len(V) and size[forbidden].sum() <= 1e-9 * gain:
                raise UnboundedError(UNBOUNDED)
            before, Z = Z, np.clip(ahead - D, -rho, rho)
            np.fill_diagonal(Z, b)
            ahead = Z + k / (k + 3) * (Z - before)
        self.Z = Z


@kernel(steps=lambda W, indptr, indices, out: 2 * out.size)
def _partial_blocks(W: Floats, indptr: Ints, indices: Ints, out: Floats) -> None:
    """The covariances of each vertex's neighbors given the vertex."""
    at = 0
    for j in range(len(W)):
        neighbors, own = indices[indptr[j] : indptr[j + 1]], W[j]
        for a in neighbors:
            row, slope = W[a], own[a] / own[j]
            for b in neighbors:
                out[at] = row[b] - slope * own[b]
                at += 1
