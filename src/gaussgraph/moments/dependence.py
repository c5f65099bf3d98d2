"""Finding variables that are linear functions of one another."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from gaussgraph.arrays import Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg import dense
from gaussgraph.moments.base import Moments

COLLINEAR = 1e-13
"""A variable is a linear function of others if they leave no more than this share of its variance."""

_CLEARLY_INDEPENDENT = 1e-6


def linear_dependence(moments: Moments, members: Ints, tolerance: float = 10 * COLLINEAR) -> Ints:
    """Some of `members` that satisfy a linear equation, none of them spare; empty if there are none."""
    block = moments.standardized().block(members)
    if dense.factor(block, _CLEARLY_INDEPENDENT, clean=False) is not None:
        return members[:0]
    factor, pivots, rank, _ = lapack.dpstrf(block, lower=1, tol=tolerance)
    if rank == len(members):
        return members[:0]
    order = pivots[: rank + 1] - 1
    coefficients = np.append(solve_triangular(factor[:rank, :rank], factor[rank, :rank], lower=True, trans="T"), -1)
    if np.linalg.eigvalsh(block)[0] < -1e-6:
        raise InputError(
            "The covariance matrix is not positive semidefinite on {variables}. If you have the rows, pass them.",
            np.sort(members),
        )
    return np.sort(members[order[np.abs(coefficients) > 1e-5 * np.abs(coefficients).max()]])


def dependence_error(dependent: Ints, moments: Moments) -> InputError:
    """The refusal of variables that `linear_dependence` found. A total score among them is named first."""
    if len(dependent) > 2:
        equation = np.linalg.eigh(moments.standardized().block(dependent))[1][:, 0] / moments.deviations[dependent]
        for sign in (-1, 1):
            total, parts = sign * equation > 0, equation[sign * equation < 0]
            if total.sum() == 1 and np.allclose(parts, parts[0], rtol=1e-3):
                return InputError(
                    "The first of the columns {variables} is the sum or mean of the others, like a total score, "
                    "which makes the covariance singular. Leave it out.",
                    np.concatenate((dependent[total], dependent[~total])),
                )
    rest = "other" if len(dependent) == 2 else "others"
    return InputError(
        f"One of the columns {{variables}} is a linear function of the {rest}, which makes the covariance singular. "
        "Leave one out.",
        dependent,
    )
