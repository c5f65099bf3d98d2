"""The evidence for an edge: one χ² statistic from the regressions of its two ends."""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.climbing.regressions import DEVIATE, OTHER, OWN


def cumulant_factors(skewness: Floats, kurtosis: Floats, dof: int) -> tuple[Floats, Floats]:
    """The columns' shapes, scaled as `weigh` takes them."""
    return skewness / dof**0.25, kurtosis / dof**0.5


@kernel(inline=True)
def _combined(first: Floats, second: Floats) -> float:
    """The best linear combination of the ends' deviates, with unit variance.

    Let a be how much more of j varies given i's neighbors than given its own, and b the same for i. The two deviates
    have correlation 1/√(ab), and under a weak edge means in the ratio √a : √b. So an edge between a leaf and a hub is
    judged at the leaf, where it shows far more clearly.
    """
    a, b = max(first[OTHER] / second[OWN], 1.0), max(second[OTHER] / first[OWN], 1.0)
    u, v = np.sqrt(b) * (a - 0.9), np.sqrt(a) * (b - 0.9)
    return (u * first[DEVIATE] + v * second[DEVIATE]) / np.sqrt(u * u + v * v + 2 * u * v / np.sqrt(a * b))


@kernel(inline=True)
def _tempered(z: float, skewness: float, kurtosis: float) -> float:
    """z², reduced for the heavier tail of a sum with these cumulants, by the form of a Poisson tail."""
    size = abs(z)
    excess = size * (max(skewness if z > 0 else -skewness, 0.0) + min(kurtosis * size / 4, np.sqrt(kurtosis)))
    if excess < 1e-4:
        return z * z
    return z * z * 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2


@kernel(borrows=True)
def statistic(z: float, i: int, j: int, skewness: Floats, kurtosis: Floats) -> float:
    """The χ² statistic of a pair's deviate.

    The products of two variables' `skewness` and `kurtosis` are the cumulants of their deviate under independence.
    """
    return _tempered(z, skewness[i] * skewness[j], max(kurtosis[i] * kurtosis[j], 0.0))


@kernel(steps=lambda pairs, *_: 10 * len(pairs))
def weigh(
    pairs: Ints, ends: Floats, redone: Bools, is_hub: Bools, skewness: Floats, kurtosis: Floats, statistics: Floats
) -> None:
    """Update the statistics of the pairs with an end that was redone."""
    for e in range(len(pairs)):
        i, j = pairs[e, 0], pairs[e, 1]
        if redone[i] or redone[j]:
            alike = is_hub[i] == is_hub[j]
            z = _combined(ends[e, 0], ends[e, 1]) if alike else ends[e, 1 if is_hub[i] else 0, DEVIATE]
            statistics[e] = statistic(z, i, j, skewness, kurtosis)
