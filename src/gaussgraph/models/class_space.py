"""The space of an RCON model, and the spaces of colored and linear models on variables in another order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.linalg.pattern import Pattern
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


def space_on(model: Any, names: Sequence[Name], make: Callable[[Pattern, Ints | slice], Space]) -> Space:
    """``make(pattern, sources)`` for the model's graph in the order of `names`; `sources` are the entries' old places.

    The model keeps its latest space, since a small fit costs little more than making one.
    """
    names, latest = tuple(names), model._latest
    if latest is None or latest[0] != names:
        pattern = model.graph.pattern
        same = names == model.vertices
        space = make(pattern, slice(None)) if same else make(*_reordered(pattern, model.vertices, names))
        model._latest = latest = names, space
    return latest[1]


def _reordered(pattern: Pattern, vertices: Sequence[Name], names: Sequence[Name]) -> tuple[Pattern, Ints]:
    """The pattern with its `vertices` in the order of `names`, and where each of its entries stood before."""
    known, spelled = set(names), {str(name): name for name in names}
    vertices = [v if v in known else spelled.get(str(v), v) for v in vertices]  # a file cannot tell 7 from "7"
    positions(vertices, names, "The model")
    old = positions(names, vertices, "The table", "the model's vertices")
    result = pattern.induced(old)
    return result, pattern.locate(old[result.rows], old[result.columns])
