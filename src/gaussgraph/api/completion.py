"""Positive definite completion of a partial matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Name, column_labels
from gaussgraph.errors import (
    GaussGraphError,
    InputError,
    NotEstimableError,
    check_distinct,
    check_share,
    naming,
    refusing,
)
from gaussgraph.estimators.likelihood.maximum_likelihood import TOLERANCE, correlations_on, match_correlations, rescaled
from gaussgraph.linalg.cholesky import completed_matrix
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.edge_list import plain_names
from gaussgraph.models.graph import Graph
from gaussgraph.models.names import positions
from gaussgraph.runtime.memory import require_memory


@dataclass(frozen=True, eq=False, repr=False)
class Completion:
    """The positive definite matrix of greatest determinant that has the given entries.

    Attributes
    ----------
    precision
        Its inverse, which is zero wherever an entry was missing.
    graph
        The pairs that were given.
    residual
        The largest error with which `precision` reproduces a given entry, on the correlation scale.
    """

    names: tuple[Name, ...]
    precision: sparse.csr_array
    graph: Graph
    log_determinant: float
    converged: bool
    residual: float
    _given: Floats

    def matrix(self) -> Floats:
        """The completed p × p matrix, with the given entries exactly as they were."""
        pattern = self.graph.pattern
        require_memory(32 * pattern.p**2, "The whole matrix", "Use .precision.")
        return completed_matrix(pattern, pattern.entries(self.precision), self._given)

    def __repr__(self) -> str:
        p, state = len(self.names), "" if self.converged else ", not converged"
        filled = p * (p - 1) // 2 - len(self.graph.pattern.edges)
        return f"<Completion: {p:,} variables, {filled:,} pairs filled in, residual {self.residual:.1g}{state}>"


def complete(partial: Any, *, names: Iterable[Name] | None = None, tolerance: float = TOLERANCE) -> Completion:
    """Fill in a partial covariance or correlation matrix so that it is positive definite with the greatest determinant.

    This is the completion that assumes least: each missing pair is independent given the other variables.

    Parameters
    ----------
    partial
        A square array or data frame with NaN for missing entries, or a sparse matrix whose stored entries, zeros
        included, are the known ones. The diagonal must be given. A pair may be given on one side of it only.
    names
        The variables' names. The default is a data frame's columns, or 0 … p - 1.
    tolerance
        A bound on the error of the inverse, relative to its diagonal.

    Raises
    ------
    NotEstimableError
        If no positive definite matrix has these entries.

    Examples
    --------
    >>> complete([[1, 0.5, np.nan], [0.5, 1, 0.4], [np.nan, 0.4, 1]]).matrix().round(6)
    array([[1. , 0.5, 0.2],
           [0.5, 1. , 0.4],
           [0.2, 0.4, 1. ]])
    """
    check_share("tolerance", tolerance)
    known, labels = _known_entries(partial)
    labels = tuple(labels if names is None else plain_names(names))
    if len(labels) != known.shape[0]:
        raise InputError(f"The matrix has {known.shape[0]} variables but {len(labels)} names.")
    check_distinct(labels, "variable")
    with naming(labels):
        pattern, given = _symmetric_entries(known)
        correlations, scale = correlations_on(pattern, given)
        try:
            estimate = match_correlations(pattern, correlations, pattern.p, tolerance=tolerance)
        except GaussGraphError as error:
            if not error.variables:
                raise
            raise NotEstimableError(
                "No positive definite completion was found: the entries among {variables} contradict each other, "
                "or allow only a singular matrix. Check them, or leave one out.",
                error.variables,
            ) from None
    estimate = rescaled(estimate, scale, pattern.p)
    assert estimate.log_determinant is not None
    precision, graph = pattern.matrix(estimate.theta), Graph.from_pattern(pattern, labels)
    return Completion(labels, precision, graph, -estimate.log_determinant, estimate.converged, estimate.residual, given)


def _known_entries(partial: Any) -> tuple[sparse.coo_array, Sequence[Name]]:
    labels = column_labels(partial)
    if hasattr(partial, "iloc") and labels is not None and set(partial.index) == set(labels):
        check_distinct(list(labels), "variable")
        partial = partial.iloc[positions(labels, list(partial.index), "A column")]
    with refusing("A partial matrix holds only real numbers and NaN: {error}."):
        values = partial if sparse.issparse(partial) or np.ma.isMaskedArray(partial) else np.asarray(partial)
        values = values.astype(np.float64, casting="unsafe" if values.dtype == object else "same_kind")
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not values.shape[0]:
        raise InputError(f"A partial matrix is square, but this one has shape {values.shape}.")
    if sparse.issparse(values):
        stored = sparse.coo_array(values)
        stored.sum_duplicates()
        places, data = np.array(stored.coords)[:, ~np.isnan(stored.data)], stored.data[~np.isnan(stored.data)]
    else:
        values = np.ma.filled(values, np.nan)
        places, data = np.array(np.nonzero(~np.isnan(values))), values[~np.isnan(values)]
    names = list(range(values.shape[0]) if labels is None else labels)
    return sparse.coo_array((data, places), shape=values.shape), names


def _symmetric_entries(known: sparse.coo_array) -> tuple[Pattern, Floats]:
    p, pairs = known.shape[0], np.column_stack(known.coords)
    if len(bad := np.flatnonzero(np.isinf(known.data))):
        raise InputError("The entry of {variables} is infinite.", np.unique(pairs[bad[0]]))
    pattern = Pattern.from_pairs(p, pairs[known.row != known.col])
    slots = pattern.locate(known.row, known.col)
    entries = np.bincount(slots, known.data, pattern.size) / np.maximum(np.bincount(slots, minlength=pattern.size), 1)
    if len(bad := np.flatnonzero(entries[:p] <= 0)):
        raise InputError("The diagonal must be given and positive, but is not at {variables}.", bad)
    if len(bad := np.flatnonzero(abs(known.data - entries[slots]) > 1e-6 * pattern.outer(np.sqrt(entries[:p]))[slots])):
        raise InputError("The matrix is not symmetric: it has two different entries for {variables}.", pairs[bad[0]])
    return pattern, entries
