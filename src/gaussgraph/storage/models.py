"""A fit's model as plain values, and back. The pattern and the basis are saved apart, with the fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Ints, Name
from gaussgraph.models.colored import ColoredGraph, classes_of
from gaussgraph.models.factor_graph import given_factors
from gaussgraph.models.graph import Graph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.names import positions
from gaussgraph.models.space import Space


def model_fields(model: Any, names: Sequence[Name]) -> dict[str, Any]:
    """The kind of the model, and what it has beyond its space. Variables are given by number."""
    order = positions(model.vertices, names, "The model")
    if isinstance(model, ColoredGraph):
        ends = [name for pairs in model.edge_classes for pair in pairs for name in pair]
        return {
            "kind": model.kind,
            "lists_vertices": model.lists_vertices,
            "order": order,
            "vertices": positions([name for group in model.vertex_classes for name in group], names, "The model"),
            "vertex_class_sizes": np.array(list(map(len, model.vertex_classes)), dtype=np.int64),
            "edges": positions(ends, names, "The model").reshape(-1, 2),
            "edge_class_sizes": np.array(list(map(len, model.edge_classes)), dtype=np.int64),
        }
    if isinstance(model, Graph):
        return {"kind": "graph", "vertices": order, "lists_vertices": model.lists_vertices}
    return {"kind": "linear", "vertices": order, "labels": model.labels}


def rebuilt_model(saved: dict[str, Any], names: tuple[Name, ...], space: Space) -> Any:
    vertices = [names[k] for k in saved["vertices"].tolist()]
    if saved["kind"] == "linear":
        basis = _basis_matrices(space, saved["vertices"])
        return LinearModel(dict(zip(saved["labels"], basis, strict=True)) if saved["labels"] else basis, vertices)
    if saved["kind"] == "graph":
        graph = Graph.from_pattern(space.pattern.induced(saved["vertices"]), vertices)
        graph.lists_vertices = bool(saved["lists_vertices"])
        return given_factors(graph, space.factors)
    edges = [(names[i], names[j]) for i, j in saved["edges"].tolist()]
    classes = _cut(vertices, saved["vertex_class_sizes"]), _cut(edges, saved["edge_class_sizes"])
    colored = ColoredGraph(*classes, kind=saved["kind"])
    if (order := tuple(names[k] for k in saved["order"].tolist())) != colored.vertices:
        ordered = colored.space(order)
        graph, colors = Graph.from_pattern(ordered.pattern, order), classes_of(ordered)
        colored = ColoredGraph.from_colors(graph, colors[: len(order)], colors[len(order) :], kind=colored.kind)
    colored.lists_vertices = bool(saved["lists_vertices"])
    return colored


def _cut(items: list, sizes: np.ndarray) -> list[list]:
    return [items[stop - size : stop] for size, stop in zip(sizes.tolist(), np.cumsum(sizes).tolist(), strict=True)]


def _basis_matrices(space: Space, order: Ints) -> list[sparse.csr_array]:
    """The matrix of each parameter, with the variables in the model's own order."""
    matrices = []
    for u in range(space.dimension):
        matrix = space.pattern.matrix(space.expand(np.eye(1, space.dimension, u)[0]))
        matrix.eliminate_zeros()
        matrices.append(matrix[order][:, order])
    return matrices
