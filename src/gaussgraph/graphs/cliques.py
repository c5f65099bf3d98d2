"""The maximal cliques of any graph."""

import numpy as np

from gaussgraph.arrays import Bools, Ints
from gaussgraph.errors import InputError
from gaussgraph.graphs.chordal import clique_tree
from gaussgraph.graphs.cores import peeling
from gaussgraph.graphs.decomposition import Groups
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

MOST_CLIQUES = 1_000_000
"""A dense graph can have exponentially many cliques. Listing stops past this many, or one for each entry if more."""

_OUTSIDE, _EXCLUDED, _CANDIDATE, _BRANCH = 0, 1, 2, 3


def maximal_cliques(pattern: Pattern, *, most: int | None = None) -> Groups:
    """Every maximal clique, isolated vertices included; in a perfect sequence if the graph is chordal.

    Otherwise this is the search of Bron and Kerbosch with pivots, from each vertex in a degeneracy order, which takes
    linear time on sparse graphs. It raises `InputError` on finding more than `most` cliques.

    >>> sorted(map(sorted, maximal_cliques(Pattern.from_pairs(4, [(0, 1), (1, 2), (2, 3), (0, 3)])).tolist()))
    [[0, 1], [0, 3], [1, 2], [2, 3]]
    """
    tree = clique_tree(pattern)
    if tree is not None:
        return tree.parts
    most = max(MOST_CLIQUES, pattern.size) if most is None else most
    order = peeling(pattern)[0]
    indptr, indices, _ = pattern.induced(order).neighbors
    starts, members = _list_cliques(indptr, indices, most)
    if len(starts) - 1 > most:
        raise InputError(f"The graph has more than {most:,} maximal cliques, too many to list.")
    return Groups(starts, order[members])


@kernel(steps=lambda indptr, indices, most: 10 * (np.diff(indptr) ** 3.0).sum())
def _list_cliques(indptr: Ints, indices: Ints, most: int) -> tuple[Ints, Ints]:
    """List for each vertex the cliques in which it is the lowest. Neighbors must be sorted."""
    starts, members, count = np.zeros(64, np.int64), np.empty(64, np.int64), 0
    local = np.full(len(indptr) - 1, -1)
    for v in range(len(indptr) - 1):
        around = indices[indptr[v] : indptr[v + 1]]
        joined = _links_to_later(indptr, indices, v, local)
        later = joined.shape[1]
        first = len(around) - later
        # Row d gives the role of each neighbor once d of them have joined the clique.
        roles = np.empty((later + 1, len(around)), np.int8)
        for a in range(len(around)):
            roles[0, a] = _EXCLUDED if a < first else _CANDIDATE
        chosen = np.empty(later + 1, np.int64)
        chosen[0], depth, fresh = v, 0, True
        while depth >= 0:
            if fresh and not _mark_branches(joined, roles[depth]):
                starts, members = _with_room(starts, count + 2), _with_room(members, starts[count] + depth + 1)
                for d in range(depth + 1):
                    members[starts[count] + d] = chosen[d]
                starts[count + 1] = starts[count] + depth + 1
                count += 1
                if count > most:
                    return starts[: count + 1], members[: starts[count]]
            b = first
            while b < len(around) and roles[depth, b] != _BRANCH:
                b += 1
            fresh = b < len(around)
            if fresh:
                for a in range(len(around)):
                    roles[depth + 1, a] = min(roles[depth, a], _CANDIDATE) if joined[a, b - first] else _OUTSIDE
                roles[depth, b], chosen[depth + 1] = _EXCLUDED, around[b]
            depth += 1 if fresh else -1
    return starts[: count + 1], members[: starts[count]]


@kernel
def _links_to_later(indptr: Ints, indices: Ints, v: int, local: Ints) -> Bools:
    """The adjacency of v's neighbors (rows) to those above v (columns). `local` is all -1, before and after."""
    around = indices[indptr[v] : indptr[v + 1]]
    first = 0
    while first < len(around) and around[first] < v:
        first += 1
    for a in range(first, len(around)):
        local[around[a]] = a
    joined = np.zeros((len(around), len(around) - first), np.bool_)
    for a in range(len(around)):
        # Reading only higher neighbors keeps hubs, which come last, from being scanned again and again.
        at = indptr[around[a] + 1] - 1
        while at >= indptr[around[a]] and indices[at] > max(v, around[a]):
            b = local[indices[at]]
            if b >= 0:
                joined[a, b - first] = True
                if a >= first:
                    joined[b, a - first] = True
            at -= 1
    for a in range(first, len(around)):
        local[around[a]] = -1
    return joined


@kernel
def _mark_branches(joined: Bools, roles: Ints) -> bool:
    """Mark the candidates not joined to the best pivot. False if no vertex at all could extend the clique."""
    first = len(roles) - joined.shape[1]
    pivot, best = -1, -1
    for a in range(len(roles)):
        if roles[a] != _OUTSIDE:
            covered = 0
            for b in range(joined.shape[1]):
                covered += joined[a, b] and roles[first + b] == _CANDIDATE
            if covered > best:
                pivot, best = a, covered
    for b in range(joined.shape[1]):
        if roles[first + b] == _CANDIDATE and not joined[pivot, b]:
            roles[first + b] = _BRANCH
    return pivot >= 0


@kernel
def _with_room(array: Ints, size: int) -> Ints:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, np.int64)
    for k in range(len(array)):
        larger[k] = array[k]
    return larger
