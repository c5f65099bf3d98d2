"""A graph of the dependences that are left given some hidden factors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, counted
from gaussgraph.models.graph import Graph
from gaussgraph.models.space import Space


class FactorGraph(Graph):
    """The model Σ = K⁻¹ + LLᵀ, with K on the graph and `factors` columns in L. Elsewhere it serves as its graph."""

    factors: int

    def space(self, names: Sequence[Name]) -> Space:
        return replace(super().space(names), factors=self.factors)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, {counted(self.factors, 'factor')}>"


def check_no_factors(source: Any, task: str) -> None:
    """Refuse a model with factors, or its fit, where they would be dropped without a word."""
    if isinstance(model := getattr(source, "model", source), FactorGraph):
        raise InputError(
            f"{task} takes no hidden factors, and this model has {model.factors:,}. "
            "To go on without them, give only the fit's graph or its table of edges."
        )


def given_factors(graph: Graph, factors: int) -> Graph:
    """The same graph with this many factors, which may be none."""
    if factors == getattr(graph, "factors", 0):
        return graph
    model = (FactorGraph if factors else Graph).from_pattern(graph.pattern, graph.vertices)
    vars(model).update({"factors": factors} if factors else {}, lists_vertices=graph.lists_vertices)
    return model
