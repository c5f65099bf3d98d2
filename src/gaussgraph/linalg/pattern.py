"""The sparsity pattern of a symmetric matrix, which is also a graph on numbered vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.runtime.compiled import kernel, shared


class Adjacency(NamedTuple):
    """Compressed rows: vertex i meets ``indices[indptr[i]:indptr[i + 1]]``, through the entries ``slots[...]``."""

    indptr: Ints
    indices: Ints
    slots: Ints


@dataclass(frozen=True, eq=False)
class Pattern:
    """The diagonal of a p × p symmetric matrix and some pairs off it.

    A matrix on the pattern is a vector of *entries*: the p diagonal ones, then one for each edge.
    `edges` has shape (m, 2), with i < j in each row and the rows in lexicographic order; `from_pairs` sees to that.
    All index arrays are int64.

    >>> Pattern.from_pairs(3, [(2, 0)]).matrix(np.array([1.0, 2.0, 3.0, 9.0])).toarray()
    array([[1., 0., 9.],
           [0., 2., 0.],
           [9., 0., 3.]])
    """

    p: int
    edges: Ints

    @classmethod
    def from_pairs(cls, p: int, pairs: ArrayLike) -> Self:
        """The pattern with these pairs of distinct vertices, in any order and perhaps repeated."""
        i, j = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls.from_keys(p, sorted_unique(pair_keys(p, i, j)))

    @classmethod
    def from_keys(cls, p: int, keys: Ints) -> Self:
        """The pattern with these sorted, distinct `pair_keys`."""
        return cls(p, np.column_stack(np.divmod(keys, max(p, 1))))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike | sparse.sparray) -> Self:
        """The pattern of the nonzeros of a square matrix, dense or sparse."""
        entries = sparse.coo_array(matrix)
        keep = (entries.row != entries.col) & (entries.data != 0)
        return cls.from_pairs(entries.shape[0], np.column_stack((entries.row[keep], entries.col[keep])))

    @classmethod
    def from_mask(cls, joined: Bools) -> Self:
        """The inverse of `mask`. Only the upper triangle is read."""
        keys = np.flatnonzero(joined)
        return cls.from_keys(len(joined), keys[keys // len(joined) < keys % len(joined)])

    @classmethod
    def empty(cls, p: int) -> Self:
        return cls(p, np.empty((0, 2), np.int64))

    @classmethod
    def complete(cls, p: int) -> Self:
        return cls(p, np.column_stack(np.triu_indices(p, 1)).astype(np.int64))

    @property
    def size(self) -> int:
        """The number of entries."""
        return self.p + len(self.edges)

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate((np.arange(self.p), self.edges[:, 0]))

    @cached_property
    def columns(self) -> Ints:
        return np.concatenate((np.arange(self.p), self.edges[:, 1]))

    @cached_property
    def multiplicity(self) -> Floats:
        """How often each entry stands in the matrix, so that ``tr(AB) = sum(multiplicity * a * b)``."""
        return np.repeat([1.0, 2.0], [self.p, len(self.edges)])

    @cached_property
    def keys(self) -> Ints:
        return self.edges[:, 0] * self.p + self.edges[:, 1]

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(self.edges.ravel(), minlength=self.p)

    @cached_property
    def neighbors(self) -> Adjacency:
        """Each vertex's neighbors, in increasing order."""
        return Adjacency(*adjacency(self.p, np.ascontiguousarray(self.edges), False))

    @cached_property
    def neighborhoods(self) -> Adjacency:
        """Each vertex itself, then its neighbors in increasing order: the nonzeros of its row."""
        return Adjacency(*adjacency(self.p, np.ascontiguousarray(self.edges), True))

    def locate(self, i: ArrayLike, j: ArrayLike) -> Ints:
        """The entry of each pair (i, j), or -1 for a pair outside the pattern."""
        first, second = np.asarray(i, dtype=np.int64), np.asarray(j, dtype=np.int64)
        keys = pair_keys(self.p, first, second)
        at = np.searchsorted(self.keys, keys)
        found = np.append(self.keys, -1)[at] == keys
        return np.where(first == second, first, np.where(found, self.p + at, -1))

    def induced(self, vertices: Ints) -> "Pattern":
        """The pattern among `vertices`, where ``vertices[k]`` becomes k."""
        number = np.full(self.p, -1)
        number[vertices] = np.arange(len(vertices))
        pairs = number[self.edges]
        return Pattern.from_pairs(len(vertices), pairs[(pairs >= 0).all(axis=1)])

    def widened(self, keys: Ints) -> "Pattern":
        """The pattern that also has the edges with these `pair_keys`."""
        return Pattern.from_keys(self.p, sorted_unique(np.concatenate((self.keys, keys))))

    def carry(self, source: "Pattern", entries: Floats) -> Floats:
        """The entries on this pattern of a matrix that has these `entries` on `source`."""
        return np.append(entries, 0.0)[source.locate(self.rows, self.columns)]

    def mask(self) -> Bools:
        """The dense adjacency matrix."""
        joined, (low, high) = np.zeros((self.p, self.p), bool), self.edges.T
        joined[low, high] = joined[high, low] = True
        return joined

    def diagonal(self, values: Floats | float = 1.0) -> Floats:
        """The entries of a diagonal matrix, by default the identity."""
        return np.concatenate((np.full(self.p, values), np.zeros(len(self.edges))))

    def outer(self, scale: Floats) -> Floats:
        """The entries of ``scale scaleᵀ``."""
        return scale[self.rows] * scale[self.columns]

    def matrix(self, entries: Floats) -> sparse.csr_array:
        indptr, indices, slots = self.neighborhoods
        matrix = sparse.csr_array((entries[slots], indices.copy(), indptr.copy()), shape=(self.p, self.p))
        matrix.sort_indices()
        return matrix

    def dense(self, entries: Floats) -> Floats:
        matrix = np.zeros((self.p, self.p))
        matrix[self.rows, self.columns] = matrix[self.columns, self.rows] = entries
        return matrix

    def entries(self, matrix: Floats | sparse.sparray) -> Floats:
        """The entries that a dense or sparse matrix has on the pattern."""
        source = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
        return np.asarray(source[self.rows, self.columns], dtype=np.float64)


def pair_keys(p: int, i: Ints, j: Ints) -> Ints:
    """One integer for each unordered pair, ordered as `Pattern` orders its edges."""
    return np.minimum(i, j) * p + np.maximum(i, j)


def sorted_unique(keys: Ints) -> Ints:
    """As ``numpy.unique``, whose hash table is several times slower than sorting on these keys."""
    keys = np.sort(keys)
    return keys[np.concatenate(([True], keys[1:] != keys[:-1]))] if len(keys) else keys


@shared
@kernel(steps=lambda p, edges, _: p + 3 * len(edges))
def adjacency(p: int, edges: Ints, own: bool) -> tuple[Ints, Ints, Ints]:
    """The arrays of an `Adjacency` for sorted edges, with each vertex first in its row if `own`."""
    indptr = np.zeros(p + 2, np.int64)
    for e in range(len(edges)):
        indptr[edges[e, 0] + 2] += 1
        indptr[edges[e, 1] + 2] += 1
    indices, slots = np.empty(2 * len(edges) + own * p, np.int64), np.empty(2 * len(edges) + own * p, np.int64)
    for i in range(p):
        indptr[i + 2] += indptr[i + 1] + own
        if own:
            indices[indptr[i + 1]] = slots[indptr[i + 1]] = i
            indptr[i + 1] += 1
    for e in range(len(edges)):
        for side in range(2):
            at = indptr[edges[e, side] + 1]
            indices[at], slots[at], indptr[edges[e, side] + 1] = edges[e, 1 - side], p + e, at + 1
    return indptr[: p + 1], indices, slots
