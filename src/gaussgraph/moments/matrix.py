"""Moments read from a matrix in memory."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Added, Moments, block_offsets
from gaussgraph.moments.leaders import Leaders, offer_row
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.threads import map_ranges

_ENTRIES_WORTH_COPYING = 1 << 22
_STRETCH = 2048  # products stay in the first-level cache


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

    def panels(self, indptr: Ints, members: Ints, heights: Ints) -> Floats:
        offsets = block_offsets(indptr, heights)
        out = np.empty(offsets[-1])
        arguments = (self.matrix, indptr, self.index[members], self.scale[members], heights, offsets, out)
        map_ranges(lambda start, stop: gather_panels(*arguments, start, stop), len(heights), 10 * out.size)
        return out

    def strongest(
        self, targets: Ints, residuals: sparse.csr_array, weights: Floats, count: int, added: Added = None
    ) -> Ints:
        width = len(self.matrix)
        spread, variable = np.zeros(width), np.full(width + 1, -1)
        spread[self.index], variable[self.index] = weights * self.scale, np.arange(self.p)
        terms = residuals.indices
        rows = (residuals.indptr.astype(np.int64), self.index[terms], residuals.data * self.scale[terms])
        best = Leaders.empty(len(targets), count)
        G, V = added or (np.empty((len(targets), 0)), np.empty((self.p, 0)))
        more = np.zeros((V.shape[1], width))
        more[:, self.index] = V.T / self.scale
        arguments = (self.matrix, *rows, np.ascontiguousarray(G), more, self.index[targets], spread, *best)
        map_ranges(
            lambda start, stop: screen_matrix(*arguments, start, stop), len(targets), len(terms) * width, "Screening"
        )
        return variable[best.variables]

    def block(self, members: Ints) -> Floats:
        index = self.index[members]
        whole = np.array_equal(index, np.arange(len(self.matrix))) if len(index) == len(self.matrix) else False
        out = (self.matrix if whole else self.matrix[np.ix_(index, index)]) * self.scale[members, None]
        out *= self.scale[members]
        return out

    def multiplier(self, members: Ints) -> Callable[[Floats], Floats]:
        if len(members) ** 2 <= _ENTRIES_WORTH_COPYING:
            return self.block(members).__matmul__
        index, scale = self.index[members], self.scale[members]

        placing = sparse.csr_array(
            (np.ones(len(index)), (index, np.arange(len(index)))), (len(self.matrix), len(index))
        )

        def multiply(right: Floats) -> Floats:
            padded = placing @ (right.T * scale).T
            some = np.flatnonzero(padded.reshape(len(padded), -1).any(axis=1))
            used = some if 8 * len(some) < len(padded) else slice(None)
            return ((padded[used].T @ self.matrix[used]).T[index].T * scale).T

        return multiply

    def root(self, members: Ints) -> Floats:
        deviations = self.deviations[members]
        factor, pivots, rank, _ = lapack.dpstrf(self.standardized().block(members).T, lower=1, overwrite_a=1)
        return np.tril(factor[:, : min(rank, self.dof)])[np.argsort(pivots)] * deviations[:, None]

    def subset(self, members: Ints) -> "MatrixMoments":
        return MatrixMoments(self.matrix, self.n, self.dof, self.scale[members], self.index[members])

    def scaled(self, scale: Floats) -> "MatrixMoments":
        return MatrixMoments(self.matrix, self.n, self.dof, self.scale * scale, self.index)


@kernel(steps=lambda *arguments: arguments[6].size)
def gather_panels(
    matrix: Floats,
    indptr: Ints,
    index: Ints,
    scale: Floats,
    heights: Ints,
    offsets: Ints,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    for group in range(start, stop):
        first, size = indptr[group], indptr[group + 1] - indptr[group]
        for a in range(heights[group]):
            row, at = matrix[index[first + a]], offsets[group] + a * size
            for b in range(size):
                out[at + b] = row[index[first + b]] * (scale[first + a] * scale[first + b])


@kernel(steps=lambda matrix, indptr, terms, *_: len(terms) * len(matrix), vectorize=True)
def screen_matrix(
    matrix: Floats,
    indptr: Ints,
    terms: Ints,
    coefficients: Floats,
    G: Floats,
    more: Floats,
    targets: Ints,
    weights: Floats,
    strengths: Floats,
    variables: Ints,
    start: int,
    stop: int,
) -> None:
    products = np.empty(_STRETCH)
    for k in range(start, stop):
        for left in range(0, len(matrix), _STRETCH):
            width = min(_STRETCH, len(matrix) - left)
            for j in range(width):
                products[j] = 0.0
            for term in range(indptr[k], indptr[k + 1]):
                row, coefficient = matrix[terms[term], left : left + width], coefficients[term]
                for j in range(width):
                    products[j] += coefficient * row[j]
            for term in range(len(more)):
                row, coefficient = more[term, left : left + width], G[k, term]
                for j in range(width):
                    products[j] += coefficient * row[j]
            offer_row(products[:width], weights[left : left + width], left, targets[k], strengths[k], variables[k])
