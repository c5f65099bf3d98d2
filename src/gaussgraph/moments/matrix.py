"""Moments read from a matrix in memory."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Moments, block_offsets
from gaussgraph.runtime.compiled import kernel

_ENTRIES_WORTH_COPYING = 1 << 22


class MatrixMoments(Moments):
    """``W[i, j] = scale[i] * matrix[index[i], index[j]] * scale[j]``; the matrix is never copied or changed."""

    def __init__(self, matrix: Floats, n: int, dof: int, scale: Floats | None = None, index: Ints | None = None):
        # One memory layout and one write flag mean one compiled version of each kernel.
        self.matrix = np.ascontiguousarray(matrix.T if matrix.flags.f_contiguous else matrix, dtype=np.float64).view()
        self.matrix.flags.writeable = False
        self.n, self.dof = n, dof
        self.index = np.arange(len(matrix)) if index is None else index
        self.scale = np.ones(len(self.index)) if scale is None else scale
        self.variances = self.matrix.diagonal()[self.index] * self.scale * self.scale

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        return self.matrix[self.index[rows], self.index[columns]] * self.scale[rows] * self.scale[columns]

    def blocks(self, indptr: Ints, members: Ints) -> Floats:
        out = np.empty(block_offsets(indptr)[-1])
        _gather_blocks(self.matrix, indptr, self.index[members], self.scale[members], out)
        return out

    def block(self, members: Ints) -> Floats:
        out = self.matrix[np.ix_(self.index[members], self.index[members])]
        out *= self.scale[members, None]
        out *= self.scale[members]
        return out

    def multiplier(self, members: Ints) -> Callable[[Floats], Floats]:
        if len(members) ** 2 <= _ENTRIES_WORTH_COPYING:
            return self.block(members).__matmul__
        index, scale = self.index[members], self.scale[members]

        def multiply(right: Floats) -> Floats:
            padded = np.zeros((len(self.matrix), *right.shape[1:]))
            np.add.at(padded, index, (right.T * scale).T)
            return ((self.matrix @ padded)[index].T * scale).T

        return multiply

    def root(self, members: Ints) -> Floats:
        deviations = self.deviations[members]
        factor, pivots, rank, _ = lapack.dpstrf(self.standardized().block(members).T, lower=1, overwrite_a=1)
        return np.tril(factor[:, : min(rank, self.dof)])[np.argsort(pivots)] * deviations[:, None]

    def subset(self, members: Ints) -> "MatrixMoments":
        return MatrixMoments(self.matrix, self.n, self.dof, self.scale[members], self.index[members])

    def scaled(self, scale: Floats) -> "MatrixMoments":
        return MatrixMoments(self.matrix, self.n, self.dof, self.scale * scale, self.index)


@kernel(steps=lambda matrix, indptr, index, scale, out: out.size)
def _gather_blocks(matrix: Floats, indptr: Ints, index: Ints, scale: Floats, out: Floats) -> None:
    at = 0
    for group in range(len(indptr) - 1):
        first, size = indptr[group], indptr[group + 1] - indptr[group]
        for a in range(size):
            for b in range(a + 1):
                value = matrix[index[first + b], index[first + a]] * scale[first + a] * scale[first + b]
                out[at + a * size + b] = value
                out[at + b * size + a] = value
        at += size * size
