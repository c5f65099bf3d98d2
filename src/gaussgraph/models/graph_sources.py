"""Telling apart the ways to give a graph."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.edge_list import check_only_edges, edge_ends, end_columns
from gaussgraph.models.factor_graph import given_factors
from gaussgraph.models.graph import Graph, table_columns

WORDS = {"empty": Pattern.empty, "complete": Pattern.complete}
_FILE_NAME = re.compile(r"^[A-Za-z]:[\\/]|\.(csv|tsv|txt|tab|dat|edges|edgelist|xlsx?|ods|gz)$", re.IGNORECASE)


def as_graph(source: Any) -> Graph:
    """Make a `Graph` of anything that gives one.

    That is a list or table of edges, a clique formula, an adjacency matrix, a dictionary of neighbors,
    a networkx graph, the path of a file, or a fit.

    >>> as_graph("a:b + b:c") == as_graph([("a", "b"), ("b", "c")]) == as_graph({"b": ["a", "c"]})
    True
    """
    if isinstance(source, Graph):
        return given_factors(source, 0)
    if isinstance(source, Pattern):
        return Graph.from_pattern(source)
    if isinstance(source, str | os.PathLike):
        return _from_text(source)
    if sparse.issparse(source):
        return Graph.from_adjacency(source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if hasattr(source, "is_directed") and hasattr(source, "nodes"):
        return Graph.from_networkx(source)
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if hasattr(source, "columns"):
        return _from_table(table_columns(source), source)
    if hasattr(source, "edges") and hasattr(source, "names"):
        return Graph(source.edges, source.names)
    if not isinstance(source, Iterable):
        raise InputError(
            "A graph is a list of edges, a formula such as 'a:b + b:c', an adjacency matrix, a networkx graph or the "
            f"path of a file of edges, not {source!r}."
        )
    rows = list(source)
    square = len(rows) > 2 and all(_is_matrix_row(row, len(rows)) for row in rows)
    return Graph.from_adjacency(rows) if square else Graph(rows)


def pattern_on(source: Any, names: Sequence[Name]) -> Pattern:
    """A graph on the variables `names`: whatever gives one, or the word "empty" or "complete"."""
    if isinstance(source, str) and source in WORDS:
        return WORDS[source](len(names))
    return as_graph(source).space(names).pattern


def _is_matrix_row(row: Any, length: int) -> bool:
    """Triples such as (u, v, weight) are not: they hold names, or are tuples."""
    listed = isinstance(row, list) or (isinstance(row, np.ndarray) and row.ndim == 1)
    return listed and len(row) == length and not isinstance(row[0], str)


def _from_text(text: str | os.PathLike) -> Graph:
    if not isinstance(text, str) or os.path.exists(os.path.expanduser(text)) or _FILE_NAME.search(text):
        return Graph.from_file(text)
    if not re.search(r"[:+*~`]", text):
        raise InputError(f"{text!r} is neither a file nor a formula of cliques such as 'a:b:c + c:d'.")
    return Graph.from_formula(text)


def _from_array(array: np.ndarray) -> Graph:
    if array.shape == (2, 2) and array.dtype.kind in "iuf":
        raise InputError(
            "A 2 × 2 array could be two edges or an adjacency matrix. "
            "Say which, with Graph(array) or Graph.from_adjacency(array)."
        )
    if not array.size or (array.shape[1:] == (2,) and array.dtype != bool):
        return Graph(array)
    return Graph.from_adjacency(array)


def _from_mapping(mapping: Mapping) -> Graph:
    if isinstance(mapping, Set):  # networkx's graph.edges, which maps each pair to its attributes
        return Graph(mapping)
    if end_columns(list(mapping)):
        return _from_table({name: np.asarray(column, dtype=object) for name, column in mapping.items()}, mapping)
    for vertex, around in mapping.items():
        if isinstance(around, str) or not isinstance(around, Iterable):
            raise InputError(f"A dictionary gives each vertex a list of neighbors, but {vertex!r} has {around!r}.")
    # Vertices without neighbors are kept, so that a name which the data lack is reported.
    edges = [(vertex, neighbor) for vertex, around in mapping.items() for neighbor in around]
    graph = Graph(edges, dict.fromkeys([*mapping, *edge_ends(edges)]))
    graph.lists_vertices = False
    return graph


def _from_table(columns: dict, table: Any) -> Graph:
    values = list(columns.values())
    ends = end_columns(list(columns))
    if ends is None and len(values) == 2:
        labeled = set(getattr(table, "index", ())) == set(columns)
        if len(values[0]) == 2 and values[0].dtype.kind in "iuf" and not (labeled and 0 not in columns):
            return _from_array(np.column_stack(values))
        ends = None if labeled or values[0].dtype == bool else (0, 1)
    if ends is None:
        return Graph.from_adjacency(table)
    check_only_edges(list(columns), values.__getitem__)
    first, second = values[ends[0]], values[ends[1]]
    if len(first) != len(second):
        raise InputError(f"The table of edges has {len(first):,} sources but {len(second):,} targets.")
    return Graph(np.column_stack((first, second)))
