"""A covariance for prediction."""

from typing import Any

from gaussgraph.errors import InputError
from gaussgraph.methods.records import Estimator, Method


def _search(sample: Any, forced: Any, forbidden: Any, factors: int | None) -> Any:
    from gaussgraph.search.predictive.search import check_size, select_predictive
    from gaussgraph.treatments.tails import row_weights, shared_kurtosis

    if len(forced.edges) or len(forbidden.edges):
        raise InputError("The predictive method chooses no graph, so it takes no forced or forbidden edges.")
    check_size(len(sample.names))
    complete = sample.nominal
    complete.check(collinearity=False)
    rows = None if complete.is_shrunk else complete.rows
    weights = row_weights(complete) if rows is not None and shared_kurtosis(complete) else None
    return select_predictive(complete.exact, rows, weights, factors, sample.about.closed)


PREDICTIVE = Method(
    "predictive",
    _search,
    estimator=Estimator("predictive", "stacking on held-out rows"),
    finds_factors=True,
    allows_collinear=True,
    refits=False,
)
