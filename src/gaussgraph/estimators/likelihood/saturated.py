"""The complete graph: its likelihood, and Wilks's test of conditional independence within it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.linalg import dense
from gaussgraph.moments.base import Moments

MOST_VARIABLES = 15_000
"""The most variables whose sample covariance is formed and factored whole."""


class Wilks(NamedTuple):
    """Rao's F for Wilks's Λ, exact if a set has at most two variables, and the canonical partial correlations."""

    statistic: float
    df: tuple[int, float]
    correlations: Floats


def saturated_log_likelihood(moments: Moments) -> float:
    """The log-likelihood at K = W⁻¹; NaN if W is singular."""
    p = moments.p
    if moments.dof < p:
        return np.nan
    lower, dependent = _factor(moments, np.arange(p))
    if dependent is not None:
        return np.nan
    log_determinant = 2 * np.log(lower.diagonal() * moments.deviations).sum()
    return float(-moments.n / 2 * (log_determinant + p + p * np.log(2 * np.pi)))


def wilks(moments: Moments, first: Ints, second: Ints, given: Ints) -> Wilks:
    """Test that two sets of variables are independent given a third."""
    members = np.concatenate((given, first, second))
    if moments.dof < len(members):
        raise NotEstimableError(
            f"A test on {len(members):,} variables needs {len(members) + moments.n - moments.dof:,} rows, and there "
            f"are {moments.n:,}. Condition on fewer variables, with given=."
        )
    lower, dependent = _factor(moments, members)
    if dependent is not None:
        raise NotEstimableError(
            "No test is possible: {variables} is constant, or a linear function of the other variables in it.",
            [members[dependent]],
        )
    a, b, c = len(first), len(second), len(given)
    tangents = np.linalg.svd(
        lapack.dtrtrs(lower[c + a :, c + a :], lower[c + a :, c : c + a], lower=1)[0], False, False
    )
    if a == b == 1:
        tangents *= np.sign(lower[-1, -2])
    root = np.sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) if a * b > 2 else 1.0
    denominator = float((moments.dof - c - (a + b + 1) / 2) * root - a * b / 2 + 1)
    statistic = np.expm1(np.log1p(tangents**2).sum() / root) * denominator / (a * b)
    return Wilks(float(statistic), (a * b, denominator), tangents / np.hypot(1, tangents))


def _factor(moments: Moments, members: Ints) -> tuple[Floats, int | None]:
    """The Cholesky factor of these correlations, and the first place that depends linearly on the earlier ones."""
    if len(members) > MOST_VARIABLES:
        raise InputError(
            f"This needs the whole covariance of {len(members):,} variables, and the limit is {MOST_VARIABLES:,}. "
            "Compare two nested models instead, or condition on fewer variables."
        )
    return dense.partial_factor(moments.standardized().block(members), overwrite=True)
