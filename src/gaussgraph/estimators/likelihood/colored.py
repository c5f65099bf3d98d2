"""The MLE in a space with a basis, by the quickest route that its colors allow."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.class_newton import class_newton
from gaussgraph.estimators.likelihood.jordan import closed_form
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.models.class_space import class_means, classes_of
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

TOLERANCE = 1e-9
_MOST_FOR_NEWTON = 150


def constrained_maximum(space: Space, moments: Moments, colored: bool) -> Estimate:
    """`colored` says that each parameter is a class of equal entries."""
    if space.basis is not None and (explicit := closed_form(space, moments)):
        return explicit
    near = colored and space.basis is not None and space.pattern.size <= _MOST_FOR_NEWTON
    return maximum_likelihood(space, moments, _newton_start(space, moments) if near else None, TOLERANCE)


def _newton_start(space: Space, moments: Moments) -> Floats | None:
    """A start that as a rule leaves the solver only its check. It ignores a poor one."""
    pattern, colors, W = space.pattern, classes_of(space), moments.on(space.pattern)
    variances = class_means(colors[: pattern.p], moments.variances)
    if not variances.all():
        return None
    independence = np.concatenate((1 / variances, np.zeros(space.dimension - len(variances))))
    theta, _, converged = class_newton(pattern, colors, W, independence, TOLERANCE / 1e4, curved=False)
    return theta if converged else None
