"""Checks on the graphs, matrices and numbers that define a law on matrices."""

from collections.abc import Sequence
from reprlib import repr as shortened
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Name, column_labels
from gaussgraph.errors import InputError, naming, real_above
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.names import positions, vector_in_order

_LARGEST_DELTA = 1e12


def checked_delta(delta: Any) -> float:
    if real_above("delta", delta, 2) > _LARGEST_DELTA:
        raise InputError(f"delta may be up to {_LARGEST_DELTA:g}, where rounding swamps the constants, not {delta:g}.")
    return float(delta)


def numbers_from(option: str, matrix: Any) -> Any:
    """A dense or sparse array of floats."""
    try:
        if matrix is not None and not np.iscomplexobj(matrix):
            return sparse.csr_array(matrix, dtype=float) if sparse.issparse(matrix) else np.asarray(matrix, float)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{option} must be a matrix of numbers, real and in rows of one length, not {shortened(matrix)}.")


def graph_for(source: Any, option: str, matrix: Any) -> Graph:
    """The graph with its vertices listed, in the order of the law's matrices.

    A bare list of edges takes the order from a data frame's labels. Otherwise numbered vertices are sorted, and
    are all of 0 … p - 1 if they fit in that range; other names come as the edges first mention them.
    """
    graph = as_graph(source)
    names = graph.vertices if graph.lists_vertices else column_labels(matrix)
    if names is None:
        numbers = sorted(v for v in graph.vertices if isinstance(v, int))
        counted = range((*numbers_from(option, matrix).shape, len(numbers))[0])
        if len(numbers) < len(graph.vertices):
            names = graph.vertices
        else:
            names = tuple(counted if all(v in counted for v in numbers) else numbers)
    if not names:
        raise InputError("The graph has no vertices. List them: Graph(edges, vertices=...).")
    return Graph.from_pattern(graph.space(names).pattern, names)


def matrix_entries(option: str, matrix: Any, names: Sequence[Name], pattern: Pattern) -> Floats:
    """The entries on the pattern of a symmetric matrix, of a diagonal given as a vector, or of a multiple of I."""
    p, labels = pattern.p, column_labels(matrix)
    values = numbers_from(option, vector_in_order(option, matrix, names))
    if values.shape in ((), (p,)):
        entries = mirrored = pattern.diagonal(values)
    elif values.shape == (len(labels or names),) * 2:
        order = np.arange(p) if labels is None else positions(names, labels, "The graph", f"the labels of {option}")
        rows, columns = order[pattern.rows], order[pattern.columns]
        entries, mirrored = values[rows, columns], values[columns, rows]
    else:
        raise InputError(f"{option} must be {p} × {p}, for the {p} variables, but has shape {values.shape}.")
    with naming(names):
        for k in np.flatnonzero(~np.isfinite([entries, mirrored]).all(axis=0))[:1]:
            raise InputError(
                f"{option} is infinite or missing at {{variables}}.", (pattern.rows[k], pattern.columns[k])
            )
        scale = np.maximum(pattern.outer(np.sqrt(np.abs(entries[:p]))), np.abs(entries))
        for k in np.flatnonzero(np.abs(entries - mirrored) > 1e-6 * scale)[:1]:
            raise InputError(f"{option} is not symmetric at {{variables}}.", pattern.edges[k - p])
    return (entries + mirrored) / 2


def point_entries(option: str, matrix: Any, graph: Graph, zeros_required: bool) -> Floats | None:
    """The entries of a matrix at which to take a density, given whole or as entries; None if it lacks the zeros."""
    pattern, values = graph.pattern, numbers_from(option, matrix)
    if values.shape == (pattern.size,):
        matrix = values = pattern.matrix(values)
    if values.shape != (pattern.p, pattern.p):
        raise InputError(
            f"{option} must be {pattern.p} × {pattern.p}, or its {pattern.size} entries on the graph, "
            f"but has shape {values.shape}."
        )
    entries = matrix_entries(option, matrix, graph.vertices, pattern)
    if not zeros_required:
        return entries
    whole = sparse.coo_array(values)
    order = positions(column_labels(matrix) or graph.vertices, graph.vertices, option)
    i, j, roots = order[whole.row], order[whole.col], np.sqrt(np.abs(entries[: pattern.p]))
    negligible = np.abs(whole.data) <= 1e-8 * roots[i] * roots[j]
    return entries if (negligible | (pattern.locate(i, j) >= 0)).all() else None
