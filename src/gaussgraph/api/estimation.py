"""Running an estimator on prepared data, and wrapping what it gives as a `Fit`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import naming
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.expectation_maximization import expectation_maximization, observed_log_likelihood
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.likelihood.one_step import one_step
from gaussgraph.estimators.likelihood.proportional_scaling import proportional_scaling
from gaussgraph.estimators.score.score_matching import score_matching
from gaussgraph.inference.evidence import IncompleteFit, Observed
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.models.space import Space
from gaussgraph.moments.incomplete import IncompleteRows
from gaussgraph.results.fit import Fit
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.samples.sample import Dataset, IncompleteDataset

ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "mle": maximum_likelihood,
    "sme": score_matching,
    "one-step": one_step,
    "ips": proportional_scaling,
}


def fit_space(
    dataset: Dataset, model: Any, space: Space, method: str, *, standardize: bool = False, search: Any = None
) -> Fit:
    """Fit `space`, which is `model` on the dataset's variables. `search` says how it was chosen, if it was."""
    standardized = standardize and method in ("sme", "one-step")  # the MLE of a graph does not depend on the units
    estimator = partial(ESTIMATORS[method], standardize=True) if standardized else ESTIMATORS[method]
    about = {"model": model, "method": method, "space": space, "standardized": standardized, "search": search}
    about["scale"] = dataset.scale
    with naming(dataset.names), blas_for_fitting(dataset, space):
        if isinstance(dataset, IncompleteDataset):
            return _fit_incomplete(dataset, estimator, about)
        estimate = estimator(space, dataset.moments)
    return Fit(dataset.names, dataset.mean, estimate=estimate, moments=dataset.moments, notes=dataset.notes, **about)


def blas_for_fitting(dataset: Dataset, space: Space) -> AbstractContextManager[None]:
    """One BLAS thread, unless the factor or the product of the rows may be large."""
    sparse = len(space.pattern.edges) <= 25_000 and not isinstance(dataset, IncompleteDataset)
    return serial_blas(dataset.is_small or (sparse and space.pattern.p > 1200))


def _fit_incomplete(dataset: IncompleteDataset, estimator: Callable[..., Estimate], about: dict[str, Any]) -> Fit:
    """The MLE by EM. Another estimator is applied to the moments that the MLE expects."""
    rows, space = dataset.incomplete, about["space"]
    completion = expectation_maximization(space, rows)
    estimate = completion.estimate
    if about["method"] != "mle":
        other = estimator(space, completion.moments)
        estimate = replace(other, converged=other.converged and estimate.converged)
    saturated = np.nan
    if about["search"] is None and (full := dataset.saturated):
        saturated = _log_likelihood(rows, full.space, full.estimate, full.mean)
    packed, counts = np.unique([row.tobytes() + b"." for row in np.packbits(rows.missing, axis=1)], return_counts=True)
    gaps = np.unpackbits(packed.view(np.uint8).reshape(len(packed), -1), axis=1, count=rows.p).astype(bool)
    observed = Observed(
        _log_likelihood(rows, space, estimate, completion.mean), saturated, rows.variances, gaps, counts
    )
    return IncompleteFit(
        dataset.names,
        completion.mean,
        estimate=estimate,
        moments=completion.moments,
        notes=dataset.exact_notes,
        observed=observed,
        **about,
    )


def _log_likelihood(rows: IncompleteRows, space: Space, estimate: Estimate, mean: Floats) -> float:
    entries = space.expand(estimate.theta)
    factor = cholesky(space.pattern, entries)
    if factor is None:
        return -np.inf
    return observed_log_likelihood(rows, space.pattern.matrix(entries), factor.log_determinant, mean)
