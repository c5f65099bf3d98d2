"""Tables of a fit's edges and parameters, with their errors."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.likelihood.rcor import rcor_parameters
from gaussgraph.methods.fitted import Fitted
from gaussgraph.models.class_space import classes_of
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.model_sources import is_rcor
from gaussgraph.models.space import Space
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.hypothesis import chi_square_tail, normal_multiple

_CHEAP_WORK = 1e10
_CHEAP_ENTRIES = 100_000
_ENTRIES_IN_A_LABEL = 3


def edge_table(fit: Fitted, errors: bool | None = None, level: float = 0.95) -> ResultTable:
    multiple = normal_multiple(level)
    source, target = name_column(fit.names, fit.pattern.edges.T)
    correlations = fit.partial_correlations
    columns = {
        "source": source,
        "target": target,
        "partial_correlation": correlations,
        "precision": fit.entries[len(fit.names) :],
    }
    if errors or (errors is None and errors_are_cheap(fit)):
        # Fisher's z keeps the interval inside (-1, 1), and is nearer to normal.
        error = fit.standard_errors.partial_correlations
        center, spread = np.arctanh(correlations), error / (1 - correlations**2)
        columns["standard_error"] = error
        columns["lower"], columns["upper"] = np.tanh(center - multiple * spread), np.tanh(center + multiple * spread)
        columns["p_value"] = chi_square_tail(wald(center, spread))
    return ResultTable(columns).take(np.argsort(-np.abs(correlations), kind="stable"))


def parameter_table(fit: Fitted, level: float = 0.95) -> ResultTable:
    multiple = normal_multiple(level)
    fit = by_class(fit)
    theta, error = fit.estimate.theta, fit.standard_errors.parameters
    columns = {
        "parameter": parameter_labels(fit),
        "estimate": theta,
        "standard_error": error,
        "lower": theta - multiple * error,
        "upper": theta + multiple * error,
        "p_value": np.where(off_diagonal(fit.space), chi_square_tail(wald(theta, error)), np.nan),
    }
    return ResultTable(columns)


def by_class(fit: Fitted) -> Fitted:
    """For tables and nesting: an RCOR fit as if it were linear in its parameters, with its true K and errors."""
    if not is_rcor(fit.model):
        return fit
    space = fit.model.space(fit.names)
    parameters = rcor_parameters(fit.pattern, classes_of(space), fit.entries)
    view = replace(fit, space=space, estimate=replace(fit.estimate, theta=parameters))
    vars(view).update(entries=fit.entries, sampling_error=fit.sampling_error)
    return view


def wald(estimates: Floats, errors: Floats) -> Floats:
    return (estimates / np.where(errors > 0, errors, np.nan)) ** 2


def off_diagonal(space: Space) -> Bools:
    """Which parameters touch only edges. The others cannot in general be zero."""
    if space.basis is None:
        return np.arange(space.dimension) >= space.pattern.p
    return abs(space.basis[: space.pattern.p]).sum(axis=0) == 0


def parameter_labels(fit: Fitted) -> np.ndarray[Any, Any]:
    """The entries that each parameter sets, written as in a formula: ``a``, ``a:b``, or ``a:b + c:d`` for a class.

    The parameters of a linear model have the names of its matrices.
    """
    if isinstance(fit.model, LinearModel):
        return np.array(fit.model.labels or [f"basis[{u}]" for u in range(fit.space.dimension)], dtype=object)
    pattern, names = fit.pattern, fit.names
    rows, columns = pattern.rows.tolist(), pattern.columns.tolist()

    def entry(k: int) -> str:
        return str(names[k]) if k < pattern.p else f"{names[rows[k]]}:{names[columns[k]]}"

    if fit.space.basis is None:
        return np.array([entry(k) for k in range(pattern.size)], dtype=object)
    basis = sparse.csc_array(fit.space.basis)
    labels = []
    for members in np.split(basis.indices, basis.indptr[1:-1]):
        label, more = " + ".join(map(entry, members[:_ENTRIES_IN_A_LABEL])), len(members) - _ENTRIES_IN_A_LABEL
        labels.append(f"{label} + {more:,} more" if more > 0 else label)
    return np.array(labels, dtype=object)


def errors_are_cheap(fit: Fitted) -> bool:
    """Whether the fit has valid errors that are quick to find. The cost comes first, as definiteness needs a factor."""
    if fit.search is not None or fit.pattern.size > _CHEAP_ENTRIES:
        return False
    if not fit.gaussian_error.costs_under(_CHEAP_WORK) or fit.obstacle():
        return False
    try:
        return fit.standard_errors is not None
    except NotEstimableError:  # nearly collinear; errors=True says so
        return False
