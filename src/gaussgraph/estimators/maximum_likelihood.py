"""The maximum likelihood estimator."""

import numpy as np
from scipy import linalg

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.information import information
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments


def maximum_likelihood(
    space: Space, moments: Moments, start: Floats | None = None, tolerance: float = 1e-6
) -> Estimate:
    """Solve tr(e_u K⁻¹) = tr(e_u W) by damped Newton steps."""
    pattern = space.pattern
    target = space.traces(moments.on(pattern))
    theta = start
    if theta is None or cholesky(pattern, space.expand(theta)) is None:
        theta = np.concatenate((moments.deviations**-2, np.zeros(len(pattern.edges))))
        if space.basis is not None:
            theta = np.linalg.lstsq(space.basis.toarray(), 1.0 * (theta > 0))[0] / moments.variances.mean()
    factor = cholesky(pattern, space.expand(theta))
    if factor is None:
        raise InputError("The model has no positive definite member.")
    decrement = np.inf
    for iteration in range(500):
        covariance = factor.solve(np.eye(pattern.p))
        gradient = target - space.traces(pattern.entries(covariance))
        if decrement < tolerance:
            scale = abs(space.traces(pattern.outer(moments.deviations))) + 1e-300
            return Estimate(theta, True, float(abs(gradient / scale).max()), iteration, factor.log_determinant)
        try:
            step = -linalg.cho_solve(linalg.cho_factor(information(space, covariance)), gradient)
        except linalg.LinAlgError:
            break
        decrement, length = np.sqrt(max(-step @ gradient, 0)), 1.0
        while (trial := cholesky(pattern, space.expand(theta + length * step))) is None or (
            decrement > 0.1 and length * target @ step > trial.log_determinant - factor.log_determinant
        ):
            length /= 2
        theta, factor = theta + length * step, trial
    size = space.expand(theta)[: pattern.p] * moments.deviations**2
    raise NotEstimableError("No MLE exists: it diverges on {variables}.", np.flatnonzero(size > np.sqrt(size.max())))
