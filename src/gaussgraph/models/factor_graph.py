"""A graph of the dependences that are left given some hidden factors."""

from collections.abc import Sequence
from dataclasses import replace

from gaussgraph.arrays import Name
from gaussgraph.errors import counted
from gaussgraph.models.graph import Graph
from gaussgraph.models.space import Space


class FactorGraph(Graph):
    """The model Σ = K⁻¹ + LLᵀ, with K on the graph and `factors` columns in L. Elsewhere it serves as its graph."""

    factors: int

    def space(self, names: Sequence[Name]) -> Space:
        return replace(super().space(names), factors=self.factors)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, {counted(self.factors, 'factor')}>"


def given_factors(graph: Graph, factors: int) -> Graph:
    """The same graph with this many factors, which may be none."""
    if factors == getattr(graph, "factors", 0):
        return graph
    model = (FactorGraph if factors else Graph).from_pattern(graph.pattern, graph.vertices)
    vars(model).update({"factors": factors} if factors else {}, lists_vertices=graph.lists_vertices)
    return model
