"""Moments plus a matrix of low rank, such as the covariance that is left given some hidden factors."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Added, Moments
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.runtime.compiled import kernel


class ShiftedMoments(Moments):
    """``base + left @ right.T``, which must be symmetric and semidefinite, with `lost` fewer rows."""

    def __init__(self, base: Moments, left: Floats, right: Floats, lost: int = 0) -> None:
        self.base, self.left, self.right = base, np.ascontiguousarray(left), np.ascontiguousarray(right)
        self.lost, self.n, self.dof = lost, base.n - lost, base.dof - lost
        self.variances = base.variances + np.einsum("ij,ij->i", left, right)

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        return self.base.entries(rows, columns) + np.einsum("...j,...j->...", self.left[rows], self.right[columns])

    def panels(self, indptr: Ints, members: Ints, heights: Ints) -> Floats:
        out = self.base.panels(indptr, members, heights)
        _add_products(indptr, members, heights, self.left, self.right, out)
        return out

    def strongest(
        self, targets: Ints, residuals: sparse.csr_array, weights: Floats, count: int, added: Added = None
    ) -> Ints:
        assert added is None
        return self.base.strongest(targets, residuals, weights, count, (residuals @ self.left, self.right))

    def block(self, members: Ints) -> Floats:
        out = self.base.block(members)
        out += self.left[members] @ self.right[members].T
        return out

    def multiplier(self, members: Ints) -> Callable[[Floats], Floats]:
        multiply, left, right = self.base.multiplier(members), self.left[members], self.right[members]
        return lambda x: multiply(x) + left @ (right.T @ x)

    def root(self, members: Ints) -> Floats:
        return MatrixMoments(self.block(members), self.n, self.base.dof + 1).root(np.arange(len(members)))

    def subset(self, members: Ints) -> "ShiftedMoments":
        return ShiftedMoments(self.base.subset(members), self.left[members], self.right[members], self.lost)

    def scaled(self, scale: Floats) -> "ShiftedMoments":
        return ShiftedMoments(
            self.base.scaled(scale), self.left * scale[:, None], self.right * scale[:, None], self.lost
        )


def projection(multiply: Callable[[Floats], Floats], u: Floats, dual: Floats) -> tuple[Floats, Floats]:
    """The two sides of the shift that moves rows along u until their product with `dual` is constant. dual·u = 1."""
    w = multiply(dual)
    return np.column_stack((u, w)), np.column_stack((dual @ w * u - w, -u))


@kernel(steps=lambda indptr, members, heights, left, right, out: len(out) * left.shape[1], vectorize=True)
def _add_products(indptr: Ints, members: Ints, heights: Ints, left: Floats, right: Floats, out: Floats) -> None:
    at = 0
    for group in range(len(heights)):
        for a in range(indptr[group], indptr[group] + heights[group]):
            for b in range(indptr[group], indptr[group + 1]):
                total = 0.0
                for k in range(left.shape[1]):
                    total += left[members[a], k] * right[members[b], k]
                out[at] += total
                at += 1
