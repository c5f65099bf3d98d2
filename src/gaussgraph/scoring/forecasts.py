"""What a rule may ask of a quoted distribution, and the answers for probability vectors and SciPy's laws."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, refusing
from gaussgraph.scoring.quadrature import integrate_quantiles

Function = Callable[[Any], Floats]

_MOST_TERMS = 1 << 22
_MOST_LOST_MASS = 1e-5


class Forecast:
    """A distribution with density q. Each kind overrides what it can compute."""

    kind: str
    sample_space: str

    def outcomes(self, x: Any) -> Any:
        """The user's outcomes as a checked array."""
        with refusing("The outcomes must be numbers: {error}."):
            values = np.asarray(x, dtype=np.float64)
        if not np.isfinite(values).all():
            raise InputError("An outcome is missing or infinite. Leave it out.")
        self.check_shape(values.shape, "Outcomes")
        return values

    def log_density(self, x: Any) -> Floats:
        raise InputError(f"{self.kind} has no normalized density. Use the Hyvärinen rule, which needs none.")

    def hyvarinen(self, x: Any) -> Floats:
        raise InputError(
            f"The Hyvärinen rule needs the derivatives of a density, and is not available for {self.kind.lower()}. "
            "Use the logarithmic rule."
        )

    def mean_of(self, function: Function, ndim: int = 0) -> Floats:
        """The mean of a function of the outcome. The function broadcasts against `ndim` axes of forecasts."""
        raise InputError(f"This integral is not available for {self.kind.lower()}. Average the scores of a sample.")

    def mean_of_log_density(self, function: Function) -> Floats:
        """The mean of ``function(log q)``."""
        return self.mean_of(lambda x: function(self.log_density(x)))

    def log_squared_norm(self) -> Floats:
        """log ∫q²."""
        return np.log(self.mean_of_log_density(np.exp))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a batch of forecasts."""
        return ()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def check_shape(self, shape: tuple[int, ...], what: str) -> None:
        with refusing(f"{what} of shape {shape} do not fit a batch of forecasts of shape {self.shape}.", ValueError):
            np.broadcast_shapes(shape, self.shape)


def _leading(values: Any, ndim: int) -> Any:
    return values.reshape(-1, *[1] * ndim)


def _weighted_sum(weights: Floats, values: Floats) -> Floats:
    """Along the first axis. What cannot happen costs nothing, even if its score is infinite."""
    return (weights * np.where(weights > 0, values, 0.0)).sum(axis=0)


class Categorical(Forecast):
    """Probabilities along the last axis. With `any_total` they may be any finite measure, such as counts."""

    kind = "A probability vector"

    def __init__(self, weights: Any, any_total: bool = False) -> None:
        with refusing("A forecast is a probability vector, a SciPy distribution or a fit, not {value}.", value=weights):
            q = self.q = np.asarray(weights, dtype=np.float64)
        if not q.ndim or not q.size or not (np.isfinite(q) & (q >= 0)).all():
            raise InputError("Probabilities are finite, non-negative numbers along the last axis of an array.")
        totals = q.sum(axis=-1).ravel()
        if not any_total and abs(worst := totals[np.argmax(np.abs(totals - 1))] - 1) > 1e-6:
            raise InputError(f"Probabilities must sum to 1 along the last axis, but some sum to {worst + 1:.7g}.")
        self.sample_space = f"{q.shape[-1]} categories"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.q.shape[:-1]

    def outcomes(self, x: Any) -> Any:
        values, count = super().outcomes(x), self.q.shape[-1]
        if (bad := values[(values != np.round(values)) | (values < 0) | (values >= count)]).size:
            raise InputError(f"With {count} categories an outcome is one of 0 … {count - 1}, not {bad[0]:g}.")
        return values.astype(np.int64)

    def log_density(self, x: Any) -> Floats:
        return np.log(self.q[(*np.indices(self.q.shape[:-1], sparse=True), x)])

    def mean_of(self, function: Function, ndim: int = 0) -> Floats:
        x = _leading(np.arange(self.q.shape[-1]), max(ndim, self.ndim))
        return _weighted_sum(np.exp(self.log_density(x)), function(x))


class _Univariate(Forecast):
    """One of SciPy's laws on the line, frozen or in the newer style. Its parameters may be arrays."""

    def __init__(self, law: Any) -> None:
        self.law = law
        self.quantile = getattr(law, "ppf", None) or law.icdf
        self.upper_quantile = getattr(law, "isf", None) or law.iccdf
        with refusing("Give the SciPy distribution its parameters, as in scipy.stats.gamma(2.0).", TypeError):
            self.low, self.high = law.support()
        if np.isnan(self.low).any():
            raise InputError("The SciPy distribution has invalid parameters.")

    @cached_property
    def median(self) -> Floats:
        return self.quantile(0.5)

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.median)


class Discrete(_Univariate):
    kind, sample_space = "A discrete distribution", "the integers"

    def log_density(self, x: Any) -> Floats:
        return self.law.logpmf(x)

    def mean_of(self, function: Function, ndim: int = 0) -> Floats:
        reach = 32
        while 2 * reach + np.ptp(self.median) < _MOST_TERMS:
            first = max(np.min(self.low), np.min(self.median) - reach)
            last = min(np.max(self.high), np.max(self.median) + reach)
            x = _leading(np.arange(first, last + 1), max(ndim, self.ndim))
            weights = self.law.pmf(x)
            ends = weights[0] * (first > self.low) + weights[-1] * (last < self.high)
            if (weights.sum(axis=0) > 1 - 1e-8).all() and (ends < 1e-17).all():
                return _weighted_sum(weights, function(x))
            reach *= 4
        raise InputError(f"The distribution spreads over more than {_MOST_TERMS:,} integers, too many to sum.")


class Continuous(_Univariate):
    kind, sample_space = "A continuous distribution", "1 real variable"

    def log_density(self, x: Any) -> Floats:
        return self.law.logpdf(x)

    def mean_of(self, function: Function, ndim: int = 0, tolerance: float = 1e-11) -> Floats:
        def integrand(below: Floats, above: Floats) -> Floats:
            tail, lower = (_leading(v, max(ndim, self.ndim)) for v in (np.minimum(below, above), below < above))
            x = np.where(lower, self.quantile(tail), self.upper_quantile(tail))
            # Quantiles far in a tail round to the boundary, where the density may be zero or infinite.
            inside = np.isfinite(x) & (self._room(x) > 1e-13 * np.abs(x))
            if (np.where(inside, 0.0, tail) > _MOST_LOST_MASS).any():
                raise InputError(
                    "Too much of this distribution lies within rounding error of its boundary to integrate over it. "
                    "Average the scores of a sample."
                )
            return np.where(inside, function(np.where(inside, x, self.median)), 0.0)

        return integrate_quantiles(integrand, tolerance)

    def hyvarinen(self, x: Any) -> Floats:
        if not self._is_smooth:
            raise InputError(
                "The Hyvärinen rule is not proper for this density, which has a kink or does not vanish smoothly at "
                "its boundary. Use the logarithmic rule, or score_match with a weighted family."
            )
        slope, curvature = self._derivatives(x)
        return np.where(np.isfinite(self.log_density(x)), slope**2 / 2 + curvature, np.inf)

    @cached_property
    def _is_smooth(self) -> bool:
        """Whether E (log q)″ = -E (log q)′², the integration by parts on which the rule rests."""
        information = self.mean_of(lambda x: self._derivatives(x)[0] ** 2, tolerance=1e-5)
        curvature = self.mean_of(lambda x: self._derivatives(x)[1], tolerance=1e-5)
        return bool((np.abs(information + curvature) < 1e-3 * information).all())

    @cached_property
    def spread(self) -> Floats:
        return self.quantile(0.75) - self.quantile(0.25)

    def _room(self, x: Floats) -> Floats:
        return np.minimum(x - self.low, self.high - x)

    def _derivatives(self, x: Floats) -> tuple[Floats, Floats]:
        """Of log q, by five-point differences."""
        h = 3e-3 * np.minimum(self.spread + 0.1 * np.abs(x - self.median), self._room(x))
        far_left, left, middle, right, far_right = (self.log_density(x + k * h) for k in range(-2, 3))
        slope = (8 * (right - left) - (far_right - far_left)) / (12 * h)
        return slope, (16 * (left + right - 2 * middle) - (far_left + far_right - 2 * middle)) / (12 * h * h)


class Multivariate(Forecast):
    """Any other law with a `logpdf` or `logpmf`."""

    kind, sample_space = "A multivariate distribution other than the normal", "several variables"

    def __init__(self, law: Any) -> None:
        self.law = law

    def log_density(self, x: Any) -> Floats:
        with refusing("The distribution does not take these outcomes: {error}", ValueError):
            return (getattr(self.law, "logpdf", None) or self.law.logpmf)(x)


class Unnormalized(Forecast):
    """A result of score matching, which knows its own Hyvärinen score and no more."""

    kind, sample_space = "A score matching estimate", "its family's space"

    def __init__(self, estimate: Any) -> None:
        self.estimate = estimate

    def outcomes(self, x: Any) -> Any:
        return x

    def hyvarinen(self, x: Any) -> Floats:
        return self.estimate.hyvarinen_score(x)
