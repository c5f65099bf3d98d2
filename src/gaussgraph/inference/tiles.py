"""Variances of the MLE on a large spatial graph, a tile of vertices at a time.

Treating distant parameters as known leaves a small block of the information H, and can only lower a variance. With the
parameters in order of distance, the Cholesky factor shows what each ring around the tile gives back. Those gains fade
much faster than correlations do, since on a decomposable graph they end with the cliques.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.fitted_covariance import covariance_at
from gaussgraph.estimators.likelihood.information import between_pairs
from gaussgraph.inference.inverse_information import FLOPS_PER_CALL, MOST_PARAMETERS, dense_factor
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import block_places
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.threads import map_threads

_TILE = 40
_RINGS = (4, 6, 9, 14)
_LONG_WORK, _PILOTS = 1e11, 6
_LAST_GAIN = 2e-5
"""The share of a variance that the outermost ring may give. `test_tiles.py` bounds what the rest then give."""


class _Tile(NamedTuple):
    """Its vertices and those around it, in order of `distances`. The last `rim` of them may have neighbors outside."""

    vertices: Ints
    distances: Ints
    rim: int


def tiled_variances(pattern: Pattern, entries: Floats, budget: float) -> Floats | None:
    """Two rows, with a column for each entry: its element of H⁻¹'s diagonal, and that of its partial correlation.

    None if that would take more arithmetic than `budget`, as it does where a few steps reach most of the graph.
    """
    numbers, result = pattern.matrix(np.arange(1.0, pattern.size + 1)), np.zeros((2, pattern.size))
    labels = _halved(pattern)
    cores = sparse.csr_array((np.ones(pattern.p), (labels, np.arange(pattern.p))))

    def settle(tiles: list[_Tile]) -> Bools:
        rims = [tile.vertices[len(tile.vertices) - tile.rim :] for tile in tiles]
        sizes, members = np.array([tile.rim for tile in tiles]), np.concatenate(rims)
        rows, columns = block_places(np.append(0, np.cumsum(sizes)))
        blocks = np.split(covariance_at(pattern, entries, members[rows], members[columns]), np.cumsum(sizes**2)[:-1])
        jobs = zip(tiles, blocks, strict=True)
        with serial_blas():
            return np.array(map_threads(lambda job: _solve(*job, numbers, entries, result), jobs, "Standard errors"))

    for rings in _RINGS:
        if (planned := _surrounded(pattern, cores, rings, budget)) is None:
            return None
        tiles, work = planned
        # Before long work, a few tiles show whether these rings are enough.
        if work > _LONG_WORK and settle(tiles[:: max(1, len(tiles) // _PILOTS)]).mean() < 0.8:
            continue
        if (settled := settle(tiles)).all():
            return result
        cores, budget = cores[np.flatnonzero(~settled)], budget - work
    return None


def _halved(pattern: Pattern) -> Ints:
    """Each vertex's tile. Every part is cut across the line between two of its far vertices, until all are small."""
    from scipy.sparse.csgraph import dijkstra

    p, labels = pattern.p, np.zeros(pattern.p, np.int64)
    while (sizes := np.bincount(labels)).max() > _TILE:
        i, j = pattern.edges[labels[pattern.edges[:, 0]] == labels[pattern.edges[:, 1]]].T.astype(np.int32)
        within, ends = sparse.csr_array((np.ones(len(i)), (i, j)), (p, p)), np.cumsum(sizes)
        walks = [np.zeros(p)]
        for _ in range(3):
            farthest = np.lexsort((np.where(walks[-1] < np.inf, walks[-1], -1), labels))[ends - 1]
            walks.append(dijkstra(within, directed=False, indices=farthest, min_only=True))
        order = np.lexsort((np.minimum(walks[-1], 2 * p) - np.minimum(walks[-2], p), labels))
        places = np.arange(p) - np.repeat(ends - sizes, sizes)
        labels[order] = 2 * labels[order] + (2 * places >= np.repeat(sizes, sizes))
    return labels


def _surrounded(
    pattern: Pattern, cores: sparse.csr_array, rings: int, budget: float
) -> tuple[list[_Tile], float] | None:
    """The tiles with their rings, and their arithmetic, if that is within the budget."""
    step = pattern.matrix(np.ones(pattern.size))
    reach = nearness = cores
    for _ in range(rings):
        reach = (reach @ step).sign()
        parameters = reach @ (1 + pattern.degrees / 2)
        work = float((parameters**3 + 300 * parameters**2 + FLOPS_PER_CALL).sum())
        if work > budget or parameters.max() > MOST_PARAMETERS:
            return None
        nearness = nearness + reach
    tiles = []
    for start, stop in zip(nearness.indptr[:-1], nearness.indptr[1:], strict=True):
        order = start + np.argsort(-nearness.data[start:stop], kind="stable")
        distances = rings + 1 - nearness.data[order].astype(np.int64)
        tiles.append(_Tile(nearness.indices[order].astype(np.int64), distances, int((distances == rings).sum())))
    return tiles, work


def _solve(tile: _Tile, rim: Floats, numbers: sparse.csr_array, entries: Floats, result: Floats) -> bool:
    """Write the variances of the entries that the tile's own vertices lead. False if it needs more rings."""
    places = numbers[tile.vertices][:, tile.vertices].toarray().astype(np.int64) - 1
    K, (j, i) = np.where(places >= 0, entries[places], 0), np.nonzero(np.tril(places >= 0))  # in order of the far end
    lower = dense_factor(between_pairs(_covariance(K, rim.reshape(tile.rim, tile.rim)), (i, j)))
    owned = np.flatnonzero(tile.distances[np.where(tile.vertices[i] < tile.vertices[j], i, j)] == 0)
    inside, diagonal = np.searchsorted(j, len(K) - tile.rim), np.flatnonzero(i == j)[: j[owned[-1]] + 1]
    whitened = lapack.dtrtrs(lower, np.eye(len(lower), diagonal[-1] + 1, order="F"), lower=1, overwrite_b=1)[0].T
    i, j, own = i[owned], j[owned], whitened[owned]
    # The gradient of K_ij / √(K_ii K_jj), which is zero on the diagonal.
    terms = np.column_stack((np.ones(len(i)), -K[i, j] / K[i, i] / 2, -K[i, j] / K[j, j] / 2))
    terms *= ((i != j) / np.sqrt(K[i, i] * K[j, j]))[:, None]
    ends = np.column_stack((owned, diagonal[i], diagonal[j]))
    gradients = sparse.csr_array((terms.ravel(), ends.ravel(), 3 * np.arange(len(i) + 1)), (len(i), len(whitened)))
    is_settled = True
    for row, part in zip(result, (own, gradients @ whitened), strict=True):
        near, gains = (np.einsum("uk,uk->u", half, half) for half in (part[:, :inside], part[:, inside:]))
        row[places[i, j]] = near + gains
        is_settled &= bool((gains <= _LAST_GAIN * near).all())
    return is_settled


def _covariance(K: Floats, rim: Floats) -> Floats:
    """Σ among a tile's vertices, from K there and Σ on the rim, which screens the rest off from the outside."""
    inner = len(K) - len(rim)
    conditional = dense.inverse(dense.factor_definite(K[:inner, :inner]))
    slopes = np.vstack((-conditional @ K[:inner, inner:], np.eye(len(rim))))
    covariance = slopes @ rim @ slopes.T
    covariance[:inner, :inner] += conditional
    return covariance
