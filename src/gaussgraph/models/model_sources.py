"""Telling apart the ways to give a model."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from gaussgraph.arrays import Name
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.factor_graph import FactorGraph
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.permutations import Symmetry

Model: TypeAlias = Graph | ColoredGraph | LinearModel


def as_model(source: Any, names: Sequence[Name] | None = None) -> Model:
    """A colored or linear model as it is, the model of a fit, or else whatever `as_graph` makes.

    A `Symmetry` colors the complete graph on `names`, or on the variables that it moves.
    """
    if isinstance(source, Symmetry):
        vertices = list(dict.fromkeys(v for g in source.generators for v in g)) if names is None else names
        return ColoredGraph.from_symmetry(source, Graph.from_pattern(Pattern.complete(len(vertices)), vertices))
    model = getattr(source, "model", source)
    return model if isinstance(model, ColoredGraph | LinearModel | FactorGraph) else as_graph(source)


def is_rcor(model: Model) -> bool:
    """Whether the model is the one kind that is not linear in K."""
    return isinstance(model, ColoredGraph) and model.kind == "rcor"
