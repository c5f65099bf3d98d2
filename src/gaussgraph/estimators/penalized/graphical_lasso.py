"""The graphical lasso: minimize tr(KR) - log det K + Σ ρ_ij |K_ij| for a correlation matrix R.

The problem splits over the connected components of the pairs with |R_ij| > ρ_ij. Each part is solved by the sweeps of
`lasso_sweep`, over-relaxed by a factor learned from their own rate of convergence.
"""

from dataclasses import replace

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError, renumbering
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.penalized.lasso_sweep import sweep
from gaussgraph.estimators.penalized.penalty import Solution, Weights, log_determinant, log_determinant_if_definite
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

_SMALL_PART = 48  # smaller components are solved together, since each call has a cost
_MOST_SWEEPS = 2000
_STALLED_SWEEPS = 40
_ROUNDING = 2e-14
_ALWAYS_INVERTED = 200
_FEW_SWEEPS = 10


class GraphicalLasso:
    """Solves for one penalty after another. Each solution starts from the last, if the penalty has not grown."""

    def __init__(self, R: Floats, weights: Weights) -> None:
        self.R, self.weights = R, weights
        self.parts: dict[bytes, _SweptPart] = {}

    def solve(self, penalty: float, tolerance: float) -> Solution:
        """The estimate, whose residual is the largest error in the optimality conditions.

        If a large problem settles in a few sweeps, inverting K would cost as much as they did. Their last change,
        which overstates the error at that rate of convergence, then stands for it.
        """
        solution = self.step(penalty, tolerance)
        if len(self.R) > _ALWAYS_INVERTED and solution.estimate.iterations <= _FEW_SWEEPS:
            return solution
        sweeps, goal, before = solution.estimate.iterations, tolerance, np.inf
        while tolerance < (error := self._error(solution, penalty)) < before and solution.estimate.converged:
            goal, before = goal * tolerance / error / 3, error  # only rounding keeps the error from falling
            solution = self.step(penalty, goal)
            sweeps += solution.estimate.iterations
        return replace(solution, estimate=replace(solution.estimate, residual=error, iterations=sweeps))

    def step(self, penalty: float, tolerance: float) -> Solution:
        """The estimate, proved positive definite by factoring it. Its residual is the last sweep's change."""
        rho, diagonal = self.weights.times(penalty), penalty * self.weights.diagonal
        groups = _groups(self.R, rho)
        self.parts = {g.tobytes(): self.parts.get(g.tobytes()) or _SweptPart(self.R, g) for g in groups}
        while True:
            for part in self.parts.values():
                with renumbering(part.variables):
                    part.solve(penalty, rho, diagonal, tolerance)
            K = self._precision(diagonal)
            edges, entries = _nonzeros(K)
            pattern = Pattern(len(K), edges)
            if (determinant := log_determinant_if_definite(pattern, entries, K)) is not None:
                break
            if tolerance < _ROUNDING:
                raise NotEstimableError(
                    f"At penalty {penalty:.3g} the graphical lasso is singular to rounding error. Raise the penalty."
                )
            tolerance /= 1000
        parts = self.parts.values()
        residual = float(max((part.change for part in parts), default=0.0))
        sweeps = max((part.sweeps for part in parts), default=0)
        converged = all(part.converged for part in parts)
        return Solution(pattern, Estimate(entries, converged, residual, sweeps, determinant))

    def _error(self, solution: Solution, penalty: float) -> float:
        K = solution.pattern.dense(solution.estimate.theta)
        lower, _ = dense.partial_factor(K, 0.0)
        # The gap is right in the lower triangle only.
        gap = np.subtract(dense.inverse_triangle(lower, overwrite=True), self.R, order="C")
        return float(_optimality_error(gap, K, self.weights.times(penalty), penalty * self.weights.diagonal))

    def _precision(self, diagonal: Floats) -> Floats:
        """The upper triangle of K, from the regressions."""
        K = np.zeros(self.R.shape)
        if sum(len(part.variables) for part in self.parts.values()) < len(K):
            np.fill_diagonal(K, 1 / (1 + diagonal))
        for part in self.parts.values():
            _add_regressions(K, part.variables, part.counts, part.members, part.betas, part.variances)
        return K


class _SweptPart:
    """The state of the sweeps on some whole components."""

    def __init__(self, R: Floats, variables: Ints) -> None:
        size = len(variables)
        self.variables = variables
        self.R = _among(R, variables)
        # A share of the last sweep's change. A strong common factor makes the regressions' errors add up.
        self.inner_accuracy = min(0.02, 0.25 / float(np.linalg.norm(self.R)))
        # One allocation, which the allocator keeps between calls; fresh pages cost as much as a few sweeps.
        self.Sigma, self.betas, members = np.empty((3, size, size))
        self.members = members.view(np.int64)
        self.counts, self.variances = np.zeros(size, np.int64), np.zeros(size)
        self.penalty, self.relaxation = 0.0, 1.15 if size > _SMALL_PART else 1.0
        self.change, self.sweeps, self.converged = np.inf, 0, False

    def solve(self, penalty: float, rho: Floats, diagonal: Floats, tolerance: float) -> None:
        rho = _among(rho, self.variables) if len(rho) > 1 else rho[:, : len(self.R)]
        if not (rho[0, -1] or rho.any() or diagonal[self.variables].any()) and log_determinant(self.R) == -np.inf:
            raise NotEstimableError("The correlation matrix is singular, so the penalty must be above zero.")
        if 0 < penalty <= self.penalty:
            # Between R and the last solution, Σ is both definite and within the smaller bounds.
            self.Sigma -= self.R
            self.Sigma *= penalty / self.penalty
            self.Sigma += self.R
            self.change = max(self.penalty - penalty, self.change)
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
        np.fill_diagonal(self.Sigma, 1 + diagonal[self.variables])
        self.counts[:], self.change = 0, 0.3

    def _iterate(self, rho: Floats, tolerance: float, relax: bool) -> bool:
        state = self.R, rho, self.Sigma, self.counts, self.members, self.betas, self.variances
        self.converged = False
        least, stalled, steady = np.inf, 0, 0
        for k in range(_MOST_SWEEPS):
            before = self.change
            accuracy = max(min(before, 1.0) * self.inner_accuracy, _ROUNDING / 10)
            self.change, variance = sweep(*state, accuracy, self.relaxation if relax and k else 1.0)
            self.sweeps += 1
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
    if not max(omega - 1, 0.02) ** 0.6 < rate < 1:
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
def _optimality_error(gap: Floats, K: Floats, rho: Floats, diagonal: Floats) -> float:
    """At the optimum the `gap` K⁻¹ - R is ρ times the sign of K, or within ±ρ where K is zero."""
    worst = 0.0
    for i in range(len(K)):
        limit = rho[i if len(rho) > 1 else 0]
        worst = max(worst, abs(gap[i, i] - diagonal[i]))
        for j in range(i):
            error = abs(gap[i, j] - np.copysign(limit[j], K[i, j])) if K[i, j] else abs(gap[i, j]) - limit[j]
            worst = max(worst, error)
    return worst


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


@kernel(steps=lambda K, variables, counts, *_: 5 * counts.sum())
def _add_regressions(K: Floats, variables: Ints, counts: Ints, members: Ints, betas: Floats, variances: Floats) -> None:
    """Each end of an edge gives half of its entry. The two agree at convergence."""
    for j in range(len(variables)):
        own = variables[j]
        K[own, own] = 1 / variances[j]
        for a in range(counts[j]):
            other = variables[members[j, a]]
            K[min(own, other), max(own, other)] -= 0.5 * betas[j, a] / variances[j]


@kernel
def _nonzeros(K: Floats) -> tuple[Ints, Floats]:
    """The edges and the entries of an upper triangle."""
    p, count = len(K), 0
    for i in range(p):
        for value in K[i, i + 1 :]:
            count += value != 0
    edges, entries, e = np.empty((count, 2), np.int64), np.empty(p + count), 0
    for i in range(p):
        entries[i] = K[i, i]
        for j in range(i + 1, p):
            if K[i, j] != 0:
                edges[e, 0], edges[e, 1], entries[p + e] = i, j, K[i, j]
                e += 1
    return edges, entries
