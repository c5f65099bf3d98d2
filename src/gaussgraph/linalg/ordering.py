"""An elimination order with little fill, by approximate minimum degree.

The graph is kept in quotient form. An eliminated vertex becomes an *element*, the list of the vertices that its
elimination joins, so fill is never written out. Vertices with equal neighborhoods merge into one of greater *weight*.
"""

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

# Columns of the table of vertices. One row holds all that is read together, which spares the cache.
_START, _ELEMENTS, _LENGTH, _WEIGHT, _DEGREE, _MARK, _OUTSIDE, _NEXT, _PREVIOUS, _FOLLOWER, _TAIL, _HASH = range(12)
_ABSORBED = -1
_WORK_PER_LINK = 400


def minimum_degree(pattern: Pattern) -> Ints:
    """The vertices in an order of elimination that keeps the Cholesky factor sparse.

    Vertices of far more than average degree go last without a search, so stars and hubs take linear time.

    >>> minimum_degree(Pattern.from_pairs(4, [(0, 1), (1, 2), (2, 3)])).tolist()
    [0, 1, 2, 3]
    """
    p = pattern.p
    hubs = np.flatnonzero(pattern.degrees > max(16, 2 * np.sqrt(p), 20 * len(pattern.edges) / max(p, 1)))
    if not len(hubs):
        return _eliminate(*pattern.neighbors[:2])
    others = np.delete(np.arange(p), hubs)
    order = _eliminate(*pattern.induced(others).neighbors[:2])
    return np.concatenate((others[order], hubs[np.argsort(pattern.degrees[hubs], kind="stable")]))


@kernel(steps=lambda indptr, indices: 40 * (len(indptr) + len(indices)))
def _eliminate(indptr: Ints, indices: Ints) -> Ints:
    """A vertex's `links` are its elements, then its plain neighbors. An element's vertices are in `pool`."""
    p = len(indptr) - 1
    links, pool = indices.copy(), np.empty(2 * len(indices) + 2 * p, np.int64)
    table, order, seen = np.zeros((p, 12), np.int64), np.empty(p, np.int64), np.zeros(p, np.int64)
    buckets, hashes = np.empty(p + 1, np.int64), np.empty(p + 1, np.int64)
    for k in range(p + 1):
        buckets[k] = hashes[k] = -1
    for v in range(p - 1, -1, -1):
        table[v, _START], table[v, _WEIGHT], table[v, _TAIL] = indptr[v], 1, v
        table[v, _LENGTH] = table[v, _DEGREE] = indptr[v + 1] - indptr[v]
        table[v, _MARK] = table[v, _FOLLOWER] = -1
        _enqueue(table, buckets, v)
    done, top, least, work = np.int64(0), np.int64(0), 0, 0
    while done < p:
        while buckets[least] < 0:
            least += 1
        pivot = buckets[least]
        _dequeue(table, buckets, pivot)
        first, done = done, _emit(table, order, done, pivot)
        # Once the rest is nearly complete, or the search has grown dear, the present degrees settle the order.
        if least > 64 and (least > 0.8 * (p - first) or (least > 2000 and work > _WORK_PER_LINK * len(pool))):
            continue
        if top + p > len(pool):
            top = _compact(table, pool, order, first)
        end = _form_element(table, buckets, links, pool, top, pivot)
        work += _measure_overlaps(table, links, pool, top, end, pivot)
        for k in range(top, end):
            if _prune(table, links, pool[k], pivot) == 0:
                done = _emit(table, order, done, pool[k])
        _merge_twins(table, links, pool, top, end, hashes, seen)
        table[pivot, _START], kept, total = top, top, 0
        for k in range(top, end):
            if table[pool[k], _WEIGHT] > 0:
                total += table[pool[k], _WEIGHT]
                pool[kept] = pool[k]
                kept += 1
        for k in range(top, kept):
            v = pool[k]
            table[v, _DEGREE] = min(table[v, _DEGREE] + total, p - done) - table[v, _WEIGHT]
            least = min(least, table[v, _DEGREE])
            _enqueue(table, buckets, v)
        table[pivot, _LENGTH], table[pivot, _DEGREE], table[pivot, _ELEMENTS], top = kept - top, total, -1, kept
    return order


@kernel
def _enqueue(table: Ints, buckets: Ints, v: int) -> None:
    head = buckets[table[v, _DEGREE]]
    table[v, _NEXT], table[v, _PREVIOUS] = head, -1
    if head >= 0:
        table[head, _PREVIOUS] = v
    buckets[table[v, _DEGREE]] = v


@kernel
def _dequeue(table: Ints, buckets: Ints, v: int) -> None:
    before, after = table[v, _PREVIOUS], table[v, _NEXT]
    if after >= 0:
        table[after, _PREVIOUS] = before
    if before >= 0:
        table[before, _NEXT] = after
    else:
        buckets[table[v, _DEGREE]] = after


@kernel
def _emit(table: Ints, order: Ints, done: int, v: int) -> int:
    """Append v and the vertices merged into it to the order."""
    table[v, _WEIGHT] = 0
    while v >= 0:
        order[done] = v
        done += 1
        v = table[v, _FOLLOWER]
    return done


@kernel
def _compact(table: Ints, pool: Ints, order: Ints, done: int) -> int:
    """Close the gaps that absorbed elements left in the pool, and return its new top."""
    top = 0
    for k in range(done):
        e = order[k]
        if table[e, _ELEMENTS] < 0 and table[e, _DEGREE] != _ABSORBED:
            for a in range(table[e, _LENGTH]):
                pool[top + a] = pool[table[e, _START] + a]
            table[e, _START] = top
            top += table[e, _LENGTH]
    return top


@kernel
def _form_element(table: Ints, buckets: Ints, links: Ints, pool: Ints, top: int, pivot: int) -> int:
    """List and mark the vertices that the pivot reaches, absorbing its elements. Returns the end of the list."""
    for k in range(table[pivot, _LENGTH]):
        item = links[table[pivot, _START] + k]
        is_element = k < table[pivot, _ELEMENTS]
        if is_element and table[item, _DEGREE] == _ABSORBED:
            continue
        for a in range(table[item, _LENGTH] if is_element else 1):
            v = pool[table[item, _START] + a] if is_element else item
            if table[v, _WEIGHT] > 0 and table[v, _MARK] != pivot:
                table[v, _MARK] = pivot
                _dequeue(table, buckets, v)
                pool[top] = v
                top += 1
        if is_element:
            table[item, _DEGREE] = _ABSORBED
    return top


@kernel
def _measure_overlaps(table: Ints, links: Ints, pool: Ints, top: int, end: int, pivot: int) -> int:
    """For each element that meets the new one, find the weight outside it. Returns the work done."""
    work = 0
    for k in range(top, end):
        v = pool[k]
        work += 4 + table[v, _LENGTH]
        for a in range(table[v, _START], table[v, _START] + table[v, _ELEMENTS]):
            e = links[a]
            if table[e, _MARK] != pivot:
                table[e, _MARK], table[e, _OUTSIDE] = pivot, table[e, _DEGREE]
            table[e, _OUTSIDE] -= table[v, _WEIGHT]
    return work


@kernel
def _prune(table: Ints, links: Ints, v: int, pivot: int) -> int:
    """Replace the links of v that the pivot's element covers by that element. Returns v's degree beyond it."""
    start = kept = table[v, _START]
    beyond = checksum = 0
    for a in range(start, start + table[v, _ELEMENTS]):
        e = links[a]
        if table[e, _OUTSIDE] > 0:
            beyond, checksum, links[kept] = beyond + table[e, _OUTSIDE], checksum + e, e
            kept += 1
        else:
            table[e, _DEGREE] = _ABSORBED
    boundary = kept
    for a in range(start + table[v, _ELEMENTS], start + table[v, _LENGTH]):
        u = links[a]
        if table[u, _WEIGHT] > 0 and table[u, _MARK] != pivot:
            beyond, checksum, links[kept] = beyond + table[u, _WEIGHT], checksum + u, u
            kept += 1
    links[kept] = links[boundary]  # there is room, since v lost the link through which the pivot reached it
    links[boundary] = pivot
    table[v, _ELEMENTS], table[v, _LENGTH] = boundary + 1 - start, kept + 1 - start
    table[v, _DEGREE], table[v, _HASH] = min(table[v, _DEGREE], beyond), checksum % len(table)
    return beyond


@kernel
def _merge_twins(table: Ints, links: Ints, pool: Ints, top: int, end: int, hashes: Ints, seen: Ints) -> None:
    """Merge the vertices of the new element that have the same links."""
    for k in range(top, end):
        v = pool[k]
        if table[v, _WEIGHT] == 0:
            continue
        twin = hashes[table[v, _HASH]]
        while twin >= 0 and not _same_links(table, links, seen, twin, v):
            twin = table[twin, _NEXT]
        if twin < 0:
            table[v, _NEXT], hashes[table[v, _HASH]] = hashes[table[v, _HASH]], v
        else:
            table[twin, _WEIGHT] += table[v, _WEIGHT]
            table[v, _WEIGHT], table[table[twin, _TAIL], _FOLLOWER] = 0, v
            table[twin, _TAIL] = table[v, _TAIL]
    for k in range(top, end):
        hashes[table[pool[k], _HASH]] = -1


@kernel
def _same_links(table: Ints, links: Ints, seen: Ints, u: int, v: int) -> bool:
    length = table[u, _LENGTH]
    if length != table[v, _LENGTH]:
        return False
    shared = 0
    for a in range(length):
        seen[links[table[u, _START] + a]] = 1
    for a in range(length):
        shared += seen[links[table[v, _START] + a]]
    for a in range(length):
        seen[links[table[u, _START] + a]] = 0
    return shared == length
