"""Fitting a given model."""

from typing import Any

from gaussgraph.api.data import prepare
from gaussgraph.api.estimation import ESTIMATORS, fit_space
from gaussgraph.errors import check_choice
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.results.fit import Fit


def fit(
    data: Any,
    model: Any,
    *,
    method: str = "mle",
    mean: Any = None,
    standardize: bool = False,
    transform: str = "none",
    memory: int | str = DEFAULT_MEMORY,
) -> Fit:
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
    transform
        ``"normal-scores"`` for skewed columns, or ``"polychoric"`` for ordinal ones. K is then on their scale.
    memory
        The working memory beyond the data, in bytes or as text such as ``"8 GB"``.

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
    check_choice("method", method, ESTIMATORS)
    model = as_graph(model)
    columns = model.vertices if model.lists_vertices else None
    dataset = prepare(data, mean=mean, columns=columns, transform=transform, memory=memory)
    return fit_space(dataset, model, model.space(dataset.names), method, standardize=standardize)
