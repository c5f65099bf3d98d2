"""Zero-mean Gaussian rows with a given sparse precision matrix."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from gaussgraph.arrays import Floats, Seed
from gaussgraph.errors import InputError
from gaussgraph.gallery.precisions import lattice_side
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.randomness import generator

_VALUES_PER_CHUNK = 1 << 23


def sample(precision: ArrayLike | sparse.sparray, n: int, *, rng: Seed = None, dtype: DTypeLike = np.float64) -> Floats:
    """Draw n rows with this precision matrix, dense or sparse, through its sparse Cholesky factor.

    >>> from gaussgraph.gallery import band
    >>> sample(band(10, rng=0), 50, rng=1).shape
    (50, 10)
    """
    matrix = sparse.csr_array(precision, dtype=np.float64)
    if matrix.shape != matrix.shape[::-1] or not abs(matrix - matrix.T).max() <= 1e-8 * abs(matrix).max():
        raise InputError("A precision matrix must be square, finite and symmetric.")
    pattern = Pattern.from_matrix(matrix)
    factor = cholesky(pattern, pattern.entries(matrix))
    if factor is None:
        raise InputError("The precision matrix is not positive definite, so it defines no distribution.")
    return _in_chunks(factor.color, n, pattern.p, rng, dtype)


def sample_classic_lattice(p: int, n: int, *, rng: Seed = None, dtype: DTypeLike = np.float64) -> Floats:
    """Draw n rows from `classic_lattice` with the sine transform that diagonalizes it, in O(n p log p)."""
    from scipy.fft import dstn

    side = lattice_side(p)
    wave = 0.4 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))
    deviations = 1 / np.sqrt(1 + wave[:, None] + wave)

    def color(noise: Floats) -> Floats:
        return dstn(noise.reshape(-1, side, side) * deviations, 1, axes=(1, 2), norm="ortho", workers=-1).reshape(-1, p)

    return _in_chunks(color, n, p, rng, dtype)


def _in_chunks(color: Callable[[Floats], Floats], n: int, p: int, rng: Seed, dtype: DTypeLike) -> Floats:
    rng = generator(rng)
    rows = np.empty((n, p), dtype)
    step = max(1, _VALUES_PER_CHUNK // p)
    for start in range(0, n, step):
        rows[start : start + step] = color(rng.standard_normal((min(step, n - start), p)))
    return rows
