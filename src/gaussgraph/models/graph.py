"""Undirected graphs on named vertices."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, check_distinct, listing
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.names import positions
from gaussgraph.models.space import Space


class Graph:
    """An undirected graph. As a model, it sets the precision matrix to zero off its edges.

    Parameters
    ----------
    edges
        Pairs of names. Order and repeats do not matter.
    vertices
        All the names. If they are given, a fit uses only these columns of the data.
        If not, it uses every column, and those that no edge names are isolated.

    Examples
    --------
    >>> graph = Graph([("a", "b"), ("c", "b")], vertices=["a", "b", "c", "d"])
    >>> graph.edges
    [('a', 'b'), ('b', 'c')]
    >>> graph.neighbors("b")
    ['a', 'c']
    """

    vertices: tuple[Name, ...]
    pattern: Pattern
    lists_vertices: bool

    def __init__(self, edges: Iterable[Iterable[Name]] = (), vertices: Iterable[Name] | None = None) -> None:
        ends = edge_ends(edges)
        self.lists_vertices = vertices is not None
        self.vertices = tuple(dict.fromkeys(ends) if vertices is None else _plain(vertices))
        check_distinct(self.vertices, "vertex")
        pairs = positions(ends, self.vertices, "An edge", "the vertices").reshape(-1, 2)
        loops = pairs[pairs[:, 0] == pairs[:, 1], 0]
        if len(loops):
            raise InputError(f"An edge joins {listing([self.vertices[loops[0]]])} to itself. Remove it.")
        self.pattern = Pattern.from_pairs(len(self.vertices), pairs)

    @classmethod
    def from_pattern(cls, pattern: Pattern, vertices: Sequence[Name] | None = None) -> Self:
        """Name the vertices of a numbered graph."""
        graph = cls.__new__(cls)
        graph.vertices = tuple(range(pattern.p) if vertices is None else vertices)
        graph.pattern = pattern
        graph.lists_vertices = True
        return graph

    @property
    def edges(self) -> list[tuple[Name, Name]]:
        """The edges as pairs of names, in the order of `vertices`."""
        low, high = (map(self.vertices.__getitem__, side) for side in self.pattern.edges.T.tolist())
        return list(zip(low, high, strict=True))

    def neighbors(self, vertex: Name) -> list[Name]:
        """The vertices joined to `vertex`."""
        if vertex not in self._index:
            raise InputError(f"The graph has no vertex {listing([vertex])}.")
        indptr, indices, _ = self.pattern.neighbors
        k = self._index[vertex]
        return [self.vertices[j] for j in indices[indptr[k] : indptr[k + 1]]]

    def has_edge(self, first: Name, second: Name) -> bool:
        return second in self.neighbors(first)

    def adjacency(self) -> sparse.csr_array:
        """The 0/1 adjacency matrix, in the order of `vertices`."""
        indptr, indices, _ = self.pattern.neighbors
        return sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=(self.pattern.p,) * 2, copy=True)

    def space(self, names: Sequence[Name]) -> Space:
        """The model on variables called `names`, which must include every vertex."""
        if self.vertices == tuple(names):
            return Space(self.pattern)
        return Space(Pattern.from_pairs(len(names), positions(self.vertices, names, "The graph")[self.pattern.edges]))

    @cached_property
    def _index(self) -> dict[Name, int]:
        return {name: k for k, name in enumerate(self.vertices)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return set(self.vertices) == set(other.vertices) and np.array_equal(
            self.pattern.edges, other.space(self.vertices).pattern.edges
        )

    def __hash__(self) -> int:
        return hash((frozenset(self.vertices), len(self.pattern.edges)))

    def __repr__(self) -> str:
        return f"<Graph: {len(self.vertices):,} vertices, {len(self.pattern.edges):,} edges>"


def edge_ends(edges: Iterable[Iterable[Name]]) -> list[Name]:
    """The ends of the edges in one flat list, after checking that each edge is a pair of names."""
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        raise InputError(f"Edges are a list of pairs such as [('a', 'b')], not {edges!r}.")
    ends: list[Name] = []
    for edge in _plain(edges):
        pair = () if isinstance(edge, str) or not hasattr(edge, "__iter__") else tuple(edge)
        if len(pair) != 2 or pair[0].__hash__ is None or pair[1].__hash__ is None:
            raise InputError(f"An edge is a pair of names such as ('a', 'b'), not {edge!r}.")
        ends += pair
    return ends


def _plain(items: Any) -> Any:
    """Python's own strings and integers in place of NumPy's."""
    return items.tolist() if isinstance(items, np.ndarray) else items
