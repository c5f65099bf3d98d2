"""How much more an estimate varies than it would from very many independent Gaussian rows.

The covariance of θ is D V D + s θθᵀ, where V is the Gaussian one, D is diagonal, and s is the variance of a scale that
all entries share. That form is exact for elliptical rows, and for rows whose dependence is the same in every column.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.graphs.cores import core_numbers
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

# Regressors as a share of the degrees of freedom. Ignoring the first turns a level of 5% into 6.3%.
_IGNORED, _COUNTED = 0.1, 0.15

WANDERING = "wandering levels"
_NO_ERRORS = (
    "The levels wander, as prices do, so they have no true precision matrix, and no errors or tests hold. Use their "
    "changes from row to row, or robust=False."
)


@dataclass(frozen=True, eq=False)
class Inflation:
    """Variances from these rows over those from independent Gaussian ones, in O(p + edges) numbers.

    Attributes
    ----------
    reasons
        What the rows showed, in words.
    within, between
        Each variable's mean factor with the others: from single rows, and from pairs of rows that depend.
    diagonal
        The factor of each K_ii.
    edges, departures
        The pairs that were measured singly, and their factors over those that their ends predict.
    slopes
        A further factor for a correlation given 0, 1, … p - 1 regressors, which absorb the largest rows first.
    shared
        The relative variance of a scale that all of K shares.
    doubt
        The relative variance of the error in the mean factor.
    """

    reasons: tuple[str, ...]
    within: Floats
    between: Floats
    diagonal: Floats
    edges: Ints
    departures: Floats
    slopes: Floats
    shared: float = 0.0
    doubt: float = 0.0

    @property
    def obstacle(self) -> InputError | None:
        """Why no allowance is enough, if so."""
        return InputError(_NO_ERRORS) if WANDERING in self.reasons else None

    @property
    def note(self) -> str:
        if WANDERING in self.reasons:
            return _NO_ERRORS
        *first, last = self.reasons
        return f"Errors and tests allow for {', '.join(first)}{' and ' * bool(first)}{last}."

    @property
    def typical(self) -> float:
        """How many rows one independent Gaussian row is worth."""
        return float((self.within.mean() + self.between.mean()) * self.slopes[0])

    def at(self, i: Ints, j: Ints) -> Floats:
        """The factors of the partial correlations of some pairs, or of K_ii where i = j."""
        return np.where(i == j, self.diagonal[i], smooth(self.within, self.between, i, j) * self.departure(i, j))

    def departure(self, i: Ints, j: Ints) -> Floats:
        """The `departures` of some pairs; one for those that were not measured singly."""
        return np.append(np.ones(len(self.within)), self.departures)[np.maximum(self._pattern.locate(i, j), 0)]

    def calibrated(self, ratio: float, df: int, factors: Floats) -> float:
        """A statistic's ratio to its null mean, with the spread that χ²/df has.

        It sums terms with these unequal `factors`, and its mean is in doubt. Satterthwaite's degrees of freedom count
        both, and a power of the ratio has the spread of the stated ones.
        """
        return float(ratio ** (np.mean(factors**2) / np.mean(factors) ** 2 + self.doubt * df / 2) ** -0.5)

    @cached_property
    def _pattern(self) -> Pattern:
        return Pattern(len(self.within), self.edges)


def smooth(within: Floats, between: Floats, i: Ints, j: Ints) -> Floats:
    """The factors that pairs' ends predict. Like a design effect, each part is a product over the two."""
    return within[i] * within[j] / within.mean() + between[i] * between[j] / (between.mean() or 1.0)


class Allowance:
    """What a fit's errors allow for. `find` gives the inflation; it is called when needed, and its rows then let go."""

    def __init__(self, find: Callable[[], Inflation | None] | Inflation | None = None) -> None:
        self._found = find

    @property
    def inflation(self) -> Inflation | None:
        if callable(found := self._found):
            self._found = found = found()
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.inflation,)

    def factors(self, space: Space, moments: Moments, i: Ints, j: Ints) -> Floats:
        """As `Inflation.at`, with the degrees of freedom that a model's regressions take.

        A pair's regressors are counted by the lower core number of its ends. That is p - 1 on the complete graph,
        which gives Fisher's 1/(n - p - 1), and 1 in a tree, whose hubs cost nothing.
        """
        pattern, inflation = space.pattern, self.inflation
        if inflation is None and pattern.degrees.max() + space.factors <= _IGNORED * moments.dof:
            return np.ones(len(i))
        cores = _cores(space)
        regressors = np.minimum(cores[i], cores[j])
        counted = moments.n / np.maximum(moments.dof - regressors - 1, 1)
        if inflation is None:
            return 1 + (counted - 1) * _mattering(regressors, moments)
        return counted * inflation.at(i, j) * inflation.slopes[np.maximum(regressors - 1, 0).astype(int)]

    def widening(self, space: Space, theta: Floats, moments: Moments) -> "Widening | None":
        """That of the estimate θ; None if its Gaussian errors stand."""
        pattern, entries = space.pattern, space.expand(theta)
        factors = self.factors(space, moments, pattern.rows, pattern.columns)
        if self.inflation is None and (factors == 1).all():
            return None
        # K_ij is -ρ √(K_ii K_jj), so it also varies with diagonal entries that vary more than ρ does.
        sizes = pattern.outer(entries[: pattern.p])
        extra = sum(np.maximum(factors[end] - factors, 0) for end in (pattern.rows, pattern.columns))
        own = factors + extra * entries**2 / (sizes + entries**2) / 2
        if space.basis is None:
            own[: pattern.p] = self._with_bias(own[: pattern.p], space, moments)
        else:
            information = (space.basis**2).T * (pattern.multiplicity / sizes)
            own = information @ own / information.sum(axis=1)
        shared = theta * np.sqrt(self.inflation.shared if self.inflation else 0.0)
        return Widening(np.sqrt(own), shared, np.sqrt(factors[pattern.p :]))

    def _with_bias(self, factors: Floats, space: Space, moments: Moments) -> Floats:
        """The factors of the K_ii, raised until 95% intervals also span their bias.

        Each neighbor or factor raises K_ii by about one part in the effective n. An interval about an estimate with
        bias b and error s covers 95% if it reaches b + 1.7s, to within 1% for any b above s/4.
        """
        degrees = np.minimum(space.pattern.degrees + space.factors, space.pattern.p)
        if inflation := self.inflation:
            lost = inflation.typical * np.append(0, np.cumsum(inflation.slopes / inflation.slopes[0]))[degrees]
        else:
            lost = degrees * _mattering(_cores(space), moments)
        bias = np.minimum(lost / moments.n, 1) * np.sqrt(moments.n / 2)
        return np.maximum(factors, ((bias + 1.7 * np.sqrt(factors)) / 1.96) ** 2)


def _cores(space: Space) -> Floats:
    """The core numbers, lowered by the share of the entries that colors tie, and one more for each factor."""
    return core_numbers(space.pattern) * (space.dimension / space.pattern.size) + space.factors


def _mattering(regressors: Floats, moments: Moments) -> Floats:
    """How much of a correction for regressors is made on rows that call for nothing else, from 0 to 1."""
    return np.clip((regressors / moments.dof - _IGNORED) / (_COUNTED - _IGNORED), 0, 1)


class Widening(NamedTuple):
    """D's diagonal, √s θ, and the multiples for the errors of a graph's partial correlations."""

    parameters: Floats
    shared: Floats
    partial_correlations: Floats
