"""Maximum likelihood from rows with values missing at random, by the EM algorithm."""

from dataclasses import dataclass, replace

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.factors import SETTLED, with_factors
from gaussgraph.estimators.likelihood.maximum_likelihood import TOLERANCE, maximum_likelihood
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.incomplete import IncompleteRows
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.runtime.progress import task

_MOST_STEPS = 2000
_DIVERGED = 1e11
_ROWS_PER_VARIABLE = 2


@dataclass(frozen=True, eq=False)
class EMFit:
    """The end of an EM run. `estimate` is the MLE for `moments`, which are the expected moments under it.

    `rate` is the ratio of its last two changes.
    """

    space: Space
    estimate: Estimate
    mean: Floats
    moments: MatrixMoments
    rate: float

    @property
    def precision(self) -> tuple[Pattern, Floats]:
        return self.space.precision(self.estimate.theta, self.estimate.loadings).on_pattern()


def expectation_maximization(
    space: Space, rows: IncompleteRows, start: EMFit | None = None, tolerance: float = 1e-7, rate: float = 1.0
) -> EMFit:
    """Maximize the likelihood of the observed values, until K and the mean are about `tolerance` from the limit.

    A `rate` of convergence that is known beforehand spares the steps that would measure it.
    """
    pattern, tolerance = space.pattern, tolerance if space.is_plain else max(tolerance, SETTLED)
    if space.basis is None:
        _check_observed_together(pattern, rows)
    deviations = np.sqrt(np.where(rows.variances > 0, rows.variances, 1))
    precision = (Pattern.empty(pattern.p), deviations**-2) if start is None else start.precision
    mean = rows.center if start is None else start.mean
    estimate: Estimate | None = None
    last_change, steps = np.inf, 0
    whole = pattern if space.is_plain else Pattern.complete(pattern.p)
    entries = precision[1]
    if precision[0] is not whole:
        entries = np.append(entries, 0.0)[precision[0].locate(whole.rows, whole.columns)]
    with task("Filling in missing values") as advance:
        while True:
            moments, new_mean, _ = rows.expect(precision[0], precision[1], mean)
            accuracy = max(tolerance / 10, TOLERANCE)
            if space.is_plain:
                estimate = maximum_likelihood(space, moments, estimate.theta if estimate else None, accuracy)
            else:
                estimate = with_factors(space, moments, None, estimate, max(accuracy, min(last_change, 0.1) / 30))
            new_entries = space.precision(estimate.theta, estimate.loadings).on_pattern()[1]
            roots = np.sqrt(new_entries[: pattern.p])
            if (roots * deviations).max() ** 2 > _DIVERGED:
                raise NotEstimableError(
                    "No MLE exists: on the rows that have them all, one of {variables} is a linear function of the "
                    "rest. Leave one out, or remove edges among them.",
                    np.flatnonzero((roots * deviations) ** 2 > np.sqrt(_DIVERGED)),
                )
            change = max(
                np.abs((new_entries - entries) / whole.outer(roots)).max(), abs((new_mean - mean) * roots).max()
            )
            # The changes shrink geometrically, so their ratio tells how much is still to come.
            ratio = min(change / last_change, 0.99)
            settled = (steps > 0 and change <= tolerance * (1 - ratio)) or change * rate < tolerance * (1 - rate)
            entries, mean, last_change, steps = new_entries, new_mean, max(change, 1e-300), steps + 1
            if settled or steps == _MOST_STEPS:
                converged, residual = bool(settled and estimate.converged), float(max(change, estimate.residual))
                estimate = replace(estimate, converged=converged, residual=residual, iterations=steps)
                return EMFit(space, estimate, mean, moments, ratio)
            precision = whole, entries
            advance(1)


def saturated_completion(rows: IncompleteRows, tolerance: float = 1e-7, near: EMFit | None = None) -> EMFit | None:
    """EM with no zeros in K; None unless every pair is observed together in enough rows for that to be reliable.

    `near` is the same for a table that these rows were drawn from.
    """
    if rows.n < _ROWS_PER_VARIABLE * rows.p:
        return None
    space = near.space if near else Space(Pattern.complete(rows.p))
    if len(rows.scarce_pairs(space.pattern, _ROWS_PER_VARIABLE * rows.p)):
        return None
    try:
        completion = expectation_maximization(space, rows, near, tolerance, near.rate if near else 1.0)
    except NotEstimableError:
        return None
    return completion if completion.estimate.converged else None


def observed_log_likelihood(rows: IncompleteRows, pattern: Pattern, entries: Floats, mean: Floats) -> float:
    """The log-likelihood of the observed values alone; minus infinity if K is not positive definite."""
    factor = cholesky(pattern, entries)
    return (
        float(rows.n * factor.log_determinant - rows.expect(pattern, entries, mean).misfit) / 2 if factor else -np.inf
    )


def _check_observed_together(pattern: Pattern, rows: IncompleteRows) -> None:
    needed = 2 + rows.worth - rows.dof
    for pair in rows.scarce_pairs(pattern, needed)[:1]:
        raise NotEstimableError(
            f"No MLE exists: the edge {{variables}} needs {needed} rows that have both. Remove the edge.", pair
        )
