"""The entries of K G K on the pattern that K and G share."""

import numpy as np
from scipy.linalg import blas

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.elimination import inverse_permutation, per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel


def sandwich(pattern: Pattern, outer: Floats, inner: Floats) -> Floats:
    """The entries of K G K, from those of K and G.

    Each edge costs the smaller degree of its ends, so a hub costs no more than its edges.

    >>> sandwich(Pattern.complete(2), np.array([2.0, 1.0, 1.0]), np.array([1.0, 0.0, 0.0]))
    array([4., 1., 2.])
    """
    if pattern.p <= 64 or _dense_nanoseconds(pattern) <= sandwich_nanoseconds(pattern):
        K = pattern.dense(outer).T
        return blas.dgemm(1.0, K, blas.dgemm(1.0, pattern.dense(inner).T, K))[pattern.rows, pattern.columns]
    return _gradient(*pattern.neighbors, _ranks(pattern), outer, inner) / (2 * pattern.multiplicity)


@per_pattern
def sandwich_nanoseconds(pattern: Pattern) -> float:
    """A rough time for `sandwich`."""
    ends = pattern.degrees[pattern.edges]
    return min(_dense_nanoseconds(pattern), 30.0 * pattern.size + 3.0 * float(np.minimum(*ends.T).sum()))


def _dense_nanoseconds(pattern: Pattern) -> float:
    return 0.1 * pattern.p**3 + 10.0 * pattern.size


@per_pattern
def _ranks(pattern: Pattern) -> Ints:
    return inverse_permutation(np.argsort(pattern.degrees, kind="stable"))


@kernel(steps=lambda indptr, *_: 5 * (np.diff(indptr) ** 2).sum())
def _gradient(indptr: Ints, indices: Ints, slots: Ints, rank: Ints, K: Floats, G: Floats) -> Floats:
    """The gradient of tr(KGKG) in the entries of G.

    Let vertex v border the matrices K' and G' on the vertices of lower rank with columns k and g and corners κ and γ.
    With x = K'g and y = G'k, it adds 2 x·y + (k·g)² + 2 (y + κg)·(x + γk) + (k·g + κγ)² to the trace.
    """
    p = len(rank)
    out, x, y, marks = np.zeros(len(K)), np.zeros(p), np.zeros(p), np.zeros(p, np.int64)
    for v in range(p):
        top, product, mark = rank[v], 0.0, v + 1
        for a in range(indptr[v], indptr[v + 1]):
            j, k, g = indices[a], K[slots[a]], G[slots[a]]
            if rank[j] > top:
                continue
            product += k * g
            if marks[j] != mark:
                marks[j], x[j], y[j] = mark, 0.0, 0.0
            x[j] += K[j] * g + G[v] * k / 2  # the halves complete both products of the formula at once
            y[j] += G[j] * k + K[v] * g / 2
            for b in range(indptr[j], indptr[j + 1]):
                i = indices[b]
                if rank[i] < top:
                    if marks[i] != mark:
                        marks[i], x[i], y[i] = mark, 0.0, 0.0
                    x[i] += K[slots[b]] * g
                    y[i] += G[slots[b]] * k
        out[v] += 2 * K[v] * (product + K[v] * G[v])
        for a in range(indptr[v], indptr[v + 1]):
            j, k, g = indices[a], K[slots[a]], G[slots[a]]
            if rank[j] > top:
                continue
            total = 4 * K[j] * y[j] + 2 * K[v] * x[j] + (4 * product + 3 * K[v] * G[v]) * k
            out[v] += (2 * y[j] + K[v] * g) * k
            out[j] += 4 * x[j] * k
            for b in range(indptr[j], indptr[j + 1]):
                i = indices[b]
                if rank[i] < top:
                    total += 4 * K[slots[b]] * y[i]
                    out[slots[b]] += 4 * x[i] * k
            out[slots[a]] += total
    return out
