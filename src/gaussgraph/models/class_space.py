"""The space of an RCON model, and what colored and linear models share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph
from gaussgraph.models.names import positions
from gaussgraph.models.space import Space


@dataclass(frozen=True, eq=False)
class _ClassSpace(Space):
    """Indexes by `colors`, since on a small model a sparse product costs many times its arithmetic."""

    colors: Ints = field(kw_only=True)

    def expand(self, theta: Floats) -> Floats:
        return theta[self.colors] if _is_vector(theta) else super().expand(theta)

    def collect(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.colors, values)) if _is_vector(values) else super().collect(values)

    def collect_sizes(self, sizes: Floats) -> Floats:
        return self.collect(sizes)


def _is_vector(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == np.float64


def class_space(pattern: Pattern, colors: Ints) -> Space:
    """The space in which entry k is the parameter ``colors[k]``."""
    size = pattern.size
    basis = sparse.csr_array((np.ones(size), colors, np.arange(size + 1)), (size, colors.max() + 1))
    return _ClassSpace(pattern, basis, colors=colors)


def classes_of(space: Space) -> Ints:
    """The parameter of each entry, in a `class_space` or that of a graph."""
    return np.arange(space.dimension) if space.basis is None else space.basis.indices.astype(np.int64)


class ParametrizedModel(ABC):
    """A model whose parameters each fill some entries of its `graph`."""

    graph: Graph
    lists_vertices = True
    _latest: tuple[tuple[Name, ...], Space] | None = None  # kept, as a small fit costs little more than making a space

    @property
    def vertices(self) -> tuple[Name, ...]:
        return self.graph.vertices

    def space(self, names: Sequence[Name]) -> Space:
        """The linear space on variables called `names`, which are the vertices in any order. Colors give RCON's."""
        names, latest, pattern = tuple(names), self._latest, self.graph.pattern
        if latest is None or latest[0] != names:
            moved = (pattern, slice(None)) if names == self.vertices else _reordered(pattern, self.vertices, names)
            self._latest = latest = names, self._space(*moved)
        return latest[1]

    @abstractmethod
    def _space(self, pattern: Pattern, sources: Ints | slice) -> Space:
        """The space on a renumbering of the graph, whose entries stood at `sources`."""


def class_means(colors: Ints, values: Floats) -> Floats:
    """The mean of the values in each class."""
    return np.bincount(colors, values) / np.bincount(colors)


def _reordered(pattern: Pattern, vertices: Sequence[Name], names: Sequence[Name]) -> tuple[Pattern, Ints]:
    """The pattern with its `vertices` in the order of `names`, and where each of its entries stood before."""
    known, spelled = set(names), {str(name): name for name in names}
    vertices = [v if v in known else spelled.get(str(v), v) for v in vertices]  # a file cannot tell 7 from "7"
    positions(vertices, names, "The model")
    old = positions(names, vertices, "The table", "the model's vertices")
    result = pattern.induced(old)
    return result, pattern.locate(old[result.rows], old[result.columns])
