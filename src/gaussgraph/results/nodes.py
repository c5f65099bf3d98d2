"""The table of a fit's variables."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.methods.fitted import Fitted
from gaussgraph.output.table import ResultTable, name_column


def node_table(fit: Fitted) -> ResultTable:
    pattern = fit.pattern
    ends, weights = pattern.edges.ravel(), np.repeat(fit.partial_correlations, 2)
    inflation = fit.entries[: pattern.p] * _variances(fit)
    explained = 1 - 1 / np.where(inflation > 0, inflation, np.nan)
    columns = {
        "node": name_column(fit.names, np.arange(pattern.p)),
        "degree": pattern.degrees.copy(),
        "strength": np.bincount(ends, np.abs(weights), pattern.p).astype(np.float64),
        "expected_influence": np.bincount(ends, weights, pattern.p).astype(np.float64),
        "variance_explained": np.where(pattern.degrees > 0, explained, 0.0),
    }
    return ResultTable(columns)


def _variances(fit: Fitted) -> Floats:
    if fit.estimator.keeps_variances and fit.space.basis is None:
        return fit.moments.variances
    p = len(fit.names)
    return fit.factor.selected_inverse()[:p] if fit.positive_definite else np.full(p, np.nan)
