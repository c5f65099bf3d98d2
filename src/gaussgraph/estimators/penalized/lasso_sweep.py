"""One sweep of the graphical lasso's block coordinate ascent on the covariance.

Σ maximizes log det Σ subject to |Σ_ij - R_ij| ≤ ρ_ij. With the rest fixed, the best column j is Σβ, where β is a lasso
regression on the other variables. Each regression is solved on its few candidate members alone, and the one product
of length p that follows both gives the new column and shows whether a member was missed.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.small_lasso import small_lasso
from gaussgraph.runtime.compiled import kernel

_PANEL = 16  # rows whose mirror images are written together, since writing one column touches p cache lines
_FIRST_MEMBERS = 12
_LEAST_VARIANCE = 1e-11


@kernel(steps=lambda R, *_: 4 * len(R) ** 3, vectorize=True)
def sweep(
    R: Floats,
    rho: Floats,
    Sigma: Floats,
    counts: Ints,
    members: Ints,
    betas: Floats,
    variances: Floats,
    tolerance: float,
    relaxation: float,
) -> tuple[float, float]:
    """Update every column of `Sigma`. Returns a column's largest distance from its best, and the least variance.

    `rho` has p rows, or one that serves for all. Variable j is regressed on ``members[j, :counts[j]]`` with
    coefficients ``betas[j]`` and residual variance ``variances[j]``. Where that variance would not be positive it is
    set to zero and the column is left alone, which keeps `Sigma` positive definite.
    """
    p = len(R)
    column, residual, bounds, block = np.empty(p), np.empty(p), np.empty(p), np.empty(p * p)
    largest, least = 0.0, np.inf
    for first in range(0, p, _PANEL):
        last = min(first + _PANEL, p)
        for j in range(first, last):
            s, limit, own, beta, row = R[j], rho[j if len(rho) > 1 else 0], members[j], betas[j], Sigma[j]
            size, accuracy, variance = counts[j], tolerance, 0.0
            for _ in range(p + 40):
                for a in range(size):
                    _mirror(Sigma, own[a], first, j)
                _gather(Sigma, s, own, beta, size, block, residual)
                for a in range(size):
                    bounds[a] = limit[own[a]]
                small_lasso(block, size, residual, bounds, beta, accuracy)
                kept, variance = 0, row[j]
                for a in range(size):
                    if beta[a] != 0.0:
                        variance -= beta[a] * (s[own[a]] - residual[a])
                        own[kept], beta[kept] = own[a], beta[a]
                        kept += 1
                _combine(Sigma, own, beta, kept, column)
                column[j] = s[j]
                size = _admit(column, s, limit, own, beta, kept, accuracy, residual)
                if size == kept:
                    if variance > 10 * accuracy or accuracy < 1e-12:
                        break
                    accuracy *= 0.01
            counts[j] = size
            variances[j] = variance if variance > _LEAST_VARIANCE else 0.0
            least = min(least, variances[j])
            _mirror(Sigma, j, first, j)
            if variance > _LEAST_VARIANCE:
                column[j], distance = row[j], 0.0
                for k in range(p):
                    step = column[k] - row[k]
                    distance += step * step
                    row[k] += relaxation * step
                largest = max(largest, distance)
                for k in range(first, j):
                    Sigma[k, j] = row[k]
        for k in range(p):
            if k < first or k >= last:
                _mirror(Sigma, k, first, last)
    return np.sqrt(largest), least


@kernel(inline=True)
def _mirror(Sigma: Floats, k: int, first: int, last: int) -> None:
    """Bring row k up to date with rows `first` to `last`."""
    for j in range(np.uint64(first), np.uint64(last)):
        Sigma[np.uint64(k), j] = Sigma[j, np.uint64(k)]


@kernel(vectorize=True)
def _gather(Sigma: Floats, s: Floats, own: Ints, beta: Floats, size: int, block: Floats, residual: Floats) -> None:
    for a in range(size):
        source, target = Sigma[own[a]], block[a * size : (a + 1) * size]
        for b in range(size):
            target[b] = source[np.uint64(own[b])]  # unsigned, which spares the test for a negative index
        total = s[own[a]]
        for b in range(size):
            total -= target[b] * beta[b]
        residual[a] = total


@kernel(vectorize=True)
def _combine(Sigma: Floats, own: Ints, beta: Floats, size: int, column: Floats) -> None:
    """column = Σβ, four rows at a time to save loads and stores."""
    for k in range(len(column)):
        column[k] = 0.0
    for a in range(0, size - 3, 4):
        r0, r1, r2, r3 = Sigma[own[a]], Sigma[own[a + 1]], Sigma[own[a + 2]], Sigma[own[a + 3]]
        b0, b1, b2, b3 = beta[a], beta[a + 1], beta[a + 2], beta[a + 3]
        for k in range(len(column)):
            column[k] += b0 * r0[k] + b1 * r1[k] + b2 * r2[k] + b3 * r3[k]
    for a in range(size - size % 4, size):
        r0, b0 = Sigma[own[a]], beta[a]
        for k in range(len(column)):
            column[k] += b0 * r0[k]


@kernel(vectorize=True)
def _admit(
    column: Floats, s: Floats, limit: Floats, own: Ints, beta: Floats, size: int, slack: float, excess: Floats
) -> int:
    """Append the variables that most exceed their bound, at most doubling the members, and return the new count."""
    for k in range(len(column)):
        excess[k] = abs(column[k] - s[k]) - limit[k]
    for a in range(size):
        excess[own[a]] = 0.0
    while True:
        found, total = 0, 0.0
        for k in range(len(column)):
            found += excess[k] > slack
            total += excess[k] if excess[k] > slack else 0.0
        if found <= max(size, _FIRST_MEMBERS):
            break
        mean = total / found * (1 - 1e-9)
        if not mean > slack:  # ties
            break
        slack = mean
    if found:
        for k in range(len(column)):
            if excess[k] > slack:
                own[size], beta[size] = k, 0.0
                size += 1
    return size
