"""The one-step estimator: the SME and one Newton step on the likelihood, which makes it asymptotically efficient."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.curvature import EXACT, Curvature, Point
from gaussgraph.estimators.score.score_matching import score_matching
from gaussgraph.linalg.cholesky import check_fits, cholesky
from gaussgraph.linalg.conjugate_gradients import conjugate_gradients
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_TOLERANCE = 1e-7
_DIFFERENCE = 1e-4
_MOST_STEPS = 500


def one_step(space: Space, moments: Moments, *, standardize: bool = False) -> Estimate:
    """Take a Newton step from the SME, halved until K is positive definite and no less likely than the SME.

    `standardize` is passed to `score_matching`. The residual is that of the equation for the step.
    Raises `NotEstimableError` if the SME is not unique or not positive definite.
    """
    pattern = space.pattern
    check_fits(pattern)
    first = score_matching(space, moments, standardize=standardize)
    factor = cholesky(pattern, space.expand(first.theta))
    if factor is None:
        raise NotEstimableError(
            "The one-step estimator starts from the SME, which is not positive definite here. Use method='mle'."
        )
    point, filled = Point.of(first.theta, space.expand(first.theta), factor)
    target = space.traces(moments.on(pattern))
    step, error, solved = _newton_step(space, point, filled, space.traces(point.covariance) - target)
    noise = 1e-13 * (pattern.p + abs(point.log_determinant))
    theta, log_determinant = point.theta, point.log_determinant
    for length in 0.5 ** np.arange(60):
        factor = cholesky(pattern, space.expand(point.theta + length * step))
        if factor and factor.log_determinant - point.log_determinant + noise >= length * (target @ step):
            theta, log_determinant = point.theta + length * step, factor.log_determinant
            break
    residual = float(np.abs(error / point.gradient_units(space)).max())
    return Estimate(theta, first.converged and solved, residual, 1, log_determinant)


def _newton_step(space: Space, point: Point, filled: Floats, right: Floats) -> tuple[Floats, Floats, bool]:
    """Solve H step = right. Returns the step, the error in the equation, and whether the step is accurate."""
    curvature, pattern = Curvature(space), space.pattern
    kind = curvature.best_within(60 * curvature.step_nanoseconds)
    inverse = curvature.inverse(kind, point, filled)
    sizes = pattern.outer(np.sqrt(point.entries[: pattern.p]))

    def settled(_: Floats, correction: Floats) -> bool:
        return bool((np.abs(space.expand(correction)) <= _TOLERANCE * sizes).all())

    if kind == EXACT and curvature.exact_succeeded:
        step, solved = inverse(right), True
    else:
        step, _, solved = conjugate_gradients(lambda v: _times(space, point, v), right, inverse, settled, _MOST_STEPS)
    return step, _times(space, point, step) - right, solved


def _times(space: Space, point: Point, vector: Floats) -> Floats:
    """The Hessian times a vector, as a central difference of two selected inverses, good to about eight digits."""
    pattern, change = space.pattern, space.expand(vector)
    largest = np.abs(change * pattern.outer(np.sqrt(point.covariance[: pattern.p]))).max()
    length = _DIFFERENCE / float(largest or np.inf)
    product: Floats = np.zeros(len(vector))
    for _ in range(8 if largest else 0):
        behind, ahead = (cholesky(pattern, point.entries + sign * length * change) for sign in (-1, 1))
        if behind is None or ahead is None:
            length /= 1000
            continue
        product = space.traces(behind.selected_inverse() - ahead.selected_inverse()) / (2 * length)
        # The difference is accurate if its length in the Hessian's own norm is right.
        excess = length * abs(float(product @ vector)) ** 0.5 / _DIFFERENCE
        if 0.01 < excess < 5 * pattern.p**0.25:
            break
        length /= max(excess, 1e-4)
    return product
