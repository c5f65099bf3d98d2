"""The MLE of an RCOR model: K_ii = a_u² in each class of vertices, and K_ij = -a_i a_j ρ_v in each class of edges.

The model is curved, but its tangent at K is a linear space that holds K. The likelihood is maximized in that space,
the step is carried back to (log a, ρ), and so on until K is the MLE of its own tangent.
A small model takes Newton steps instead, which need fewer rounds.
"""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.class_newton import class_newton
from gaussgraph.estimators.likelihood.divergence import constant_columns, suspects, unbounded
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.likelihood.quasi_newton import Descent, minimize
from gaussgraph.linalg.cholesky import check_fits, cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.class_space import class_means
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_MOST_DENSE = 400
_MOST_ROUNDS = 500
_MOST_STALLS = 3
_REMEMBERED = 6
_MOST_GROWTH = 4.0  # of a diagonal entry in one round; the tangent is no guide beyond
_MOST_INFLATION = 1e10


def rcor(pattern: Pattern, colors: Ints, moments: Moments, tolerance: float) -> tuple[Space, Estimate]:
    """The `tangent` at a maximum of the likelihood, and that maximum as its member.

    The likelihood is not concave. The maximum is the one reached from independence or, if that search fails,
    from the MLE of the uncolored graph.
    """
    check_fits(pattern)
    p, W = pattern.p, moments.on(pattern)
    variances = class_means(colors[:p], W[:p])
    if not variances.all():
        raise constant_columns(np.flatnonzero(variances[colors[:p]] == 0))
    count = len(variances)
    start = np.concatenate((-np.log(variances) / 2, np.zeros(colors.max() + 1 - count)))
    descend = partial(class_newton, curved=True) if pattern.size <= _MOST_DENSE else _by_tangents
    eta, rounds, converged = descend(pattern, colors, W, start, tolerance)
    if not converged and (near := _graph_start(pattern, colors, moments)) is not None:
        again = descend(pattern, colors, W, near, tolerance)
        eta, rounds, converged = again if again[2] else (eta, rounds, converged)
    parameters = _natural(eta, count)
    inflation = (parameters[:count] ** 2 * variances)[colors[:p]]
    if inflation.max() > _MOST_INFLATION ** (1 if converged else 0.5):
        raise unbounded(suspects(inflation), moments.dof, certain=False)
    space, theta = tangent(pattern, colors, parameters)
    factor = cholesky(pattern, space.expand(theta))
    assert factor is not None
    units = space.collect_sizes(pattern.multiplicity * pattern.outer(np.sqrt(variances)[colors[:p]]))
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
    return class_means(colors, np.concatenate((roots, -(entries / pattern.outer(roots))[pattern.p :])))


def _entries(pattern: Pattern, colors: Ints, parameters: Floats) -> Floats:
    p = pattern.p
    return pattern.outer(parameters[colors[:p]]) * np.concatenate((np.ones(p), -parameters[colors[p:]]))


def _natural(eta: Floats, count: int) -> Floats:
    """(a, ρ) for (log a, ρ), with `count` classes of vertices."""
    return np.concatenate((np.exp(eta[:count].clip(-300, 300)), eta[count:]))


def _graph_start(pattern: Pattern, colors: Ints, moments: Moments) -> Floats | None:
    """(log a, ρ) near the uncolored MLE. With correlations near one, the way from independence is long and curved."""
    try:
        entries = maximum_likelihood(Space(pattern), moments).theta
    except NotEstimableError:
        return None
    roots, correlations = np.split(rcor_parameters(pattern, colors, entries), [colors[: pattern.p].max() + 1])
    for share in 1 - np.append(0, np.logspace(-8, 0, 17)):
        if cholesky(pattern, _entries(pattern, colors, np.concatenate((roots, share * correlations)))):
            break
    return np.concatenate((np.log(roots), share * correlations))


def _by_tangents(pattern: Pattern, colors: Ints, W: Floats, eta: Floats, tolerance: float) -> tuple[Floats, int, bool]:
    """Descend from η = (log a, ρ). Returns the last η, the number of rounds, and whether it converged."""
    p, count = pattern.p, colors[: pattern.p].max() + 1

    def loss(eta: Floats) -> float:
        entries = _entries(pattern, colors, _natural(eta, count))
        factor = cholesky(pattern, entries)
        return float((pattern.multiplicity * entries) @ W - factor.log_determinant) if factor else np.inf

    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED)
    current, stalls = loss(eta), 0
    for rounds in range(_MOST_ROUNDS):
        parameters = _natural(eta, count)
        inflation = parameters[colors[:p]] ** 2 * W[:p]
        if inflation.max() > _MOST_INFLATION or stalls == _MOST_STALLS:
            break
        step, descent = _tangent_step(pattern, colors, parameters, W, tolerance)
        if descent.converged and descent.iterations == 0:
            return eta, rounds, True
        stalls += not descent.converged and descent.decrement < np.inf
        history.append((eta + step, step))
        allowed = current + 1e-14 * (inflation.sum() + abs(current))
        found = next(((trial, value) for trial in _trials(eta, history) if (value := loss(trial)) <= allowed), None)
        if found is None:
            break
        eta, current = found
    return eta, rounds, False


def _tangent_step(
    pattern: Pattern, colors: Ints, parameters: Floats, W: Floats, tolerance: float
) -> tuple[Floats, Descent]:
    """The change of (log a, ρ) that leads toward the MLE of the tangent, and the descent that found it."""
    space, theta = tangent(pattern, colors, parameters)
    most = _MOST_GROWTH * space.expand(theta)[: pattern.p]
    descent = minimize(
        space, space.traces(W), theta, tolerance, lambda point, _: bool((point.entries[: pattern.p] > most).any())
    )
    return (descent.point.theta - theta) / np.where(theta > 0, parameters, 1), descent


def _trials(eta: Floats, history: deque[tuple[Floats, Floats]]) -> Iterator[Floats]:
    """Anderson's extrapolation of the rounds, which alone converge linearly; then the last step, ever shorter."""
    targets, steps = map(np.array, zip(*history, strict=True))
    if len(history) > 1:
        weights = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1], rcond=1e-10)[0]
        yield targets[-1] - weights @ np.diff(targets, axis=0)
    for length in 0.5 ** np.arange(40):
        yield eta + length * steps[-1]
