"""The closed form of the MLE on a decomposable graph, and the split of any graph at complete separators.

Everything here works with the correlations on the pattern, so that it serves matrix completion too.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.likelihood.divergence import singular_clique
from gaussgraph.graphs.decomposition import Decomposition, Groups, offsets
from gaussgraph.graphs.prime import are_complete, merge_across_gaps
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import SINGULAR, invert_factor, spans
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import block_entries
from gaussgraph.linalg.supernodes import fronts
from gaussgraph.runtime.compiled import kernel

_LARGEST_IN_LOOPS = 40
_ENTRIES_PER_BATCH = 1 << 22


def lauritzen_map(pattern: Pattern, correlations: Floats, cliques: Groups, given: Ints, dof: int) -> Floats:
    """The entries of Σ [W_C⁻¹]⁰ - [W_S⁻¹]⁰, where S is the first ``given[k]`` members of clique k.

    Each term is formed as the regression of the rest of C on S, so nothing is subtracted.
    Raises `NotEstimableError` for a clique whose block is singular.
    """
    sizes, out = cliques.sizes, np.zeros(pattern.size)
    if sizes.max(initial=0) > dof:
        members = cliques.group(int(sizes.argmax()))
        raise singular_clique(members, None, dof)
    small = sizes <= _LARGEST_IN_LOOPS
    for some, known in _batches(cliques, given, small):
        if (k := _add_regressions(some.sizes, known, block_entries(pattern, *some), correlations, out)) >= 0:
            raise singular_clique(some.group(k), correlations[_block(pattern, some.group(k))], dof)
    for k in np.flatnonzero(~small).tolist():
        slots = _block(pattern, cliques.group(k))
        if (lower := dense.factor(correlations[slots], overwrite=True)) is None:
            raise singular_clique(cliques.group(k), correlations[slots], dof)
        if given[k]:
            term = blas.dsyrk(1.0, blas.dtrsm(1.0, lower, np.eye(sizes[k])[:, given[k] :], lower=1, trans_a=1), lower=1)
        else:
            term = dense.inverse_triangle(lower, overwrite=True)
        triangle = np.tri(sizes[k], dtype=bool).T
        out[slots[triangle]] += term.T[triangle]
    return out


def split(pattern: Pattern) -> tuple[Decomposition, Bools]:
    """Cut the graph where a separator of its elimination tree is complete, and say which pieces are complete.

    The pieces need not be prime, but finding them costs less than one factorization.
    """
    pieces = merge_across_gaps(pattern, Decomposition(*fronts(pattern)))
    return pieces, are_complete(pattern, pieces.parts)


def disjoint_union(pattern: Pattern, pieces: Decomposition, keep: Bools) -> tuple[Pattern, Ints]:
    """Some pieces side by side as one graph, and the entry of `pattern` that each of its entries stands for."""
    parts, separators = pieces.parts.select(keep), pieces.separators.select(keep)
    # An edge belongs to the first piece that holds both ends, and again to each piece with both in its separator.
    owner = np.where(keep, keep.cumsum() - 1, -1)[np.maximum(*pieces.homes[pattern.edges].T)]
    keys = parts.owners * pattern.p + parts.members
    order = np.argsort(keys)
    own = order[np.searchsorted(keys[order], owner[owner >= 0, None] * pattern.p + pattern.edges[owner >= 0])]
    first = spans(parts.indptr[:-1], separators.sizes)
    rank = first - parts.indptr[:-1].repeat(separators.sizes)
    shared = np.column_stack((first.repeat(rank), spans(first - rank, rank)))
    union = Pattern.from_pairs(len(keys), np.concatenate((own, shared)))
    return union, pattern.locate(parts.members[union.rows], parts.members[union.columns])


def _batches(cliques: Groups, given: Ints, small: Bools) -> Iterator[tuple[Groups, Ints]]:
    """The small cliques, in batches that bound the memory for their blocks."""
    if len(given) * _LARGEST_IN_LOOPS**2 <= _ENTRIES_PER_BATCH and small.all():
        yield cliques, given
        return
    batches = np.where(small, (cliques.sizes**2 * small).cumsum() // _ENTRIES_PER_BATCH, -1)
    for batch in range(batches.max() + 1):
        yield cliques.select(batches == batch), given[batches == batch]


def _block(pattern: Pattern, members: Ints) -> Ints:
    return block_entries(pattern, offsets(np.array([len(members)])), members).reshape(len(members), -1)


@kernel(steps=lambda sizes, *_: (sizes**3).sum(), vectorize=True)
def _add_regressions(sizes: Ints, given: Ints, slots: Ints, correlations: Floats, out: Floats) -> int:
    """Returns the first singular clique, or -1."""
    block, at = np.empty((_LARGEST_IN_LOOPS, _LARGEST_IN_LOOPS)), 0
    for k in range(len(sizes)):
        size = sizes[k]
        for a in range(size):
            for b in range(a + 1):
                block[a, b] = correlations[slots[at + a * size + b]]
        if invert_factor(block, size, SINGULAR) >= 0:
            return k
        for c in range(given[k], size):
            for a in range(c + 1):
                for b in range(a + 1):
                    out[slots[at + a * size + b]] += block[c, a] * block[c, b]
        at += size * size
    return -1
