"""Minimal triangulations: eliminate in a minimum degree order, then take back every fill edge that is not needed."""

import numpy as np

from gaussgraph.arrays import Bools, Ints
from gaussgraph.errors import InputError
from gaussgraph.graphs.chordal import cardinality_search, gather_cliques, perfect_order
from gaussgraph.graphs.decomposition import Decomposition, offsets
from gaussgraph.linalg.ordering import minimum_degree
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

MOST_FILL = 50_000_000
"""A triangulation that would add more edges than this is refused, before it takes the memory."""


def triangulate(pattern: Pattern) -> Pattern:
    """A chordal graph that holds this one, and from which no added edge can be dropped.

    It adds few edges, though not always the fewest, and takes time nearly linear in the size of the result.

    >>> len(triangulate(Pattern.from_pairs(4, [(0, 1), (1, 2), (2, 3), (0, 3)])).edges)
    5
    """
    if perfect_order(pattern) is not None:
        return pattern
    indptr, indices, _ = minimal_cover(pattern)
    rows = np.repeat(np.arange(pattern.p), np.diff(indptr))
    upper = rows < indices
    return Pattern.from_keys(pattern.p, np.sort(rows[upper] * pattern.p + indices[upper]))


def minimal_cover(pattern: Pattern) -> tuple[Ints, Ints, Decomposition]:
    """The compressed rows and clique tree of a minimal triangulation, for a graph that is not chordal.

    A triangulation is minimal when no single fill edge can go, and an edge can go when only one clique holds it
    (Rose, Tarjan and Lueker).
    """
    indptr, indices, _ = pattern.neighbors
    order = minimum_degree(pattern)
    ends, covered, is_fill = np.zeros(pattern.p, np.int64), np.empty(0, np.int64), np.empty(0, np.bool_)
    _eliminate(indptr, indices, order, ends, covered, is_fill)
    starts = offsets(ends)
    fill = starts[-1] // 2 - len(pattern.edges)
    if fill > MOST_FILL:
        raise InputError(f"Triangulating this graph would add about {fill:,} edges; the limit is {MOST_FILL:,}.")
    covered, is_fill = np.empty(starts[-1], np.int64), np.empty(starts[-1], np.bool_)
    _eliminate(indptr, indices, order, starts[:-1].copy(), covered, is_fill)
    while True:
        tree = Decomposition(*gather_cliques(starts, covered, cardinality_search(starts, covered)))
        spare = _spare_edges(
            starts, covered, is_fill, tree.indptr, tree.members, tree.separator_sizes, tree.parents, tree.homes
        )
        if not len(spare):
            return starts, covered[: starts[-1]], tree
        _drop_edges(starts, covered, is_fill, np.sort(spare))


@kernel(steps=lambda indptr, indices, *_: len(indices) ** 1.5 + 10 * len(indices))
def _eliminate(indptr: Ints, indices: Ints, order: Ints, ends: Ints, covered: Ints, is_fill: Bools) -> None:
    """Append each edge of the filled graph to both its rows, which end at `ends`. With no room, only count them."""
    p = len(order)
    parents, seen, original = np.full(p, -1), np.full(p, -1), np.full(p, -1)
    for v in order:
        seen[v] = v
        for at in range(indptr[v], indptr[v + 1]):
            original[indices[at]] = v
        for at in range(indptr[v], indptr[v + 1]):
            # The earlier neighbors of v after filling are those on the way up the elimination tree from its own.
            w = indices[at]
            while seen[w] >= 0 and seen[w] != v:
                seen[w] = v
                if len(covered):
                    covered[ends[v]], covered[ends[w]] = w, v
                    is_fill[ends[v]] = is_fill[ends[w]] = original[w] != v
                ends[v] += 1
                ends[w] += 1
                if parents[w] < 0:
                    parents[w] = v
                w = parents[w]


@kernel
def _spare_edges(
    starts: Ints,
    covered: Ints,
    is_fill: Bools,
    indptr: Ints,
    members: Ints,
    separator_sizes: Ints,
    parents: Ints,
    homes: Ints,
) -> Ints:
    """Fill edges in no separator that can all go at once, as ``v * p + w`` in both directions.

    Within a clique each vertex drops edges to a subset of what the previous one dropped, which keeps it chordal.
    """
    p = len(homes)
    # For each vertex, a linked list of the children of its home whose separators hold it.
    head, link, child = np.full(p, -1), np.empty(len(members), np.int64), np.empty(len(members), np.int64)
    for k in range(len(parents)):
        for at in range(indptr[k], indptr[k] + separator_sizes[k]):
            if homes[members[at]] == parents[k]:
                link[at], child[at] = head[members[at]], k
                head[members[at]] = at
    spare, count = np.empty(len(covered), np.int64), 0
    loose = np.full(p, -1)
    for k in range(len(parents)):
        first, last = count, count
        for at in range(indptr[k + 1] - 1, indptr[k] + separator_sizes[k] - 1, -1):
            v = members[at]
            for slot in range(starts[v], starts[v + 1]):
                if is_fill[slot]:
                    loose[covered[slot]] = v
            entry = head[v]
            while entry >= 0:
                for slot in range(indptr[child[entry]], indptr[child[entry]] + separator_sizes[child[entry]]):
                    loose[members[slot]] = -1
                entry = link[entry]
            before = count
            for slot in range(indptr[k], at) if first == last else range(first // 2, last // 2):
                w = members[slot] if first == last else spare[2 * slot] % p
                if w == v:
                    count = before
                    break
                if loose[w] == v:
                    spare[count], spare[count + 1] = v * p + w, w * p + v
                    count += 2
            if count > before:
                first, last = before, count
    return spare[:count]


@kernel
def _drop_edges(starts: Ints, covered: Ints, is_fill: Bools, spare: Ints) -> None:
    """Close up the rows over the sorted `spare` edges."""
    p = len(starts) - 1
    dropped = np.full(p, -1)
    kept, taken = 0, 0
    for v in range(p):
        while taken < len(spare) and spare[taken] < (v + 1) * p:
            dropped[spare[taken] - v * p] = v
            taken += 1
        first, starts[v] = starts[v], kept
        for slot in range(first, starts[v + 1]):
            if dropped[covered[slot]] != v:
                covered[kept], is_fill[kept] = covered[slot], is_fill[slot]
                kept += 1
    starts[p] = kept
