"""The sandwich covariance of the score matching estimator: n Cov θ = M⁻¹VM⁻¹.

Here M_uv = tr(e_u Σ e_v) and V_uv = tr(e_u e_v) + tr(e_u K e_v Σ), at the estimate.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.estimators.fitted_covariance import covariance_at
from gaussgraph.inference.inverse_information import FLOPS_PER_CALL, check_affordable, dense_factor
from gaussgraph.linalg import dense
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.elimination import per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space

_PARAMETERS_PER_BATCH = 150
_FLOPS_PER_LINK = 5e3
_LINKS_PER_STRIP = 1 << 23


def sandwiches(space: Space, entries: Floats) -> Iterator[tuple[Space, Ints, Floats]]:
    """Independent parts of the model, each with the slots of its entries and n times the covariance of its θ."""
    check_affordable(*sandwich_cost(space))
    pattern = space.pattern
    if space.basis is not None:
        yield space, np.arange(pattern.size), _sandwich(space, entries)
        return
    batches = _batches(pattern)
    number = np.empty(pattern.p, np.int64)
    for slots in np.split(np.argsort(batches, kind="stable"), np.cumsum(np.bincount(batches))[:-1]):
        vertices = slots[slots < pattern.p]
        number[vertices] = np.arange(len(vertices))
        part = Space(Pattern(len(vertices), number[pattern.edges[slots[len(vertices) :] - pattern.p]]))
        yield part, slots, _sandwich(part, entries[slots])


def sandwich_cost(space: Space) -> tuple[int, float]:
    """The parameters in the largest part, and the arithmetic for all parts."""
    pattern = space.pattern
    sizes = np.bincount(_batches(pattern)) * 1.0 if space.basis is None else np.array([float(space.dimension)])
    # Σ is needed three steps out along the graph, which makes its factor up to 27 times as costly.
    work = (5 * sizes**3 + 10 * FLOPS_PER_CALL).sum() + _FLOPS_PER_LINK * _links(pattern)
    return int(sizes.max()), float(work + min(81 * factor_cost(pattern).flops, 3.0 * pattern.p**3))


def _links(pattern: Pattern) -> float:
    """The number of terms in tr(e_u K e_v Σ), over all u and v."""
    return float(pattern.multiplicity @ pattern.outer(pattern.degrees + 1.0))


@per_pattern
def _batches(pattern: Pattern) -> Ints:
    """A batch for each entry. Connected components are never split, and small ones share a batch."""
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(pattern.matrix(np.ones(pattern.size)), directed=False)[1][pattern.rows]
    sizes = np.bincount(labels)
    small = sizes < _PARAMETERS_PER_BATCH
    batches = np.where(small, np.cumsum(sizes * small) // _PARAMETERS_PER_BATCH, -1 - np.arange(len(sizes)))
    return np.unique(batches, return_inverse=True)[1][labels]


def _sandwich(space: Space, entries: Floats) -> Floats:
    pattern = space.pattern
    identity = 1.0 * (pattern.rows == pattern.columns)
    M = _traces(space, entries, identity)
    V = _traces(space, entries, entries)
    basis = sparse.eye_array(pattern.size, format="csr") if space.basis is None else space.basis
    V += basis.T @ sparse.diags_array(pattern.multiplicity) @ basis
    lower = dense_factor(M)
    half = dense.solve(lower, V.T, overwrite=True)
    return dense.solve(lower, half.T, overwrite=True)


def _traces(space: Space, entries: Floats, middle: Floats) -> Floats:
    """tr(e_u A e_v Σ), where A has the entries `middle`, as a sum of e_u[i, j] A[j, k] e_v[k, l] Σ[l, i] over paths."""
    pattern = space.pattern
    indptr, ends, slots = pattern.neighborhoods
    steps = len(slots)
    leaving = sparse.csr_array((np.ones(steps), np.arange(steps), indptr), shape=(pattern.p, steps))
    weights = sparse.csr_array((np.ones(steps), slots, np.arange(steps + 1)), shape=(steps, pattern.size))
    weights = weights if space.basis is None else weights @ space.basis
    A = pattern.matrix(middle)
    A.eliminate_zeros()
    arriving, onward = leaving.T.tocsr(), A @ leaving
    result = np.zeros((space.dimension, space.dimension))
    lengths = np.diff(onward.indptr)[arriving.indices].cumsum()
    cuts = np.flatnonzero(np.diff(lengths // _LINKS_PER_STRIP)) + 1
    for strip in np.split(np.arange(steps), cuts):
        paths = arriving[strip] @ onward
        first = np.repeat(ends[strip], np.diff(paths.indptr))
        paths.data *= covariance_at(pattern, entries, first, ends[paths.indices])
        part = (weights[strip].T @ (paths @ weights)).tocoo()
        result[part.row, part.col] += part.data
    return result
