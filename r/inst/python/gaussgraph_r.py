"""The Python side of the R package: calls into gaussgraph, and its results as plain values.

A value that R must rebuild is a dictionary whose key ``.kind`` says how; R/python.R reads them.
"""

from contextlib import suppress
from functools import reduce
from inspect import isclass, isroutine, signature

import numpy as np
from scipy import sparse

import gaussgraph as gg
from gaussgraph.api.fit import meet
from gaussgraph.models.edge_list import check_only_edges
from gaussgraph.models.factor_graph import given_factors
from gaussgraph.treatments.prepare import prepare

# What R keeps of each kind of result. Methods are called without arguments.
FIELDS = {
    "Fit": "names n effective_n scale treatments mean method factors loadings direct_precision graph converged "
    "residual df edge_table node_table factor_table notes",
    "Bootstrap": "fit edge_table inclusion scheme level resamples degenerate failed notes",
    "Stability": "fit coefficient_table dropped resamples degenerate failed notes",
    "EdgeTests": "names n factors given graph edge_table false_discovery_rate family_wise_level notes",
    "GroupComparison": "names design p_value shared fits edge_table false_discovery_rate permutations notes",
    "SeriesFit": "names n pairs lags scale treatments temporal contemporaneous between edge_table notes",
    "Temporal": "names lags edge_table node_table spectral_radius",
    "Forecast": "names mean variances",
    "Posterior": "names n method edge_probabilities standard_errors precision median_graph converged r_hat "
    "monte_carlo_error edge_table top_graphs notes",
    "PrecisionPosterior": "names n precision graph edge_table notes",
    "ScoreMatch": "names n method theta covariance parameters in_parameter_space converged table notes",
    "MinimumScore": "names n method theta covariance score converged table notes",
    "FamilyFit": "names n graph parameters in_parameter_space converged edge_table notes",
    "Estimability": "threshold lower upper proved chance_of_error reason sme_exists sme_definite mle_exists findings",
    "LogIntegral": "value error method notes",
    "HypothesisTest": "method null statistic df p_value notes",
    "Prediction": "names mean variances",
    "GWishart": "names graph delta D notes",
    "ColoredGraph": "vertex_classes edge_classes kind",
    "Table": "names values notes",
    "Covariance": "names matrix n ddof mean_known",
}
_ALWAYS_FACTORED = 2000
_ALWAYS_FORMED = 500  # variables; beyond, a full precision matrix and path centralities wait until R asks for them


def call(owner, path, args, options, convert):
    """Call or read a public name, or an attribute of `owner`. A refusal is returned, for R to raise in its own way."""
    try:
        target = _OWN.get(path) or reduce(getattr, path.split("."), gg if owner is None else owner)
        value = _apply(path, target, args, options or {}) if isroutine(target) or isclass(target) else target
        return plain(value) if convert else {".kind": "object", "python": value}
    except gg.GaussGraphError as error:
        kind = "NotEstimableError" if isinstance(error, gg.NotEstimableError) else "InputError"
        return {".kind": "error", "type": kind, "message": str(error)}


def _apply(path, target, args, options):
    accepted = signature(target)
    try:
        accepted.bind(*args, **options)
    except TypeError as error:
        known = ", ".join(name for name, item in accepted.parameters.items() if item.default is not item.empty)
        advice = f"Give each option by its name, such as: {known}." if known else "It has no options."
        raise gg.InputError(f"{path}: {error}. {advice}") from None
    return target(*args, **options)


def plain(value):
    if sparse.issparse(value):
        entries = sparse.coo_array(value)
        return {".kind": "sparse", "i": entries.row, "j": entries.col, "x": entries.data, "dims": list(value.shape)}
    if isinstance(value, gg.Graph):
        return {".kind": "graph", "vertices": plain(value.vertices), "ends": value.pattern.edges}
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OU":
        about = {name: plain(getattr(value, name, None)) for name in ("method", "effective_size", "standard_errors")}
        return {".kind": "array", "values": np.array(value), "about": about}
    if isinstance(value, dict):
        kind = "table" if hasattr(value, "row_count") else "list"
        return {".kind": kind, "items": {str(name): _column(item, kind) for name, item in value.items()}}
    if isinstance(value, list | tuple | np.ndarray):
        if all(isinstance(item, str) for item in value):
            return {".kind": "text", "items": [str(item) for item in value]}
        return {".kind": "list", "items": [plain(item) for item in value]}
    for kind in type(value).__mro__:
        if kind.__name__ in FIELDS:
            return _record(value, kind.__name__)
    if isinstance(value, str):
        return str(value)
    value = value.item() if isinstance(value, np.generic) else value
    return float(value) if isinstance(value, int) and abs(value) >= 2**31 else value


def _column(item, kind):
    is_text = kind == "table" and item.dtype.kind in "OU"
    return plain([_text(cell) for cell in item] if is_text else item)


def _text(cell):
    """An edge is written as in a formula."""
    return ":".join(map(str, cell)) if isinstance(cell, tuple) else str(cell)


def _record(value, kind):
    items = {name: getattr(value, name) for name in FIELDS[kind].split()}
    if kind == "Fit" and len(value.names) > _ALWAYS_FORMED:
        items["node_table"] = value.node_table(paths=False)
    items = {name: item() if callable(item) else item for name, item in items.items()}
    if kind == "Fit":
        items |= _about_fit(value)
    if kind == "EdgeTests" and len(value.names) <= _ALWAYS_FORMED:
        items["p_values"] = value.p_values
    if kind == "GroupComparison":
        items |= {
            "groups": list(map(str, value.groups)),
            "differences": gg.Graph(value.differences, vertices=value.names),
        }
    if kind == "SeriesFit":
        items["subjects"] = list(map(str, value.subjects))
    if kind == "Posterior":
        items["graphs"] = list(items["top_graphs"]["graph"])
    if kind not in ("Prediction", "Forecast", "Table"):
        items["text"] = str(value.summary() if hasattr(value, "summary") else value)
    return {".kind": "record", "type": kind, "items": {k: plain(v) for k, v in items.items()}, "python": value}


def _about_fit(fit):
    space = fit._fitted.space
    items = {"parameter_count": space.parameters}
    if space.is_plain or len(fit.names) <= _ALWAYS_FORMED:
        with suppress(gg.InputError):  # past memory=
            items["precision"] = fit.precision
    if isinstance(fit.model, gg.ColoredGraph):
        items |= {"model": fit.model, "parameters": fit.parameters}
    elif isinstance(fit.model, gg.LinearModel):
        items |= {"labels": fit.model.labels, "parameters": fit._fitted.estimate.theta}
    # Otherwise the likelihood may need a factorization that the fit was chosen to avoid.
    if fit.method == "mle" or len(fit.names) <= _ALWAYS_FACTORED:
        items["log_likelihood"] = fit.log_likelihood
    return items


def matrix(i, j, x, dims):
    return sparse.csr_array((x, (i, j)), shape=tuple(dims))


def frame(names, columns):
    return dict(zip(names, columns, strict=True))


class Callback:
    """An R function, whose numbers come back as arrays."""

    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        value = self.function(*args)
        if isinstance(value, dict) and value.get(".kind") == "error":
            raise gg.InputError(value["message"])
        return np.asarray(value) if isinstance(value, list | float | int) else value


def _distribution(name, *args, **parameters):
    from scipy import stats

    try:
        return getattr(stats, name)(*args, **parameters)
    except (AttributeError, TypeError) as error:
        raise gg.InputError(f"scipy.stats has no distribution {name!r} with these parameters: {error}") from None


def _variables(data, model):
    return (prepare(data) if model is None else meet(data, model)[0]).names


def _check_edges(columns):
    columns = dict(columns)  # R sends an empty list if the table has only names
    check_only_edges(list(columns), list(columns.values()).__getitem__)


def _methods_parts(result):
    text = result.methods()
    return {"paragraph": text.paragraph, "references": text.references}


_OWN = {
    "check_edges": _check_edges,
    "distribution": _distribution,
    "given_factors": given_factors,
    "methods_parts": _methods_parts,
    "variables": _variables,
}
