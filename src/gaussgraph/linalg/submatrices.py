"""Where the square blocks on some groups of vertices lie among a pattern's entries."""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel


def block_entries(pattern: Pattern, indptr: Ints, members: Ints) -> Ints:
    """The entry of each pair in each group ``members[indptr[k]:indptr[k + 1]]``, raveled; -1 outside the pattern.

    >>> block_entries(Pattern.from_pairs(3, [(0, 1)]), np.array([0, 3]), np.array([1, 0, 2]))
    array([ 1,  3, -1,  3,  0, -1, -1, -1,  2])
    """
    out = np.empty((np.diff(indptr) ** 2).sum(), np.int64)
    _block_entries(*pattern.neighbors, indptr, members, out)
    return out


@kernel(inline=True)
def bisect(values: Ints, low: int, high: int, wanted: int) -> int:
    """The place of `wanted` in the sorted ``values[low:high]``, or -1."""
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if values[middle] <= wanted else (low, middle)
    return low if low < high and values[low] == wanted else -1


@kernel(steps=lambda *arguments: 4 * len(arguments[-1]))
def _block_entries(indptr: Ints, indices: Ints, slots: Ints, starts: Ints, members: Ints, out: Ints) -> None:
    at = 0
    for group in range(len(starts) - 1):
        first, size = starts[group], starts[group + 1] - starts[group]
        for a in range(size):
            i = out[at + a * size + a] = members[first + a]
            for b in range(a):
                place = bisect(indices, indptr[i], indptr[i + 1], members[first + b])
                out[at + a * size + b] = out[at + b * size + a] = slots[place] if place >= 0 else -1
        at += size * size
