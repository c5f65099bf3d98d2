"""The score matching estimator (SME): the K in a space with tr(e_u W K) = tr(e_u) for every u."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gaussgraph.arrays import Floats
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.estimators.score.uniqueness import check_unique
from gaussgraph.linalg import dense
from gaussgraph.linalg.cholesky import cholesky, factor_cost
from gaussgraph.linalg.conjugate_gradients import conjugate_gradients
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_DENSE_ENTRIES = 200
_DENSE_PARAMETERS = 1500
MOST_STEPS = 1000
_MOST_ASSEMBLED = 1e7
_MOST_FLOPS = 1e12
_CLEARLY_REGULAR = 1e-9


def score_matching(
    space: Space, moments: Moments, *, standardize: bool = False, tolerance: float = 1e-12, stiff: bool = False
) -> Estimate:
    """Solve Mθ = tr(e), which minimizes tr(KWK)/2 - tr K. The solution need not be positive definite.

    With `standardize`, solve it for the correlations and scale back; the space must then be uncolored.
    `tolerance` bounds the estimated error of K relative to its diagonal.
    `stiff` says that a system like this one took more than `MOST_STEPS`, so that factoring it at once is quicker.
    Raises `NotEstimableError` if the solution is not unique. A step costs the sum of the squared degrees.
    """
    if standardize:
        estimate = score_matching(space, moments.standardized(), tolerance=tolerance, stiff=stiff)
        return replace(estimate, theta=estimate.theta / space.pattern.outer(moments.deviations))
    system = ScoreSystem(space, moments)
    pattern = space.pattern
    right = space.traces(pattern.diagonal())
    inverse, regular = None, False
    if space.dimension <= (_DENSE_ENTRIES if space.basis is None else _DENSE_PARAMETERS):
        inverse, regular = _dense_inverse(system.dense())
    if not moments.checked and (not regular or space.basis is not None):
        system.check_semidefinite()
    if not regular:
        check_unique(space, moments, system.singular)

    assemblable = ((pattern.degrees + 1.0) ** 2).sum() <= _MOST_ASSEMBLED
    most_steps = MOST_STEPS if assemblable else 10 * MOST_STEPS

    def solve(precondition: Callable[[Floats], Floats], start: Floats | None) -> tuple[Floats, int, bool]:
        def settled(theta: Floats, correction: Floats) -> bool:
            return bool((np.abs(space.expand(correction)) <= tolerance * _sizes(space, moments, theta)).all())

        return conjugate_gradients(system.multiply, right, precondition, settled, most_steps, start)

    if stiff and inverse is None and assemblable:
        inverse = _sparse_inverse(system)
    theta, steps, settled = solve(inverse or system.preconditioner(), None)
    if not settled and inverse is None and assemblable and (inverse := _sparse_inverse(system)):
        theta, more, settled = solve(inverse, theta)
        steps += more
    # An entry's equation sums two terms, whose natural sizes are the two ratios of the standard deviations.
    ratios = moments.deviations[pattern.rows] / moments.deviations[pattern.columns]
    units = (ratios + 1 / ratios) * pattern.multiplicity / 2
    errors = np.abs(system.multiply(theta) - right) / space.collect_sizes(units)
    residual, magnitude = float(errors.max()), (_sizes(space, moments, theta)[: pattern.p] * moments.variances).max()
    return Estimate(theta, bool(settled and residual <= 1e4 * tolerance * max(magnitude, 1)), residual, steps)


def _sizes(space: Space, moments: Moments, theta: Floats) -> Floats:
    """√(K_ii K_jj) for each entry, with 1/W_ii as the least that K_ii may count for."""
    diagonal = np.abs(space.expand(theta)[: space.pattern.p])
    return space.pattern.outer(np.maximum(np.sqrt(diagonal), 1 / moments.deviations))


def _dense_inverse(matrix: Floats) -> tuple[Callable[[Floats], Floats] | None, bool]:
    """A product with the inverse, if Cholesky succeeds, and whether the matrix is clearly far from singular."""
    if not (matrix.diagonal() > 0).all():
        return None, False
    scale = matrix.diagonal() ** -0.5
    matrix *= np.outer(scale, scale)
    norm = np.abs(matrix).sum(axis=0).max()
    if (lower := dense.factor(matrix, 0.0, overwrite=True)) is None:
        return None, False
    regular = lapack.dpocon(lower, norm, uplo="L")[0] > _CLEARLY_REGULAR
    return lambda right: scale * dense.solve(lower, scale * right), regular


def _sparse_inverse(system: ScoreSystem) -> Callable[[Floats], Floats] | None:
    """The last resort for a system that is nearly singular: factor M, if that is affordable."""
    matrix = system.matrix()
    pattern = Pattern.from_matrix(matrix)
    if not (cost := factor_cost(pattern)).fits or cost.flops > _MOST_FLOPS:
        return None
    factor = cholesky(pattern, pattern.entries(matrix + sparse.diags_array(1e-15 * matrix.diagonal())))
    return factor.solve if factor else None
