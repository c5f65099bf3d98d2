"""Graphical families: log q = Σ_j ⟨α_j, s(x_j)⟩ + Σ_edges u(x_j)ᵀ Φ_jk u(x_k), with m features u for each variable."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name, Seed
from gaussgraph.errors import InputError, checked_count
from gaussgraph.families.exponential import SampledFamily, Terms
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.randomness import generator


class Features(NamedTuple):
    """Functions of single variables, each of shape (p, count, n).

    For a function f of a variable with weight h, its *slope* is √h f′ and its *bend* is (h f′)′. The score of a row is
    the sum over the variables of ½ slope(log q)² + bend(log q).
    """

    u: Floats
    slopes: Floats
    bends: Floats
    own_slopes: Floats
    own_bends: Floats

    def rows(self, span: slice) -> "Features":
        return Features(*(part[..., span] for part in self))

    def design(self, j: int, neighbors: Ints) -> tuple[Floats, Floats]:
        """The slopes and bends in x_j of its own statistics, then of those of its edges to increasing `neighbors`."""
        (own, n), m, earlier = self.own_slopes.shape[1:], self.u.shape[1], int(np.searchsorted(neighbors, j))
        u = self.u[neighbors]
        design = np.empty((2, own + len(u) * m * m, n))
        for out, first, factor in zip(
            design, (self.own_slopes, self.own_bends), (self.slopes, self.bends), strict=True
        ):
            out[:own], edges = first[j], out[own:].reshape(len(u), m, m, n)
            # The rows of Φ belong to the lower end of the edge.
            np.multiply(u[:earlier, :, None], factor[j], out=edges[:earlier])
            np.multiply(u[earlier:, None], factor[j][:, None], out=edges[earlier:])
        return design[0], design[1]


def stars(pattern: Pattern) -> Iterator[tuple[int, Ints, Ints]]:
    """Each vertex, its neighbors, and the numbers of the edges to them."""
    indptr, indices, slots = pattern.neighbors
    for j in range(pattern.p):
        yield j, indices[indptr[j] : indptr[j + 1]], slots[indptr[j] : indptr[j + 1]] - pattern.p


def facing(Phi: Floats, j: int, neighbors: Ints) -> Floats:
    """The matrices of the edges from j to its `neighbors`, turned so that their rows belong to j."""
    return np.where((neighbors < j)[:, None, None], Phi.mT, Phi)


class PairwiseFamily(SampledFamily):
    """θ lists each variable's own parameters in turn, then each edge's Φ, row by row."""

    p: int
    own_names: tuple[str, ...]
    edge_names: tuple[str, ...]
    title: str

    def __init__(self, graph: Graph | int) -> None:
        self.variables: Sequence[Name] | None = None
        if isinstance(graph, Graph):
            self.pattern, self.variables = graph.pattern, graph.vertices
        elif isinstance(graph, int | np.integer):
            self.pattern = Pattern.complete(checked_count("The number of variables", graph, 1))
        else:
            raise InputError(f"The family takes a Graph, or a number of variables to join completely, not {graph!r}.")
        self.p = self.pattern.p

    @cached_property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        labels = self.variables or range(self.p)
        own = [f"{name}[{label}]" for label in labels for name in self.own_names]
        pairs = [f"{labels[j]},{labels[k]}" for j, k in self.pattern.edges.tolist()]
        return (*own, *(f"{name}[{pair}]" for pair in pairs for name in self.edge_names))

    @abstractmethod
    def features(self, x: Floats) -> Features: ...

    def terms(self, x: Floats) -> Iterator[Terms]:
        features, (own, edges) = self.features(x), self.split(np.arange(len(self.names)))
        for j, neighbors, numbers in stars(self.pattern):
            slopes, bends = features.design(j, neighbors)
            yield Terms(np.append(own[j], edges[numbers]), slopes[..., None], bends)

    def split(self, theta: Any) -> tuple[Any, Any]:
        """One row of θ for each variable, and one for each edge."""
        own, edges = np.split(np.asarray(theta), [self.p * len(self.own_names)])
        return own.reshape(self.p, -1), edges.reshape(-1, len(self.edge_names))

    def sample(self, theta: Any, n: int, *, rng: Seed = None, sweeps: int = 200) -> Floats:
        """Draw n independent rows, each the end of its own Gibbs chain of `sweeps` sweeps.

        The law is exact only in the limit. Raise `sweeps` for strong dependence.
        """
        values, n = self._valid(theta), checked_count("n", n, 0)
        return self._sample(values, n, generator(rng), checked_count("sweeps", sweeps, 1))

    def _sample(self, theta: Floats, n: int, rng: np.random.Generator, sweeps: int = 200) -> Floats:
        own, edges = self.split(theta)
        m = int(np.sqrt(edges.shape[1]))
        links = [(near, facing(edges[k].reshape(-1, m, m), j, near)) for j, near, k in stars(self.pattern)]
        x, u = np.empty((self.p, n)), np.zeros((self.p, m, n))
        with task("Sampling", sweeps) as advance:
            for _ in range(sweeps if len(edges) else 1):
                for j, (near, Phi) in enumerate(links):
                    x[j], u[j] = self._conditional(own[j], np.tensordot(Phi, u[near], ([0, 2], [0, 1])), rng)
                advance(1)
        return np.ascontiguousarray(x.T)

    @abstractmethod
    def _conditional(self, own: Floats, field: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draws of one variable and their features, given the coefficients (m, n) that its neighbors put on u."""

    @abstractmethod
    def edge_columns(self, theta: Floats) -> dict[str, Floats]:
        """Columns that describe the edges; the size of the first ranks them."""
