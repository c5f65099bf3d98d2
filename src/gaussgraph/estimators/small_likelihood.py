"""The MLE on a graph of a few dozen variables, with or without missing values, as one kernel on dense matrices.

It is for jobs that repeat the fit thousands of times. It explains no failure: the general estimators do that.
"""

import numpy as np

from gaussgraph.arrays import Bools, Floats
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.moments.incomplete import _complete
from gaussgraph.runtime.compiled import kernel, never_small

_SINGULAR = 1e-8
_MOST_STEPS = 200
_MOST_SWEEPS = 300
_ROUGH = 1e-2


@kernel(steps=never_small)
def small_likelihood(
    whole: Floats, partial: Floats, missing: Bools, n: int, graph: Bools, tolerance: float, S: Floats, K: Floats
) -> bool:
    """Fill S with the expected covariance and K with its MLE, by the steps of `expectation_maximization`.

    The n rows are standardized on their observed values. `whole` is the scatter matrix of the complete ones, and
    `partial` holds the others, with zero where `missing`. Returns False if the fit is nearly singular or slow.
    """
    p = len(S)
    mean, old_mean, W = np.zeros(p), np.zeros(p), np.empty((p, p))
    K[:], last_change = 0.0, np.inf
    for i in range(p):
        K[i, i] = 1.0
    for step in range(_MOST_STEPS):
        old_K, old_mean = K.copy(), mean.copy()
        _expect(whole, partial, missing, n, K, mean, S)
        for i in range(p):
            for j in range(p):
                if graph[i, j] or i == j or not step:
                    W[i, j] = S[i, j]
        # An early step of EM is about to be revised, so it need not be exact.
        accuracy = max(tolerance / 10, _ROUGH * min(last_change, 1.0) ** 2 if len(partial) else 0.0)
        if not (invert_definite(S, K) if graph.sum() == p * (p - 1) else _maximize(graph, accuracy, W, K)):
            return False
        change = 0.0
        for i in range(p):
            change = max(change, abs(mean[i] - old_mean[i]) * np.sqrt(K[i, i]))
            for j in range(i + 1):
                change = max(change, abs(K[i, j] - old_K[i, j]) / np.sqrt(K[i, i] * K[j, j]))
        if not len(partial) or (step > 0 and change <= tolerance * (1 - min(change / last_change, 0.99))):
            return True
        last_change = max(change, 1e-300)
    return False


@kernel(steps=never_small, vectorize=True)
def _expect(whole: Floats, partial: Floats, missing: Bools, n: int, K: Floats, mean: Floats, S: Floats) -> None:
    """The expected covariance and mean under N(mean, K⁻¹)."""
    p, count = len(S), 0
    indptr, indices, data = np.zeros(p + 1, np.int64), np.empty(p * p, np.int64), np.empty(p * p)
    for i in range(p):
        for j in range(p):
            indices[count], data[count], S[i, j] = j, K[i, j], whole[i, j]
            count += K[i, j] != 0
        indptr[i + 1] = count
    filled, columns, sums = np.empty_like(partial), np.empty((p, len(partial))), np.zeros(p)
    for r in range(len(partial)):
        for j in range(p):
            filled[r, j] = 0.0 if missing[r, j] else partial[r, j] - mean[j]
    _complete(indptr, indices, data, missing, filled, S)
    for r in range(len(partial)):
        for j in range(p):
            columns[j, r] = filled[r, j] + mean[j]
            sums[j] += columns[j, r] - partial[r, j]  # the observed values sum to zero
    for i in range(p):
        mean[i] = sums[i] / n
        for j in range(i + 1):
            total = S[i, j]
            for r in range(len(partial)):
                total += columns[i, r] * columns[j, r]
            S[i, j] = S[j, i] = total / n - mean[i] * mean[j]


@kernel(steps=never_small)
def invert_definite(S: Floats, K: Floats) -> bool:
    """Fill K with S⁻¹. False if S is nearly singular."""
    inverse = S.copy()
    if invert_factor(inverse, len(S), _SINGULAR) >= 0:
        return False
    for i in range(len(S)):
        for j in range(i + 1):
            total = 0.0
            for a in range(i, len(S)):
                total += inverse[a, i] * inverse[a, j]
            K[i, j] = K[j, i] = total
    return True


@kernel(steps=never_small, vectorize=True)
def _maximize(graph: Bools, tolerance: float, W: Floats, K: Floats) -> bool:
    """Raise det W by changing its entries off the graph, a row at a time. Its inverse K then has zeros there."""
    p = len(W)
    members, block, row = np.empty(p, np.int64), np.empty((p, p)), np.empty(p)
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for i in range(p):
            d = 0
            for j in range(p):
                members[d] = j
                d += graph[i, j]
            members[d] = i
            for a in range(d + 1):
                for b in range(a + 1):
                    block[a, b] = W[members[a], members[b]]
            if invert_factor(block, d + 1, _SINGULAR) >= 0:
                return False
            row[:] = 0.0
            for a in range(d):
                slope, source = -block[d, a] / block[d, d], W[members[a]]
                for j in range(p):
                    row[j] += slope * source[j]
            for j in range(p):
                if j != i and not graph[i, j]:
                    change = max(change, abs(row[j] - W[i, j]) * block[d, d] ** 2)
                    W[i, j] = W[j, i] = row[j]
        if change <= tolerance and invert_definite(W, K):
            for i in range(p):
                for j in range(p):
                    K[i, j] *= graph[i, j] or i == j
            return True
    return False
