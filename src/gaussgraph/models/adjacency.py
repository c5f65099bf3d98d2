"""Adjacency matrices: dense, sparse or labeled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, check_distinct, listing, naming, refusing
from gaussgraph.linalg.pattern import Pattern, pair_keys
from gaussgraph.models.names import positions


def adjacency_pattern(matrix: Any, names: Sequence[Name] | None) -> Pattern:
    """The nonzeros off the diagonal, after checking that the matrix is square and that they mirror each other."""
    entries = _entries(matrix)
    p = entries.shape[0]
    names = range(p) if names is None else names
    if len(names) != p:
        raise InputError(f"The adjacency matrix has {p:,} rows but {len(names):,} names.")
    check_distinct(names, "vertex")
    keep = (entries.row != entries.col) & (entries.data != 0)
    i, j = entries.row[keep].astype(np.int64), entries.col[keep].astype(np.int64)
    keys = pair_keys(p, i, j)
    upper, lower = np.sort(keys[i < j]), np.sort(keys[i > j])
    missing = keys[np.isnan(entries.data[keep])]
    with naming(names):
        if len(missing):
            raise InputError("The adjacency matrix has a missing value for {variables}.", divmod(missing[0], p))
        if not np.array_equal(upper, lower):
            raise InputError(
                "The adjacency matrix is not symmetric: it joins {variables} in one direction only. "
                "If either direction means an edge, pass abs(A) + abs(A.T).",
                divmod(np.setxor1d(upper, lower)[0], p),
            )
    return Pattern.from_keys(p, upper)


def labeled_matrix(columns: dict[Name, np.ndarray], index: Sequence[Name] | None) -> tuple[np.ndarray, list[Name]]:
    """A table's numbers with the rows in the order of the columns, and their names.

    The rows' labels are in a first column that makes the table one wider than tall, or in `index`.
    """
    names, values = list(columns), list(columns.values())
    if values and len(values) == len(values[0]) + 1:
        index, names, values = values[0].tolist(), names[1:], values[1:]
    if not values or len(values) != len(values[0]):
        raise InputError(
            f"A table that gives a graph is a square adjacency matrix, or a list of edges under the headings 'source' "
            f"and 'target'. This one has {len(values[0]) if values else 0:,} rows under {listing(names)}."
        )
    matrix = np.column_stack(values)
    if index is None or (list(index) == list(range(len(names))) and set(index) != set(names)):
        return matrix, names
    check_distinct(index, "row of the adjacency matrix")
    return matrix[positions(map(str, names), list(map(str, index)), "The adjacency matrix", "its rows' labels")], names


def _entries(matrix: Any) -> sparse.coo_array:
    with refusing("An adjacency matrix holds only numbers: {error}."):
        values = matrix if sparse.issparse(matrix) else np.asarray(matrix)
        if values.dtype.kind not in "biu":
            values = values.astype(np.complex128 if values.dtype.kind == "c" else np.float64, copy=False)
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(
            f"An adjacency matrix is square, and a list of edges has two columns; this array has shape {values.shape}."
        )
    rows = sparse.csr_array(values, copy=True)
    rows.sum_duplicates()
    return rows.tocoo()
