"""The edges that can be added to a chordal graph, or dropped from it, so that it stays chordal.

With S the common neighbors of i and j, their edge can be dropped exactly when S is complete, and added exactly when
S separates i from j. To test that, remove i and its neighbors: the *border* of a component that is left is the
neighbors of i that it meets. S is part of the border of j's component, and separates if it is all of it.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Bools, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel


class ChordalGraph(NamedTuple):
    """A graph to edit in place. Vertex v has the neighbors ``lists[v, :degrees[v]]``; `queue` and `seen` are room."""

    joined: Bools
    lists: Ints
    degrees: Ints
    queue: Ints
    seen: Ints

    @classmethod
    def of(cls, pattern: Pattern) -> "ChordalGraph":
        """An editable copy of a chordal pattern."""
        p = pattern.p
        joined, lists = pattern.mask(), np.zeros((p, p), np.int64)
        lists[np.arange(p) < pattern.degrees[:, None]] = pattern.neighbors.indices
        return cls(joined, lists, pattern.degrees.copy(), np.empty(p, np.int64), np.empty(p, np.int64))


@kernel(inline=True)
def common_neighbors(joined: Bools, lists: Ints, degrees: Ints, i: int, j: int, members: Ints) -> int:
    """Write S at the start of `members`, and return its size s."""
    s = 0
    for a in range(degrees[i]):
        members[s] = lists[i, a]
        s += joined[lists[i, a], j]
    return s


@kernel(borrows=True)
def can_drop(joined: Bools, members: Ints, s: int) -> bool:
    """Whether an edge with these `common_neighbors` can be dropped."""
    for a in range(s):
        for b in range(a):
            if not joined[members[a], members[b]]:
                return False
    return True


@kernel(borrows=True)
def can_add(graph: ChordalGraph, i: int, j: int, s: int) -> bool:
    """Whether an absent edge whose ends have s `common_neighbors` can be added."""
    for v in range(len(graph.seen)):
        graph.seen[v] = -1
    return _explore(graph, i, j, s)[1] == s


@kernel
def bar_additions(graph: ChordalGraph, i: int, barred: Bools) -> None:
    """Write ``not can_add`` in the upper triangle of `barred` for all the absent edges at i, in linear time."""
    joined, lists, degrees, queue, seen = graph
    p = len(degrees)
    common = np.zeros(p, np.int64)
    for a in range(degrees[i]):
        for b in range(degrees[lists[i, a]]):
            common[lists[lists[i, a], b]] += 1
    seen[:] = -1
    for root in range(p):
        if root != i and not joined[i, root] and seen[root] < 0:
            size, border = _explore(graph, i, root, p)
            for v in queue[:size]:
                barred[min(i, v), max(i, v)] = common[v] < border


@kernel(borrows=True)
def flip_edge(graph: ChordalGraph, i: int, j: int) -> None:
    """Add the edge or drop it, unchecked."""
    joined, lists, degrees = graph[:3]
    for v, w in ((i, j), (j, i)):
        if joined[v, w]:
            degrees[v] -= 1
            for a in range(degrees[v]):
                if lists[v, a] == w:
                    lists[v, a] = lists[v, degrees[v]]
        else:
            lists[v, degrees[v]] = w
            degrees[v] += 1
        joined[v, w] = not joined[v, w]


@kernel(inline=True)
def _explore(graph: ChordalGraph, i: int, root: int, most: int) -> tuple[int, int]:
    """Queue the component of `root`. Returns its size and its border's, or stops when the border exceeds `most`."""
    joined, lists, degrees, queue, seen = graph
    queue[0], seen[root], done, size, border = root, root, 0, 1, 0
    while done < size and border <= most:
        v = queue[done]
        done += 1
        for a in range(degrees[v]):
            w = lists[v, a]
            if seen[w] != root:
                seen[w] = root
                if joined[i, w]:
                    border += 1
                else:
                    queue[size] = w
                    size += 1
    return size, border
