"""Checks on the graphs, matrices and numbers that define a law on matrices."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, naming
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.names import positions


def real_above(option: str, value: Any, bound: float) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not bound < float(value) < np.inf:
        raise InputError(f"{option} must be a finite number above {bound:g}, not {value!r}.")
    return float(value)


def count_from(option: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{option} must be a whole number, at least {least}, not {value!r}.")
    return int(value)


def graph_for(source: Any, matrix: Any) -> Graph:
    """The graph with its vertices listed, in the order of the law's matrices.

    A bare list of edges takes the order from a data frame's labels, or counts 0 … p - 1 if its names are such numbers.
    """
    graph = as_graph(source)
    names = graph.vertices if graph.lists_vertices else _labels(matrix)
    if names is None:
        numbered = all(isinstance(v, int) and v >= 0 for v in graph.vertices)
        shape = np.shape(matrix)
        p = shape[0] if shape else len(graph.vertices)
        names = tuple(range(p)) if numbered and max(graph.vertices, default=-1) < p else graph.vertices  # type: ignore[type-var, operator]
    if not names:
        raise InputError("The graph has no vertices. List them: Graph(edges, vertices=...).")
    return Graph.from_pattern(graph.space(names).pattern, names)


def matrix_entries(option: str, matrix: Any, names: Sequence[Name], pattern: Pattern) -> Floats:
    """The entries on the pattern of a symmetric matrix, of a diagonal given as a vector, or of a multiple of I."""
    p, labels = pattern.p, _labels(matrix)
    try:
        values = (
            sparse.csr_array(matrix, dtype=np.float64) if sparse.issparse(matrix) else np.asarray(matrix, np.float64)
        )
    except (TypeError, ValueError):
        raise InputError(f"{option} must be a matrix of numbers, not {type(matrix).__name__}.") from None
    if values.shape in ((), (p,)):
        entries = mirrored = np.concatenate((np.broadcast_to(values, p), np.zeros(len(pattern.edges))))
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
    pattern = graph.pattern
    if np.shape(matrix) == (pattern.size,):
        matrix = pattern.matrix(np.asarray(matrix, np.float64))
    if np.shape(matrix) != (pattern.p, pattern.p):
        raise InputError(
            f"{option} must be {pattern.p} × {pattern.p}, or its {pattern.size} entries on the graph, "
            f"but has shape {np.shape(matrix)}."
        )
    entries = matrix_entries(option, matrix, graph.vertices, pattern)
    if not zeros_required:
        return entries
    whole = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, np.float64))
    order = positions(_labels(matrix) or graph.vertices, graph.vertices, option)
    i, j, roots = order[whole.row], order[whole.col], np.sqrt(np.abs(entries[: pattern.p]))
    negligible = np.abs(whole.data) <= 1e-8 * roots[i] * roots[j]
    return entries if (negligible | (pattern.locate(i, j) >= 0)).all() else None


def _labels(matrix: Any) -> tuple[Name, ...] | None:
    labels = getattr(matrix, "column_names", getattr(matrix, "columns", None))
    return None if labels is None else tuple(labels)
