"""Whether the score matching equation has one solution: it has unless a nonzero K in the space has KW = 0."""

from typing import NoReturn

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import NotEstimableError, renumbering
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.graphs.cores import peeling
from gaussgraph.linalg.blocks import invert_blocks
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.dependence import linear_dependence

_NULL_EIGENVALUE = 1e-14
_LARGEST_EXAMINED = 2000


def check_unique(space: Space, moments: Moments, singular: Bools) -> None:
    """Raise `NotEstimableError`, with the cause, unless the SME is unique.

    `singular` marks the vertices whose block of W may be singular. The others' rows of such a K must vanish.
    """
    suspects = np.flatnonzero(singular)
    if not len(suspects):
        return
    constant = np.flatnonzero(moments.variances == 0)
    if space.basis is None and len(constant):
        raise NotEstimableError("No estimate exists: {variables} never varies. Leave it out.", constant)
    core = suspects[_unresolved(space.pattern.induced(suspects), moments.subset(suspects))]
    if not len(core):
        return
    if space.basis is not None:
        return _check_rank(space, moments)
    with renumbering(core):
        # Units do not affect uniqueness on an uncolored graph.
        _check_rank(Space(space.pattern.induced(core)), moments.subset(core).standardized())


def peels_away(pattern: Pattern, moments: Moments) -> bool:
    """Whether regular blocks of W prove that no nonzero K on the pattern has KW = 0. The SME and the MLE then exist."""
    return not len(_unresolved(pattern, moments))


def _unresolved(pattern: Pattern, moments: Moments) -> Ints:
    """What is left after removing, in turn, each vertex whose block with the neighbors that remain is regular."""
    p = pattern.p
    order = peeling(pattern)[0]
    ordered = pattern.induced(order)
    later = sparse.csr_array(sparse.triu(ordered.matrix(np.ones(ordered.size))))
    later.sort_indices()
    sizes = np.diff(later.indptr)
    stuck = sizes > min(moments.dof, _LARGEST_EXAMINED)
    examined = later[np.flatnonzero(~stuck)]
    indptr, members = examined.indptr.astype(np.int64), order[examined.indices]
    stuck[~stuck] = invert_blocks(indptr, moments.blocks(indptr, members), np.zeros(len(members)))[2]
    if not stuck.any():
        return np.arange(0)
    # A vertex whose earlier neighbor stays has a larger block than the one examined, so it stays too.
    graph = sparse.csr_array(sparse.vstack((later, sparse.csr_array(stuck[None, :] * 1.0))))
    graph.resize((p + 1, p + 1))
    return np.sort(order[sparse.csgraph.breadth_first_order(graph, p, return_predecessors=False)[1:]])


def _check_rank(space: Space, moments: Moments) -> None:
    p, rank = space.pattern.p, min(moments.dof, space.pattern.p)
    if space.dimension > rank * (2 * p - rank + 1) // 2:
        _too_few_rows(np.arange(p), moments)
    null = _null_vector(ScoreSystem(space, moments).matrix())
    if null is None:
        return
    entries = np.abs(space.expand(null)) * space.pattern.outer(moments.deviations)
    used = entries > 1e-4 * entries.max()
    involved = np.union1d(space.pattern.rows[used], space.pattern.columns[used])
    constant = involved[moments.variances[involved] == 0]
    if len(constant):
        raise NotEstimableError("No estimate exists: {variables} never varies. Leave it out.", constant)
    indptr, members, slots = space.pattern.neighborhoods
    row = space.pattern.rows[entries.argmax()]
    support = np.sort(members[indptr[row] : indptr[row + 1]][used[slots[indptr[row] : indptr[row + 1]]]])
    if len(support) <= moments.dof and len(dependent := linear_dependence(moments, support)):
        raise NotEstimableError(
            "No estimate exists: one of {variables} is a linear function of the rest. Leave one out.", dependent
        )
    _too_few_rows(involved, moments)


def _null_vector(matrix: sparse.csr_array) -> Floats | None:
    """A vector that a semidefinite matrix sends to zero, up to rounding, found by inverse iteration."""
    diagonal = matrix.diagonal()
    if not diagonal.all():
        return 1.0 * (diagonal == 0)
    scale = sparse.diags_array(diagonal**-0.5)
    scaled = scale @ matrix @ scale
    pattern = Pattern.from_matrix(scaled)
    entries, identity = pattern.entries(scaled), pattern.diagonal()
    norm = abs(scaled).sum(axis=0).max()
    shift = _NULL_EIGENVALUE
    while (factor := cholesky(pattern, entries + shift * identity)) is None:
        shift *= 10
    vector: Floats = np.random.default_rng(0).standard_normal(pattern.p)
    for _ in range(8):
        vector = factor.solve(vector)
        vector /= np.linalg.norm(vector)
    return scale @ vector if vector @ (scaled @ vector) < _NULL_EIGENVALUE * norm else None


def _too_few_rows(involved: Ints, moments: Moments) -> NoReturn:
    spent = " (estimating the mean uses up one)" if moments.dof < moments.n else ""
    raise NotEstimableError(
        f"The score matching estimate is not unique: {moments.n:,} rows{spent} are too few for the part of the model "
        "on {variables}. Add rows or remove edges.",
        involved,
    )
