"""The complete parts of a graph, stacked by shape so that one NumPy call serves all the parts of a shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.graphs.decomposition import Decomposition
from gaussgraph.linalg.pattern import Pattern

_VALUES_PER_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class Stack:
    """m cliques of k vertices, the rows of `members`. The first `given` vertices of each are its separator."""

    pattern: Pattern
    members: Ints
    given: int

    @property
    def k(self) -> int:
        return self.members.shape[1]

    @cached_property
    def slots(self) -> Ints:
        """The entries of the pattern that fill each block, shape (m, k, k)."""
        return self.pattern.locate(self.members[:, :, None], self.members[:, None, :])

    def factors(self, entries: Floats, name: str) -> Floats:
        """The lower Cholesky factors of the blocks of a matrix, which an error calls `name`."""
        blocks = entries[..., self.slots]
        try:
            return np.linalg.cholesky(blocks)
        except np.linalg.LinAlgError:
            scale = np.abs(blocks).max(axis=(-1, -2))
            worst = np.argmin(np.linalg.eigvalsh(blocks)[..., 0] / np.where(scale > 0, scale, 1)) % len(self.members)
            message = f"{name} must be positive definite on every clique, and is not on {{variables}}."
            raise InputError(message, self.members[worst]) from None

    def add(self, blocks: Floats, out: Floats) -> None:
        """Add blocks of shape (..., m, k, k) into entries of shape (..., pattern.size)."""
        if not self.k:
            return
        touched, adder = self._adder
        out[..., touched] += (adder @ blocks.reshape(-1, self.slots.size).T).T.reshape(*out.shape[:-1], -1)

    def batches(self, size: int) -> Iterator[slice]:
        """Cut `size` draws into batches whose blocks take little memory."""
        step = max(1, _VALUES_PER_BATCH // self.slots.size)
        return (slice(start, min(start + step, size)) for start in range(0, size, step))

    @cached_property
    def _adder(self) -> tuple[Ints, sparse.csr_array]:
        lower = np.flatnonzero(np.broadcast_to(np.tri(self.k, dtype=bool), self.slots.shape))
        touched, rows = np.unique(self.slots.ravel()[lower], return_inverse=True)
        return touched, sparse.csr_array((np.ones(len(lower)), (rows, lower)), shape=(len(touched), self.slots.size))


def stacks(
    pattern: Pattern, parts: Decomposition, keep: Bools | None = None, rounds: Ints | None = None
) -> list[Stack]:
    """Stack the parts where `keep` is true, which must be complete. Earlier `rounds` come in earlier stacks."""
    chosen = np.arange(len(parts)) if keep is None else np.flatnonzero(keep)
    sizes, given = parts.parts.sizes, parts.separator_sizes
    keys = np.array((given, sizes, 0 * sizes if rounds is None else rounds))[:, chosen]
    order = np.lexsort(keys)
    groups = np.split(chosen[order], np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)
    return [
        Stack(pattern, parts.members[parts.indptr[group, None] + np.arange(sizes[group[0]])], int(given[group[0]]))
        for group in groups
        if len(group)
    ]
