"""Positive definite members of a space from which to seek the MLE."""

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.likelihood.curvature import gram_inverse
from gaussgraph.estimators.likelihood.decomposable import lauritzen_map
from gaussgraph.estimators.likelihood.divergence import suspects
from gaussgraph.estimators.likelihood.local_information import families
from gaussgraph.estimators.likelihood.quasi_newton import minimize
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.graphs.decomposition import Groups
from gaussgraph.linalg.blocks import invert_blocks, spans
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.conjugate_gradients import conjugate_gradients
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import bisect
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments, block_offsets
from gaussgraph.runtime.compiled import kernel

_MOST_REGRESSORS = 8
_LEAST_FOR_MOMENTS = 100
_LEAST_FOR_SCORE_MATCHING = 500
_SCORE_MATCHING_STEPS = 15
_MODEST_INFLATION = 1e3


def graph_start(pattern: Pattern, R: Floats, dof: int, offered: Floats | None, moments: Moments | None) -> Floats:
    """A start for the correlations R: the one offered or a rough SME if that is tame, or else `clique_regressions`."""
    space = Space(pattern)
    target = space.traces(R)
    if offered is None and moments is not None and pattern.size >= _LEAST_FOR_MOMENTS:
        small = pattern.size < _LEAST_FOR_SCORE_MATCHING
        offered = (_neighborhood_regressions if small else _rough_score_matching)(space, moments.standardized())
    if (
        offered is not None
        and offered[: pattern.p].max() < _MODEST_INFLATION
        and _loss(space, target, offered) < pattern.p
    ):
        return np.array(offered, dtype=np.float64)
    return likeliest(space, target, clique_regressions(pattern, R, dof), offered)


def likeliest(space: Space, target: Floats, usual: Floats, offered: Floats | None) -> Floats:
    """The `usual` start, unless the one offered is definite and more likely."""
    if offered is not None and _loss(space, target, offered) < _loss(space, target, usual):
        return np.array(offered, dtype=np.float64)
    return usual


def _loss(space: Space, target: Floats, theta: Floats) -> float:
    factor = cholesky(space.pattern, space.expand(theta))
    return np.inf if factor is None else float(target @ theta) - factor.log_determinant


def _neighborhood_regressions(space: Space, correlations: Moments) -> Floats:
    """The SME without its constraint of symmetry, averaged afterwards. On a small graph it is much the quicker."""
    pattern = space.pattern
    indptr, members, slots = pattern.neighborhoods
    inverses = invert_blocks(indptr, correlations.blocks(indptr, members), np.zeros(len(members)))[0]
    first_rows = inverses[spans(block_offsets(indptr)[:-1], pattern.degrees + 1)]
    return np.bincount(slots, first_rows) / pattern.multiplicity


def _rough_score_matching(space: Space, correlations: Moments) -> Floats:
    """A few steps toward the SME, which need not be unique to serve as a start."""
    pattern, system = space.pattern, ScoreSystem(space, correlations)

    def settled(theta: Floats, correction: Floats) -> bool:
        return bool(np.abs(correction).max() < 3e-3)

    right = pattern.diagonal()
    return conjugate_gradients(system.multiply, right, system.preconditioner(), settled, _SCORE_MATCHING_STEPS)[0]


def clique_regressions(pattern: Pattern, correlations: Floats, dof: int) -> Floats:
    """The K of regressing each variable on a clique of its later neighbors, chosen greedily by correlation.

    It is always definite, lies on the pattern, and already holds the steep directions of collinear neighbors.
    """
    cliques = Groups(*_strong_cliques(*pattern.neighbors, *families(pattern), correlations))
    return lauritzen_map(pattern, correlations, cliques, cliques.sizes - 1, dof)


def definite_member(space: Space, variances: Floats) -> Floats:
    """The parameters of a positive definite member of a space with a basis, near diag(1/variances) if possible.

    Raises `InputError` if there is none.
    """
    pattern, basis = space.pattern, space.basis
    assert basis is not None
    reach = abs(basis[: pattern.p]).max(axis=1).toarray().ravel()
    if not reach.all():
        raise InputError(
            "The model has no positive definite member: every matrix in it is zero on the diagonal at {variables}.",
            np.flatnonzero(reach == 0),
        )
    for diagonal in (1 / variances, np.ones(pattern.p), reach):
        entries = pattern.diagonal(diagonal)
        weights = pattern.multiplicity * pattern.outer(diagonal**-0.5)
        theta = gram_inverse(space, weights)(space.collect(weights * entries))
        if _is_clearly_definite(space, theta):
            return theta
    return _shift_away(space, entries)


def _is_clearly_definite(space: Space, theta: Floats) -> bool:
    """Whether K is definite by more than rounding."""
    entries = np.array(space.expand(theta))
    entries[: space.pattern.p] *= 1 - 1e-12
    return cholesky(space.pattern, entries) is not None


def _shift_away(space: Space, shift: Floats) -> Floats:
    """Follow the central path of: minimize t such that K + t D is definite with bounded trace, until t < 0."""
    p = space.pattern.p
    wider = Space(space.pattern, sparse.csr_array(sparse.hstack((space.basis, sparse.csr_array(shift[:, None])))))
    traces = wider.collect(np.concatenate((1 / shift[:p], shift[p:])))
    theta = np.append(np.zeros(space.dimension), 1.0)
    for weight in 10.0 ** np.arange(11):
        target = np.append(traces[:-1], traces[-1] + weight * p)
        point = minimize(wider, target, theta, 1e-2, lambda point, _: point.theta[-1] < 0).point
        theta = point.theta
        if theta[-1] < 0 and _is_clearly_definite(space, theta[:-1]):
            return theta[:-1]
    raise InputError(
        "The model has no positive definite member: every matrix in it is singular or indefinite on {variables}. "
        "Add a matrix to the basis, such as the identity.",
        np.sort(suspects(point.covariance[:p] * shift[:p])),
    )


@kernel
def _strong_cliques(
    indptr: Ints, indices: Ints, slots: Ints, starts: Ints, members: Ints, correlations: Floats
) -> tuple[Ints, Ints]:
    """For each family a clique in it, with the family's vertex last."""
    bounds, chosen, strength = np.zeros(len(starts), np.int64), np.empty(len(members), np.int64), np.empty(len(members))
    count = 0
    for v in range(len(starts) - 1):
        for a in range(starts[v] + 1, starts[v + 1]):
            strength[a] = abs(correlations[slots[bisect(indices, indptr[v], indptr[v + 1], members[a])]])
        for _ in range(_MOST_REGRESSORS):
            best, highest = -1, -1.0
            for a in range(starts[v] + 1, starts[v + 1]):
                if strength[a] > highest:
                    best, highest = members[a], strength[a]
            if best < 0:
                break
            chosen[count] = best
            count += 1
            for a in range(starts[v] + 1, starts[v + 1]):
                if strength[a] >= 0 and bisect(indices, indptr[best], indptr[best + 1], members[a]) < 0:
                    strength[a] = -1.0
        chosen[count] = v
        count += 1
        bounds[v + 1] = count
    return bounds, chosen[:count]
