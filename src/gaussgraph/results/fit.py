"""A fitted model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.models.graph import Graph
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.results.summary import Summary, summarize
from gaussgraph.results.table import ResultTable, name_column


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A precision matrix K fitted to data. `fit` and `learn` return one.

    Attributes
    ----------
    names
        The variables, in the data's column order.
    mean
        The sample mean, or the one that was given. Zero for a `Covariance` without one.
    model
        The model, given or learned.
    method
        The estimator that ran.
    standardized
        Whether the score matching equation was solved for the correlations and scaled back.
    search
        How the model was chosen from the data; None if it was given.
    notes
        What was done to the data, and anything else that a reader should know.
    """

    names: tuple[Name, ...]
    mean: Floats
    model: Any
    method: str
    space: Space
    estimate: Estimate
    moments: Moments
    standardized: bool = False
    search: Any = None
    notes: tuple[str, ...] = field(default=())

    @property
    def n(self) -> int:
        """The number of rows."""
        return self.moments.n

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    @property
    def residual(self) -> float:
        """The largest error in the estimator's defining equation, on the correlation scale."""
        return self.estimate.residual

    @cached_property
    def entries(self) -> Floats:
        """K's diagonal, then its value on each of `edges`."""
        return self.space.expand(self.estimate.theta)

    @cached_property
    def precision(self) -> sparse.csr_array:
        """K, in the data's units and column order."""
        return self.space.pattern.matrix(self.entries)

    @cached_property
    def graph(self) -> Graph:
        """The model's graph on `names`, without any colors."""
        return Graph.from_pattern(self.space.pattern, self.names)

    @property
    def edges(self) -> list[tuple[Name, Name]]:
        """The edges as pairs of names."""
        return self.graph.edges

    @cached_property
    def partial_correlations(self) -> Floats:
        """-K_ij / √(K_ii K_jj) for each of `edges`; NaN where an indefinite K has a diagonal entry below zero."""
        p = len(self.names)
        diagonal = np.where(self.entries[:p] > 0, self.entries[:p], np.nan)
        return -(self.entries / self.space.pattern.outer(np.sqrt(diagonal)))[p:]

    @cached_property
    def positive_definite(self) -> bool:
        """Whether K is the precision matrix of a distribution. A score matching estimate may not be."""
        return self.estimate.log_determinant is not None or self._factor is not None

    @cached_property
    def log_likelihood(self) -> float:
        """The full Gaussian log-likelihood, with 2π; minus infinity if K is not positive definite."""
        log_determinant = self.estimate.log_determinant
        if log_determinant is None:
            if self._factor is None:
                return -np.inf
            log_determinant = self._factor.log_determinant
        pattern = self.space.pattern
        trace = (pattern.multiplicity * self.entries) @ self.moments.on(pattern)
        return float(self.n / 2 * (log_determinant - trace - pattern.p * np.log(2 * np.pi)))

    @cached_property
    def deviance(self) -> float:
        """Twice the log-likelihood lost against the complete graph; NaN if W is singular. This forms and factors W."""
        p = len(self.names)
        if self.moments.dof < p:
            return np.nan
        sign, log_determinant = np.linalg.slogdet(self.moments.dense())
        saturated = -self.n / 2 * (log_determinant + p + p * np.log(2 * np.pi))
        return float(2 * (saturated - self.log_likelihood)) if sign > 0 else np.nan

    @property
    def df(self) -> int:
        """The degrees of freedom of `deviance`."""
        return len(self.names) * (len(self.names) + 1) // 2 - self.space.dimension

    @property
    def aic(self) -> float:
        """-2 log-likelihood, plus 2 for each parameter of K."""
        return -2 * self.log_likelihood + 2 * self.space.dimension

    @property
    def bic(self) -> float:
        """-2 log-likelihood, plus log n for each parameter of K."""
        return -2 * self.log_likelihood + float(np.log(self.n)) * self.space.dimension

    def covariance(self) -> Floats:
        """K⁻¹, a dense p × p array."""
        if self._factor is None:
            raise NotEstimableError("This estimate is not positive definite, so it has no covariance. Fit the MLE.")
        return self._factor.solve(np.eye(len(self.names)))

    def edge_table(self) -> ResultTable:
        """One row for each edge, strongest first: source, target, partial_correlation and precision."""
        source, target = name_column(self.names, self.space.pattern.edges.T)
        columns = {
            "source": source,
            "target": target,
            "partial_correlation": self.partial_correlations,
            "precision": self.entries[len(self.names) :],
        }
        return ResultTable(columns).take(np.argsort(-np.abs(self.partial_correlations), kind="stable"))

    def summary(self, *, edges: int = 10) -> Summary:
        """A readable account, with the strongest `edges`."""
        return summarize(self, edges)

    @cached_property
    def _factor(self) -> Cholesky | None:
        return cholesky(self.space.pattern, self.entries)

    def __repr__(self) -> str:
        size = f"{len(self.names):,} variables, {len(self.space.pattern.edges):,} edges, {self.n:,} rows"
        return f"<Fit by {self.method}: {size}>"
