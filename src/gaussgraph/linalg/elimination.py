"""The elimination tree of a pattern and the size of each column of its factor, in near-linear time."""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.linalg.ordering import minimum_degree
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

T = TypeVar("T")


def per_pattern(analyze: Callable[[Pattern], T]) -> Callable[[Pattern], T]:
    """Keep an analysis for as long as its pattern lives. The result must not refer to the pattern."""
    known: WeakKeyDictionary[Pattern, T] = WeakKeyDictionary()

    @wraps(analyze)
    def remembered(pattern: Pattern) -> T:
        result = known.get(pattern)
        if result is None:
            result = known[pattern] = analyze(pattern)
        return result

    return remembered


class EliminationTree(NamedTuple):
    """Column k of the factor belongs to vertex ``order[k]``, and has ``counts[k]`` nonzeros with its diagonal.

    The first of them below the diagonal is in row ``parent[k]``, which is -1 for a root. Subtrees are contiguous.
    """

    order: Ints
    parent: Ints
    counts: Ints


@per_pattern
def elimination_tree(pattern: Pattern) -> EliminationTree:
    """The tree under the minimum degree order. Time and memory do not depend on the fill.

    >>> elimination_tree(Pattern.from_pairs(4, [(0, 1), (1, 2), (2, 3), (0, 3)])).counts.tolist()
    [3, 3, 2, 1]
    """
    indptr, indices, _ = pattern.neighbors
    order = minimum_degree(pattern)
    parent = _parents(indptr, indices, order, inverse_permutation(order))
    moved = _postorder(parent)
    back = inverse_permutation(moved)
    order, parent = order[back], np.append(moved, -1)[parent[back]]
    return EliminationTree(order, parent, _counts(indptr, indices, order, inverse_permutation(order), parent))


def inverse_permutation(order: Ints) -> Ints:
    """Where each number stands in `order`."""
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return position


@kernel
def _parents(indptr: Ints, indices: Ints, order: Ints, position: Ints) -> Ints:
    parent, shortcut = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    for k in range(len(order)):
        parent[k] = shortcut[k] = -1
        for a in range(indptr[order[k]], indptr[order[k] + 1]):
            j = position[indices[a]]
            while 0 <= j < k:
                above, shortcut[j] = shortcut[j], k
                if above < 0:
                    parent[j] = k
                j = above
    return parent


@kernel
def _postorder(parent: Ints) -> Ints:
    """The new number of each column."""
    p = len(parent)
    size, moved = np.zeros(p + 1, np.int64), np.empty(p, np.int64)
    for k in range(p):
        size[k] += 1
        size[parent[k]] += size[k]  # the extra place, at index -1, is the parent of all roots
    unused = np.empty(p + 1, np.int64)
    unused[p] = p
    for k in range(p - 1, -1, -1):
        moved[k] = unused[k] = unused[parent[k]] - 1
        unused[parent[k]] -= size[k]
    return moved


@kernel
def _counts(indptr: Ints, indices: Ints, order: Ints, position: Ints, parent: Ints) -> Ints:
    """Row i of the factor is a subtree with root i, and a column's count is the number of these that hold it.

    A subtree is the sum, over descendants, of +1 at each leaf and -1 both where consecutive leaves meet and above
    its root. So only those marks are placed.
    """
    p = len(order)
    counts, last, merged = np.zeros(p, np.int64), np.empty(p, np.int64), np.empty(p, np.int64)
    for k in range(p):
        last[k], merged[k] = -1, k
    for k in range(p):
        counts[k] += last[k] < 0
        for a in range(indptr[order[k]], indptr[order[k] + 1]):
            i = position[indices[a]]
            if i < k:
                continue
            meeting, last[i] = last[i], k
            counts[k] += 1
            if meeting >= 0:
                while merged[meeting] != meeting:
                    merged[meeting] = merged[merged[meeting]]
                    meeting = merged[meeting]
                counts[meeting] -= 1
        if parent[k] >= 0:
            counts[parent[k]] += counts[k] - 1
            merged[k] = parent[k]
    return counts
