"""Large-sample variances of an estimate: the inverse information for the MLE, and the sandwich for the SME."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.inference.inflation import Widening
from gaussgraph.inference.inverse_information import (
    MOST_WORK,
    check_affordable,
    inversion_cost,
    local_covariances,
    pieces,
)
from gaussgraph.inference.sandwich import sandwich_cost, sandwiches
from gaussgraph.inference.tiles import tiled_variances
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.models.space import Space

_LEAST_UNEXPLAINED = 3e-7
_FEWEST_FOR_TILES = 1000
_WIDENED_FACTOR = 300  # about how much the rims of the tiles add to the cost of factoring a lattice


class StandardErrors(NamedTuple):
    """Standard errors of the parameters θ, of K's entries (diagonal, then edges), and of the partial correlations."""

    parameters: Floats
    entries: Floats
    partial_correlations: Floats


@dataclass(frozen=True, eq=False)
class SamplingError:
    """The sampling error, from n rows, of the estimate with these `entries`.

    Attributes
    ----------
    efficient
        True for the MLE and one Newton step toward it, and false for the SME.
    deviations
        The standard deviations by which the SME was standardized. They weight its equation, which changes the
        sandwich. That they are estimated adds nothing: each multiplies a term whose expectation is zero.
    widening
        What turns the large-sample Gaussian errors into those of these rows.
    """

    space: Space
    entries: Floats
    n: int
    efficient: bool = True
    deviations: Floats | None = None
    widening: Widening | None = None

    def costs_under(self, work: float) -> bool:
        """Whether `standard_errors` takes less arithmetic than this. Heavy fill is ruled out before any analysis."""
        cost = sandwich_cost if self._sandwiched else inversion_cost
        return factor_cost(self.space.pattern).flops < work and cost(self.space)[1] < work

    @cached_property
    def standard_errors(self) -> StandardErrors:
        variances, own, partial = self._from_tiles() or self._by_delta_method()
        errors = StandardErrors(*(np.sqrt(np.maximum(values, 0)) for values in (variances, own, partial)))
        if (widening := self.widening) is None or self.space.basis is not None:
            return errors
        wider = np.hypot(widening.parameters * errors.parameters, widening.shared)
        return StandardErrors(wider, wider.copy(), widening.partial_correlations * errors.partial_correlations)

    def _from_tiles(self) -> tuple[Floats, Floats, Floats] | None:
        """Where they are much cheaper than the whole of H⁻¹, or that is past the limits."""
        if self.space.basis is not None or self._sandwiched:
            return None
        pattern, (largest, work) = self.space.pattern, inversion_cost(self.space)
        if largest < _FEWEST_FOR_TILES or factor_cost(pattern).flops > MOST_WORK / _WIDENED_FACTOR:
            return None
        found = tiled_variances(pattern, self.entries, min(work, MOST_WORK))
        if found is None:
            return None
        own, partial = found * (2 / self.n)
        return own, own, partial[pattern.p :]

    def _by_delta_method(self) -> tuple[Floats, Floats, Floats]:
        """The variances of the parameters, of the entries and of the partial correlations."""
        pattern = self.space.pattern
        if self.space.basis is None:
            local = self._local_on_graph()
            variances = local[0]
        else:
            covariance = self.covariance()
            local, variances = local_covariances(self.space, covariance), covariance.diagonal()
        # For -K_ij / √(K_ii K_jj), with each variance relative to those diagonal entries.
        p, (own, with_first, with_second, between) = pattern.p, local
        first, second = self.entries[pattern.rows], self.entries[pattern.columns]
        diagonal = own[pattern.rows] / first**2 + own[pattern.columns] / second**2 + 2 * between / (first * second)
        spread = own - self.entries * (with_first / first + with_second / second) + self.entries**2 * diagonal / 4
        partial = (spread / (first * second))[p:]
        # The terms of `spread` cancel down to (1 - r²)², and rounding is all that is left if r is very near ±1.
        partial[self.entries[p:] ** 2 > (1 - _LEAST_UNEXPLAINED) * (first * second)[p:]] = np.nan
        return variances, own, partial

    def covariance(self) -> Floats:
        """The dense covariance matrix of θ."""
        result = self._gaussian_covariance()
        if widening := self.widening:
            for row, multiple, shared in zip(result, widening.parameters, widening.shared, strict=True):
                row[:] = row * (multiple * widening.parameters) + shared * widening.shared
        return result

    def _gaussian_covariance(self) -> Floats:
        space = self.space
        check_affordable(space.dimension, 0)
        result = np.zeros((space.dimension, space.dimension))
        if not self._sandwiched:
            for piece in pieces(space, self.entries):
                piece.add_whole(space.pattern, result)
            result *= 2 / self.n
            return result
        for _, slots, covariance in sandwiches(space, self.entries * self._units):
            if space.basis is not None:
                return covariance / self.n
            result[np.ix_(slots, slots)] = covariance / (self.n * np.outer(self._units[slots], self._units[slots]))
        return result

    def _local_on_graph(self) -> Floats:
        pattern, units = self.space.pattern, self._units
        local = np.zeros((4, pattern.size))
        if not self._sandwiched:
            for piece in pieces(self.space, self.entries):
                piece.add_local(pattern, local)
            return local * (2 / self.n)
        for part, slots, covariance in sandwiches(self.space, self.entries * units):
            local[:, slots] = local_covariances(part, covariance)
        first, second = units[pattern.rows], units[pattern.columns]
        return local / (self.n * np.array([units * units, units * first, units * second, first * second]))

    @property
    def _sandwiched(self) -> bool:
        """On the complete graph the SME is the MLE."""
        p = self.space.pattern.p
        return not self.efficient and self.space.dimension < p * (p + 1) // 2

    @cached_property
    def _units(self) -> Floats:
        pattern = self.space.pattern
        return np.ones(pattern.size) if self.deviations is None else pattern.outer(self.deviations)


class DenseSamplingError(SamplingError, ABC):
    """For an information that does not fall into pieces, so that the whole covariance of θ is found at once."""

    def _gaussian_covariance(self) -> Floats:
        return self._covariance.copy()

    def _from_tiles(self) -> None:
        return None

    def _local_on_graph(self) -> Floats:
        return local_covariances(self.space, self._covariance)

    @cached_property
    @abstractmethod
    def _covariance(self) -> Floats: ...
