"""The sampling error of the MLE of K when there are hidden factors."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.inference.inverse_information import check_affordable
from gaussgraph.inference.sampling_error import DenseSamplingError
from gaussgraph.linalg import dense

_UNDETERMINED = 1e-9


@dataclass(frozen=True, eq=False)
class FactorSamplingError(DenseSamplingError):
    """The loadings take up all that the rows say along their `directions` L, so K is informed only across them.

    Its information is the usual one with K⁻¹ - L(LᵀKL)⁻¹Lᵀ in the place of the covariance.
    """

    directions: Floats = field(kw_only=True)

    def costs_under(self, work: float) -> bool:
        return 300.0 * self.space.dimension**2 + self.space.dimension**3 < work

    @cached_property
    def _covariance(self) -> Floats:
        check_affordable(self.space.dimension, self.space.dimension**3)
        K, L = self.space.pattern.dense(self.entries), self.directions
        total = self.n / 2 * information(self.space, np.linalg.inv(K) - L @ np.linalg.pinv(L.T @ K @ L) @ L.T)
        units = np.outer(*[total.diagonal() ** -0.5] * 2)
        if (lower := dense.factor(total * units, _UNDETERMINED)) is None:
            raise NotEstimableError("The data cannot tell these edges from the factors. Use fewer of either.")
        return dense.inverse(lower) * units
