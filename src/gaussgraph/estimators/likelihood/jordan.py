"""Jordan subalgebras: spaces that hold I and are closed under A∘B = (AB + BA)/2. There SME = MLE = Π(W)⁻¹."""

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.curvature import gram_inverse
from gaussgraph.linalg.cholesky import cholesky, is_dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_ROUNDING = 1e-11
_MOST_INFLATION = 1e6


def is_subalgebra(space: Space) -> bool:
    """Whether the space holds I and every square. A graph does if its components are complete.

    Any other space is tried on one random member A: the part of A² outside the space is a polynomial in A, which
    vanishes there only if it does everywhere.
    """
    pattern = space.pattern
    if space.basis is None:
        return _has_complete_components(pattern)
    if space.basis.data.min() > 0 and not _has_complete_components(pattern):
        return False  # nothing can cancel where a square leaves the pattern
    rng = np.random.default_rng(0)
    norms = np.bincount(space.basis.indices, space.basis.data**2, space.dimension) ** 0.5
    entries = space.expand(rng.standard_normal(space.dimension) / norms)
    if is_dense(pattern):
        square = (A := pattern.dense(entries)) @ A
    else:
        A = pattern.matrix(entries)
        if len(pattern.edges) and _spreads(A, pattern):
            return False
        square = sparse.csr_array(A @ A)
    on_pattern = pattern.entries(square)
    rest = square - (pattern.dense if is_dense(pattern) else pattern.matrix)(on_pattern)
    if abs(rest).max() > _ROUNDING * on_pattern.max():
        return False
    return _holds(space, on_pattern) and _holds(space, pattern.diagonal())


def projection(space: Space, entries: Floats) -> Floats:
    """The parameters of Π(A), the nearest member in the trace norm, given the entries of A."""
    solve = gram_inverse(space, space.pattern.multiplicity)
    theta = solve(space.traces(entries))
    return theta + solve(space.traces(entries - space.expand(theta)))  # regains the digits that a skew basis costs


def closed_form(space: Space, moments: Moments) -> Estimate | None:
    """Π(W)⁻¹ for a space with a basis. None unless it is a subalgebra and Π(W) is clearly positive definite."""
    if not is_subalgebra(space):
        return None
    pattern = space.pattern
    covariance = space.expand(projection(space, moments.on(pattern)))
    factor = cholesky(pattern, covariance)
    if factor is None:
        return None
    inverse = factor.selected_inverse()
    theta = projection(space, inverse)
    check = cholesky(pattern, space.expand(theta))
    if check is None or (inverse * covariance)[: pattern.p].max() > _MOST_INFLATION:
        return None
    residual = np.abs(check.selected_inverse() - covariance) / pattern.outer(np.sqrt(covariance[: pattern.p]))
    return Estimate(theta, True, float(residual.max()), 0, check.log_determinant) if residual.max() < 1e-8 else None


def _has_complete_components(pattern: Pattern) -> bool:
    low, high = pattern.edges.T
    first = np.arange(pattern.p)
    np.minimum.at(first, high, low)
    return bool((first[low] == first[high]).all() and (np.bincount(first)[first] == pattern.degrees + 1).all())


def _holds(space: Space, entries: Floats) -> bool:
    rest = entries - space.expand(projection(space, entries))
    return bool(np.abs(rest).max() <= _ROUNDING * np.abs(entries).max())


def _spreads(A: sparse.csr_array, pattern: Pattern) -> bool:
    """Whether A² leaves the pattern next to the busiest vertex. This refutes a model before a hub makes A² dense."""
    around = A.indices[slice(*A.indptr[pattern.degrees.argmax() :][:2])]
    own = A @ np.eye(1, pattern.p, around[pattern.degrees[around].argmin()])[0]
    row = np.abs(A @ own)
    return bool(row[own == 0].max(initial=0) > _ROUNDING * row.max())
