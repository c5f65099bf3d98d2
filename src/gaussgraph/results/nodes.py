"""The table of a fit's variables."""

from typing import TYPE_CHECKING

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.output.table import ResultTable, name_column

if TYPE_CHECKING:
    from gaussgraph.results.fit import Fit

# On an uncolored graph these solve an equation that sets each fitted variance, or each (WK)_ii, from the sample's.
_KEEP_VARIANCES = ("mle", "ips", "sme", "lasso-sme")


def node_table(fit: "Fit") -> ResultTable:
    """One row for each variable, in the order of `names`.

    `degree` counts its edges. `strength` sums the sizes of their partial correlations, and `expected_influence` sums
    them with their signs. `variance_explained` is 1 - 1/(K_ii Σ_ii), the share of its variance that its neighbors
    explain in the fitted model; NaN if the estimate does not define that.

    >>> import gaussgraph as gg
    >>> table = node_table(gg.fit(gg.gallery.example("marks"), "mechanics:vectors:algebra + algebra:analysis"))
    >>> table["degree"], table["variance_explained"].round(2)
    (array([2, 2, 3, 1]), array([0.38, 0.44, 0.64, 0.51]))
    """
    pattern = fit.space.pattern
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


def _variances(fit: "Fit") -> Floats:
    if fit.method in _KEEP_VARIANCES and fit.space.basis is None:
        return fit.moments.variances
    p = len(fit.names)
    return fit.factor.selected_inverse()[:p] if fit.positive_definite else np.full(p, np.nan)
