"""A covariance for prediction."""

from typing import Any

from gaussgraph.errors import InputError
from gaussgraph.methods.records import Estimator, Method


def _search(sample: Any, forced: Any, forbidden: Any, factors: int | None) -> Any:
    from gaussgraph.search.predictive.search import check_size, select_predictive

    if len(forced.edges) or len(forbidden.edges):
        raise InputError("The predictive method chooses no graph, so it takes no forced or forbidden edges.")
    check_size(len(sample.names))
    complete = sample.nominal
    complete.check(collinearity=False)
    rows = None if complete.is_shrunk else complete.rows
    treated = None if rows is None else _treated(complete)
    return select_predictive(complete.exact, rows, treated, factors, sample.about.closed)


def _treated(sample: Any) -> Any:
    """The rows less what their past predicts, and weighted by their size, as far as they call for either."""
    from gaussgraph.search.predictive.search import Treated
    from gaussgraph.treatments.serial import Series
    from gaussgraph.treatments.tails import row_weights, shared_kurtosis

    series, done = Series(sample), []
    if series.is_serial and (filtered := series.filtered()).sizes.variances.all():
        sample, done = filtered, ["filtered"]
    weights = row_weights(sample) if shared_kurtosis(sample) else None
    done += ["weighted"] * (weights is not None)
    return Treated(" and ".join(done), sample.rows, weights) if done else None


PREDICTIVE = Method(
    "predictive",
    _search,
    estimator=Estimator("predictive", "stacking on held-out rows"),
    finds_factors=True,
    allows_collinear=True,
    refits=False,
)
