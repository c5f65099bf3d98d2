"""The rules. Each gives the score of an outcome; the expected score, entropy and divergence follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError
from gaussgraph.scoring.forecasts import (
    Categorical,
    Continuous,
    Discrete,
    Forecast,
    Function,
    Multivariate,
    Unnormalized,
)
from gaussgraph.scoring.gaussian import FactorGaussian, Gaussian, GaussianPair


class ScoringRule(ABC):
    """The loss S(x, Q) for quoting Q when x happens. Less is better.

    A distribution is a probability vector (or an array of them, along the last axis), one of SciPy's, or a fit.
    Outcomes are category numbers, values or rows, and broadcast against a batch of distributions. Rows with named
    columns are matched to a fit by name.

    Examples
    --------
    >>> brier.score([0, 1], [0.75, 0.25])
    array([-0.875,  0.125])
    >>> print(round(brier.divergence([0.5, 0.5], [0.75, 0.25]), 6))
    0.125
    """

    def score(self, x: Any, quote: Any) -> Any:
        """S(x, Q) for each outcome."""
        if hasattr(quote, "_fitted"):
            quote._fitted.about.check_new_rows()
        forecast = _forecast(quote)
        outcomes = forecast.outcomes(x)
        with np.errstate(all="ignore"):
            return np.asarray(self._scorer(forecast)(outcomes))[()]

    __call__ = score

    def expected_score(self, truth: Any, quote: Any) -> Any:
        """S(P, Q), the mean score under P. A vector P may be any finite measure, such as counts."""
        return self._expected(_forecast(truth, any_total=True), _forecast(quote))

    def entropy(self, truth: Any) -> Any:
        """H(P) = S(P, P), the least expected score under P."""
        forecast = _forecast(truth)
        return self._expected(forecast, forecast)

    def divergence(self, truth: Any, quote: Any) -> Any:
        """S(P, Q) - H(P), which is never negative for a proper rule."""
        return self._expected(_forecast(truth), _forecast(quote)) - self.entropy(truth)

    def _expected(self, truth: Forecast, quote: Forecast) -> Any:
        with np.errstate(all="ignore"):
            if isinstance(truth, Unnormalized | Multivariate):
                return truth.mean_of(self._scorer(quote))
            if truth.sample_space != quote.sample_space:
                raise InputError(f"The truth is on {truth.sample_space}, but the quote is on {quote.sample_space}.")
            if isinstance(truth, Gaussian) and isinstance(quote, Gaussian) and truth.p > 1:
                return self._between_gaussians(truth, quote)
            quote.check_shape(truth.shape, "True distributions")
            return np.asarray(self._mean(_on_the_line(truth), _on_the_line(quote)))[()]

    def _mean(self, truth: Forecast, quote: Forecast) -> Floats:
        return truth.mean_of(self._scorer(quote), quote.ndim)

    @abstractmethod
    def _scorer(self, quote: Forecast) -> Function:
        """The score as a function of the outcome."""

    @abstractmethod
    def _between_gaussians(self, truth: Gaussian, quote: Gaussian) -> float: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__} scoring rule>"


class _DensityRule(ScoringRule):
    """A rule that sees the outcome only through q(x)."""

    @abstractmethod
    def _from_log_density(self, quote: Forecast) -> Function: ...

    def _scorer(self, quote: Forecast) -> Function:
        score = self._from_log_density(quote)
        return lambda x: score(quote.log_density(x))

    def _mean(self, truth: Forecast, quote: Forecast) -> Floats:
        """A quote much narrower than the truth can slip between the truth's nodes, so it is integrated on its own."""
        plain = super()._mean(truth, quote)
        if not (isinstance(truth, Continuous) and isinstance(quote, Continuous)):
            return plain
        if not (narrow := quote.spread < truth.spread / 10).any():
            return plain
        score = self._from_log_density(quote)
        far = score(np.array(-np.inf))

        def excess(x: Floats) -> Floats:
            log_q = quote.log_density(x)
            return (score(log_q) - far) * np.exp(truth.log_density(x) - log_q)

        near = quote.mean_of(excess, truth.ndim)
        return np.where(narrow & np.isfinite(far + near), far + near, plain)


class Logarithmic(ScoringRule):
    """-log q(x). Its entropy is Shannon's and its divergence is Kullback and Leibler's."""

    def _scorer(self, quote: Forecast) -> Function:
        return lambda x: -quote.log_density(x)

    def _between_gaussians(self, truth: Gaussian, quote: Gaussian) -> float:
        return -GaussianPair(truth, quote).log_density()


class _LinearInDensity(_DensityRule):
    """A rule whose mean needs only the mean of q(x)."""

    @abstractmethod
    def _from_logs(self, log_density: Any, log_squared_norm: Any) -> Any: ...

    def _from_log_density(self, quote: Forecast) -> Function:
        norm = quote.log_squared_norm()
        if not (norm < np.inf).all():
            raise InputError(f"The {type(self).__name__} rule needs ∫q² to be finite. Use the logarithmic rule.")
        return lambda log_density: self._from_logs(log_density, norm)

    def _between_gaussians(self, truth: Gaussian, quote: Gaussian) -> float:
        return float(self._from_logs(GaussianPair(truth, quote).log_overlap(), quote.log_squared_norm()))


class Brier(_LinearInDensity):
    """‖q‖² - 2q(x). Its divergence is ‖p - q‖²."""

    def _from_logs(self, log_density: Any, log_squared_norm: Any) -> Any:
        return np.exp(log_squared_norm) - 2 * np.exp(log_density)


class Spherical(_LinearInDensity):
    """-q(x) / ‖q‖. Its divergence is ‖p‖ (1 - cos α), with α the angle between p and q."""

    def _from_logs(self, log_density: Any, log_squared_norm: Any) -> Any:
        return -np.exp(log_density - log_squared_norm / 2)


class Hyvarinen(ScoringRule):
    """½ ‖∇log q(x)‖² + Δlog q(x), which needs no normalizing constant. Its divergence is ½ E ‖∇log q - ∇log p‖²."""

    def _scorer(self, quote: Forecast) -> Function:
        return quote.hyvarinen

    def _between_gaussians(self, truth: Gaussian, quote: Gaussian) -> float:
        return GaussianPair(truth, quote).hyvarinen()


@dataclass(frozen=True, repr=False)
class Bregman(_DensityRule):
    """φ′(q(x)) + ∫ [φ(q) - q φ′(q)], for a concave φ with φ(0) = 0. Its entropy is ∫ φ(p).

    Parameters
    ----------
    phi, derivative
        φ and φ′, as functions of arrays of densities. Both are checked at a few points.

    Examples
    --------
    >>> like_brier = Bregman(lambda t: -(t**2), lambda t: -2 * t)
    >>> like_brier.score([0, 1], [0.75, 0.25])
    array([-0.875,  0.125])
    """

    phi: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]

    def __post_init__(self) -> None:
        if not (callable(self.phi) and callable(self.derivative)):
            raise InputError("A Bregman rule takes two functions, φ and its derivative.")
        t = np.linspace(0.03, 0.97, 23)
        slopes = np.broadcast_to(self.derivative(t), t.shape)
        if not np.allclose((self.phi(t + 1e-6) - self.phi(t - 1e-6)) / 2e-6, slopes, 1e-4, 1e-6 * np.abs(slopes).max()):
            raise InputError("The second function of a Bregman rule must be the derivative of the first.")
        if (np.diff(slopes) > 0).any():
            raise InputError("φ must be concave, or the rule is not proper. If yours is convex, negate it.")

    def _from_log_density(self, quote: Forecast) -> Function:
        constant = self._integral(quote, lambda q: self.phi(q) - q * self.derivative(q))
        return lambda log_density: self.derivative(np.exp(log_density)) + constant

    def _between_gaussians(self, truth: Gaussian, quote: Gaussian) -> float:
        if truth is not quote:
            raise InputError(
                "A general Bregman rule has no closed form between multivariate normal distributions. "
                "Average its scores over a sample, or use the logarithmic, Brier or spherical rule."
            )
        return float(self._integral(truth, self.phi))

    def _integral(self, quote: Forecast, function: Function) -> Floats:
        """∫ function(q), for a function that equals φ at zero."""
        at_zero = np.nan_to_num(np.ravel(self.phi(np.zeros(1)))[0])  # -t log t is NaN there
        if isinstance(quote, Categorical):
            return np.where(quote.q > 0, function(quote.q), at_zero).sum(axis=-1)
        if at_zero != 0:
            raise InputError(f"On an infinite space φ(0) must be 0, not {at_zero:g}. Subtract that from φ.")
        return quote.mean_of_log_density(lambda log: function(np.exp(log)) / np.exp(log))


logarithmic, brier, spherical, hyvarinen = Logarithmic(), Brier(), Spherical(), Hyvarinen()


def _forecast(law: Any, any_total: bool = False) -> Forecast:
    """Recognize a distribution by what it offers, which spares importing SciPy's."""
    if hasattr(law, "hyvarinen_score"):
        return Unnormalized(law)
    if hasattr(law, "_fitted") and not law._fitted.space.is_plain:
        return FactorGaussian(law._fitted)
    if hasattr(law, "precision") and hasattr(law, "names"):
        return Gaussian(law.mean, law.precision, law.names)
    if hasattr(law, "cov_object"):
        if law.cov_object.rank < law.dim:
            raise InputError("The normal distribution is singular, so it has no density.")
        return Gaussian(law.mean, np.linalg.inv(law.cov))
    if hasattr(law, "support"):
        kinds = [kind.__name__ for kind in type(getattr(law, "dist", law)).__mro__]
        return Discrete(law) if {"rv_discrete", "DiscreteDistribution"} & set(kinds) else Continuous(law)
    if hasattr(law, "logpdf") or hasattr(law, "logpmf"):
        return Multivariate(law)
    return Categorical(law, any_total)


def _on_the_line(forecast: Forecast) -> Forecast:
    """A Gaussian of one variable as SciPy's, which can meet any other law."""
    if not isinstance(forecast, Gaussian):
        return forecast
    from scipy.stats import norm

    return Continuous(norm(forecast.mean[0], np.exp(-forecast.log_determinant / 2)))
