"""The table of a fit's variables."""

from contextlib import suppress

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError
from gaussgraph.methods.fitted import Fitted
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.factors import factor_shares


def node_table(fit: Fitted) -> ResultTable:
    pattern = fit.pattern
    ends, weights = pattern.edges.ravel(), np.repeat(fit.partial_correlations, 2)
    explained = _in_the_model(fit) if fit.estimator.has_errors else _in_the_rows(fit)
    columns = {
        "node": name_column(fit.names, np.arange(pattern.p)),
        "degree": pattern.degrees.copy(),
        "strength": np.bincount(ends, np.abs(weights), pattern.p).astype(np.float64),
        "expected_influence": np.bincount(ends, weights, pattern.p).astype(np.float64),
        "variance_explained": np.where((pattern.degrees > 0) | bool(fit.space.factors), explained, 0.0),
    }
    if fit.space.factors:
        columns["factor_share"] = factor_shares(fit)
    return ResultTable(columns)


def _in_the_model(fit: Fitted) -> Floats:
    inflation = fit.entries[: fit.pattern.p] * _variances(fit)
    return 1 - 1 / np.where(inflation > 0, inflation, np.nan)


def _in_the_rows(fit: Fitted) -> Floats:
    """1 - (KWK)_ii / (K_ii² W_ii): a penalized fit's regressions explain more of the rows than its own law says.

    NaN where that needs W off the graph, and the fit was loaded from a file that lacks it.
    """
    K, moments, L = fit.whole.direct, fit.moments, fit.loadings
    left, diagonal = np.full(moments.p, np.nan), fit.entries[: moments.p]
    for i in np.flatnonzero((diagonal > 0) & (fit.pattern.degrees + fit.space.factors > 0)):
        row = slice(K.indptr[i], K.indptr[i + 1])
        residual = K.data[row] / diagonal[i]
        with suppress(InputError):
            members = K.indices[row].astype(np.int64)
            left[i] = residual @ moments.block(members) @ residual - ((residual @ L[members]) ** 2).sum()
    return 1 - left / moments.variances


def _variances(fit: Fitted) -> Floats:
    if fit.estimator.keeps_variances and fit.space.basis is None and not (fit.estimate.shrinkage or fit.space.closed):
        return fit.moments.variances
    p = len(fit.names)
    return (
        fit.factor.selected_inverse()[:p] + (fit.loadings**2).sum(axis=1)
        if fit.positive_definite
        else np.full(p, np.nan)
    )
