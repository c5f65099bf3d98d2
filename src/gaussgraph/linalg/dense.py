"""LAPACK's Cholesky factor L of a whole matrix A = L Lᵀ, which must be finite.

A is *singular* if some pivot L_aa² is no more than `floor` times A_aa: the earlier variables leave no more than that
share of the variance of a. So units do not matter, and a floor of zero asks only that A be positive definite.
`blocks.invert_factor` has the same rule, for small blocks inside kernels.
"""

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats
from gaussgraph.linalg.blocks import SINGULAR

_STRIP = 256


def factor(matrix: Floats, floor: float = SINGULAR, *, overwrite: bool = False, clean: bool = True) -> Floats | None:
    """L, or None if the matrix is singular. Only its upper triangle is read.

    With `overwrite` the matrix may be destroyed. Without `clean`, what lies above the diagonal of L is not zeroed.

    >>> factor(np.array([[4.0, 2.0], [2.0, 2.0]])).tolist(), factor(np.ones((2, 2)))
    ([[2.0, 0.0], [1.0, 1.0]], None)
    """
    lower, dependent = partial_factor(matrix, floor, overwrite=overwrite, clean=clean)
    return lower if dependent is None else None


def factor_definite(matrix: Floats) -> Floats:
    """L, for a matrix that is known to be positive definite. Raises `LinAlgError` if it is not."""
    if (lower := factor(matrix, 0.0)) is None:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return lower


def partial_factor(
    matrix: Floats, floor: float = SINGULAR, *, overwrite: bool = False, clean: bool = True
) -> tuple[Floats, int | None]:
    """As `factor`, with the first place that depends on the earlier ones, or None. L is right up to that place."""
    diagonal = matrix.diagonal().copy() if floor else None
    # The transpose is in LAPACK's order, so it need not be rearranged.
    lower, failed = lapack.dpotrf(matrix.T, lower=1, clean=clean, overwrite_a=overwrite)
    stop = failed - 1 if failed else None
    dependent = None if diagonal is None else first_dependent(lower, diagonal[:stop], floor)
    return lower, stop if dependent is None else dependent


def first_dependent(lower: Floats, diagonal: Floats, floor: float = SINGULAR) -> int | None:
    """The first pivot of L that makes A singular, among the leading places whose `diagonal` in A is given."""
    clear = lower.diagonal()[: len(diagonal)] ** 2 > floor * diagonal
    return None if clear.all() else int(clear.argmin())


def log_determinant(lower: Floats) -> float:
    """log det A."""
    return 2 * float(np.log(lower.diagonal()).sum())


def solve(lower: Floats, right: Floats, *, overwrite: bool = False) -> Floats:
    """A⁻¹ times a vector or a matrix."""
    return lapack.dpotrs(lower, right, lower=1, overwrite_b=overwrite)[0]


def inverse_triangle(lower: Floats, *, overwrite: bool = False) -> Floats:
    """The lower triangle of A⁻¹, below whatever lies above the diagonal of L."""
    return lapack.dpotri(lower, lower=1, overwrite_c=overwrite)[0]


def inverse(lower: Floats) -> Floats:
    """All of A⁻¹, from a clean L."""
    whole = inverse_triangle(lower).T
    for start in range(0, len(whole), _STRIP):
        whole[start:, start : start + _STRIP] += np.triu(whole[start : start + _STRIP, start:], 1).T
    return whole
