"""Sequential Monte Carlo with independent populations of particles, whose spread gives an honest error."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.constants.normalizer import STANDARD_ERRORS, LogIntegral
from gaussgraph.errors import InputError
from gaussgraph.runtime.threads import map_threads

MOST_STEPS_PER_PARTICLE = 2e7

_STEPS_ALLOWED = 1e9  # unless the number of draws is given
_MOST_VALUES = 1 << 22
_VALUES_PER_BATCH = 1 << 19
_PILOT_PARTICLES = 2048
_TRIAL_PARTICLES = 256
_POPULATIONS = 32


class Sampler(Protocol):
    """A particle takes `steps` operations and holds `width` numbers."""

    steps: float

    @property
    def width(self) -> int: ...

    def log_estimates(self, populations: int, size: int, rng: np.random.Generator) -> Floats:
        """The logs of independent unbiased estimates, one from each population. These lie side by side."""


def best_sampler(samplers: Sequence[Sampler], rng: np.random.Generator) -> Sampler:
    """The one that gives the least error for its work in a short trial, whose estimates are then discarded."""
    affordable = [sampler for sampler in samplers if sampler.steps <= MOST_STEPS_PER_PARTICLE]
    if not affordable:
        raise InputError("Monte Carlo would take too long on so large and tangled a graph. Try method='laplace'.")
    if len(affordable) == 1:
        return affordable[0]
    return min(affordable, key=lambda s: s.steps * log_integral(s, rng, 1.0, _TRIAL_PARTICLES).error ** 2)


def log_integral(sampler: Sampler, rng: np.random.Generator, tolerance: float, draws: int | None) -> LogIntegral:
    """Average independent populations: `draws` particles in all, or else until the error meets the tolerance."""
    allowed = draws or max(_STEPS_ALLOWED / sampler.steps, 64 * _POPULATIONS)
    particles = draws or min(allowed, _PILOT_PARTICLES)
    logs, sizes = np.empty(0), np.empty(0)
    while True:
        size = int(np.clip(particles // _POPULATIONS, 2, min(8192, max(64, _MOST_VALUES // sampler.width))))
        count = max(_POPULATIONS, round(particles / size))
        together = max(1, _VALUES_PER_BATCH // (size * sampler.width))
        batches = [min(together, count - start) for start in range(0, count, together)]
        jobs = [(populations, size, r) for populations, r in zip(batches, rng.spawn(len(batches)), strict=True)]
        latest = np.concatenate(map_threads(lambda job: sampler.log_estimates(*job), jobs))
        logs, sizes = np.append(logs, latest), np.append(sizes, np.full(count, size))
        value, error = _log_average(logs, sizes)
        shortfall = min(STANDARD_ERRORS * error / tolerance, 1e9) ** 2
        if draws or not shortfall > 1 or sizes.sum() > 0.9 * allowed:
            return LogIntegral(value, "monte-carlo", error)
        particles = min(allowed, 1.2 * shortfall * sizes.sum()) - sizes.sum()


def mean_weights(logs: Floats, populations: int) -> tuple[Floats, Floats]:
    """The log of each population's mean weight, and a row of its weights over their largest."""
    logs = logs.reshape(populations, -1)
    largest = logs.max(axis=1)
    weights = np.exp(logs - largest[:, None])
    return largest + np.log(weights.mean(axis=1)), weights


def resample(weights: Floats, rng: np.random.Generator) -> Ints:
    """Systematic resampling within each row, shuffled because populations are later paired by position."""
    populations, size = weights.shape
    edges = np.cumsum(weights, axis=1)
    edges = np.minimum(edges * (size / edges[:, -1:]) + rng.random((populations, 1)), size).astype(np.int64)
    edges[:, -1] = size
    chosen = np.repeat(np.arange(weights.size), np.diff(edges, prepend=0).ravel())
    return chosen.reshape(populations, size)[:, rng.permutation(size)].ravel()


def _log_average(logs: Floats, sizes: Floats) -> tuple[float, float]:
    """The log of the mean of unbiased estimates from populations of these sizes, and its standard error.

    The sample variance of very skewed estimates is too small, so it is taken from that of their logs, as if they
    were lognormal. Beyond that, the error is what separates the mean of such estimates from their median.
    """
    value = logs.max() + np.log(np.average(np.exp(logs - logs.max()), weights=sizes))
    largest = logs[sizes == sizes.max()]
    variance = largest.var(ddof=1) * (len(largest) - 1) / (len(largest) - 3)
    error = min(np.sqrt(np.expm1(min(variance, 100)) * sizes.max() / sizes.sum()), variance / 2 + np.sqrt(variance))
    return float(value), float(error)
