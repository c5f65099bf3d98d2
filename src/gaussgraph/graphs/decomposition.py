"""Sets of vertices in flat arrays, and trees of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Bools, Ints


class Groups(NamedTuple):
    """Sets of vertices: group k is ``members[indptr[k]:indptr[k + 1]]``. `Moments.blocks` takes the two arrays."""

    indptr: Ints
    members: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.indptr)

    @property
    def owners(self) -> Ints:
        """The group of each element of `members`."""
        return np.repeat(np.arange(len(self.indptr) - 1), self.sizes)

    def group(self, k: int) -> Ints:
        return self.members[self.indptr[k] : self.indptr[k + 1]]

    def select(self, keep: Bools) -> "Groups":
        """The groups where `keep` is true."""
        return Groups(offsets(self.sizes[keep]), self.members[np.repeat(keep, self.sizes)])

    def tolist(self) -> list[list[int]]:
        members = self.members.tolist()
        return [members[start:stop] for start, stop in pairwise(self.indptr.tolist())]


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The parts of a graph in a perfect sequence: cliques, or prime components.

    Part k is ``members[indptr[k]:indptr[k + 1]]``. It meets all earlier parts in its separator, which is complete and
    lies in part ``parents[k]``. **The separator comes first** among the members, and has ``separator_sizes[k]`` of
    them. The rest are in no earlier part. A part that starts a connected component has parent -1 and no separator.
    """

    indptr: Ints
    members: Ints
    separator_sizes: Ints
    parents: Ints

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def parts(self) -> Groups:
        return Groups(self.indptr, self.members)

    @cached_property
    def in_separator(self) -> Bools:
        """Which elements of `members` belong to their part's separator."""
        return np.arange(len(self.members)) < np.repeat(self.indptr[:-1] + self.separator_sizes, self.parts.sizes)

    @cached_property
    def separators(self) -> Groups:
        """One separator for each part, empty ones included."""
        return Groups(offsets(self.separator_sizes), self.members[self.in_separator])

    @cached_property
    def homes(self) -> Ints:
        """The first part that holds each vertex. An edge first appears in the later of its ends' homes."""
        new = ~self.in_separator
        homes = np.empty(np.count_nonzero(new), np.int64)
        homes[self.members[new]] = self.parts.owners[new]
        return homes


def offsets(sizes: Ints) -> Ints:
    """The `indptr` of groups with these sizes."""
    indptr = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=indptr[1:])
    return indptr
