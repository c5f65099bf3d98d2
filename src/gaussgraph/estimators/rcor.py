"""The MLE of an RCOR model: K_ii = a_u² in each class of vertices, and K_ij = -a_i a_j ρ_v in each class of edges.

The model is curved, but its tangent at K is a linear space that holds K. The likelihood is maximized in that space,
the step is carried back to (log a, ρ), and so on until K is the MLE of its own tangent.
A small model takes Newton steps instead, which need fewer rounds.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.estimators.divergence import constant_columns, suspects, unbounded
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.information import information
from gaussgraph.estimators.quasi_newton import minimize
from gaussgraph.linalg.cholesky import check_fits, cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_MOST_DENSE = 400
_MOST_ROUNDS = 500
_REMEMBERED = 6
_MOST_GROWTH = 4.0  # of a diagonal entry in one round; the tangent is no guide beyond
_MOST_INFLATION = 1e10


def rcor(pattern: Pattern, colors: Ints, moments: Moments, tolerance: float) -> tuple[Space, Estimate]:
    """The `tangent` at a maximum of the likelihood, and that maximum as its member.

    The likelihood is not concave. The maximum is the one reached from independence.
    """
    check_fits(pattern)
    p, W = pattern.p, moments.on(pattern)
    variances = np.bincount(colors[:p], W[:p]) / np.bincount(colors[:p])
    if not variances.all():
        raise constant_columns(np.flatnonzero(variances[colors[:p]] == 0))
    count = len(variances)

    def loss(eta: Floats) -> float:
        entries = _entries(pattern, colors, np.concatenate((np.exp(eta[:count].clip(-300, 300)), eta[count:])))
        factor = cholesky(pattern, entries)
        return float((pattern.multiplicity * entries) @ W - factor.log_determinant) if factor else np.inf

    eta = np.concatenate((-np.log(variances) / 2, np.zeros(colors.max() + 1 - count)))
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED)
    current = loss(eta)
    small = pattern.size <= _MOST_DENSE
    for rounds in range(_MOST_ROUNDS):  # noqa: B007
        parameters = np.concatenate((np.exp(eta[:count]), eta[count:]))
        inflation = (parameters[:count] ** 2 * variances)[colors[:p]]
        if inflation.max() > _MOST_INFLATION:
            raise unbounded(suspects(inflation), moments.dof, certain=False)
        step, converged = (_newton_step if small else _tangent_step)(pattern, colors, parameters, W, tolerance)
        if converged:
            break
        if small:
            history.clear()
        history.append((eta + step, step))
        allowed = current + 1e-14 * (inflation.sum() + abs(current))
        found = next(((trial, value) for trial in _trials(eta, history) if (value := loss(trial)) <= allowed), None)
        if found is None:
            break
        eta, current = found
    if not converged and inflation.max() > _MOST_INFLATION**0.5:
        raise unbounded(suspects(inflation), moments.dof, certain=False)
    space, theta = tangent(pattern, colors, parameters)
    factor = cholesky(pattern, space.expand(theta))
    assert factor is not None and space.basis is not None
    units = abs(space.basis).T @ (pattern.multiplicity * pattern.outer(np.sqrt(variances)[colors[:p]]))
    residual = np.abs(space.traces(factor.selected_inverse() - W) / units).max()
    return space, Estimate(theta, converged, float(residual), rounds, factor.log_determinant)


def tangent(pattern: Pattern, colors: Ints, parameters: Floats) -> tuple[Space, Floats]:
    """The space spanned by the derivatives of K in its parameters (a, ρ), and the coordinates of K in it."""
    p, slots = pattern.p, np.arange(pattern.size)
    first, second = colors[pattern.rows], colors[pattern.columns]
    entries = _entries(pattern, colors, parameters)
    values = (entries / parameters[first], entries / parameters[second], -(parameters[first] * parameters[second])[p:])
    places = (np.concatenate((slots, slots, slots[p:])), np.concatenate((first, second, colors[p:])))
    basis = sparse.csr_array((np.concatenate(values), places), shape=(pattern.size, len(parameters)))
    # K is homogeneous of degree two in a.
    return Space(pattern, basis), np.where(np.arange(len(parameters)) <= colors[:p].max(), parameters / 2, 0.0)


def rcor_parameters(pattern: Pattern, colors: Ints, entries: Floats) -> Floats:
    """(a, ρ) for a member of the model."""
    roots = np.sqrt(entries[: pattern.p])
    values = np.concatenate((roots, -(entries / pattern.outer(roots))[pattern.p :]))
    return np.bincount(colors, values) / np.bincount(colors)


def _entries(pattern: Pattern, colors: Ints, parameters: Floats) -> Floats:
    p = pattern.p
    return pattern.outer(parameters[colors[:p]]) * np.concatenate((np.ones(p), -parameters[colors[p:]]))


def _tangent_step(
    pattern: Pattern, colors: Ints, parameters: Floats, W: Floats, tolerance: float
) -> tuple[Floats, bool]:
    """The change of (log a, ρ) that leads toward the MLE of the tangent, and whether none is needed."""
    space, theta = tangent(pattern, colors, parameters)
    most = _MOST_GROWTH * space.expand(theta)[: pattern.p]
    descent = minimize(
        space, space.traces(W), theta, tolerance, lambda point, _: bool((point.entries[: pattern.p] > most).any())
    )
    step = (descent.point.theta - theta) / np.where(theta > 0, parameters, 1)
    return step, descent.converged and descent.iterations == 0


def _newton_step(
    pattern: Pattern, colors: Ints, parameters: Floats, W: Floats, tolerance: float
) -> tuple[Floats, bool]:
    """As `_tangent_step`, by Newton's method. Where the likelihood is not concave, the information stands in."""
    p, entries, unit = pattern.p, _entries(pattern, colors, parameters), np.eye(len(parameters))
    covariance = np.linalg.inv(pattern.dense(entries))
    slopes = pattern.multiplicity * (W - covariance[pattern.rows, pattern.columns])
    ends = unit[colors[pattern.rows]] + unit[colors[pattern.columns]]
    by_vertices = ends * entries[:, None]
    J = by_vertices.copy()
    J[p:] -= unit[colors[p:]] * pattern.outer(parameters[colors[:p]])[p:, None]
    expected = J.T @ information(Space(pattern), covariance) @ J
    bending = (ends.T * slopes) @ (2 * J - by_vertices)
    gradient = slopes @ J
    for hessian in (expected + (bending + bending.T) / 2, expected, np.diag(expected.diagonal())):
        step, failed = lapack.dposv(hessian, -gradient)[1:]
        if not failed:
            break
    rounding = 1e-14 * np.abs(entries * W)[:p].sum()
    return step / max(1, np.abs(step).max()), bool(-step @ gradient <= max(tolerance, rounding) ** 2)


def _trials(eta: Floats, history: deque[tuple[Floats, Floats]]) -> Iterator[Floats]:
    """Anderson's extrapolation of the rounds, which alone converge linearly; then the last step, ever shorter."""
    targets, steps = map(np.array, zip(*history, strict=True))
    if len(history) > 1:
        weights = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1], rcond=1e-10)[0]
        yield targets[-1] - weights @ np.diff(targets, axis=0)
    for length in 0.5 ** np.arange(40):
        yield eta + length * steps[-1]
