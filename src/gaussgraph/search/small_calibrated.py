"""The default search on a few dozen variables as one kernel, for jobs that repeat it thousands of times.

It makes the moves of `calibrated_search`, with the same kernels for the regressions, evidence, thresholds and
moves. Only the steering differs: all pairs are listed once and the candidates are a mask, so nothing returns to Python
and threads run side by side. The tests hold the two to the same graphs.
"""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.dependence import COLLINEAR
from gaussgraph.moments.leaders import offer
from gaussgraph.runtime.compiled import kernel, never_small
from gaussgraph.search.calibrated.evidence import cumulant_factors, weigh
from gaussgraph.search.calibrated.thresholds import allowance, base_allowance, shares, thresholds
from gaussgraph.search.climbing.candidates import BUSIEST_GO_BETWEEN, LEADERS
from gaussgraph.search.climbing.climb import MOST_SCREENS, MOST_STAGES, SETTLED_SHARE, slight_change
from gaussgraph.search.climbing.moves import sweep
from gaussgraph.search.climbing.regressions import SLOPE, list_members, regress


def small_calibrated_search(
    pairs: Pattern, correlations: Floats, dof: int, sparsity: float, shapes: tuple[Floats, Floats], factors: Floats
) -> Bools | None:
    """Which of `pairs`, the complete graph, are edges; None if some variables are collinear.

    `factors` multiply the pairs' statistics. No vertex may be able to become a hub: p is at most ``dof // 2``.
    `sparsity` is at least one.
    """
    present = np.zeros(len(pairs.edges), bool)
    tempering = cumulant_factors(*shapes, dof)
    rules = (float(sparsity), base_allowance(dof), slight_change(dof), factors)
    return present if _search(correlations, dof, pairs.edges, *pairs.neighbors, *tempering, *rules, present) else None


@kernel(steps=never_small)
def _search(
    R: Floats,
    dof: int,
    pairs: Ints,
    indptr: Ints,
    indices: Ints,
    slots: Ints,
    skewness: Floats,
    kurtosis: Floats,
    sparsity: float,
    base: float,
    slight: float,
    factors: Floats,
    present: Bools,
) -> bool:
    p, m = len(R), len(pairs)
    degrees, tries = np.zeros(p, np.int64), np.zeros(m, np.int64)
    ends, statistics, variances = np.zeros((m, 2, 4)), np.zeros(m), np.ones(p)
    stale, leaders = np.ones(p, np.bool_), np.full((p, LEADERS), -1)
    state = (R, dof, pairs, indptr, indices, slots, skewness, kurtosis, present, degrees, stale, ends, variances)
    if not _refresh(*state, statistics):
        return False
    screened_at, no_hubs = np.full(p, np.inf), np.zeros(p, np.bool_)
    for _ in range(MOST_SCREENS):
        if not _screen(R, pairs, present, ends, variances, screened_at, slight, leaders):
            break
        for _ in range(MOST_STAGES):
            before = present.copy()
            starts, neighbors = _adjacency(indptr, indices, slots, present)
            weights = factors * _candidates(pairs, starts, neighbors, leaders, tries)
            portions = shares(starts, neighbors, pairs, present, m)
            needed = thresholds(allowance(statistics, weights, portions, base), portions, weights, sparsity)
            while sweep(statistics, needed, tries, pairs, present, degrees, no_hubs, stale):
                if not _refresh(*state, statistics):
                    return False
            if (before != present).sum() <= SETTLED_SHARE * degrees.sum() / 2:
                break
    return True


@kernel(steps=never_small)
def _refresh(
    R: Floats,
    dof: int,
    pairs: Ints,
    indptr: Ints,
    indices: Ints,
    slots: Ints,
    skewness: Floats,
    kurtosis: Floats,
    present: Bools,
    degrees: Ints,
    stale: Bools,
    ends: Floats,
    variances: Floats,
    statistics: Floats,
) -> bool:
    """Redo the stale regressions and their pairs' statistics. False if one is collinear."""
    p, vertices, no_hubs = len(R), np.flatnonzero(stale), np.zeros(len(R), np.bool_)
    lists = list_members(vertices, indptr, indices, slots, present, degrees, no_hubs, variances, p)
    starts, members, heights, places = lists
    offsets, least = np.zeros(len(vertices) + 1, np.int64), np.empty(len(vertices))
    panels = np.empty(heights.sum() * p)
    for k in range(len(vertices)):
        offsets[k + 1], group = offsets[k] + heights[k] * p, members[starts[k] : starts[k + 1]]
        for a in range(heights[k]):
            source, target = R[group[a]], panels[offsets[k] + a * p :]
            for b in range(p):
                target[b] = source[group[b]]
    flat = ends.reshape(-1, 4)
    regress(starts, members, heights, places, offsets, panels, dof, flat, variances, least, np.int64(0), len(vertices))
    weigh(pairs, ends, stale, no_hubs, skewness, kurtosis, statistics)
    stale[:] = False
    return least.min() > COLLINEAR


@kernel(steps=never_small)
def _screen(
    R: Floats,
    pairs: Ints,
    present: Bools,
    ends: Floats,
    variances: Floats,
    screened_at: Floats,
    slight: float,
    leaders: Ints,
) -> bool:
    """Renew the leaders of the vertices whose residuals have changed more than slightly. False if none has."""
    products, strengths, renewed = R.copy(), np.empty(LEADERS), False
    for e in range(len(pairs)):
        for side in range(2 * present[e]):
            for j in range(len(R)):
                products[pairs[e, side], j] -= ends[e, side, SLOPE] * R[pairs[e, 1 - side], j]
    for i in range(len(R)):
        if abs(np.log(variances[i]) - screened_at[i]) > slight:
            strengths[:], leaders[i], screened_at[i], renewed = 0.0, -1, np.log(variances[i]), True
            for j in range(len(R)):
                strength = abs(products[i, j]) / np.sqrt(variances[j])
                if j != i and strength > strengths[-1]:
                    offer(strength, j, strengths, leaders[i])
    return renewed


@kernel(steps=never_small)
def _adjacency(indptr: Ints, indices: Ints, slots: Ints, present: Bools) -> tuple[Ints, Ints]:
    p, count = len(indptr) - 1, 0
    starts, neighbors = np.zeros(p + 1, np.int64), np.empty(len(indices), np.int64)
    for i in range(p):
        for at in range(indptr[i], indptr[i + 1]):
            neighbors[count] = indices[at]
            count += present[slots[at] - p]
        starts[i + 1] = count
    return starts, neighbors


@kernel(steps=never_small)
def _candidates(pairs: Ints, starts: Ints, neighbors: Ints, leaders: Ints, tries: Ints) -> Bools:
    """The pairs that were screened, have a common neighbor, or have ever been edges."""
    near, candidates = np.zeros((len(leaders), len(leaders)), np.bool_), np.empty(len(pairs), np.bool_)
    for i in range(len(leaders)):
        for j in leaders[i]:
            if j >= 0:
                near[i, j] = near[j, i] = True
        around = neighbors[starts[i] : starts[i + 1]]
        if len(around) <= BUSIEST_GO_BETWEEN:
            for a in around:
                for b in around:
                    near[a, b] = True
    for e in range(len(pairs)):
        candidates[e] = tries[e] > 0 or near[pairs[e, 0], pairs[e, 1]]
    return candidates
