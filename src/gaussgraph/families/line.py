"""Families of one variable."""

from collections.abc import Iterator
from numbers import Real

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, checked_count, real_above
from gaussgraph.families.exponential import SampledFamily, Terms, check_within

_GRID = 1 << 14
_NEGLIGIBLE = 45.0  # in log density


class Polynomial(SampledFamily):
    """q(x) ∝ exp(θ₁x + … + θ_k x^k) between `lower` and `upper`.

    The weight is the product of the distances to the bounds that are finite. High powers are nearly collinear far
    from zero, so center the data first. The sampler inverts the distribution function on a fine grid.

    >>> Polynomial(4).sample([0.0, 1.0, 0.0, -0.5], 3, rng=0).shape
    (3, 1)
    """

    p = 1

    def __init__(self, degree: int, *, lower: float = -np.inf, upper: float = np.inf) -> None:
        self.degree, self.lower, self.upper = checked_count("degree", degree, 1), lower, upper
        if not (isinstance(lower, Real) and isinstance(upper, Real) and lower < upper):
            raise InputError(f"lower and upper are numbers in that order, not {lower!r} and {upper!r}.")
        if degree % 2 and np.isinf(lower) and np.isinf(upper):
            raise InputError(f"On the whole line the degree must be even, not {degree}. Or give a bound.")
        self.names = tuple("x" if k == 1 else f"x^{k}" for k in range(1, degree + 1))

    def terms(self, x: Floats) -> Iterator[Terms]:
        values, k = x[:, 0], np.arange(1, self.degree + 1)[:, None]
        h, slope = np.ones(len(x)), np.zeros(len(x))
        for bound, sign in (self.lower, 1), (self.upper, -1):
            if np.isfinite(bound):
                h, slope = h * sign * (values - bound), sign * (slope * (values - bound) + h)
        powers = np.vander(values, self.degree, increasing=True).T
        first = k * powers
        linear = slope * first
        linear[1:] += h * k[1:] * first[:-1]
        yield Terms(k[:, 0] - 1, (np.sqrt(h) * first)[..., None], linear)

    def check_rows(self, x: Floats) -> None:
        check_within(x, self.lower, self.upper, "This polynomial family")

    def flaw(self, theta: Floats) -> str | None:
        used = np.trim_zeros(theta, "b")
        for bound in self.lower, self.upper:
            if np.isinf(bound) and not (len(used) and used[-1] * np.sign(bound) ** len(used) < 0):
                return f"the density does not decay toward {bound:+}, so it cannot be normalized"
        return None

    def _sample(self, theta: Floats, n: int, rng: np.random.Generator) -> Floats:
        log_density = np.polynomial.Polynomial(np.concatenate(([0.0], theta))).trim()
        turns = self._landmarks(log_density.deriv())
        peak = log_density(turns).max()
        # A grid between each two landmarks resolves every mode, however narrow or far from the others.
        knots = np.union1d(turns, self._landmarks(log_density - (peak - _NEGLIGIBLE)))
        edges = np.interp(np.arange((len(knots) - 1) * _GRID + 1) / _GRID, np.arange(len(knots)), knots)
        masses = np.diff(edges) * np.exp(log_density((edges[1:] + edges[:-1]) / 2) - peak)
        cumulative = np.concatenate(([0.0], np.cumsum(masses)))
        return np.interp(rng.random((n, 1)) * cumulative[-1], cumulative, edges)

    def _landmarks(self, polynomial: np.polynomial.Polynomial) -> Floats:
        """The finite bounds and the real parts of the roots, within the bounds."""
        points = np.clip(np.append(polynomial.roots().real, [self.lower, self.upper]), self.lower, self.upper)
        return points[np.isfinite(points)]


class Gamma(SampledFamily):
    """q(x) ∝ x^(shape - 1) exp(-rate x), with θ = (shape, rate).

    The weight is x^power. The default of 2 is valid for every shape and gives the method of moments. A lower power
    needs shape > 2 - power, and its standard errors need shape > 4 - 2 power.

    >>> Gamma().sample([2.0, 0.5], 3, rng=0).shape
    (3, 1)
    """

    p, names = 1, ("shape", "rate")

    def __init__(self, *, power: float = 2.0) -> None:
        self.power = real_above("power", power, 0, or_equal=True)

    def terms(self, x: Floats) -> Iterator[Terms]:
        # With t = (log x, -x) and b = -log x; the powers of x are joined so that zeros do no harm.
        values, m = x[:, 0], self.power
        slopes = np.stack((values ** (m / 2 - 1), -(values ** (m / 2))))
        yield Terms(
            np.arange(2), slopes[..., None], np.stack(((m - 2) * values ** (m - 2), (1 - m) * values ** (m - 1)))
        )

    def constant(self, x: Floats) -> Floats:
        return (1.5 - self.power) * x[:, 0] ** (self.power - 2)

    def check_rows(self, x: Floats) -> None:
        check_within(x, 0, np.inf, "The gamma family")
        if self.power < 2 and not x.all():
            raise InputError("The data have zeros, which the gamma family allows only with a power of 2 or more.")

    def flaw(self, theta: Floats) -> str | None:
        return None if (theta > 0).all() else "the shape and the rate must both be positive"

    def _sample(self, theta: Floats, n: int, rng: np.random.Generator) -> Floats:
        return rng.gamma(theta[0], 1 / theta[1], (n, 1))
