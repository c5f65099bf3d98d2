"""Variables with a constant sum."""

from dataclasses import dataclass

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.estimators.likelihood.saturated import saturated_log_likelihood
from gaussgraph.moments.base import Moments
from gaussgraph.moments.shifted import ShiftedMoments, projection


@dataclass(frozen=True, eq=False)
class Closure:
    """How rows came by their constant sum. A fit is the law of free variables, moved along `direction` to that sum.

    Attributes
    ----------
    direction
        All ones if each row lost its mean. Dividing a row by its total instead moves it along the mean shares.
    slack
        How far rounding may have taken a row's sum from the constant.
    zero
        For log-ratios that were made here, the value that stood for a zero.
    zeros
        The share of the values that were zeros.
    """

    direction: Floats
    slack: float
    zero: float | None = None
    zeros: float = 0.0

    def moved(self, values: Floats, total: float) -> Floats:
        """One row or several, with this sum."""
        return values + (total - values.sum(axis=-1, keepdims=True)) * (self.direction / self.direction.sum())

    def projected(self, moments: Moments, dual: Floats | None = None) -> Moments:
        """The moments of the rows when moved until their product with `dual`, by default their sum, is constant."""
        dual = np.ones(moments.p) if dual is None else dual
        multiply = moments.multiplier(np.arange(moments.p))
        return ShiftedMoments(moments, *projection(multiply, self.direction / (dual @ self.direction), dual))

    def saturated(self, moments: Moments) -> float:
        """The greatest log-likelihood on the subspace, where volumes are √p times those of all columns but one."""
        free = self.projected(moments).subset(np.delete(np.arange(moments.p), moments.variances.argmax()))
        return saturated_log_likelihood(free) - moments.n / 2 * float(np.log(moments.p))


def log_ratios(values: Floats, zero: float) -> Floats:
    """The logarithms of each row less their mean, with `zero` for each zero."""
    logs = np.log(np.where(values > 0, values, zero), dtype=np.float64)
    return logs - logs.mean(axis=1, keepdims=True)
