"""Graphs whose vertices and edges fall into color classes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from os import PathLike
from typing import Any, Self

import numpy as np

from gaussgraph.arrays import Ints, Name
from gaussgraph.errors import InputError, check_choice, counted, listing
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.class_space import ParametrizedModel, class_space, classes_of
from gaussgraph.models.color_file import color_text, read_colors
from gaussgraph.models.color_labels import numbered_labels
from gaussgraph.models.edge_list import edge_ends, plain_names
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.names import positions
from gaussgraph.models.permutations import Symmetry, orbits
from gaussgraph.models.space import Space

KINDS = ("rcon", "rcor")


class ColoredGraph(ParametrizedModel):
    """A graph whose vertices, and whose edges, are partitioned into classes that share one parameter.

    Colors compare variables in their own units, so those in one class should be measured alike.

    Parameters
    ----------
    vertex_classes
        Lists of names. Every vertex stands in exactly one, and a fit uses only these columns.
    edge_classes
        Lists of pairs of names.
    kind
        ``"rcon"``: the entries of the precision matrix K are equal within each class.
        ``"rcor"``: so is K's diagonal, but a class of edges has equal partial correlations.

    Attributes
    ----------
    graph
        The graph without its colors.
    colors
        The class of each vertex of `graph`, then of each edge. The classes of vertices are numbered first.

    Examples
    --------
    >>> path = ColoredGraph([["a", "c"], ["b"]], [[("a", "b"), ("b", "c")]])
    >>> path
    <ColoredGraph: 3 vertices in 2 classes, 2 edges in 1 class>
    >>> print(path.text())
    a, c
    b
    a:b, b:c
    """

    colors: Ints
    kind: str
    _given: tuple[Ints, Ints] | None = None  # the edges as they were listed, and their classes

    def __init__(
        self,
        vertex_classes: Iterable[Iterable[Name]],
        edge_classes: Iterable[Iterable[Iterable[Name]]] = (),
        *,
        kind: str = "rcon",
    ) -> None:
        check_choice("kind", kind, KINDS)
        groups = _classes(vertex_classes, "vertex", "[['a', 'c'], ['b']]")
        vertices = plain_names(chain.from_iterable(groups))
        vertex_colors = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        _check_vertices(vertices, vertex_colors)
        bundles = _classes(edge_classes, "edge", "[[('a', 'b'), ('b', 'c')], [('a', 'c')]]")
        ends = edge_ends(chain.from_iterable(bundles))
        pairs = positions(ends, vertices, "An edge class", "the members of the vertex classes").reshape(-1, 2)
        edge_colors = np.repeat(np.arange(len(bundles)), list(map(len, bundles)))
        for loop in pairs[pairs[:, 0] == pairs[:, 1], 0][:1]:
            raise InputError(f"An edge joins {listing([vertices[loop]])} to itself. Remove it.")
        pattern = Pattern.from_pairs(len(vertices), pairs)
        slots = pattern.locate(*pairs.T)
        if len(pairs) > len(pattern.edges):
            twins = np.flatnonzero(slots == np.bincount(slots).argmax())
            raise _overlap(f"edge between {listing(ends[2 * twins[0] :][:2])}", edge_colors[twins])
        self.graph, self.kind = Graph.from_pattern(pattern, vertices), kind
        self.colors = np.concatenate((vertex_colors, edge_colors))
        self.colors[slots] = len(groups) + edge_colors
        self._given = pairs, edge_colors

    @classmethod
    def from_colors(cls, graph: Any, vertex_colors: Any = None, edge_colors: Any = None, *, kind: str = "rcon") -> Self:
        """Color a graph by one label for each of its ``vertices`` and ``edges``; None gives each its own class.

        Labels are in the order of those lists, or in a dictionary or pandas Series by vertex, or by pair of vertices.
        The classes are numbered in the sorted order of the labels.

        >>> ColoredGraph.from_colors("a:b + b:c", ["end", "middle", "end"]).vertex_classes
        [['a', 'c'], ['b']]
        """
        check_choice("kind", kind, KINDS)
        graph = as_graph(graph)
        first = numbered_labels(vertex_colors, graph, "vertices")
        second = numbered_labels(edge_colors, graph, "edges")
        if not len(first):
            raise InputError("A colored graph needs at least one vertex.")
        model = cls.__new__(cls)
        model.graph, model.kind = Graph.from_pattern(graph.pattern, graph.vertices), kind
        model.colors = np.concatenate((first, first.max() + 1 + second))
        return model

    @classmethod
    def from_symmetry(cls, generators: Any, graph: Any) -> Self:
        """The RCOP model: the classes are the orbits of a group of permutations, which must preserve the graph.

        `generators` is a `Symmetry`, or the list of permutations that makes one.

        >>> ColoredGraph.from_symmetry([{"a": "c", "c": "a"}], "a:b + b:c").edge_classes
        [[('a', 'b'), ('b', 'c')]]
        """
        symmetry = generators if isinstance(generators, Symmetry) else Symmetry(generators)
        graph = as_graph(graph)
        if not graph.lists_vertices:
            graph = Graph(graph.edges, dict.fromkeys(chain(graph.vertices, *symmetry.generators)))
        pattern, images = graph.pattern, symmetry.images(graph.vertices, "the graph's vertices")
        moved = pattern.locate(images[:, pattern.rows], images[:, pattern.columns])
        for generator, slot in np.argwhere(moved < 0)[:1]:
            edge = pattern.edges[slot - pattern.p]
            before, after = (listing([graph.vertices[v] for v in ends]) for ends in (edge, images[generator, edge]))
            raise InputError(
                f"Permutation {generator + 1} does not preserve the graph: it sends the edge between {before} to "
                f"{after}, which are not joined. Add that edge or remove the first."
            )
        colors = orbits(moved)
        return cls.from_colors(graph, colors[: pattern.p], colors[pattern.p :])

    @classmethod
    def from_file(cls, path: str | PathLike) -> Self:
        """Read a file with one class on each line, as `text` writes it."""
        vertex_classes, edge_classes, kind = read_colors(path)
        return cls(vertex_classes, edge_classes, kind=kind)

    def text(self) -> str:
        """One class on each line, such as ``a, c`` or ``a:b, b:c``. `from_file` reads it back."""
        return color_text(self.vertex_classes, self.edge_classes, self.kind)

    @property
    def edges(self) -> list[tuple[Name, Name]]:
        return self.graph.edges

    @cached_property
    def vertex_classes(self) -> list[list[Name]]:
        return _grouped(self.vertices, self.colors[: len(self.vertices)])

    @cached_property
    def edge_classes(self) -> list[list[tuple[Name, Name]]]:
        names = self.vertices
        pairs, colors = self._given or (self.graph.pattern.edges, self.colors[len(names) :])
        return _grouped([(names[i], names[j]) for i, j in pairs.tolist()], colors)

    def join(self, *members: Any) -> Self:
        """Merge the classes of these vertices, or of these edges."""
        slots = self._slots(members)
        classes = np.unique(self.colors[slots])
        if (slots < len(self.vertices)).any() and (slots >= len(self.vertices)).any():
            raise InputError("A class of vertices cannot be joined with a class of edges.")
        if len(classes) < 2:
            raise InputError(f"To join classes, name members of two or more, not only {listing(members)}.")
        return self._recolored(self.graph, np.where(np.isin(self.colors, classes), classes[0], self.colors))

    def split(self, *members: Any) -> Self:
        """Move these vertices, or these edges, out of the class that they share and into a new one."""
        slots, colors = self._slots(members), self.colors.copy()
        if np.ptp(colors[slots]):
            raise InputError(f"One class is split at a time, but {listing(members)} are in different classes.")
        if np.count_nonzero(colors == colors[slots[0]]) == len(set(slots.tolist())):
            raise InputError(f"The class holds only {listing(members)}, so nothing would be left of it.")
        colors[slots] = colors.max() + 1
        return self._recolored(self.graph, colors)

    def add(self, *edges: Any) -> Self:
        """Add these edges as one new class."""
        if not edges:
            raise InputError("Name an edge to add, such as ('a', 'b').")
        edges = tuple(map(self._spelled_out, edges))
        ends = positions(edge_ends(edges), self.vertices, "The change", "the vertices").reshape(-1, 2)
        for k in np.flatnonzero(self.graph.pattern.locate(*ends.T) >= len(self.vertices))[:1]:
            raise InputError(f"The graph already joins {listing(edges[k])}. split() gives an edge a class of its own.")
        return type(self)(self.vertex_classes, [*self.edge_classes, edges], kind=self.kind)

    def drop(self, *edges: Any) -> Self:
        """Remove the whole class of each of these edges."""
        slots, p = self._slots(edges), len(self.vertices)
        for vertex in slots[slots < p][:1]:
            raise InputError(
                f"Only classes of edges can be dropped, and {listing([self.vertices[vertex]])} is a vertex."
            )
        kept = ~np.isin(self.colors, self.colors[slots])
        graph = Graph.from_pattern(Pattern(p, self.graph.pattern.edges[kept[p:]]), self.vertices)
        return self._recolored(graph, self.colors[kept])

    def _space(self, pattern: Pattern, sources: Ints | slice) -> Space:
        return class_space(pattern, self.colors[sources])

    def _recolored(self, graph: Graph, colors: Ints) -> Self:
        return self.from_colors(graph, colors[: len(self.vertices)], colors[len(self.vertices) :], kind=self.kind)

    def _slots(self, members: Sequence[Any]) -> Ints:
        """The entry of each vertex or edge."""
        if not members:
            raise InputError("Name a vertex, such as 'a', or an edge, such as ('a', 'b').")
        members, known = list(map(self._spelled_out, members)), set(self.vertices)
        pairs = [m if m.__hash__ is None or (isinstance(m, tuple) and m not in known) else (m, m) for m in members]
        ends = positions(edge_ends(pairs), self.vertices, "The change", "the vertices").reshape(-1, 2)
        slots = self.graph.pattern.locate(*ends.T)
        for k in np.flatnonzero(slots < 0)[:1]:
            raise InputError(f"The graph has no edge between {listing(pairs[k])}.")
        return slots

    def _spelled_out(self, member: Any) -> Any:
        """An edge that is written ``a:b``, as in the tables and the color file, as a pair."""
        if not isinstance(member, str) or member.count(":") != 1 or member in self.vertices:
            return member
        names = {str(name): name for name in self.vertices}
        return tuple(names.get(end, end) for end in member.split(":"))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ColoredGraph):
            return NotImplemented
        if self.kind != other.kind or self.graph != other.graph:
            return False
        theirs = classes_of(other.space(self.vertices))
        return len(np.unique(self.colors * len(theirs) + theirs)) == self.colors.max() + 1 == theirs.max() + 1

    def __hash__(self) -> int:
        return hash((self.graph, self.kind, int(self.colors.max())))

    def __repr__(self) -> str:
        p = len(self.vertices)
        vertices = _in_classes(self.colors[:p], "vertex", "vertices")
        edges = _in_classes(self.colors[p:], "edge", "edges")
        return f"<ColoredGraph{' (RCOR)' * (self.kind == 'rcor')}: {vertices}, {edges}>"


def _classes(classes: Any, noun: str, example: str) -> list[list]:
    def listed(items: Any) -> list:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"The {noun} classes are a list of lists such as {example}, but {items!r} is not a list.")
        return items.tolist() if isinstance(items, np.ndarray) else list(items)

    groups = [listed(group) for group in listed(classes.values() if isinstance(classes, dict) else classes)]
    if not all(groups):
        raise InputError(f"The {noun} class number {groups.index([]) + 1} is empty. Remove it.")
    return groups


def _check_vertices(vertices: list[Name], colors: Ints) -> None:
    if not vertices:
        raise InputError("A colored graph needs at least one class of vertices.")
    if len(set(vertices)) < len(vertices):
        last = positions(vertices, vertices, "A class")
        k = np.flatnonzero(last != np.arange(len(last)))[0]
        raise _overlap(f"vertex {listing([vertices[k]])}", colors[[k, last[k]]])


def _overlap(member: str, classes: Ints) -> InputError:
    first, second = classes[:2] + 1
    where = f"twice in its class, number {first}" if first == second else f"in the classes number {first} and {second}"
    return InputError(f"Classes must not overlap, but the {member} is {where}. List it once.")


def _in_classes(colors: Ints, noun: str, plural: str) -> str:
    return f"{counted(len(colors), noun, plural)} in {counted(len(np.unique(colors)), 'class', 'classes')}"


def _grouped(items: Sequence[Any], colors: Ints) -> list[list]:
    groups: dict[int, list] = {color: [] for color in np.unique(colors).tolist()}
    for item, color in zip(items, colors.tolist(), strict=True):
        groups[color].append(item)
    return list(groups.values())
