"""The G-Wishart law on numbered vertices, assembled from its prime components."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes import wishart
from gaussgraph.bayes.constants.fourier import MOST_FILL_EDGES, FourierIntegral
from gaussgraph.bayes.constants.growth import Growth
from gaussgraph.bayes.constants.laplace import MOST_PARAMETERS, laplace_error, laplace_log_constant
from gaussgraph.bayes.constants.normalizer import LogIntegral, joined_methods
from gaussgraph.bayes.constants.particles import FactorRows
from gaussgraph.bayes.constants.populations import Sampler, best_sampler, log_integral
from gaussgraph.bayes.laws.prime_draws import PrimeSampler
from gaussgraph.bayes.prime import Prime, check_size
from gaussgraph.bayes.stacks import Stack, stacks
from gaussgraph.errors import renumbering
from gaussgraph.graphs.prime import are_complete, prime_components
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern

TOLERANCE = 1e-3
NORMALIZER_METHODS = ("auto", "fourier", "monte-carlo", "laplace")

_VALUES_IN_CACHE = 1 << 17
_LARGEST_DENSE_SOLVE = 60


@dataclass(frozen=True, eq=False)
class _PrimePart:
    """A prime component that is not complete. Its separator is its first vertices, and `slots` are its entries."""

    members: Ints
    slots: Ints
    sampler: PrimeSampler
    separator: Stack
    separator_factor: Floats

    @property
    def prime(self) -> Prime:
        return self.sampler.prime


class Law:
    """The density det(K)^((δ-2)/2) exp(-tr(KD)/2) on a pattern, where D has the given entries."""

    def __init__(self, pattern: Pattern, delta: float, D: Floats) -> None:
        self.pattern, self.delta, self.D = pattern, delta, D
        tree = prime_components(pattern)
        complete = are_complete(pattern, tree.parts)
        self.cliques = [(stack, stack.factors(D, "D")) for stack in stacks(pattern, tree, complete)]
        self.parts = [
            self._part(tree.parts.group(k), tree.separator_sizes[k]) for k in np.flatnonzero(~complete).tolist()
        ]

    def _part(self, members: Ints, given: int) -> _PrimePart:
        local = self.pattern.induced(members)
        slots = self.pattern.locate(members[local.rows], members[local.columns])
        Stack(self.pattern, members[local.edges], 0).factors(self.D, "D")
        separator = Stack(self.pattern, members[None, :given], 0)
        sampler = PrimeSampler(Prime(local, self.delta, self.D[slots]))
        return _PrimePart(members, slots, sampler, separator, separator.factors(self.D, "D"))

    def log_constant(self, method: str, tolerance: float, draws: int | None, rng: np.random.Generator) -> LogIntegral:
        exact = sum(wishart.log_constants(self.delta, L, stack.given).sum() for stack, L in self.cliques)
        exact -= sum(wishart.log_constants(self.delta, part.separator_factor).sum() for part in self.parts)
        total = LogIntegral(float(exact))
        for part in self.parts:
            with renumbering(part.members):
                total += prime_log_constant(part.prime, method, tolerance / len(self.parts) ** 0.5, draws, rng)
        return total

    @cached_property
    def mode(self) -> Floats:
        entries = np.zeros(self.pattern.size)
        for stack, factors in self.cliques:
            stack.add(wishart.inverse_blocks(factors, stack.given), entries)
        for part in self.parts:
            with renumbering(part.members):
                entries[part.slots] += part.prime.inverse
            part.separator.add(-wishart.inverse_blocks(part.separator_factor, 0), entries)
        return (self.delta - 2) * entries

    def mean(self, draws: int, rng: np.random.Generator) -> tuple[Floats, Floats, str]:
        """The entries of E K, their Monte Carlo standard errors, and the method."""
        entries, variances, methods = np.zeros(self.pattern.size), np.zeros(self.pattern.size), []
        for stack, factors in self.cliques:
            stack.add(wishart.mean_blocks(self.delta, factors, stack.given), entries)
        for part in self.parts:
            part.separator.add(-wishart.mean_blocks(self.delta, part.separator_factor), entries)
            if part.prime.is_diagonal:
                entries[part.slots] += part.prime.diagonal_mean()
                continue
            with renumbering(part.members):
                if len(part.prime.fill) < MOST_FILL_EDGES:
                    entries[part.slots] += FourierIntegral(part.prime, TOLERANCE).mean()
                    methods.append("fourier")
                    continue
                sample, sizes = part.sampler.draw(draws, "auto", rng)
            entries[part.slots] += sample.mean(axis=0)
            variances[part.slots] += sample.var(axis=0, ddof=1) / (draws if sizes is None else sizes)
            methods.append("monte-carlo")
        return entries, np.sqrt(variances), joined_methods(methods)

    def draw(self, size: int, method: str, rng: np.random.Generator) -> tuple[Floats, float | None]:
        """The entries of `size` draws, and their least effective size if any part needed a Markov chain."""
        entries, effective = np.zeros((size, self.pattern.size)), []
        for stack, factors in self.cliques:
            wishart.add_draws(stack, self.delta, factors, rng, entries)
        for part in self.parts if size else ():
            with renumbering(part.members):
                sample, sizes = part.sampler.draw(size, method, rng)
            _remove_separator_margin(part.prime.pattern, part.separator.k, sample)
            entries[:, part.slots] += sample
            effective += [] if sizes is None else [float(sizes.min())]
        return entries, min(effective, default=None)

    def log_kernel(self, entries: Floats) -> float:
        """The log density without its constant."""
        factor = cholesky(self.pattern, entries)
        if factor is None:
            return -np.inf
        return float((self.delta - 2) * factor.log_determinant - (self.pattern.multiplicity * entries) @ self.D) / 2


def prime_log_constant(
    prime: Prime, method: str, tolerance: float, draws: int | None, rng: np.random.Generator
) -> LogIntegral:
    if method == "laplace":
        return laplace_log_constant(prime)
    # A rough answer comes sooner from Monte Carlo than from a grid in four or five dimensions.
    if method == "fourier" or (method == "auto" and len(prime.fill) <= (MOST_FILL_EDGES if tolerance < 3e-3 else 3)):
        return FourierIntegral(prime, tolerance).log_constant()
    check_size(prime.pattern)
    samplers: list[Sampler] = [FactorRows(prime), Growth(prime)] if prime.is_diagonal else [FactorRows(prime)]
    estimate = log_integral(best_sampler(samplers, rng), rng, tolerance, draws)
    if method == "auto" and prime.pattern.size <= MOST_PARAMETERS and laplace_error(prime) < estimate.error > tolerance:
        return laplace_log_constant(prime)
    return estimate


def _remove_separator_margin(pattern: Pattern, given: int, sample: Floats) -> None:
    """Take from each draw the precision of its margin on the first vertices. What is left is independent of it."""
    if not given:
        return
    low, high = np.triu_indices(given)
    slots = pattern.locate(low, high)
    for start, covariances in _leading_covariances(pattern, given, sample):
        sample[start : start + len(covariances), slots] -= np.linalg.inv(covariances)[:, low, high]


def _leading_covariances(pattern: Pattern, given: int, sample: Floats) -> Iterator[tuple[int, Floats]]:
    units = np.eye(pattern.p, given)
    if pattern.p <= _LARGEST_DENSE_SOLVE:
        for start in range(0, len(sample), 1024):
            yield start, np.linalg.solve(dense_draws(pattern, sample[start : start + 1024]), units)[:, :given]
        return
    for start, entries in enumerate(sample):
        factor = cholesky(pattern, entries)
        assert factor is not None
        yield start, factor.solve(units)[None, :given]


def dense_draws(pattern: Pattern, entries: Floats) -> Floats:
    """Rows of entries as matrices."""
    matrices = np.zeros((len(entries), pattern.p, pattern.p))
    step = max(1, _VALUES_IN_CACHE // pattern.p**2)
    for start in range(0, len(entries), step):  # NumPy would run through all the matrices for each entry
        some = matrices[start : start + step]
        some[:, pattern.rows, pattern.columns] = some[:, pattern.columns, pattern.rows] = entries[start : start + step]
    return matrices
