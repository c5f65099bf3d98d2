"""A fitted model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Name, Seed
from gaussgraph.errors import InputError, naming
from gaussgraph.estimators.criteria import edge_penalty
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.likelihood.saturated import saturated_log_likelihood
from gaussgraph.files.paths import PathLike
from gaussgraph.inference.sampling_error import SamplingError, StandardErrors
from gaussgraph.linalg.cholesky import Cholesky, cholesky
from gaussgraph.linalg.definiteness import is_positive_definite
from gaussgraph.models.graph import Graph
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.output.table import ResultTable
from gaussgraph.results import comparison, distribution, estimates, nodes, presentation
from gaussgraph.results.hypothesis import HypothesisTest
from gaussgraph.results.summary import Summary, sizes, summarize
from gaussgraph.results.validity import EFFICIENT, check_valid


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
    scale
        What `mean` and K describe: the ``"data"``; the data ``"centered"``, for a `Covariance` whose mean was not
        given; or their ``"normal-scores"`` or ``"polychoric"`` variables.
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
    scale: str = "data"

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
        return self.estimate.log_determinant is not None or is_positive_definite(self.space.pattern, self.entries)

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
        return 2 * (saturated_log_likelihood(self.moments) - self.log_likelihood)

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

    def ebic(self, *, gamma: float = 0.5) -> float:
        """The extended BIC: `bic` plus 4γ log p for each edge, or for each class of edges."""
        cost = edge_penalty("ebic", gamma, self.n, len(self.names)) - float(np.log(self.n))
        return self.bic + cost * int(estimates.off_diagonal(self.space).sum())

    def covariance(self) -> Floats:
        """K⁻¹, a dense p × p array."""
        return self.factor.inverse()

    def edge_table(self, *, errors: bool | None = None, level: float = 0.95) -> ResultTable:
        """One row for each edge, strongest first: source, target, partial_correlation and precision.

        With `errors`, the partial correlation also gets standard_error, lower, upper and p_value, the last three
        through Fisher's z. By default they are shown when they are valid, which they are not for a learned graph,
        and take under about a second.
        """
        return estimates.edge_table(self, errors, level)

    def parameter_table(self, *, level: float = 0.95) -> ResultTable:
        """One row for each free entry of K, or each class: estimate, standard_error, lower, upper and Wald p_value."""
        return estimates.parameter_table(self, level)

    @property
    def standard_errors(self) -> StandardErrors:
        """Large-sample errors of the ``parameters``, `entries` and `partial_correlations`. Refused after selection."""
        check_valid(self)
        with naming(self.names):
            return self.sampling_error.standard_errors

    def parameter_covariance(self) -> Floats:
        """The dense covariance matrix of the estimates in `parameter_table`."""
        check_valid(self)
        with naming(self.names):
            return self.sampling_error.covariance()

    def test(self, other: "Fit | None" = None, *, bartlett: bool = False) -> HypothesisTest:
        """The likelihood-ratio test against the complete graph, or between this and a nested fit to the same data.

        `bartlett` rescales the statistic to have the mean of its χ² law, which keeps the level when n is not far
        above p. Without it, the result has a note if it is needed.

        >>> import gaussgraph as gg
        >>> gg.fit(gg.gallery.example("marks"), "mechanics:vectors:algebra + algebra:analysis:statistics").test()
        Likelihood-ratio test
        Null: the model holds, against the complete graph
        χ²(4) = 0.895712, p = 0.9252
        """
        if other is not None and not isinstance(other, Fit):
            raise InputError(f"A fit is tested against another Fit, not {other!r}. Fit that model first.")
        if other is None:
            return comparison.deviance_test(self, bartlett)
        return comparison.nested_test(self, other, bartlett)

    def drop_tests(self) -> ResultTable:
        """The Wald test of K_ij = 0 for each edge, or class of edges, weakest first. No p_value after selection."""
        return comparison.drop_tests(self)

    def add_tests(self, pairs: Any = None) -> ResultTable:
        """The score test for adding each absent edge, or each of `pairs`, strongest first. No p_value if learned."""
        return comparison.add_tests(self, pairs)

    def check_new_rows(self) -> None:
        """Refuse to meet new rows if the fit does not describe rows as they come."""
        if self.scale == "centered":
            raise InputError(
                "This fit came from a Covariance, so the variables' means are unknown. Fit again with mean=, which is "
                "0 if the new rows are centered (and standardized, for a correlation matrix)."
            )
        if self.scale != "data":
            raise InputError(
                f"This fit is on the scale of transform={self.scale!r}, and new rows are not. "
                "Fit its graph to the values themselves: fit(data, this.graph)."
            )

    def sample(self, n: int, *, rng: Seed = None) -> Floats:
        """Draw n rows from the fitted normal distribution, with columns in the order of `names`."""
        return distribution.sample(self, n, rng)

    def log_density(self, rows: Any) -> Floats:
        """The log density of each new row.

        A data frame, dictionary or file meets the variables by name. An array has its columns in the order of `names`.
        """
        self.check_new_rows()
        return distribution.log_density(self, rows)

    def score(self, rows: Any) -> float:
        """The mean `log_density` of new rows. Higher is better."""
        densities = self.log_density(rows)
        if not len(densities):
            raise InputError("There are no rows to score.")
        return float(densities.mean())

    def predict(self, rows: Any, targets: Any = None) -> distribution.Prediction:
        """The conditional distribution of `targets` given the other variables that `rows` hold.

        The default targets are the variables that the rows lack. Any values of the targets in the rows are ignored.

        >>> import gaussgraph as gg
        >>> marks = gg.fit(gg.gallery.example("marks"), "mechanics:vectors:algebra + algebra:analysis:statistics")
        >>> guess = marks.predict({"algebra": [40, 60]}, "statistics")
        >>> guess["statistics"].round(1), guess.variances.round(1)
        (array([30.9, 52.5]), array([164.3]))
        """
        self.check_new_rows()
        return distribution.predict(self, rows, targets)

    def summary(self, *, edges: int = 10) -> Summary:
        """A readable account, with the strongest `edges`."""
        return summarize(self, edges)

    node_table = nodes.node_table
    plot = presentation.plot
    layout = presentation.layout
    report = presentation.report
    export = presentation.export
    to_networkx = presentation.to_networkx
    _repr_html_ = presentation.notebook_html

    def save(self, path: PathLike) -> None:
        """Write the fit to a file that `gaussgraph.load` reads. The rows are not saved."""
        from gaussgraph.storage.document import save

        save(self, path)

    @cached_property
    def sampling_error(self) -> SamplingError:
        """The machinery behind `standard_errors`. It does not check that they are valid."""
        deviations = self.moments.deviations if self.standardized and self.method == "sme" else None
        return SamplingError(self.space, self.entries, self.n, self.method in EFFICIENT, deviations)

    @property
    def factor(self) -> Cholesky:
        """The sparse Cholesky factor of K. Refused if K is not positive definite."""
        return self._factor or definite_factor(self.space.pattern, self.entries)

    @cached_property
    def _factor(self) -> Cholesky | None:
        return cholesky(self.space.pattern, self.entries)

    def __repr__(self) -> str:
        return f"<Fit by {self.method}: {sizes(self.space.pattern, self.n)}>"
