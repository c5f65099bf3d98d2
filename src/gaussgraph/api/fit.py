"""Fitting a given model."""

from collections.abc import Callable
from typing import Any

from gaussgraph.api.data import Dataset, prepare
from gaussgraph.errors import check_choice, naming
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.score_matching import score_matching
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.results.fit import Fit

METHODS = ("mle", "sme", "one-step", "ips")


def fit(data: Any, model: Any, *, method: str = "mle", mean: Any = None, standardize: bool = False) -> Fit:
    """Estimate the precision matrix K in a given model.

    Parameters
    ----------
    data
        An array of rows, a data frame, a file's path or a `Covariance`. Unnamed columns are 0 … p - 1.
    model
        A `Graph` or anything that gives one. It meets the data by name, never by position.
    method
        ``"mle"``: maximum likelihood. ``"sme"``: score matching, one linear system; it may be indefinite.
        ``"one-step"``: the SME and one Newton step. ``"ips"``: the MLE by iterative proportional scaling.
    mean
        The known mean: a number, or one for each column. It is estimated by default.
    standardize
        Solve the score matching equation for the correlations and scale back, so that units do not matter.

    Raises
    ------
    NotEstimableError
        If the estimate does not exist or is not unique.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> butterfly = "mechanics:vectors:algebra + algebra:analysis:statistics"
    >>> result = gg.fit(gg.gallery.example("marks"), butterfly)
    >>> round(result.deviance, 3), result.df
    (0.896, 4)
    """
    check_choice("method", method, METHODS)
    model = as_graph(model)
    dataset = prepare(data, mean=mean, columns=model.vertices if model.lists_vertices else None)
    return fit_dataset(dataset, model, method=method, standardize=standardize)


def fit_dataset(dataset: Dataset, model: Any, *, method: str, standardize: bool = False) -> Fit:
    """`fit` for data that are already prepared."""
    space = model.space(dataset.names)
    with naming(dataset.names):
        estimate = estimator(method, standardize)(space, dataset.moments)
    standardized = standardize and method == "sme"
    return Fit(
        dataset.names, dataset.mean, model, method, space, estimate, dataset.moments, standardized, notes=dataset.notes
    )


def estimator(method: str, standardize: bool) -> Callable[[Space, Moments], Estimate]:
    if method == "sme":
        return lambda space, moments: score_matching(space, moments, standardize=standardize)
    if method == "one-step":
        from gaussgraph.estimators.one_step import one_step

        return one_step
    if method == "ips":
        from gaussgraph.estimators.proportional_scaling import proportional_scaling

        return proportional_scaling
    return maximum_likelihood
