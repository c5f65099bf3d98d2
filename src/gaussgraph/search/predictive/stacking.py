"""Stacking precision matrices: the weights w ≥ 0 that minimize the held-out loss tr(QS) - log det Q of Q = Σ w_j Q_j.

The loss is convex in w. The weights need not sum to one, so they also correct the members' scale.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from gaussgraph.arrays import Floats
from gaussgraph.linalg import dense

_TOLERANCE = 1e-5
_MOST_STEPS = 60
_MOST_HALVINGS = 40
_RIDGE = 1e-8  # members can be equal


class Trial(NamedTuple):
    """The members as fitted without some rows, and the second moments S of those rows."""

    members: list[Floats]
    held_out: Floats


class Stack(NamedTuple):
    """`residual` is the last Newton step's length: the root mean square of the relative changes that it makes in Q."""

    weights: Floats
    residual: float
    steps: int

    @property
    def converged(self) -> bool:
        return self.residual <= _TOLERANCE


def mixture(weights: Floats, members: list[Floats]) -> Floats:
    total = np.zeros(members[0].shape)
    for j in np.flatnonzero(weights):
        total += weights[j] * members[j]
    return total


def stack(trials: list[Trial]) -> Stack:
    """Newton's method, with each step a non-negative least squares problem."""
    size = sum(len(trial.held_out) for trial in trials)
    traces = np.sum([[np.vdot(member, trial.held_out) for member in trial.members] for trial in trials], axis=0)
    weights = size / traces / len(traces)
    loss, factors = _loss(weights, traces, trials)
    residual, steps = np.inf, 0
    while residual > _TOLERANCE and steps < _MOST_STEPS:
        step, decrease = _newton_step(weights, traces, trials, factors)
        residual, steps = float(np.sqrt(max(decrease, 0) / size)), steps + 1
        for _ in range(_MOST_HALVINGS * (residual > _TOLERANCE)):
            lower, factors = _loss(weights + step, traces, trials)
            if lower <= loss:
                weights, loss = weights + step, lower
                break
            step /= 2
        else:
            break
    return Stack(weights, residual, steps)


def _loss(weights: Floats, traces: Floats, trials: list[Trial]) -> tuple[float, list[Floats]]:
    """With the Cholesky factor of each trial's mixture."""
    tried = (dense.factor(mixture(weights, trial.members), 0.0, overwrite=True) for trial in trials)
    if len(factors := [lower for lower in tried if lower is not None]) < len(trials):
        return np.inf, []
    return float(weights @ traces - sum(map(dense.log_determinant, factors))), factors


def _newton_step(weights: Floats, traces: Floats, trials: list[Trial], factors: list[Floats]) -> tuple[Floats, float]:
    """The step, and minus the slope along it. A member that is out, and would stay out, costs no matrix product."""
    covariances = [dense.inverse(lower) for lower in factors]
    pairs = list(zip(trials, covariances, strict=True))
    gradient = traces - np.sum([[np.vdot(Q, Sigma) for Q in trial.members] for trial, Sigma in pairs], axis=0)
    free = np.flatnonzero((weights > 0) | (gradient < 0))
    curvature = sum(_curvature([trial.members[j] for j in free], Sigma) for trial, Sigma in pairs)
    units = np.sqrt(np.diagonal(curvature))
    values, vectors = np.linalg.eigh(curvature / np.outer(units, units))
    roots = np.sqrt(np.maximum(values, 0) + _RIDGE)
    target = roots * (vectors.T @ (weights[free] * units)) - vectors.T @ (gradient[free] / units) / roots
    step = -weights
    step[free] += nnls(roots[:, None] * vectors.T, target, maxiter=100 * len(free))[0] / units
    return step, float(-gradient @ step)


def _curvature(members: list[Floats], Sigma: Floats) -> Floats:
    """tr(Σ Q_i Σ Q_j) for each pair of members."""
    products = np.empty((len(members), *Sigma.shape))
    for product, member in zip(products, members, strict=True):
        np.matmul(member, Sigma, out=product)
    flat = products.reshape(len(members), -1)
    return np.array([flat @ product.T.ravel() for product in products])
