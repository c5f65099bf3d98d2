"""A fit to rows with missing values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.inference.incomplete_information import IncompleteSamplingError
from gaussgraph.inference.sampling_error import SamplingError
from gaussgraph.models.names import positions
from gaussgraph.output.table import ResultTable
from gaussgraph.results.fit import Fit
from gaussgraph.results.hypothesis import HypothesisTest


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


@dataclass(frozen=True, eq=False, repr=False)
class IncompleteFit(Fit):
    """A `Fit` whose likelihood, errors and tests are those of the observed values. `moments` are the expected ones."""

    observed: Observed = field(kw_only=True)

    @cached_property
    def log_likelihood(self) -> float:
        return self.observed.log_likelihood

    @cached_property
    def deviance(self) -> float:
        return 2 * (self.observed.saturated - self.log_likelihood)

    @cached_property
    def sampling_error(self) -> SamplingError:
        seen = self.observed
        return IncompleteSamplingError(self.space, self.entries, self.n, gaps=seen.gaps, counts=seen.counts)

    def test(self, other: Fit | None = None, *, bartlett: bool = False) -> HypothesisTest:
        if isinstance(other, IncompleteFit) and set(other.names) == set(self.names):
            order = positions(other.names, self.names, "The other fit")
            # Expected moments depend on the model, so the data are compared by what was observed.
            if other.n == self.n and np.allclose(other.observed.variances, self.observed.variances[order], 1e-9, 0):
                other = replace(other, moments=self.moments.subset(order))
        return super().test(other, bartlett=bartlett)

    def add_tests(self, pairs: Any = None) -> ResultTable:
        raise InputError("Score tests need complete rows. Fit the larger model and compare the two with test().")
