"""What is left of a sample given some hidden factors, for the methods that know nothing of them."""

from dataclasses import replace

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.samples.complete import CompleteSample


class GivenFactors(CompleteSample):
    """W - LLᵀ, for the loadings L of a `fit` to these moments, whose K is on the `pattern`."""

    def __init__(self, sample: CompleteSample, pattern: Pattern, fit: Estimate) -> None:
        assert fit.loadings is not None
        whole, L = sample.exact, fit.loadings
        self._sample, self._L, self._K, self.is_resample = sample, L, pattern.matrix(fit.theta), sample.is_resample
        if closure := sample.about.closure:  # K says how far the rows were moved
            u = closure.direction
            W = closure.projected(whole, self._K @ u).dense() + np.outer(u, u / (u @ (self._K @ u)))
        else:
            W = whole.dense()
        rest = MatrixMoments(W - L @ L.T, whole.n - L.shape[1], whole.dof - L.shape[1])
        super().__init__(replace(sample.about, closure=None), rest, sample.mean)

    def values(self) -> Floats | None:
        """Rows with this covariance: each factor's direction is shrunk to the variance that K gives it."""
        if (values := self._sample.values()) is None:
            return None
        if closure := self._sample.about.closure:
            u = closure.direction / np.sqrt(closure.direction @ (self._K @ closure.direction))
            draws = np.random.default_rng(0).standard_normal(len(values))
            values = values + np.outer(draws - (values - self.mean) @ (self._K @ u), u)
        variances, axes = np.linalg.eigh(self._L.T @ (self._K @ self._L))
        L, roots = self._L @ axes, np.sqrt(1 + variances)
        return values - (values - self.mean) @ (self._K @ L) / (roots * (1 + roots)) @ L.T
