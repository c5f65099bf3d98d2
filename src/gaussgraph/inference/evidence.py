"""What a fit keeps of its data: enough for its likelihood, its errors and its tests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.likelihood.saturated import saturated_log_likelihood
from gaussgraph.inference.incomplete_information import IncompleteSamplingError
from gaussgraph.inference.sampling_error import SamplingError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision
from gaussgraph.moments.base import Moments

_SAME_DATA = 1e-6


@dataclass(frozen=True, eq=False)
class Observed:
    """What was seen of incomplete rows.

    Attributes
    ----------
    log_likelihood, saturated
        The log-likelihood of the observed values under the fit, and under the complete graph (NaN if that has no MLE).
    variances
        The variance of each column's observed values.
    gaps, counts
        The patterns of missing values, and how many rows have each.
    """

    log_likelihood: float
    saturated: float
    variances: Floats
    gaps: Bools
    counts: Ints


@dataclass(frozen=True)
class Given:
    """The log-likelihood of these `n` rows under the fit is (n log det K - `misfit`)/2."""

    n: int
    misfit: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """The moments of complete rows. If those were treated, `given` is for the rows that the fit describes."""

    moments: Moments
    observed: Observed | None = None
    given: Given | None = None

    def log_likelihood(self, precision: Precision, log_determinant: float) -> float:
        """That of a positive definite K."""
        trace = precision.trace(self.moments.on(precision.pattern), self.moments.multiplier)
        return float(self.moments.n / 2 * (log_determinant - trace - self.moments.p * np.log(2 * np.pi)))

    @cached_property
    def saturated(self) -> float:
        """The log-likelihood of the complete graph; NaN if it has no MLE."""
        return saturated_log_likelihood(self.moments)

    def sampling_error(self, gaussian: SamplingError) -> SamplingError:
        """The error of an estimate, given what it would be from complete Gaussian rows."""
        return gaussian

    def score_moments(self) -> Moments:
        """The moments for score tests."""
        return self.moments

    def check_same(self, other: "Evidence", numbers: Ints, pattern: Pattern) -> None:
        """Refuse other data, as far as they show on the pattern. Their variable k is ``numbers[k]`` here."""
        n, dof = self.moments.n, self.moments.dof
        if other.moments.n != n:
            raise InputError(f"Both fits need the same data, but one has {other.moments.n:,} rows and the other {n:,}.")
        if other.moments.dof != dof:
            raise InputError("One fit estimated the mean and the other was given it. Use the same mean= for both.")
        ours, theirs = self.moments.on(pattern), other.moments.subset(np.argsort(numbers)).on(pattern)
        for k in np.flatnonzero(np.abs(ours - theirs) > _SAME_DATA * pattern.outer(self.moments.deviations))[:1]:
            raise InputError(
                "Both fits need the same data, but their sample covariances differ on {variables}.",
                np.unique([pattern.rows[k], pattern.columns[k]]),
            )


@dataclass(frozen=True, eq=False)
class ObservedEvidence(Evidence):
    """The observed values of incomplete rows. `moments` are those that the fit expects."""

    observed: Observed

    def log_likelihood(self, precision: Precision, log_determinant: float) -> float:
        return self.observed.log_likelihood

    @cached_property
    def saturated(self) -> float:
        return self.observed.saturated

    def sampling_error(self, gaussian: SamplingError) -> SamplingError:
        seen = self.observed
        return IncompleteSamplingError(gaussian.space, gaussian.entries, gaussian.n, gaps=seen.gaps, counts=seen.counts)

    def score_moments(self) -> Moments:
        raise InputError(
            "Score tests need complete rows. Fit the larger model and compare the two with test(), or use split()."
        )

    def check_same(self, other: Evidence, numbers: Ints, pattern: Pattern) -> None:
        # Expected moments depend on the model, so the data are compared by what was observed.
        seen = other.observed and np.allclose(other.observed.variances, self.observed.variances[numbers], 1e-9, 0)
        if seen and (other.moments.n, other.moments.dof) == (self.moments.n, self.moments.dof):
            other = replace(other, moments=self.moments.subset(numbers))
        super().check_same(other, numbers, pattern)
