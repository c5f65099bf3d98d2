"""The graphical lasso: minimize tr(KR) - log det K + Σ ρ_ij |K_ij| for a correlation matrix R.

The problem splits over the connected components of the pairs with |R_ij| > ρ_ij. Each part is solved by the sweeps of
`lasso_sweep`, over-relaxed by a factor learned from their own rate of convergence.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError, renumbering
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.lasso_sweep import sweep
from gaussgraph.estimators.penalty import Solution, Weights, log_determinant
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern, pair_keys
from gaussgraph.runtime.compiled import kernel

_SMALL_PART = 48  # smaller components are solved together, since each call has a cost
_MOST_SWEEPS = 2000
_STALLED_SWEEPS = 40
_INNER_ACCURACY = 0.003  # of the last sweep's change; ten times looser triples the sweeps on factor-like data
_ROUNDING = 2e-14


class GraphicalLasso:
    """Solves for one penalty after another. Each solution starts from the last, if the penalty has not grown."""

    def __init__(self, R: Floats, weights: Weights) -> None:
        self.R, self.weights = R, weights
        self.parts: dict[bytes, _Part] = {}

    def solve(self, penalty: float, tolerance: float) -> Solution:
        """The estimate, proved positive definite by factoring it."""
        rho, diagonal = self.weights.times(penalty), penalty * self.weights.diagonal
        groups = _groups(self.R, rho)
        self.parts = {g.tobytes(): self.parts.get(g.tobytes()) or _Part(self.R, g) for g in groups}
        while True:
            for part in self.parts.values():
                with renumbering(part.variables):
                    part.solve(penalty, rho, diagonal, tolerance)
            pattern, entries = self._precision(diagonal)
            if (factor := cholesky(pattern, entries)) is not None:
                break
            if tolerance < _ROUNDING:
                raise NotEstimableError(
                    f"At penalty {penalty:.3g} the graphical lasso is singular to rounding error. Raise the penalty."
                )
            tolerance /= 1000
        parts = self.parts.values()
        residual = max((part.change for part in parts), default=0.0)
        sweeps = max((part.sweeps for part in parts), default=0)
        converged = all(part.converged for part in parts)
        return Solution(pattern, Estimate(entries, converged, residual, sweeps, factor.log_determinant))

    def _precision(self, diagonal: Floats) -> tuple[Pattern, Floats]:
        """K from the regressions. Both ends estimate an edge, and agree at convergence."""
        p = len(self.R)
        own = 1 / (self.R.diagonal() + diagonal)
        keys: list[Ints] = [np.arange(0)]
        values = [np.zeros(0)]
        for part in self.parts.values():
            own[part.variables] = 1 / part.variances
            rows = np.repeat(np.arange(len(part.counts)), part.counts)
            places = np.arange(len(rows)) - (np.cumsum(part.counts) - part.counts)[rows]
            keys.append(pair_keys(p, part.variables[rows], part.variables[part.members[rows, places]]))
            values.append(-0.5 * part.betas[rows, places] / part.variances[rows])
        edges, which = np.unique(np.concatenate(keys), return_inverse=True)
        sums = np.bincount(which, np.concatenate(values), len(edges))
        return Pattern.from_keys(p, edges[sums != 0]), np.concatenate((own, sums[sums != 0]))


class _Part:
    """The state of the sweeps on some whole components."""

    def __init__(self, R: Floats, variables: Ints) -> None:
        size = len(variables)
        self.variables = variables
        self.R = _among(R, variables)
        self.members, self.betas = np.empty((size, size), np.int64), np.empty((size, size))
        self.counts, self.variances = np.zeros(size, np.int64), np.zeros(size)
        self.Sigma = np.empty((size, size))
        self.penalty, self.relaxation = 0.0, 1.15
        self.change, self.sweeps, self.converged = np.inf, 0, False

    def solve(self, penalty: float, rho: Floats, diagonal: Floats, tolerance: float) -> None:
        rho = _among(rho, self.variables) if len(rho) > 1 else rho[:, : len(self.R)]
        diagonal = self.R.diagonal() + diagonal[self.variables]
        if not rho.any() and (diagonal == 1).all() and log_determinant(self.R) == -np.inf:
            raise NotEstimableError("The correlation matrix is singular, so the penalty must be above zero.")
        if 0 < penalty <= self.penalty:  # between R and the last solution, Σ is both definite and within the bounds
            self.Sigma -= self.R
            self.Sigma *= penalty / self.penalty
            self.Sigma += self.R
        else:
            self._start(rho, diagonal, strictly=False)
        self.penalty, self.sweeps = penalty, 0
        if self._iterate(rho, tolerance, relax=True):
            return
        # Over-relaxation steps outside the bounds, and can fail. Plain sweeps from inside them cannot.
        self._start(rho, diagonal, strictly=True)
        self._iterate(rho, tolerance, relax=False)
        if not (self.variances > 0).all():
            raise NotEstimableError(
                "The graphical lasso has no solution: unpenalized pairs predict {variables} exactly. "
                "Raise the penalty, force fewer edges, or add rows.",
                np.flatnonzero(~(self.variances > 0)),
            )

    def _start(self, rho: Floats, diagonal: Floats, strictly: bool) -> None:
        """Shrink R toward its diagonal as far as the bounds allow. Unless `strictly`, bounds of zero are ignored."""
        np.multiply(self.R, 1 - _shrinkage(self.R, rho, strictly), out=self.Sigma)
        np.fill_diagonal(self.Sigma, diagonal)
        self.counts[:] = 0

    def _iterate(self, rho: Floats, tolerance: float, relax: bool) -> bool:
        state = self.R, rho, self.Sigma, self.counts, self.members, self.betas, self.variances
        self.change, self.converged = 0.3, False
        least, stalled, steady = np.inf, 0, 0
        for k in range(_MOST_SWEEPS):
            before = self.change
            accuracy = max(min(before, 1.0) * _INNER_ACCURACY, _ROUNDING / 10)
            self.change = float(sweep(*state, accuracy, self.relaxation if relax and k else 1.0))
            self.sweeps += 1
            variance = self.variances.min()
            if relax and not (variance > 0 and self.change < 1e3):
                return False
            # K's error is Σ's over the residual variances, so nearly collinear data need a more exact Σ.
            goal = max(tolerance * min(1.0, 10 * variance), _ROUNDING * len(self.R) ** 0.5)
            if self.change <= goal and accuracy <= goal:
                self.converged = True
                break
            stalled = 0 if self.change < least else stalled + 1
            least = min(least, self.change)
            if stalled > _STALLED_SWEEPS:
                break
            steady += 1
            if relax and steady > 3 and before > 0:
                better = _best_relaxation(self.relaxation, self.change / before)
                if better > self.relaxation:
                    self.relaxation, steady = better, 0
        return self.converged


def _best_relaxation(omega: float, rate: float) -> float:
    """Young's optimal factor, given the rate seen with factor `omega`. A rate near omega - 1 is the best already."""
    if not (omega - 1) ** 0.6 < rate < 1:
        return omega
    jacobi = (rate + omega - 1) ** 2 / (rate * omega**2)
    return min(2 / (1 + (1 - jacobi) ** 0.5), omega + 0.2, 1.8)


def _among(matrix: Floats, variables: Ints) -> Floats:
    return matrix if len(variables) == len(matrix) else matrix.take(variables, axis=0).take(variables, axis=1)


def _groups(R: Floats, rho: Floats) -> list[Ints]:
    """The variables that have an edge, in sorted groups that no edge joins."""
    if len(R) <= _SMALL_PART:
        return [np.arange(len(R))]
    order, ends = _components(R, rho)
    groups, start = [], 0
    for end in ends.tolist():
        if end - start >= _SMALL_PART or end == len(order):
            groups.append(np.sort(order[start:end]))
            start = end
    # Carrying a few isolated variables along is cheaper than copying R, and lets a path keep its warm start.
    return [np.arange(len(R))] if any(len(group) > 0.9 * len(R) for group in groups) else groups


@kernel
def _components(R: Floats, rho: Floats) -> tuple[Ints, Ints]:
    """The variables of the components with an edge, one component after another, and where each component ends."""
    p = len(R)
    order, ends, unseen = np.empty(p, np.int64), np.empty(p, np.int64), np.empty(p, np.int64)
    for k in range(p):
        unseen[k] = k
    left, head, tail, count = p, 0, 0, 0
    while left:
        left -= 1
        order[tail], start = unseen[left], tail
        tail += 1
        while head < tail:
            row, limit, kept = R[order[head]], rho[order[head] if len(rho) > 1 else 0], 0
            for k in unseen[:left]:
                if abs(row[k]) > limit[k]:
                    order[tail] = k
                    tail += 1
                else:
                    unseen[kept] = k
                    kept += 1
            left, head = kept, head + 1
        if tail == start + 1:
            head = tail = start
        else:
            ends[count] = tail
            count += 1
    return order[:tail], ends[:count]


@kernel
def _shrinkage(R: Floats, rho: Floats, strictly: bool) -> float:
    """The largest t ≤ 1 with t |R_ij| ≤ ρ_ij off the diagonal."""
    t, bounded = 1.0, False
    for i in range(len(R)):
        row, limit = R[i], rho[i if len(rho) > 1 else 0]
        for j in range(i):
            if t * abs(row[j]) > limit[j] and (strictly or limit[j] > 0):
                t, bounded = limit[j] / abs(row[j]), True
    return t if bounded else 0.5
