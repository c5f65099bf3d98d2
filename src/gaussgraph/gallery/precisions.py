"""Families of sparse precision matrices with unit diagonal.

Except in `classic_lattice`, weights are uniform on ±[0.5, 1], divided by √(d_i d_j) with d the absolute row sums,
and then scaled to give the least eigenvalue 0.1 (0.002 in `stiff`).
"""

from collections.abc import Callable
from math import isqrt

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Seed
from gaussgraph.errors import InputError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.randomness import generator


def classic_lattice(p: int) -> sparse.csr_array:
    """The square lattice on p vertices with diagonal 1 and neighbors 0.2."""
    pattern = _grid(p)
    return pattern.matrix(np.where(pattern.multiplicity == 1, 1.0, 0.2))


def lattice(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """The square lattice on p vertices."""
    return _weighted(_grid(p), generator(rng))


def stiff(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """The square lattice with negative weights, nearly singular: its correlations reach far."""
    return _weighted(_grid(p), generator(rng), signs=(-1,), least_eigenvalue=0.002)


def random(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """2p edges chosen uniformly."""
    rng = generator(rng)
    pairs = p * (p - 1) // 2
    ranks = rng.choice(pairs, min(2 * p, pairs), replace=False)
    high = ((1 + np.sqrt(1 + 8.0 * ranks)) / 2).astype(np.int64)
    return _weighted(Pattern.from_pairs(p, np.column_stack((ranks - high * (high - 1) // 2, high))), rng)


def hubs(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """Preferential attachment: each new vertex joins two old ones, chosen in proportion to their degree."""
    rng = generator(rng)
    ends = [0, 1] if p > 1 else []
    for vertex in range(2, p):
        first = second = ends[rng.integers(len(ends))]
        while second == first:
            second = ends[rng.integers(len(ends))]
        ends += [first, vertex, second, vertex]
    return _weighted(Pattern.from_pairs(p, ends), rng)


def clusters(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """Separate blocks of 20 vertices, with edge probability 0.25 inside each."""
    rng = generator(rng)
    pairs = (np.arange(0, p, 20)[:, None, None] + Pattern.complete(20).edges).reshape(-1, 2)
    return _weighted(Pattern.from_pairs(p, pairs[(pairs[:, 1] < p) & (rng.random(len(pairs)) < 0.25)]), rng)


def band(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """Each vertex joined to the next three."""
    pairs = np.concatenate([np.column_stack((np.arange(p - lag), np.arange(lag, p))) for lag in (1, 2, 3)])
    return _weighted(Pattern.from_pairs(p, pairs), generator(rng))


def star(p: int, *, rng: Seed = None) -> sparse.csr_array:
    """Vertex 0 joined to all others."""
    leaves = np.arange(1, p)
    return _weighted(Pattern.from_pairs(p, np.column_stack((0 * leaves, leaves))), generator(rng))


FAMILIES: dict[str, Callable[..., sparse.csr_array]] = {
    family.__name__: family for family in (lattice, stiff, random, hubs, clusters, band)
}
"""The six benchmark families by name. Each takes p and ``rng=``."""


def lattice_side(p: int) -> int:
    if p < 1 or isqrt(p) ** 2 != p:
        raise InputError(f"A square lattice needs a square number of vertices, not {p}.")
    return isqrt(p)


def _grid(p: int) -> Pattern:
    cells = np.arange(p).reshape(lattice_side(p), -1)
    across, down = np.stack((cells[:, :-1], cells[:, 1:]), -1), np.stack((cells[:-1], cells[1:]), -1)
    return Pattern.from_pairs(p, np.concatenate((across.reshape(-1, 2), down.reshape(-1, 2))))


def _weighted(
    pattern: Pattern, rng: np.random.Generator, signs: tuple[int, ...] = (-1, 1), least_eigenvalue: float = 0.1
) -> sparse.csr_array:
    from scipy.sparse.linalg import eigsh

    p, m = pattern.p, len(pattern.edges)
    weights = rng.uniform(0.5, 1, m) * rng.choice(signs, m)
    if m:
        sums = np.bincount(pattern.edges.ravel(), np.repeat(np.abs(weights), 2), p)
        weights /= np.sqrt(sums[pattern.edges].prod(axis=1))
        off_diagonal = pattern.matrix(np.concatenate((np.zeros(p), weights)))
        lowest = eigsh(off_diagonal, 1, which="SA", v0=rng.uniform(0.5, 1, p), tol=1e-6, return_eigenvectors=False)[0]
        weights *= (least_eigenvalue - 1) / lowest
    return pattern.matrix(np.concatenate((np.ones(p), weights)))
