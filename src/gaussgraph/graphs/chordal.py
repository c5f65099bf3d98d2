"""Chordal (decomposable) graphs, recognized and taken apart in linear time by maximum cardinality search."""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.graphs.decomposition import Decomposition
from gaussgraph.linalg.elimination import per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel


def perfect_order(pattern: Pattern) -> Ints | None:
    """A perfect elimination order, or None if the graph is not chordal.

    The neighbors of ``order[k]`` that come **later** in the order form a clique, so eliminating in it makes no fill.

    >>> perfect_order(Pattern.from_pairs(3, [(0, 1), (1, 2)]))
    array([2, 1, 0])
    """
    tree = clique_tree(pattern)
    return None if tree is None else tree.members[~tree.in_separator][::-1].copy()


@per_pattern
def clique_tree(pattern: Pattern) -> Decomposition | None:
    """The maximal cliques in a perfect sequence, or None if the graph is not chordal.

    >>> tree = clique_tree(Pattern.from_pairs(4, [(0, 1), (1, 2)]))
    >>> tree.parts.tolist(), tree.separators.tolist(), tree.parents
    ([[0, 1], [1, 2], [3]], [[], [1], []], array([-1,  0, -1]))
    """
    indptr, indices, _ = pattern.neighbors
    visits = cardinality_search(indptr, indices)
    return Decomposition(*gather_cliques(indptr, indices, visits)) if _is_perfect(indptr, indices, visits) else None


@kernel
def cardinality_search(indptr: Ints, indices: Ints) -> Ints:
    """The vertices in the order of a search that always visits one with the most visited neighbors."""
    p = len(indptr) - 1
    # One stack for each count. A vertex is pushed again whenever its count rises, and stale copies are skipped.
    top = np.full(p + 1, -1)
    below = np.empty(p + len(indices), np.int64)
    stacked = np.empty(p + len(indices), np.int64)
    counts = np.zeros(p, np.int64)
    for k in range(p):
        stacked[k], below[k], top[0] = p - 1 - k, k - 1, k
    visits = np.empty(p, np.int64)
    used, level, done = p, 0, 0
    while done < p:
        if top[level] < 0:
            level -= 1
            continue
        v = stacked[top[level]]
        top[level] = below[top[level]]
        if counts[v] != level:
            continue
        visits[done], counts[v] = v, -1
        done += 1
        for at in range(indptr[v + 1] - 1, indptr[v] - 1, -1):
            w = indices[at]
            if counts[w] >= 0:
                counts[w] += 1
                stacked[used], below[used] = w, top[counts[w]]
                top[counts[w]] = used
                used += 1
        level += 1
    return visits


@kernel
def _is_perfect(indptr: Ints, indices: Ints, visits: Ints) -> bool:
    """Tarjan and Yannakakis's test: each vertex's last visited neighbor must be joined to its other visited ones."""
    p = len(visits)
    follower = np.full(p, -1)
    marked = np.full(p, -1)
    for k in range(p - 1, -1, -1):
        w = visits[k]
        follower[w] = marked[w] = w
        for at in range(indptr[w], indptr[w + 1]):
            v = indices[at]
            if follower[v] >= 0:
                marked[v] = w
                if follower[v] == v:
                    follower[v] = w
        for at in range(indptr[w], indptr[w + 1]):
            v = indices[at]
            if follower[v] >= 0 and marked[follower[v]] != w:
                return False
    return True


@kernel
def gather_cliques(indptr: Ints, indices: Ints, visits: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The fields of a chordal graph's `Decomposition`: a clique ends where the count of visited neighbors stalls."""
    p = len(visits)
    homes = np.full(p, -1)
    starts, separator_sizes, parents = np.zeros(p + 1, np.int64), np.empty(p, np.int64), np.empty(p, np.int64)
    members = np.empty(2 * p + len(indices), np.int64)
    cliques, used, previous = 0, 0, p
    for v in visits:
        count, parent = 0, -1
        for at in range(indptr[v], indptr[v + 1]):
            if homes[indices[at]] >= 0:
                members[used + count] = indices[at]
                parent = max(parent, homes[indices[at]])
                count += 1
        if count <= previous:
            separator_sizes[cliques], parents[cliques] = count, parent
            used += count
            cliques += 1
        members[used] = v
        used += 1
        starts[cliques], homes[v], previous = used, cliques - 1, count
    return starts[: cliques + 1], members[:used].copy(), separator_sizes[:cliques], parents[:cliques]
