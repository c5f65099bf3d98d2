"""The lasso on a small dense block: minimize ½ βᵀGβ - sᵀβ + Σ ρ_k |β_k|."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.linalg.blocks import invert_factor, solve_factored
from gaussgraph.runtime.compiled import kernel

_MOST_ROUNDS = 30
_LEAST_PIVOT = 1e-13  # turns a singular block into a long step along its null space


@kernel(vectorize=True)
def small_lasso(G: Floats, size: int, residual: Floats, rho: Floats, beta: Floats, tolerance: float) -> None:
    """Improve `beta` in place until no coordinate would move its own residual by more than `tolerance`.

    G is raveled with rows of length `size`, and `residual` is kept equal to s - Gβ. Coordinate descent crawls on an
    ill-conditioned block, so whenever it has cost as much as a factorization, an exact step is taken.
    """
    for _ in range(_MOST_ROUNDS):
        for _ in range(12 + size // 2):
            largest = 0.0
            for a in range(size):
                row = G[a * size : (a + 1) * size]
                target = residual[a] + row[a] * beta[a]
                new = (max(target - rho[a], 0.0) + min(target + rho[a], 0.0)) * (1.0 / row[a])
                step = new - beta[a]
                if step != 0.0:
                    beta[a] = new
                    largest = max(largest, abs(step * row[a]))
                    for b in range(size):
                        residual[b] -= step * row[b]
            if not largest > tolerance:
                return
        for _ in range(size):
            if not _exact_step(G, size, residual, rho, beta):
                break


@kernel(vectorize=True)
def _exact_step(G: Floats, size: int, residual: Floats, rho: Floats, beta: Floats) -> bool:
    """Move toward the minimum for the present signs. Returns whether a coefficient reached zero on the way."""
    free = np.empty(size, np.int64)
    m = 0
    for a in range(size):
        if beta[a] != 0.0:
            free[m] = a
            m += 1
    root, gradient, direction = np.empty((m, m)), np.empty(m), np.empty(m)
    for a in range(m):
        k = free[a]
        gradient[a] = residual[k] - (rho[k] if beta[k] > 0 else -rho[k])
        for b in range(a + 1):
            root[a, b] = G[k * size + free[b]]
    invert_factor(root, m, _LEAST_PIVOT)
    solve_factored(root, m, gradient, direction)
    length, blocking = 1.0, -1
    for a in range(m - 1, -1, -1):
        k, move = free[a], direction[a]
        if rho[k] > 0 and beta[k] * (beta[k] + length * move) < 0:
            length, blocking = -beta[k] / move, a
    for a in range(m):
        k = free[a]
        step = -beta[k] if a == blocking else length * direction[a]
        beta[k] += step
        row = G[k * size : (k + 1) * size]
        for b in range(size):
            residual[b] -= step * row[b]
    return blocking >= 0
