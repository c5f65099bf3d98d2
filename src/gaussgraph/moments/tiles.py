"""Screening without W: the residuals of some variables times all variables, a tile at a time."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.linalg import get_blas_funcs

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Added
from gaussgraph.moments.leaders import Leaders, offer, offer_row
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.threads import map_ranges

TILE_HEIGHT = 2048
_TILE_WIDTH = 4096


def screen_slabs(
    slabs: Callable[[], Iterable[Floats]],
    n: int,
    mean: Floats,
    memory: int,
    targets: Ints,
    residuals: sparse.csr_array,
    weights: Floats,
    count: int,
    dtype: DTypeLike,
    added: Added = None,
) -> Ints:
    """`Moments.strongest` for data held in slabs."""
    p, size = len(mean), np.dtype(dtype).itemsize
    height = int(np.clip(memory / 4 / (size * p), 1, min(TILE_HEIGHT, len(targets))))
    width = int(np.clip(memory / 16 / (size * n), 64, _TILE_WIDTH))
    symmetric = _is_marginal(targets, residuals, weights)
    best = Leaders.empty(len(targets), count)
    storage = np.empty(height * p, dtype)
    kept = None  # the weighted variables, if there is room to make them once
    tops = range(0, len(targets), height)
    with task("Screening", sum(p - top * symmetric for top in tops)) as advance:
        for top in tops:
            batch = slice(top, min(top + height, len(targets)))
            tall, first = batch.stop - top, top * symmetric
            tiles = {
                left: storage[left * tall : min(left + width, p) * tall].reshape(tall, -1)
                for left in range(first, p, width)
            }
            for k, slab in enumerate(slabs()):
                combined = _combined(slab, mean, residuals[batch], dtype)
                if kept is None and slab.shape[1] == n and size * slab.size <= memory / 4:
                    kept = _weighted(slab, mean, weights, dtype)
                for left, tile in tiles.items():
                    part = slice(left, left + width)
                    right = _weighted(slab[part], mean[part], weights[part], dtype) if kept is None else kept[part]
                    _multiply(combined, right, tile, add=k > 0)
                    advance(tile.shape[1] * slab.shape[1] / n)
            for left, tile in tiles.items():
                if added:
                    part = slice(left, left + width)
                    _multiply(
                        added[0][batch].astype(dtype), (added[1][part] * weights[part, None]).astype(dtype), tile, True
                    )
                _offer_across(tile, left, targets[batch], Leaders(best.strengths[batch], best.variables[batch]))
                if symmetric:
                    _offer_columns(tile, left, batch, best)
    return best.variables


def screen_slab(slab: Floats, mean: Floats, memory: int, *arguments: Any) -> Ints:
    """`screen_slabs` for a single slab."""
    return screen_slabs(lambda: [slab], slab.shape[1], mean, memory, *arguments)


def _is_marginal(targets: Ints, residuals: sparse.csr_array, weights: Floats) -> bool:
    """Whether the products are the symmetric matrix of correlations, so that half of them suffice."""
    return (
        residuals.nnz == len(targets) == len(weights)
        and np.array_equal(targets, np.arange(len(weights)))
        and np.array_equal(residuals.indices, targets)
        and np.allclose(residuals.data, weights, rtol=1e-9, atol=0)
    )


def _combined(slab: Floats, mean: Floats, residuals: sparse.csr_array, dtype: DTypeLike) -> Floats:
    """The rows of `residuals` applied to the centered slab, in double precision, and then rounded."""
    out = np.empty((residuals.shape[0], slab.shape[1]), dtype)
    terms = (residuals.indptr.astype(np.int64), residuals.indices.astype(np.int64), residuals.data)
    map_ranges(lambda start, stop: _combine(slab, mean, *terms, out, start, stop), len(out), 2 * out.size)
    return out


def _weighted(slab: Floats, mean: Floats, weights: Floats, dtype: DTypeLike) -> Floats:
    """The centered slab with each variable multiplied by its weight."""
    numbers = np.arange(len(slab) + 1)
    return _combined(slab, mean, sparse.csr_array((weights, numbers[:-1], numbers)), dtype)


def _multiply(left: Floats, right: Floats, out: Floats, add: bool = False) -> None:
    """``out = left @ right.T``, or add that to `out`."""
    get_blas_funcs("gemm", dtype=out.dtype)(1.0, right.T, left.T, float(add), out.T, trans_a=True, overwrite_c=True)


def _offer_across(tile: Floats, first: int, targets: Ints, best: Leaders) -> None:
    """Offer each row of a tile, whose columns are the variables from `first` on, to its target."""
    map_ranges(lambda start, stop: _offer_rows(tile, first, targets, *best, start, stop), len(tile), tile.size)


def _offer_columns(tile: Floats, first: int, batch: slice, best: Leaders) -> None:
    """Offer the batch's variables to the later ones, which will not see them in their own rows."""
    skip = min(max(batch.stop - first, 0), tile.shape[1])
    arguments = (tile, first, batch.start, *best)
    map_ranges(lambda start, stop: _offer_down(*arguments, skip + start, skip + stop), tile.shape[1] - skip, tile.size)


@kernel(steps=lambda slab, mean, indptr, terms, *_: len(terms) * slab.shape[1])
def _combine(
    slab: Floats, mean: Floats, indptr: Ints, terms: Ints, coefficients: Floats, out: Floats, start: int, stop: int
) -> None:
    total = np.zeros(slab.shape[1])
    for k in range(start, stop):
        for term in range(indptr[k], indptr[k + 1]):
            values, center, coefficient = slab[terms[term]], mean[terms[term]], coefficients[term]
            for j in range(len(total)):
                total[j] += coefficient * (values[j] - center)
        row = out[k]
        for j in range(len(total)):
            row[j] = total[j]
            total[j] = 0.0


@kernel
def _offer_rows(
    tile: Floats, first: int, targets: Ints, strengths: Floats, variables: Ints, start: int, stop: int
) -> None:
    ones = np.ones(tile.shape[1], tile.dtype)
    for k in range(start, stop):
        offer_row(tile[k], ones, first, targets[k], strengths[k], variables[k])


@kernel
def _offer_down(tile: Floats, first: int, top: int, strengths: Floats, variables: Ints, start: int, stop: int) -> None:
    bars = np.empty(stop - start)
    for j in range(len(bars)):
        bars[j] = strengths[first + start + j, -1]
    for k in range(len(tile)):
        row = tile[k, start:stop]
        contenders = 0
        for j in range(len(bars)):
            contenders += abs(row[j]) > bars[j]
        if contenders:
            for j in range(len(bars)):
                if abs(row[j]) > bars[j]:
                    target = first + start + j
                    offer(abs(row[j]), top + k, strengths[target], variables[target])
                    bars[j] = strengths[target, -1]
