"""Data and a G-Wishart prior on one scale: what every Bayesian function starts from."""

from functools import cached_property
from typing import Any

import numpy as np

from gaussgraph.api.law_inputs import checked_delta, matrix_entries
from gaussgraph.arrays import Floats
from gaussgraph.bayes.posterior.problem import residual_variances
from gaussgraph.errors import GaussGraphError, InputError, check_flags, naming
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.samples.default_search import default_search
from gaussgraph.samples.sample import Sample

_RESCALED = (
    "The posterior is that of the rows as the default search sees them, rescaled to the variances of the values."
)


class Setting:
    """The numbers are always those of the standardized variables, which are the data times `scale`.

    `standardize` says whether the user's D, and the marginal likelihoods shown, refer to those or to the data's units.
    """

    def __init__(self, sample: Sample, delta: float, D: Any, standardize: bool) -> None:
        check_flags(standardize=standardize)
        self.sample, self.names, self.given_D, self.standardize = sample, sample.names, D, standardize
        self.delta = checked_delta(delta)
        moments, self.notes, units = sample.complete.moments, sample.complete.about.notes, sample.complete.moments
        if (proxy := sample.proxy) and proxy.sample is not sample:
            moments = proxy.sample.complete.moments
            self.notes += (*(f"{note}." for note in proxy.notes), _RESCALED)
        self.n = sample.about.count or moments.n
        with naming(self.names):
            if not moments.variances.all():
                raise InputError("Remove the constant columns: {variables}.", np.flatnonzero(moments.variances == 0))
        self.f = moments.dof
        self.scale = np.sqrt(units.dof / units.n) / units.deviations
        self.moments = moments.scaled(np.sqrt(moments.dof / moments.n) / moments.deviations)

    @cached_property
    def learned(self) -> Pattern:
        """The graph of the default search. A given D needs it only as a start, and can do with no edges."""
        try:
            return default_search(self.sample).pattern
        except GaussGraphError as error:
            if self.given_D is None:
                raise type(error)(f"{error} The default prior needs a learned graph; a given D= does not.") from None
            return Pattern.empty(len(self.names))

    @property
    def log_jacobian(self) -> float:
        """What turns a log marginal likelihood of the standardized variables into the one to show."""
        return 0.0 if self.standardize else float(self.f * np.log(self.scale).sum())

    def D(self, pattern: Pattern) -> Floats:
        if self.given_D is None:
            return np.concatenate((self._default_diagonal, np.zeros(len(pattern.edges))))
        entries = matrix_entries("D", self.given_D, self.names, pattern)
        return entries if self.standardize else entries * pattern.outer(self.scale)

    def U(self, pattern: Pattern) -> Floats:
        return self.moments.n * self.moments.on(pattern)

    def dense_D(self) -> Floats:
        """All of D, which must be positive definite."""
        pairs = Pattern.complete(len(self.names))
        D = pairs.dense(self.D(pairs))
        if dense.factor(D, 0.0) is None:
            raise InputError("D must be positive definite. Leave it out for a prior scaled to the data.")
        return D

    def dense_U(self) -> Floats:
        U = self.moments.dense()
        return self.moments.n / 2 * (U + U.T)

    @cached_property
    def _default_diagonal(self) -> Floats:
        with naming(self.names):
            return (self.delta - 2) * residual_variances(self.moments, self.learned)
