"""What regressors do to the evidence of rows that are unequal or dependent.

Let the n × n covariance of a column have eigenvalues λ. A regression on k other such columns keeps the share
a = 1/(1 + λδ) of each direction, where Σ(1 - a) = k, to first order in random matrix theory. The next regressor then
explains the share Σλ²a²/(Σλa² Σλa) of what is left, which is 1/(n - k) if the λ are equal. The residuals have variances
in proportion to λa², and it is those that a sandwich sees.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats

_BINS = 48
_DELTAS = np.append(0, np.geomspace(1e-5, 1e3, 160))
_POWERS = np.exp(np.linspace(-0.9, 0.9, 19))
_SHAPE_ERROR = 0.3  # in the log of the power; benchmarks/honest_errors.py checks this and the next
_SANDWICH_ERROR = 0.01


class Spectrum(NamedTuple):
    """Eigenvalues, and the share of the rows that has each."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Spectrum":
        """With near values merged, and mean one."""
        weights = np.ones(len(values)) if weights is None else weights
        logs = np.log(values := np.maximum(values, 1e-3 * np.average(values, weights=weights) + 1e-300))
        bins = ((logs - logs.min()) / (np.ptp(logs) + 1e-9) * _BINS).astype(int)
        totals, sums = np.bincount(bins, weights), np.bincount(bins, weights * values)
        used = totals > 0
        return cls(sums[used] / totals[used], totals[used] / totals.sum()).raised(1.0)

    def raised(self, power: float) -> "Spectrum":
        values = self.values**power
        return Spectrum(values / (self.shares @ values), self.shares)

    def times(self, other: "Spectrum") -> "Spectrum":
        """That of two causes that act independently."""
        return Spectrum.of(np.outer(self.values, other.values).ravel(), np.outer(self.shares, other.shares).ravel())

    def with_mean_square(self, target: float) -> "Spectrum":
        """The power of it whose mean square is nearest to this."""
        powers = np.linspace(0, 2, 41)
        squares = [self.shares @ self.raised(power).values ** 2 for power in powers]
        return self.raised(float(np.interp(target, squares, powers)))

    def slopes(self, measured: float, fitted: float, wanted: Floats) -> Floats:
        """True inflations after the `wanted` shares of regressors, over what a sandwich sees after the `fitted` share.

        The spectrum is first bent toward one whose sandwich is that `measured`, which says less as `fitted` grows.
        """
        seen = np.log([self.raised(power)._inflations(fitted)[1] for power in _POWERS])
        fine = np.linspace(np.log(_POWERS[0]), np.log(_POWERS[-1]), 721)
        misses = (np.interp(fine, np.log(_POWERS), seen) - np.log(measured)) / (_SANDWICH_ERROR + fitted)
        bent = self.raised(np.exp(fine[np.argmin(misses**2 + (fine / _SHAPE_ERROR) ** 2)]))
        return bent._inflations(wanted)[0] / bent._inflations(fitted)[1]

    def _inflations(self, share: Floats | float) -> tuple[Floats, Floats]:
        """The true inflation and the sandwich's, when the regressors are this share of the rows."""
        kept = 1 / (1 + np.outer(_DELTAS, self.values))
        once = self.values * kept
        left, first, second = (terms @ self.shares for terms in (kept, once, once * kept))
        true, seen = left * (once**2 @ self.shares) / (first * second), (once * kept) ** 2 @ self.shares / second**2
        return np.interp(share, 1 - left, true), np.interp(share, 1 - left, seen)
