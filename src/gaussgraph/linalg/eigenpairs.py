"""The leading eigenpairs of WK, for a semidefinite W and a definite K that are known only by their products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats

_DEPENDENT = 1e-12


class Eigenpairs(NamedTuple):
    """WKZ = Z diag(`values`) for the `vectors` Z, largest first, with ZᵀKZ = I.

    `images` is WKZ as computed, and `errors` are relative, for each pair.
    """

    values: Floats
    vectors: Floats
    images: Floats
    errors: Floats


def leading_pairs(
    W: Callable[[Floats], Floats],
    K: Callable[[Floats], Floats],
    start: Floats,
    wanted: int,
    tolerance: float,
    most: int,
) -> Eigenpairs:
    """Improve the span of `start` until the `wanted` pairs are within `tolerance`, or `most` times.

    Each step is Rayleigh and Ritz's on the vectors and their residuals, and takes one product with W.
    """
    vectors = images = np.empty((len(start), 0))
    fresh = start
    for _ in range(most + 1):
        basis, images = np.hstack((vectors, fresh)), np.hstack((images, W(K(fresh))))
        duals = K(basis)
        gram = duals.T @ basis
        scale = np.maximum(gram.diagonal(), 1e-300) ** -0.5
        sizes, axes = np.linalg.eigh(gram * np.outer(scale, scale))
        axes = scale[:, None] * axes[:, (real := sizes > _DEPENDENT * sizes[-1])] / np.sqrt(sizes[real])
        values, turns = np.linalg.eigh(axes.T @ (duals.T @ images) @ axes)
        values, combinations = values[::-1][: start.shape[1]], axes @ turns[:, ::-1][:, : start.shape[1]]
        vectors, images = basis @ combinations, images @ combinations
        fresh = images - vectors * values
        errors = np.sqrt(np.abs(np.einsum("ij,ij->j", fresh, K(fresh)))) / np.maximum(values, 1e-8 * values[0] + 1e-300)
        if errors[:wanted].max(initial=0) <= tolerance:
            break
        fresh = fresh[:, errors > tolerance / 10]
    return Eigenpairs(values, vectors, images, errors)
