"""Whether a graph can be drawn in the plane, by the left-right criterion of de Fraysseix and Rosenstiehl.

A depth-first search makes every edge a tree edge or a *back* edge to an ancestor. The graph is planar exactly when the
back edges can be put on the left or the right of the tree with no two crossing. Time is linear.
"""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.graphs.decomposition import offsets
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

# A *conflict* is two chains of back edges that must lie on opposite sides. Each has its lowest and highest edge.
_LOW, _HIGH = 0, 1


def is_planar(pattern: Pattern) -> bool:
    """Whether the graph is planar.

    >>> is_planar(Pattern.complete(4)), is_planar(Pattern.complete(5))
    (True, False)
    """
    p = pattern.p
    if p < 5 or len(pattern.edges) > 3 * p - 6:
        return p < 5
    indptr, indices, slots = pattern.neighbors
    height, entering, source, target, lowest, second = _orient(indptr, indices, slots - p)
    outgoing = np.lexsort((second < height[source], lowest, source))
    starts = offsets(np.bincount(source, minlength=p))
    return bool(_take_sides(starts, outgoing, height, entering, source, target, lowest))


@kernel(steps=lambda indptr, indices, edges: 20 * len(indices))
def _orient(indptr: Ints, indices: Ints, edges: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints]:
    """Each vertex's height and entering edge; each edge's ends, and the two lowest heights to which it leads back."""
    p, m = len(indptr) - 1, len(indices) // 2
    height, entering, at = np.full(p, -1), np.full(p, -1), indptr[:p].copy()
    source, target, lowest, second = np.full(m, -1), np.full(m, -1), np.full(m, -1), np.full(m, -1)
    for root in range(p):
        v = root if height[root] < 0 else -1
        height[root] = max(height[root], 0)
        while v >= 0:
            if at[v] < indptr[v + 1]:
                w, e = indices[at[v]], edges[at[v]]
                at[v] += 1
                if source[e] >= 0:
                    continue
                source[e], target[e], lowest[e], second[e] = v, w, height[v], height[v]
                if height[w] < 0:
                    entering[w], height[w] = e, height[v] + 1
                    v = w
                    continue
                lowest[e] = height[w]
            else:
                e = entering[v]
                v = source[e] if e >= 0 else -1
            if v >= 0 and entering[v] >= 0:
                up = entering[v]
                second[up] = min(second[up], second[e])
                if lowest[e] != lowest[up]:
                    second[up] = min(second[up], max(lowest[e], lowest[up]))
                lowest[up] = min(lowest[up], lowest[e])
    return height, entering, source, target, lowest, second


@kernel(steps=lambda starts, outgoing, *_: 60 * len(outgoing))
def _take_sides(
    starts: Ints, outgoing: Ints, height: Ints, entering: Ints, source: Ints, target: Ints, lowest: Ints
) -> bool:
    """Search again, the lowest-reaching edges first, with a stack of the conflicts that are still open."""
    m = len(outgoing)
    stack, below, bottom, at = np.full((m + 1, 2, 2), -1), np.full(m, -1), np.full(m, -1), starts.copy()
    for root in range(len(height)):
        v, size = root if entering[root] < 0 else -1, 0
        while v >= 0:
            if at[v] < starts[v + 1]:
                e = outgoing[at[v]]
                at[v] += 1
                bottom[e] = size
                if entering[target[e]] == e:
                    v = target[e]
                    continue
                stack[size, 0, _LOW] = stack[size, 0, _HIGH] = -1
                stack[size, 1, _LOW] = stack[size, 1, _HIGH] = e
                size += 1
            else:
                e = entering[v]
                if e < 0:
                    break
                v = source[e]
                size = _close(stack, size, below, lowest, height[v])
            if lowest[e] < height[v] and e != outgoing[starts[v]]:
                size = _constrain(stack, size, below, lowest, bottom[e], lowest[e], lowest[entering[v]])
                if size < 0:
                    return False
    return True


@kernel
def _constrain(stack: Ints, size: int, below: Ints, lowest: Ints, bottom: int, reach: int, floor: int) -> int:
    """Put a branch's back edges on one side, and earlier ones above its `reach` on the other. -1 if that fails."""
    merged = np.full((2, 2), -1)
    while size > bottom:
        size -= 1
        side = 0 if stack[size, 0, _HIGH] >= 0 else 1
        if stack[size, 1 - side, _HIGH] >= 0:
            return -1
        if lowest[stack[size, side, _LOW]] > floor:
            _append(merged[1], stack[size, side], below)
    while size > 0:
        left, right = stack[size - 1, 0, _HIGH], stack[size - 1, 1, _HIGH]
        on_left, on_right = left >= 0 and lowest[left] > reach, right >= 0 and lowest[right] > reach
        if on_left and on_right:
            return -1
        if not on_left and not on_right:
            break
        size -= 1
        side = 0 if on_left else 1
        _append(merged[0], stack[size, side], below)
        _append(merged[1], stack[size, 1 - side], below)
    for side in range(2):
        stack[size, side, _LOW], stack[size, side, _HIGH] = merged[side, _LOW], merged[side, _HIGH]
    return size + (max(merged[0, _HIGH], merged[1, _HIGH]) >= 0)


@kernel
def _append(chain: Ints, lower: Ints, below: Ints) -> None:
    if lower[_HIGH] >= 0:
        if chain[_HIGH] < 0:
            chain[_HIGH] = lower[_HIGH]
        else:
            below[chain[_LOW]] = lower[_HIGH]
        chain[_LOW] = lower[_LOW]


@kernel
def _close(stack: Ints, size: int, below: Ints, lowest: Ints, height: int) -> int:
    """Remove the back edges that end at this height."""
    while size > 0:
        for side in range(2):
            while stack[size - 1, side, _HIGH] >= 0 and lowest[stack[size - 1, side, _HIGH]] == height:
                stack[size - 1, side, _HIGH] = below[stack[size - 1, side, _HIGH]]
        if max(stack[size - 1, 0, _HIGH], stack[size - 1, 1, _HIGH]) >= 0:
            break
        size -= 1
    return size
