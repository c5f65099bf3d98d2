"""Gaussian forecasts, whose scores have closed forms."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, NotEstimableError, counted
from gaussgraph.files.frames import frame_table, is_frame
from gaussgraph.files.read import read_table
from gaussgraph.files.table import Table
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision
from gaussgraph.models.names import positions
from gaussgraph.scoring.forecasts import Continuous, Forecast, Function

_VALUES_PER_CHUNK = 1 << 21


def has_names(x: Any) -> bool:
    return isinstance(x, str | os.PathLike | Table) or is_frame(x)


def by_name(x: Any, names: Sequence[Name] | None) -> Any:
    """The columns called `names`, if the rows have names; an array is taken as it is."""
    select = None if names is None else list(names)
    if isinstance(x, str | os.PathLike):
        x = read_table(x, select=select)
    elif is_frame(x):
        x = frame_table(x, select=select)
    if not isinstance(x, Table):
        return x
    return x.values if names is None else x.values[:, positions(names, x.names, "The fit")]


class Gaussian(Forecast):
    """A mean and a precision matrix K, dense or sparse. Only the Hyvärinen rule allows an indefinite K."""

    kind = "A multivariate normal distribution"

    def __init__(self, mean: Floats, K: Any, names: Sequence[Name] | None = None) -> None:
        self.mean, self.K, self.names, self.p = mean, K, names, len(mean)
        self.sample_space = counted(self.p, "real variable")

    @cached_property
    def factor(self) -> Cholesky:
        pattern = Pattern.from_matrix(self.K)
        if (factor := cholesky(pattern, pattern.entries(self.K))) is None:
            raise NotEstimableError(
                "This estimate is not positive definite, so it has no density. Use the Hyvärinen rule, or the MLE."
            )
        return factor

    @property
    def log_determinant(self) -> float:
        return self.factor.log_determinant

    @property
    def trace(self) -> float:
        return self.K.trace()

    def covariance(self) -> Floats:
        return self.factor.inverse()

    @property
    def log_peak(self) -> float:
        return float(self.log_determinant - self.p * np.log(2 * np.pi)) / 2

    def outcomes(self, x: Any) -> Any:
        values = super().outcomes(by_name(x, self.names))
        if self.p == 1 and values.ndim < 2:
            values = values[..., None]
        if values.shape[-1:] != (self.p,):
            raise InputError(f"The forecast is for rows of {self.p} variables, but these have shape {values.shape}.")
        return values

    def log_density(self, x: Any) -> Floats:
        return self.log_peak - self._quadratic(x, squared=False) / 2

    def hyvarinen(self, x: Any) -> Floats:
        return self._quadratic(x, squared=True) / 2 - self.trace

    def mean_of_log_density(self, function: Function) -> Floats:
        from scipy.stats import chi2

        return Continuous(chi2(self.p)).mean_of(lambda distance: function(self.log_peak - distance / 2))

    def log_squared_norm(self) -> Floats:
        return np.asarray(self.log_peak - self.p * np.log(2) / 2)

    def _quadratic(self, x: Floats, squared: bool) -> Floats:
        """(x - μ)ᵀ K (x - μ) for each row, or the same with K²."""
        rows, step = x.reshape(-1, self.p), max(1, _VALUES_PER_CHUNK // self.p)
        values = np.empty(len(rows))
        for start in range(0, len(rows), step):
            centered = (rows[start : start + step] - self.mean).T
            image = self.K @ centered
            values[start : start + step] = np.einsum("ij,ij->j", image, image if squared else centered)
        return values.reshape(x.shape[:-1])


class FactorGaussian(Gaussian):
    """A fit with hidden factors, whose full precision matrix is never formed."""

    K: Precision

    def __init__(self, fit: Any) -> None:
        super().__init__(fit.mean, fit.whole, fit.names)
        if self.K.closed:
            raise InputError("These variables have a constant sum, so no density on all rows. Use the fit's score().")
        self._fit = fit

    @property
    def log_determinant(self) -> float:
        return self._fit.factor.log_determinant + self.K.log_determinant_shift

    @property
    def trace(self) -> float:
        return self.K.direct.trace() - (self.K.G**2).sum()

    def covariance(self) -> Floats:
        return self._fit.covariance()


class GaussianPair:
    """Means under `truth` of functions of `quote`'s density q. They take dense p × p matrices."""

    def __init__(self, truth: Gaussian, quote: Gaussian) -> None:
        order: Ints = np.arange(truth.p)
        if truth.names is not None and quote.names is not None:
            order = positions(quote.names, truth.names, "The quoted fit", "the variables of the true one")
        self.quote, self.shift = quote, truth.mean[order] - quote.mean
        self.Sigma = truth.covariance()[np.ix_(order, order)]
        self.product = quote.K @ self.Sigma

    def log_density(self) -> float:
        """E log q."""
        return float(self.quote.log_peak - (self.product.trace() + self.shift @ (self.quote.K @ self.shift)) / 2)

    def log_overlap(self) -> float:
        """log E q."""
        widened = np.eye(len(self.shift)) + self.product
        distance = self.shift @ np.linalg.solve(widened, self.quote.K @ self.shift)
        return float(self.quote.log_peak - (np.linalg.slogdet(widened)[1] + distance) / 2)

    def hyvarinen(self) -> float:
        K = self.quote.K
        return float(((K @ self.product.T).trace() + np.sum((K @ self.shift) ** 2)) / 2 - self.quote.trace)
