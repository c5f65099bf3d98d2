"""Cores: the r-core of a graph is what remains after vertices of degree below r are removed again and again."""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.graphs.decomposition import offsets
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel


def core_numbers(pattern: Pattern) -> Ints:
    """For each vertex, the largest r whose r-core holds it. Linear time.

    >>> core_numbers(Pattern.from_pairs(5, [(0, 1), (1, 2), (0, 2), (2, 3)]))
    array([2, 2, 2, 1, 0])
    """
    return peeling(pattern)[1]


def peeling(pattern: Pattern) -> tuple[Ints, Ints]:
    """An order in which no vertex has more later neighbors than its core number, and the core numbers."""
    indptr, indices, _ = pattern.neighbors
    degrees = pattern.degrees.copy()
    order = np.argsort(degrees, kind="stable")
    _peel(indptr, indices, degrees, order, offsets(np.bincount(degrees)))
    return order, degrees


@kernel
def _peel(indptr: Ints, indices: Ints, degrees: Ints, order: Ints, starts: Ints) -> None:
    """Remove vertices from the front of `order`, keeping it sorted by `degrees`, whose runs begin at `starts`."""
    position = np.empty(len(order), np.int64)
    for k in range(len(order)):
        position[order[k]] = k
    for k in range(len(order)):
        v = order[k]
        for at in range(indptr[v], indptr[v + 1]):
            w = indices[at]
            if degrees[w] > degrees[v]:
                front = starts[degrees[w]]
                other = order[front]
                order[front], order[position[w]] = w, other
                position[other], position[w] = position[w], front
                starts[degrees[w]] += 1
                degrees[w] -= 1
