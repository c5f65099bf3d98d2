"""The sampling error of the MLE when values are missing."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.inference.sampling_error import DenseSamplingError
from gaussgraph.linalg import dense

_MOST_WORK = 2e12


@dataclass(frozen=True, eq=False)
class IncompleteSamplingError(DenseSamplingError):
    """From the information of each row's observed variables. Row k of `gaps` marks those that `counts[k]` rows lack."""

    gaps: Bools = field(kw_only=True)
    counts: Ints = field(kw_only=True)

    def costs_under(self, work: float) -> bool:
        pattern = self.space.pattern
        return len(self.gaps) * (300.0 * pattern.size**2 + pattern.p**3 + 3e6) + self.space.dimension**3 < work

    @cached_property
    def _covariance(self) -> Floats:
        if not self.costs_under(_MOST_WORK):
            raise InputError(
                f"Standard errors for {self.space.dimension:,} parameters under {len(self.gaps):,} different patterns "
                "of missing values would take too long. Fit fewer variables."
            )
        precision = self.space.pattern.dense(self.entries)
        covariance = np.linalg.inv(precision)
        total = np.zeros((self.space.dimension,) * 2)
        for gap, count in zip(self.gaps, self.counts, strict=True):
            # A row informs through the covariance of its completion: Σ, less what stays unknown.
            seen = covariance.copy()
            seen[np.ix_(gap, gap)] -= np.linalg.inv(precision[np.ix_(gap, gap)])
            total += count / 2 * information(self.space, seen)
        if (lower := dense.factor(total, 0.0)) is None:
            raise NotEstimableError("The observed values do not determine every parameter of this model.")
        return dense.inverse(lower)
