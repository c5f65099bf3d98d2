"""Iterative proportional scaling (IPS): match the margin of one clique after another until all agree.

Cliques are taken in batches on few vertices. A batch needs only its own block of Σ, which a sparse solve gives.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.curvature import Curvature, Point
from gaussgraph.estimators.likelihood.decomposable import lauritzen_map
from gaussgraph.estimators.likelihood.maximum_likelihood import TOLERANCE, correlations_on, match_correlations, rescaled
from gaussgraph.graphs.cliques import maximal_cliques
from gaussgraph.graphs.decomposition import Groups, offsets
from gaussgraph.linalg.blocks import invert_factor, spans
from gaussgraph.linalg.cholesky import cholesky, elimination_order
from gaussgraph.linalg.elimination import inverse_permutation
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import block_entries
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.progress import task

_BATCH = 64
_PASSES_PER_BATCH = 2
_SWEEPS_BEFORE_DOUBT = 30
_MOST_SWEEPS = 2000


def proportional_scaling(space: Space, moments: Moments, tolerance: float = TOLERANCE) -> Estimate:
    """The MLE of an uncolored graph by IPS, with the accuracy and the errors of `maximum_likelihood`.

    `iterations` counts sweeps over the cliques. IPS is slow on strongly dependent data, and stops unconverged after
    2,000 sweeps.
    """
    if space.basis is not None:
        raise InputError("Iterative proportional scaling fits only uncolored graphs. Use method='mle'.")
    pattern = space.pattern
    R, scale = correlations_on(pattern, moments.on(pattern))
    cliques = maximal_cliques(pattern)
    lauritzen_map(pattern, R, cliques, 0 * cliques.sizes, moments.dof)  # refuses a singular clique
    batches, curvature, K = _batches(pattern, cliques), Curvature(space), pattern.diagonal()
    with task("Scaling the cliques") as advance:
        for sweep in range(1, _MOST_SWEEPS + 1):
            previous = K.copy()
            factor = cholesky(pattern, K) if all(_scale_batch(pattern, R, K, *batch) for batch in batches) else None
            if spoiled := factor is None:  # by rounding, on nearly singular data
                K, factor = previous, cholesky(pattern, previous)
            assert factor is not None
            point = Point.of(K, K, factor)[0]
            decrement = curvature.decrement_bound(point, space.traces(R - point.covariance))
            if decrement >= 1 and (spoiled or sweep == _SWEEPS_BEFORE_DOUBT):
                # IPS diverges too slowly to tell that from slow convergence. This raises if there is no MLE.
                match_correlations(pattern, R, moments.dof, tolerance=0.1)
            if decrement <= tolerance or spoiled:
                break
            advance(1)
    residual = float(np.abs(R - point.covariance).max())
    return rescaled(Estimate(K, decrement <= tolerance, residual, sweep, point.log_determinant), scale, pattern.p)


def _batches(pattern: Pattern, cliques: Groups) -> list[tuple[Ints, Groups, Ints]]:
    """For each batch its vertices, its cliques in their numbering, and the entries of those."""
    position = inverse_permutation(elimination_order(pattern))
    order = np.argsort(np.minimum.reduceat(position[cliques.members], cliques.indptr[:-1]), kind="stable")
    lists, sizes, cuts = cliques.tolist(), cliques.sizes, [0]
    seen: set[int] = set()
    for k, clique in enumerate(order):
        seen.update(lists[clique])
        if len(seen) > _BATCH and k > cuts[-1]:
            cuts.append(k)
            seen = set(lists[clique])
    batches = []
    for chosen in np.split(order, cuts[1:]):
        indptr, members = offsets(sizes[chosen]), cliques.members[spans(cliques.indptr[chosen], sizes[chosen])]
        vertices, local = np.unique(members, return_inverse=True)
        batches.append((vertices, Groups(indptr, local), block_entries(pattern, indptr, members)))
    return batches


def _scale_batch(pattern: Pattern, R: Floats, K: Floats, vertices: Ints, cliques: Groups, slots: Ints) -> bool:
    """Update K in place. False if it is no longer definite."""
    factor = cholesky(pattern, K)
    if factor is None:
        return False
    units = np.zeros((pattern.p, len(vertices)))
    units[vertices, np.arange(len(vertices))] = 1
    covariance = np.ascontiguousarray(factor.solve(units)[vertices])
    for _ in range(_PASSES_PER_BATCH if len(cliques.indptr) > 2 else 1):
        _scale_cliques(covariance, *cliques, slots, R, K)
    return True


@kernel(steps=lambda covariance, indptr, members, *_: 3 * covariance.size * len(members), vectorize=True)
def _scale_cliques(covariance: Floats, indptr: Ints, members: Ints, slots: Ints, R: Floats, K: Floats) -> None:
    """Add W_C⁻¹ - Σ_C⁻¹ to K, and Bᵀ(W_C - Σ_C)B to Σ, where B = Σ_C⁻¹ Σ_C· regresses everything on the clique."""
    m, at = len(covariance), 0
    wanted, present, B, change = np.empty((m, m)), np.empty((m, m)), np.empty((m, m)), np.empty((m, m))
    for k in range(len(indptr) - 1):
        first, size = indptr[k], indptr[k + 1] - indptr[k]
        for a in range(size):
            for b in range(size):
                wanted[a, b] = R[slots[at + a * size + b]]
                present[a, b] = covariance[members[first + a], members[first + b]]
            for i in range(m):
                B[a, i] = change[a, i] = 0.0
        invert_factor(wanted, size, 0.0)
        invert_factor(present, size, 0.0)
        for a in range(size):
            for b in range(size):
                old = new = 0.0
                for c in range(max(a, b), size):
                    old, new = old + present[c, a] * present[c, b], new + wanted[c, a] * wanted[c, b]
                if b <= a:
                    K[slots[at + a * size + b]] += new - old
                for i in range(m):
                    B[a, i] += old * covariance[members[first + b], i]
        for a in range(size):
            for b in range(size):
                gap = R[slots[at + a * size + b]] - covariance[members[first + a], members[first + b]]
                for i in range(m):
                    change[a, i] += gap * B[b, i]
        for a in range(size):
            for i in range(m):
                weight = B[a, i]
                for j in range(m):
                    covariance[i, j] += weight * change[a, j]
        at += size * size
