"""How much a set of Markov chains has learned. Arrays have shape (chains, draws, quantities)."""

import numpy as np

from gaussgraph.arrays import Floats

_VALUES_PER_BATCH = 1 << 21


def mean_variance(draws: Floats) -> Floats:
    """The variance of the mean of each quantity, by Geyer's initial positive sequence.

    Autocovariances are taken about the mean of all chains, so chains that disagree count as slow ones.
    """
    chains, length, count = draws.shape
    step = max(1, _VALUES_PER_BATCH // (chains * length))
    return np.concatenate([_mean_variance(draws[:, :, start : start + step]) for start in range(0, count or 1, step)])


def effective_sizes(draws: Floats) -> Floats:
    """How many independent draws would give each mean as precisely, and at most the number drawn."""
    total = draws.shape[0] * draws.shape[1]
    variance = mean_variance(draws)
    return np.where(variance > 0, draws.var(axis=(0, 1)) / np.where(variance > 0, variance, 1), total).clip(1, total)


def split_r_hat(frequencies: Floats) -> Floats:
    """Gelman and Rubin's factor for 0/1 quantities, from their frequencies in an even number of equal batches."""
    chains, batches, count = frequencies.shape
    halves = frequencies.reshape(2 * chains, batches // 2, count).mean(axis=1, dtype=np.float64).clip(0, 1)
    between, within = halves.var(axis=0, ddof=1), (halves * (1 - halves)).mean(axis=0)
    return np.sqrt(1 + between / np.maximum(within, 1e-4))


def _mean_variance(draws: Floats) -> Floats:
    chains, length, count = draws.shape
    centered = draws - draws.mean(axis=(0, 1), dtype=np.float64)

    def autocovariance(lag: int) -> Floats:
        return np.einsum("cdq,cdq->q", centered[:, lag:], centered[:, : length - lag]) / (chains * length)

    independent = autocovariance(0)
    total, bound, active = -independent, np.full(count, np.inf), np.arange(count)
    for lag in range(0, length - 1, 2):
        bound = np.minimum(bound, autocovariance(lag) + autocovariance(lag + 1))
        going = bound > 0
        if not going.all():
            active, bound, centered = active[going], bound[going], centered[:, :, going]
        if not len(active):
            break
        total[active] += 2 * bound
    return np.maximum(total, independent) / max(chains * length - 1, 1)
