"""Fitting colored graphs and other linear models."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from gaussgraph.api.estimation import ESTIMATORS, blas_for_fitting, fit_space
from gaussgraph.errors import InputError, naming
from gaussgraph.estimators.likelihood.starting_points import definite_member
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.linear import LinearModel
from gaussgraph.results.colored_fit import IncompleteColoredFit, estimate_in, fit_class, maximize
from gaussgraph.results.fit import Fit
from gaussgraph.samples.sample import Dataset, IncompleteDataset


def check_method(model: Any, method: str, standardize: bool) -> None:
    """Refuse what a colored or linear model cannot do."""
    if standardize:
        raise InputError(
            "Colors and linear constraints compare variables in their own units, so standardizing would fit another "
            "model. If you mean them for standardized variables, pass standardized columns or a correlation matrix."
        )
    if method != "mle" and getattr(model, "kind", None) == "rcor":
        raise InputError(f"An RCOR model is not linear in K, so it is fitted only by method='mle', not {method!r}.")


def fit_linear(dataset: Dataset, model: ColoredGraph | LinearModel, method: str, search: Any = None) -> Fit:
    """Fit `model`. `search` says how it was chosen, if it was."""
    names = dataset.names
    if isinstance(model, LinearModel) and method != "mle":  # the MLE begins by seeking one
        with naming(names):
            definite_member(model.space(names), np.ones(len(names)))
    if isinstance(dataset, IncompleteDataset) and getattr(model, "kind", None) != "rcor":
        fit = fit_space(dataset, model, model.space(names), method, search=search)
        if isinstance(model, LinearModel):
            return fit
        refit = partial(fit_linear, dataset, method="mle", search=search)
        return IncompleteColoredFit(**{field.name: getattr(fit, field.name) for field in fields(fit)}, refit=refit)
    if method == "mle":
        with blas_for_fitting(dataset, model.space(names)):
            space, estimate = maximize(model, names, dataset.moments)
    else:
        space = model.space(names)
        with naming(names):
            estimate = estimate_in(model, space, dataset.moments, ESTIMATORS[method])
    fitted = (method, space, estimate, dataset.moments)
    return fit_class(model)(
        names, dataset.mean, model, *fitted, search=search, notes=dataset.notes, scale=dataset.scale
    )
