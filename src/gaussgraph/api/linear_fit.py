"""Fitting colored graphs and other linear models."""

from typing import Any

import numpy as np

from gaussgraph.api.data import Dataset
from gaussgraph.api.estimation import ESTIMATORS
from gaussgraph.errors import InputError, naming
from gaussgraph.estimators.starting_points import definite_member
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.linear import LinearModel
from gaussgraph.results.colored_fit import fit_class, maximize
from gaussgraph.results.fit import Fit


def check_method(model: Any, method: str, standardize: bool) -> None:
    """Refuse what a colored or linear model cannot do."""
    if standardize:
        raise InputError(
            "Colors and linear constraints compare variables in their own units, so standardizing would fit another "
            "model. If you mean them for standardized variables, pass standardized columns or a correlation matrix."
        )
    if method != "mle" and getattr(model, "kind", None) == "rcor":
        raise InputError(f"An RCOR model is not linear in K, so it is fitted only by method='mle', not {method!r}.")


def fit_linear(dataset: Dataset, model: ColoredGraph | LinearModel, method: str) -> Fit:
    if method == "mle":
        space, estimate = maximize(model, dataset.names, dataset.moments)
    else:
        space = model.space(dataset.names)
        with naming(dataset.names):
            if isinstance(model, LinearModel):
                definite_member(space, np.ones(space.pattern.p))
            estimate = ESTIMATORS[method](space, dataset.moments)
    return fit_class(model)(
        dataset.names, dataset.mean, model, method, space, estimate, dataset.moments, notes=dataset.notes
    )
