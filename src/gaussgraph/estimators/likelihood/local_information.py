"""An approximate inverse of a graph's information matrix H, as Zᵀ Z with Z sparse.

Each vertex owns its diagonal entry and the edges to its later neighbors. Its rows of Z whiten those entries given
the entries among these neighbors, as the inverse Cholesky factor of that block of H does. On a decomposable graph
the result is H⁻¹ itself. It is unmoved by collinearity within a block, and a hub, coming late, has a small block.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.likelihood.information import information_root
from gaussgraph.graphs.decomposition import Groups, offsets
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.linalg.cholesky import clique_places, elimination_order
from gaussgraph.linalg.elimination import inverse_permutation, per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import block_entries
from gaussgraph.models.space import Space
from gaussgraph.runtime.compiled import kernel

_MOST_NEIGHBORS = 24
_LEAST_PIVOT = 1e-13
_u = np.uint64


@per_pattern
def families(pattern: Pattern) -> Groups:
    """Each vertex, followed by its neighbors that are eliminated later."""
    indptr, indices, _ = pattern.neighborhoods
    position = inverse_permutation(elimination_order(pattern))
    keep = position[indices] >= position.repeat(pattern.degrees + 1)
    return Groups(offsets(keep.astype(np.int64))[indptr], indices[keep])


class LocalInformation:
    """The blocks of one pattern."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        self.groups = _divided(families(pattern))
        self.sizes = self.groups.sizes

    @cached_property
    def least_nanoseconds(self) -> float:
        """What `nanoseconds` would be without triangles; infinite if so many blocks are divided that Z is poor."""
        if (len(self.sizes) - self.pattern.p) * _MOST_NEIGHBORS > 0.2 * self.pattern.size:
            return np.inf
        return _nanoseconds(2 * self.sizes - 1)

    @cached_property
    def nanoseconds(self) -> float:
        """A rough time for `inverse`."""
        return _nanoseconds(self._dimensions)

    def inverse(self, filled_inverse: Floats) -> Callable[[Floats], Floats]:
        """The product with Zᵀ Z, given Σ as `Cholesky.filled_inverse` returns it."""
        indptr, slots, ends = self._entries
        blocks = filled_inverse[self._places]
        Z = np.empty(self._starts[-1])
        unstable = _whiten(self.sizes, blocks, indptr, ends, int(self._dimensions.max()), Z)
        if unstable.any():
            corners = offsets(self.sizes**2)
            for k in np.flatnonzero(unstable):
                block = blocks[corners[k] : corners[k + 1]].reshape(self.sizes[k], -1)
                Z[self._starts[k] : self._starts[k + 1]] = _whiten_stably(block, ends[indptr[k] : indptr[k + 1]])
        return lambda right: _apply(self.sizes, indptr, slots, Z, right)

    @cached_property
    def _entries(self) -> tuple[Ints, Ints, Ints]:
        """Each block's entries, its vertex's own last: their bounds, their numbers and their two ends in the block."""
        return _list_entries(self.sizes, block_entries(self.pattern, *self.groups))

    @cached_property
    def _places(self) -> Ints:
        return clique_places(self.pattern, *self.groups)

    @cached_property
    def _starts(self) -> Ints:
        return offsets(self.sizes * self._dimensions)

    @cached_property
    def _dimensions(self) -> Ints:
        return np.diff(self._entries[0])


def _nanoseconds(dimensions: Ints) -> float:
    return float((dimensions**2 * (4 + 0.1 * dimensions)).sum())


def _divided(groups: Groups) -> Groups:
    """Divide long lists of neighbors, repeating their vertex at the head of each part."""
    sizes = groups.sizes
    if sizes.max() <= _MOST_NEIGHBORS + 1:
        return groups
    rank = np.arange(len(groups.members)) - groups.indptr[:-1].repeat(sizes)
    cuts = np.flatnonzero((rank > 1) & (rank % _MOST_NEIGHBORS == 1))
    heads = np.flatnonzero(np.insert(rank, cuts, 0) == 0)
    members = np.insert(groups.members, cuts, groups.members[cuts - rank[cuts]])
    return Groups(np.append(heads, len(members)), members)


def _whiten_stably(block: Floats, ends: Ints) -> Floats:
    local = Pattern(len(block), ends[ends[:, 0] != ends[:, 1]][::-1].copy())
    basis = sparse.csr_array(np.eye(local.size)[:, local.locate(*ends.T)])
    root = information_root(Space(local, basis), block)
    return linalg.solve_triangular(root, np.eye(local.size), lower=True, check_finite=False)[-len(block) :].ravel()


@kernel
def _list_entries(sizes: Ints, entries: Ints) -> tuple[Ints, Ints, Ints]:
    total = 0
    for k in range(len(entries)):
        total += entries[k] >= 0
    for k in range(len(sizes)):
        total += sizes[k]
    indptr, slots = np.zeros(len(sizes) + 1, np.int64), np.empty(total // 2, np.int64)
    ends = np.empty((total // 2, 2), np.int64)
    at = count = 0
    for group in range(len(sizes)):
        size = sizes[group]
        for a in range(size - 1, -1, -1):
            for b in range(size - 1, a - 1, -1):
                if entries[at + a * size + b] >= 0:
                    slots[count], ends[count, 0], ends[count, 1] = entries[at + a * size + b], a, b
                    count += 1
        indptr[group + 1] = count
        at += size * size
    return indptr, slots, ends


@kernel(steps=lambda sizes, blocks, indptr, *_: (np.diff(indptr) ** 3).sum(), vectorize=True)
def _whiten(sizes: Ints, blocks: Floats, indptr: Ints, ends: Ints, largest: int, Z: Floats) -> Bools:
    """Fill Z, and say which blocks were too nearly singular."""
    unstable, H = np.zeros(len(sizes), np.bool_), np.empty((largest, largest))
    at = out = 0
    for group in range(len(sizes)):
        size, first, n = sizes[group], indptr[group], indptr[group + 1] - indptr[group]
        for e in range(n):
            i, j = at + ends[first + e, 0] * size, at + ends[first + e, 1] * size
            for f in range(e + 1):
                k, l = ends[_u(first + f), 0], ends[_u(first + f), 1]
                value = blocks[_u(i + k)] * blocks[_u(j + l)] + blocks[_u(i + l)] * blocks[_u(j + k)]
                H[e, f] = value * (0.5 if i == j else 1.0) * (1.0 if k == l else 2.0)
        unstable[group] = invert_factor(H, n, _LEAST_PIVOT) >= 0
        for e in range(n - size, n):
            for f in range(n):
                Z[_u(out + f)] = H[e, f] if f <= e else 0.0
            out += n
        at += size * size
    return unstable


@kernel
def _apply(sizes: Ints, indptr: Ints, slots: Ints, Z: Floats, x: Floats) -> Floats:
    out, at = np.zeros(len(x)), 0
    for group in range(len(sizes)):
        first, n = indptr[group], indptr[group + 1] - indptr[group]
        for length in range(n - sizes[group] + 1, n + 1):
            total = 0.0
            for f in range(length):
                total += Z[_u(at + f)] * x[_u(slots[_u(first + f)])]
            for f in range(length):
                out[_u(slots[_u(first + f)])] += total * Z[_u(at + f)]
            at += n
    return out
