"""The maximum likelihood estimator (MLE): the positive definite K in a space with tr(e_u K⁻¹) = tr(e_u W) for all u."""

from dataclasses import replace

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import GaussGraphError, renumbering
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.covariance_sweeps import (
    MOST_FOR_BRIEF_SWEEPS,
    Sweeps,
    brief_sweeps,
    sweeps_nanoseconds,
)
from gaussgraph.estimators.likelihood.curvature import SANDWICH, Curvature, Point
from gaussgraph.estimators.likelihood.decomposable import disjoint_union, lauritzen_map, split
from gaussgraph.estimators.likelihood.divergence import constant_columns, singular_clique, suspects, unbounded
from gaussgraph.estimators.likelihood.quasi_newton import Descent, minimize
from gaussgraph.estimators.likelihood.saturated import MOST_VARIABLES, saturated_log_likelihood
from gaussgraph.estimators.likelihood.starting_points import clique_regressions, definite_member, graph_start, likeliest
from gaussgraph.estimators.score.uniqueness import peels_away
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.linalg.blocks import SINGULAR
from gaussgraph.linalg.cholesky import Cholesky, check_fits, cholesky, is_dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

TOLERANCE = 1e-6

_LEAST_WORTH_SPLITTING = 500
_SHARE_WORTH_SPLITTING = 0.2
_STEPS_BETWEEN_INQUIRIES = 30
_MOST_SUSPECTS = 30
_USUAL_STEPS = 50
_SWEEP_HORIZONS = (150, 3000)  # slow sweeps yield to the descent, which suits long-range dependence, and then resume


def maximum_likelihood(
    space: Space, moments: Moments, start: Floats | None = None, tolerance: float = TOLERANCE
) -> Estimate:
    """Fit any space, in closed form where the graph allows and by iteration elsewhere.

    Parameters
    ----------
    start
        Parameters near the answer. They are ignored unless they are positive definite and fairly likely.
    tolerance
        A bound on the error of each K_ij relative to √(K_ii K_jj). Where W is so nearly singular that its own rounding
        moves K further, the error is within that.

    Raises
    ------
    NotEstimableError
        If the MLE does not exist, or would leave some variable less than 1e-11 of its variance unexplained.
    InputError
        If the space has no positive definite member, or its factor will not fit in memory.

    Examples
    --------
    >>> from gaussgraph.moments.matrix import MatrixMoments
    >>> W = MatrixMoments(np.array([[1, 0.5, 1], [0.5, 2, 2], [1, 2, 3]]), n=10, dof=10)
    >>> maximum_likelihood(Space(Pattern.from_pairs(3, [(0, 2), (1, 2)])), W).theta.round(4)
    array([ 1.5   ,  1.5   ,  1.1667, -0.5   , -1.    ])
    """
    if space.basis is not None:
        return _fit_linear(space, moments, start, tolerance)
    pattern = space.pattern
    correlations, scale = correlations_on(pattern, moments.on(pattern))
    guess = None if start is None else start * scale
    return rescaled(match_correlations(pattern, correlations, moments.dof, guess, tolerance, moments), scale, pattern.p)


def correlations_on(pattern: Pattern, covariances: Floats) -> tuple[Floats, Floats]:
    """The correlations on a pattern, and the products of deviations that they were divided by."""
    variances = covariances[: pattern.p]
    if not variances.all():
        raise constant_columns(np.flatnonzero(variances == 0))
    scale = pattern.outer(np.sqrt(variances))
    return covariances / scale, scale


def rescaled(estimate: Estimate, scale: Floats, p: int) -> Estimate:
    """An estimate for the correlations, taken back to the data's units."""
    assert estimate.log_determinant is not None
    log_determinant = estimate.log_determinant - float(np.log(scale[:p]).sum())
    return replace(estimate, theta=estimate.theta / scale, log_determinant=log_determinant)


def match_correlations(
    pattern: Pattern,
    R: Floats,
    dof: int,
    start: Floats | None = None,
    tolerance: float = TOLERANCE,
    moments: Moments | None = None,
) -> Estimate:
    """The K on a pattern whose inverse has the entries R there. No clique may have more than `dof` vertices.

    The `moments` behind R, if there are any, give a better start.
    """
    if (tree := clique_tree(pattern)) is not None:
        return _appraise(pattern, R, lauritzen_map(pattern, R, tree.parts, tree.separator_sizes, dof), dof)
    if (
        moments
        and pattern.p <= min(MOST_FOR_BRIEF_SWEEPS, dof // 2)
        and (swept := _swept(pattern, R, start, tolerance, moments))
    ):
        return swept
    check_fits(pattern)
    if pattern.size < _LEAST_WORTH_SPLITTING:
        return _iterate(pattern, R, dof, start, tolerance, moments)
    pieces, complete = split(pattern)
    sizes, given = pieces.parts.sizes[complete], pieces.separator_sizes[complete]
    if (sizes * (sizes + 1) - given * (given + 1)).sum() / 2 < _SHARE_WORTH_SPLITTING * pattern.size:
        return _iterate(pattern, R, dof, start, tolerance, moments)
    K = lauritzen_map(pattern, R, pieces.parts.select(complete), given, dof)
    K -= lauritzen_map(pattern, R, pieces.separators.select(~complete), 0 * pieces.separator_sizes[~complete], dof)
    union, origins = disjoint_union(pattern, pieces, ~complete)
    with renumbering(origins):
        part = moments.subset(origins[: union.p]) if moments else None
        rest = _iterate(union, R[origins], dof, None if start is None else start[origins], tolerance, part)
    whole = _appraise(pattern, R, K + np.bincount(origins, rest.theta, pattern.size), dof)
    return replace(whole, converged=rest.converged, iterations=rest.iterations)


def _swept(pattern: Pattern, R: Floats, start: Floats | None, tolerance: float, moments: Moments) -> Estimate | None:
    """The MLE on a small graph by sweeps, from the inverse of `start` or from the sample's correlations."""
    near = None if start is None else cholesky(pattern, start)
    covariance = moments.standardized().dense() if near is None else np.ascontiguousarray(near.inverse())
    # They are cheap, so they go well past the usual tolerance, as the last step of a descent does.
    K = brief_sweeps(pattern, R, covariance, tolerance * (1e-4 if tolerance <= TOLERANCE else 1))
    return _measured(R, K, factor) if K is not None and (factor := cholesky(pattern, K)) else None


def _appraise(pattern: Pattern, R: Floats, K: Floats, dof: int) -> Estimate:
    """Measure how well an assembled K solves the equation."""
    factor = cholesky(pattern, K)
    if factor is None or K[: pattern.p].max() > 1 / SINGULAR:
        raise _diagnose(pattern, R, suspects(K[: pattern.p]), dof, certain=True)
    return _measured(R, K, factor)


def _measured(R: Floats, K: Floats, factor: Cholesky) -> Estimate:
    return Estimate(K, True, float(np.abs(factor.selected_inverse() - R).max()), 0, factor.log_determinant)


def _iterate(
    pattern: Pattern, R: Floats, dof: int, start: Floats | None, tolerance: float, moments: Moments | None
) -> Estimate:
    space = Space(pattern)
    target = space.traces(R)

    def diverged(point: Point, iteration: int) -> bool:
        inflation = point.entries[: pattern.p]
        if (iteration + 1) % _STEPS_BETWEEN_INQUIRIES == 0 and pattern.p > _MOST_SUSPECTS and inflation.max() > 1e4:
            _refuse_by_subgraph(pattern, R, dof, _surroundings(pattern, inflation))
        return bool(inflation[inflation.argmax()] > 1 / SINGULAR)

    descent, steps, proved = None, _steps_before_sweeps(space, start), False
    if steps:
        first = graph_start(pattern, R, dof, start, moments)
        descent = minimize(space, target, first, tolerance, lambda point, k: k >= steps or diverged(point, k))
    if descent is None or descent.iterations > steps or (steps < np.inf and _stalled(descent)):
        sweeps = Sweeps(pattern, R)
        for horizon in _SWEEP_HORIZONS:
            sweeps.run(horizon)
            if sweeps.settled and sweeps.entries is not None and (factor := cholesky(pattern, sweeps.entries)):
                return _measured(R, sweeps.entries, factor)
            usual = descent.point.theta if descent else clique_regressions(pattern, R, dof)
            descent = minimize(space, target, likeliest(space, target, usual, sweeps.entries), tolerance, diverged)
            proved = sweeps.entries is not None
            if descent.converged or not proved:
                break
    assert descent is not None
    if not proved and _denies_existence(descent, pattern, moments):
        raise _diagnose(pattern, R, suspects(descent.point.entries[: pattern.p]), dof, certain=not _stalled(descent))
    return _estimate(descent, pattern.multiplicity)


def _steps_before_sweeps(space: Space, start: Floats | None) -> float:
    """Sweeps over Σ take over once the descent has cost as much as they will, or at once if they are the better bet."""
    nanoseconds = sweeps_nanoseconds(space.pattern)
    if nanoseconds == np.inf:
        return np.inf
    steps = nanoseconds / Curvature(space).step_cost(SANDWICH)
    if start is None and (steps < _USUAL_STEPS or is_dense(space.pattern)):
        return 0
    return 2 * steps  # data that slow the descent also need more sweeps than usual


def _fit_linear(space: Space, moments: Moments, start: Floats | None, tolerance: float) -> Estimate:
    pattern, variances = space.pattern, moments.variances
    check_fits(pattern)
    if not variances.any():
        raise constant_columns(np.arange(pattern.p))
    units = np.where(variances > 0, variances, variances[variances > 0].min())
    target = space.traces(moments.on(pattern))
    first = start if start is not None and cholesky(pattern, space.expand(start)) else definite_member(space, units)
    if (trace := float(target @ first)) > 0:
        first = first * (pattern.p / trace)

    def inflation(point: Point) -> Floats:
        return point.entries[: pattern.p] * np.maximum(units, point.covariance[: pattern.p])

    descent = minimize(space, target, first, tolerance, lambda point, _: bool(inflation(point).max() > 1 / SINGULAR))
    if _denies_existence(descent, pattern, moments):
        growing = suspects(inflation(descent.point))
        if not variances[growing].any():
            raise constant_columns(growing)
        raise unbounded(growing, moments.dof, certain=not _stalled(descent))
    return _estimate(descent, descent.point.gradient_units(space))


def _stalled(descent: Descent) -> bool:
    """Whether it ended without either converging or diverging."""
    return not descent.converged and descent.decrement != np.inf


def _denies_existence(descent: Descent, pattern: Pattern, moments: Moments | None) -> bool:
    """A decrement below one proves that the MLE exists. So may W's rank, and a stall then shows only slowness."""
    if descent.decrement < 1:
        return False
    if not _stalled(descent) or moments is None or not moments.variances.all():
        return True
    if peels_away(pattern, moments):
        return False
    return moments.p > MOST_VARIABLES or bool(np.isnan(saturated_log_likelihood(moments)))


def _refuse_by_subgraph(pattern: Pattern, R: Floats, dof: int, members: Ints) -> None:
    """If a subgraph has no MLE, neither has the graph, and Newton's method settles a small one quickly."""
    part = pattern.induced(members)
    with renumbering(members):
        match_correlations(part, R[pattern.locate(members[part.rows], members[part.columns])], dof, tolerance=0.1)


def _estimate(descent: Descent, sizes: Floats) -> Estimate:
    point, residual = descent.point, float(np.abs(descent.gradient / sizes).max())
    return Estimate(point.theta, descent.converged, residual, descent.iterations, point.log_determinant)


def _surroundings(pattern: Pattern, inflation: Floats) -> Ints:
    """A few connected vertices, grown from the most inflated by always adding the most inflated neighbor."""
    indptr, indices, _ = pattern.neighbors
    members: list[int] = []
    frontier = np.array([inflation.argmax()])
    while len(frontier) and len(members) < _MOST_SUSPECTS:
        members.append(v := frontier[inflation[frontier].argmax()])
        frontier = np.setdiff1d(np.concatenate((frontier, indices[indptr[v] : indptr[v + 1]])), members)
    return np.array(members)


def _diagnose(pattern: Pattern, R: Floats, growing: Ints, dof: int, certain: bool) -> GaussGraphError:
    """Blame a clique if the growing variables form one."""
    part = pattern.induced(growing)
    if part.p > 1 and len(part.edges) == part.p * (part.p - 1) // 2:
        return singular_clique(growing, R[pattern.locate(growing[:, None], growing)], dof)
    return unbounded(growing, dof, certain)
