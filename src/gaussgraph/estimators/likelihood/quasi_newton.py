"""Minimize tr(KW) - log det K over a space, by L-BFGS around a stand-in for the inverse Hessian.

The function is self-concordant. So if its Newton decrement λ is below one anywhere, a minimum exists,
and the entries of K there differ by at most λ/(1 - λ) times √(K_ii K_jj).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import ddot

from gaussgraph.arrays import Floats
from gaussgraph.estimators.likelihood.curvature import EXACT, SANDWICH, Curvature, Operator, Point
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.linalg.secants import Secants
from gaussgraph.models.space import Space
from gaussgraph.runtime.budget import spend
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.progress import task

_MOST_STEPS = 5000
_PATIENCE = 100
_STEPS_PER_SETUP = 5
_LARGEST_DRIFT = 1.5  # the factor by which a diagonal entry of K or its inverse may change between setups
_LARGEST_INFLATION = 2.0
_STEPS_UNSCALED = 12
_OLDEST_SETUP = 40


class Descent(NamedTuple):
    """Where the iteration ended. `decrement` is an upper bound, and infinite if none was found."""

    point: Point
    gradient: Floats
    decrement: float
    converged: bool
    iterations: int


def minimize(
    space: Space, target: Floats, start: Floats, tolerance: float, abandon: Callable[[Point, int], bool]
) -> Descent:
    """Descend from a positive definite `start` until the decrement is within `tolerance`, or within rounding.

    `target` holds tr(e_u W). ``abandon(point, iteration)`` may end the search after any step.
    """
    search = _Search(space, target, start)
    best, progress, looseness, level = np.inf, 0, 2.0, search.loss
    with task("Maximizing the likelihood" if search.curvature.step_nanoseconds > 2e7 else None) as advance:
        for iteration in range(_MOST_STEPS):
            spend(search.curvature.step_nanoseconds)
            direction, estimate = search.direction()
            goal = max(tolerance * (1e-4 if search.newton else 1), search.rounding)
            # On nearly singular data the bound magnifies rounding, and once it is down to that the estimate decides.
            at_floor = estimate <= max(tolerance / 100, search.rounding)
            if at_floor or estimate * (1 if search.newton else looseness) <= goal:
                decrement = estimate if search.newton else search.bound()
                if decrement <= goal or (at_floor and not search.newton and decrement <= search.bound_floor):
                    return Descent(search.point, search.gradient, decrement, True, iteration)
                looseness = min(0.5 * decrement / max(estimate, 1e-300), 1e2 * looseness)
            if estimate < 0.7 * best:
                best, progress, level = estimate, iteration, search.loss
            stalled = iteration - progress > (_PATIENCE if best < 0.5 else 10 * _PATIENCE)
            # A fall beyond what the estimate left room for shows that it was too hopeful, and not that nothing moves.
            if stalled and (level - search.loss > best**2 + 30 * search.rounding or search.turn_exact()):
                best, progress, level, stalled = estimate, iteration, search.loss, False
            if stalled or not search.advance(direction):
                break
            if abandon(search.point, iteration):
                return Descent(search.point, search.gradient, np.inf, False, iteration + 1)
            advance(1)
    decrement = estimate if search.newton else search.bound()
    return Descent(search.point, search.gradient, decrement, decrement <= max(tolerance, search.rounding), iteration)


class _Search:
    """The latest point, the recent steps, and the stand-in, which is replaced as the work spent repays a better."""

    point: Point
    filled: Floats
    gradient: Floats
    rounding: float
    inverse: Operator

    def __init__(self, space: Space, target: Floats, start: Floats) -> None:
        self.space, self.target, self.curvature = space, target, Curvature(space)
        self.history = Secants(len(start))
        self.kind, self.length, self.age, self.newton = SANDWICH, 1.0, _OLDEST_SETUP, False
        self.spent, self.credit = 0.0, _STEPS_PER_SETUP * self.curvature.step_cost(SANDWICH)
        self.cut = False
        self.weights = 1 / (space.pattern.p * target[: space.pattern.p]) if space.basis is None else np.empty(0)
        self.anchor: Point | None = None
        self._settle(start)

    @property
    def loss(self) -> float:
        return ddot(self.target, self.point.theta) - self.point.log_determinant

    def turn_exact(self) -> bool:
        """Change to Newton's method whatever it costs. False if that is done already, or is past its limits."""
        if self.kind == EXACT or not self.curvature.exact_is_possible:
            return False
        self.credit = self.curvature.exact_nanoseconds
        return True

    def bound(self) -> float:
        return self.curvature.decrement_bound(self.point, self.gradient)

    def direction(self) -> tuple[Floats, float]:
        """The next step, and the decrement that it suggests. That is the true one if `newton` is set."""
        self._renew()
        rescale = (
            self.kind == SANDWICH or self.space.basis is not None or self.history.count > _STEPS_UNSCALED or self.cut
        )
        step = self.history.descent(self.gradient, self.inverse, rescale)
        return step, abs(ddot(step, self.gradient)) ** 0.5

    def advance(self, direction: Floats) -> bool:
        """Move along `direction`, as far as K stays definite and the function falls. False if nothing can."""
        start, gradient, self.filled = self.point, self.gradient, np.empty(0)
        slope, linear = ddot(direction, gradient), ddot(direction, self.target)
        noise = 30 * self.rounding + 2e-14 * abs(start.log_determinant)
        length = 1.0 if self.newton else self.length
        for _ in range(60 if slope < 0 else 0):
            theta = start.theta + length * direction
            entries = self.space.expand(theta)
            factor = cholesky(self.space.pattern, entries)
            if factor is None:
                length *= 0.35
                continue
            rise = length * linear - factor.log_determinant + start.log_determinant
            if rise <= 0.1 * length * slope + noise:
                self._measure(theta, entries, factor)
                self.history.record(direction, length, self.gradient, gradient)
                self.length, self.cut = min(1.0, 3 * length), self.cut or length < 1
                self._recenter()
                return True
            length *= min(0.7, max(0.2, -length * slope / (2 * (rise - length * slope))))
            del factor
        hopeless = self.age == 0 and not self.history.count
        self.history.count = 0
        self._settle(start.theta)
        self.age, self.length = _OLDEST_SETUP, 1.0
        return not hopeless

    def _recenter(self) -> None:
        """Back away from the edge of the cone, along which later steps would only creep.

        Near it one mode of Σ inflates the variances. If they average m times their targets, adding (1 - 1/m)/p to the
        standardized diagonal of K lowers the function by at least log m - 1 + 1/m, and deflates that mode.
        """
        p = self.space.pattern.p
        if self.space.basis is None and (m := ddot(self.point.covariance[:p], self.weights)) > _LARGEST_INFLATION:
            theta = self.point.theta.copy()
            theta[:p] += (1 - 1 / m) * self.weights
            self._settle(theta)

    def _settle(self, theta: Floats) -> None:
        entries = self.space.expand(theta)
        factor = cholesky(self.space.pattern, entries)
        assert factor is not None
        self._measure(theta, entries, factor)

    def _measure(self, theta: Floats, entries: Floats, factor: Cholesky) -> None:
        self.point, self.filled = Point.of(theta, entries, factor)
        self.gradient = self.target - self.space.traces(self.point.covariance)
        anchor = self.anchor or self.point
        norm, largest, self.drift = _survey(
            self.space.pattern.p, entries, self.point.covariance, anchor.entries, anchor.covariance
        )
        self.rounding = min(1e-2, 2e-15 * norm)  # the decrement that rounding W in its last digit can cause
        self.bound_floor = min(0.1, self.rounding * largest)
        self.spent += self.curvature.step_cost(self.kind)
        self.age += 1

    def _renew(self) -> None:
        """Set up a stand-in if the present one is stale or a better one is due."""
        curvature = self.curvature
        kind = (
            self.kind if self.kind == EXACT else max(self.kind, curvature.best_within(max(self.credit, self.spent / 4)))
        )
        cheap = kind == SANDWICH or (kind == EXACT and curvature.exact_nanoseconds < 3 * curvature.step_nanoseconds)
        if cheap or kind != self.kind or self.age >= _OLDEST_SETUP or self.drift > _LARGEST_DRIFT:
            self.inverse = curvature.inverse(kind, self.point, self.filled)
            self.kind, self.anchor, self.age = kind, self.point, 0
        self.newton = self.kind == EXACT and self.age == 0 and curvature.exact_succeeded
        if self.newton:
            self.history.count = 0


@kernel(steps=lambda p, *_: 5 * p)
def _survey(p: int, K: Floats, covariance: Floats, old_K: Floats, old_covariance: Floats) -> tuple[float, float, float]:
    """The norm and the largest of the K_ii Σ_ii, and the largest factor by which a K_ii or Σ_ii has changed."""
    squares, largest, drift = 0.0, 0.0, 1.0
    for i in range(p):
        inflation, first, second = K[i] * covariance[i], K[i] / old_K[i], covariance[i] / old_covariance[i]
        squares, largest = squares + inflation * inflation, max(largest, inflation)
        drift = max(drift, first, second, 1 / min(first, second))
    return np.sqrt(squares), largest, drift
