"""Draws of K on a prime: exact ones by rejection where enough survive, and otherwise a Markov chain."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.bayes.constants.particles import FactorRows
from gaussgraph.bayes.diagnostics import effective_sizes
from gaussgraph.bayes.gibbs.sampler import Gibbs
from gaussgraph.bayes.gibbs.windows import Window, plan_windows, sweep_windows, window_steps
from gaussgraph.bayes.prime import Prime
from gaussgraph.errors import InputError
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.threads import map_threads

_PILOT_PARTICLES = 2000
_LEAST_SURVIVAL = 0.005
_VALUES_PER_BATCH = 1 << 21
_MOST_STEPS_PER_SWEEP = 1e10
_PILOT_STEPS = 2e10
_MOST_THINNING = 100


class PrimeSampler:
    """Chooses between the two samplers from the law alone, never from the caller's random numbers."""

    def __init__(self, prime: Prime) -> None:
        self.prime = prime

    @cached_property
    def rows(self) -> FactorRows:
        return FactorRows(self.prime)

    @cached_property
    def survival(self) -> float:
        """The share of particles that end as exact draws, or zero if that is hopeless."""
        pattern = self.prime.pattern
        if pattern.p > 500 or len(self.prime.fill) > max(200, pattern.p):
            return 0.0
        return len(self.rows.survivors(_PILOT_PARTICLES, np.random.default_rng(0))) / _PILOT_PARTICLES

    def draw(self, size: int, method: str, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """The entries of `size` draws, and the effective size of each entry if they come from a chain."""
        if method != "mcmc" and self.survival >= _LEAST_SURVIVAL:
            return self._exact(size, rng), None
        if method == "exact":
            raise InputError(
                "Exact draws would take too long on the prime component of {variables}. Use method='auto'.",
                range(self.prime.pattern.p),
            )
        chains = min(4, max(1, size // 250))
        length = -(-size // chains)
        windows, steps = self._windows
        start = self.prime.delta * self.prime.inverse
        with serial_blas(chains > 1):
            runs = map_threads(
                lambda r: _thinned(self._stepper(start, windows, r), length, steps), rng.spawn(chains), "Drawing"
            )
        draws = np.array(runs)
        return draws.reshape(chains * length, -1)[:size], effective_sizes(draws) * (size / (chains * length))

    def _exact(self, size: int, rng: np.random.Generator) -> Floats:
        most = max(_PILOT_PARTICLES, _VALUES_PER_BATCH // sum(len(row.family) for row in self.rows.rows))
        found: list[Floats] = []
        while (missing := size - sum(map(len, found))) > 0:
            particles = int((1.05 * missing + 10) / self.survival)
            batches = -(-particles // most)
            found += map_threads(lambda r, n=particles // batches: self.rows.survivors(n, r), rng.spawn(batches))  # type: ignore[misc]
        return np.concatenate(found)[:size]

    @cached_property
    def _windows(self) -> tuple[list[Window], float]:
        """The windows if they save time, and the cost of a sweep."""
        pattern = self.prime.pattern
        windows = plan_windows(pattern) if pattern.p > 200 else []
        steps = float(pattern.p + 20) ** 3
        windows, steps = (windows, window_steps(windows)) if 0 < window_steps(windows) < steps else ([], steps)
        if steps > _MOST_STEPS_PER_SWEEP:
            raise InputError(
                f"Draws on a prime component of {pattern.p:,} vertices would take too long. The limit is about "
                "2,000 vertices, or more if the graph is as narrow as a plane lattice."
            )
        return windows, steps

    def _stepper(self, start: Floats, windows: list[Window], rng: np.random.Generator) -> Callable[[int], Floats]:
        """A function that runs a new chain for some more sweeps and returns its entries."""
        pattern, delta, D = self.prime.pattern, self.prime.delta, self.prime.D
        if windows:
            K = start.copy()

            def step(sweeps: int) -> Floats:
                for _ in range(sweeps):
                    sweep_windows(windows, K, delta, D, rng)
                return K.copy()

            return step
        chain = Gibbs(pattern.dense(start), pattern.mask(), delta, pattern.dense(D), rng)

        def step_whole(sweeps: int) -> Floats:
            chain.advance(sweeps)
            return pattern.entries(chain.K)

        return step_whole


def _thinned(step: Callable[[int], Floats], size: int, steps_per_sweep: float) -> Floats:
    """Warm up for at least ten autocorrelation times if the budget allows, then keep about one draw in each."""
    step(10)
    stride = 1
    while True:
        times = stride * 40 / effective_sizes(np.array([[step(stride) for _ in range(40)]]))
        time = np.quantile(times, 0.75)
        if time <= 4 * stride or stride >= _MOST_THINNING or 160 * stride * steps_per_sweep > _PILOT_STEPS:
            return np.array([step(min(round(time), _MOST_THINNING)) for _ in range(size)])
        stride *= 3
