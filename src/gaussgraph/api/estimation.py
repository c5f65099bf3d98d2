"""Running an estimator on prepared data, and wrapping what it gives as a `Fit`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gaussgraph.api.data import Dataset
from gaussgraph.errors import naming
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.score_matching import score_matching
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.results.fit import Fit


def _one_step(space: Space, moments: Moments) -> Estimate:
    from gaussgraph.estimators.one_step import one_step

    return one_step(space, moments)


def _ips(space: Space, moments: Moments) -> Estimate:
    from gaussgraph.estimators.proportional_scaling import proportional_scaling

    return proportional_scaling(space, moments)


ESTIMATORS: dict[str, Callable[[Space, Moments], Estimate]] = {
    "mle": maximum_likelihood,
    "sme": score_matching,
    "one-step": _one_step,
    "ips": _ips,
}


def fit_space(dataset: Dataset, model: Any, space: Space, method: str, *, standardize: bool = False) -> Fit:
    """Fit `space`, which is `model` on the dataset's variables."""
    standardized = standardize and method == "sme"
    estimator = partial(score_matching, standardize=True) if standardized else ESTIMATORS[method]
    with naming(dataset.names):
        estimate = estimator(space, dataset.moments)
    return Fit(
        dataset.names, dataset.mean, model, method, space, estimate, dataset.moments, standardized, notes=dataset.notes
    )
