"""The default search on a few dozen variables as one kernel, for jobs that repeat it thousands of times.

It makes the moves of `calibrated_search`, with the same kernels for the regressions, the evidence and the choice of
moves. Only the steering differs: all pairs are listed once and the candidates are a mask, so nothing returns to Python
and threads run side by side. The tests hold the two to the same graphs.
"""

import math

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.normal_quantile import normal_quantile
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.dependence import COLLINEAR
from gaussgraph.moments.leaders import offer
from gaussgraph.runtime.compiled import kernel, never_small
from gaussgraph.search.candidates import BUSIEST_GO_BETWEEN, LEADERS
from gaussgraph.search.climb import _MOST_TRIES, _SETTLED_SHARE, _SLIGHT_CHANGE, _SLIGHT_STATISTIC
from gaussgraph.search.evidence import weigh
from gaussgraph.search.moves import _admit
from gaussgraph.search.regressions import SLOPE, _list_members, _regress
from gaussgraph.search.thresholds import (
    _FALSE_PER_MARGINAL,
    _FAR,
    _LAXEST_LEVEL,
    _MARGINAL,
    _PRIOR_EDGES,
    _distances,
    base_allowance,
)


def small_calibrated_search(
    pairs: Pattern, correlations: Floats, dof: int, sparsity: float, shapes: tuple[Floats, Floats], factors: Floats
) -> Bools | None:
    """Which of `pairs`, the complete graph, are edges; None if some variables are collinear.

    `factors` multiply the pairs' statistics. No vertex may be able to become a hub: p is at most ``dof // 2``.
    """
    present = np.zeros(len(pairs.edges), bool)
    tempering = (shapes[0] / dof**0.25, shapes[1] / dof**0.5)
    rules = (float(sparsity), float(base_allowance(dof)), factors)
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
    screened_at, slight = np.full(p, np.inf), min(_SLIGHT_CHANGE, _SLIGHT_STATISTIC / dof)
    while _screen(R, pairs, present, ends, variances, screened_at, slight, leaders):
        changed = m
        while changed > _SETTLED_SHARE * degrees.sum() / 2:
            before = present.copy()
            starts, neighbors = _adjacency(indptr, indices, slots, present)
            candidates = _candidates(pairs, starts, neighbors, leaders, tries)
            shares = _shares(pairs, starts, neighbors, present)
            thresholds = _thresholds(statistics, factors, shares, candidates, base, sparsity)
            while _move(pairs, statistics, thresholds, present, tries, degrees, stale):
                if not _refresh(*state, statistics):
                    return False
            changed = 0
            for e in range(m):
                changed += before[e] != present[e]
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
    lists = _list_members(vertices, indptr, indices, slots, present, degrees, no_hubs, variances, p)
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
    _regress(starts, members, heights, places, offsets, panels, dof, flat, variances, least, np.int64(0), len(vertices))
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


@kernel(steps=never_small)
def _shares(pairs: Ints, starts: Ints, neighbors: Ints, present: Bools) -> Floats:
    """As `thresholds.shares`, but summing to one."""
    p, mean, shares = len(starts) - 1, starts[-1] / (len(starts) - 1), np.full(len(pairs), 1 / len(pairs))
    if not mean:
        return shares
    first = second = 0.0
    for i in range(p):
        tamed = min(starts[i + 1] - starts[i], 10 * mean + 10)
        first, second = first + tamed / p, second + tamed**2 / p
    excess = max(second - first**2 - first, 0) / mean
    slope, appeal, squares = excess / (1 + excess) / mean, np.empty(p), 0.0
    for i in range(p):
        appeal[i] = 1 + slope * (starts[i + 1] - starts[i] - mean)
        squares += appeal[i] ** 2
    distances, totals = _distances(starts, neighbors, pairs, appeal)
    everything, rates, norm = (appeal.sum() ** 2 - squares) / 2, np.full(3, _PRIOR_EDGES), 0.0
    totals[_FAR] = max(everything - totals.sum(), 0)
    for e in range(len(pairs)):
        rates[distances[e]] += present[e]
    for k in range(3):
        rates[k] /= starts[-1] / 2 * totals[k] / everything + _PRIOR_EDGES
        norm += rates[k] * totals[k]
    for e in range(len(pairs)):
        own = slope * present[e]
        shares[e] = (appeal[pairs[e, 0]] - own) * (appeal[pairs[e, 1]] - own) * rates[distances[e]] / norm
    return shares


@kernel(steps=never_small)
def _thresholds(
    statistics: Floats, factors: Floats, shares: Floats, candidates: Bools, base: float, sparsity: float
) -> Floats:
    """As `thresholds.allowance` and `thresholds.threshold`. A pair that is no candidate cannot pass."""
    m, count, laxest = len(shares), 0, normal_quantile(_LAXEST_LEVEL / 2) ** 2
    enters, outgrows, thresholds = np.empty(m), np.empty(m), np.full(m, np.inf)
    for e in range(m):
        evidence = statistics[e] * factors[e]
        if candidates[e] and evidence > laxest:
            enters[count] = math.erfc(np.sqrt(evidence / 2)) / shares[e]
            outgrows[count] = math.erfc(np.sqrt(evidence / 2 / _MARGINAL)) / shares[e]
            count += 1
    allowance, wider = 0.0, base
    while wider > allowance:
        allowance, marginal = wider, 0
        for k in range(count):
            marginal += enters[k] <= allowance and allowance < outgrows[k]
        wider = base + _FALSE_PER_MARGINAL * marginal
    for e in range(m):
        if candidates[e]:
            thresholds[e] = sparsity * normal_quantile(min(allowance * shares[e], _LAXEST_LEVEL) / 2) ** 2 / factors[e]
    return thresholds


@kernel(steps=never_small)
def _move(
    pairs: Ints, statistics: Floats, thresholds: Floats, present: Bools, tries: Ints, degrees: Ints, stale: Bools
) -> bool:
    """One sweep of compatible moves, best first. False if there are none to make."""
    moves, gains, count = np.empty(len(pairs), np.int64), np.empty(len(pairs)), 0
    for e in range(len(pairs)):
        if (statistics[e] > thresholds[e]) != present[e] and (present[e] or tries[e] < _MOST_TRIES):
            gains[count] = -1.0
            count += 1
            offer(abs(statistics[e] - thresholds[e]), e, gains[:count], moves[:count])
    quotas = np.empty_like(degrees)
    for i in range(len(degrees)):
        quotas[i] = 1 + degrees[i] // 4
    admitted = _admit(moves[:count], pairs, present, np.zeros(len(degrees), np.bool_), quotas)
    for k in range(count):
        if admitted[k]:
            e = moves[k]
            present[e] = not present[e]
            tries[e] += present[e]
            for i in pairs[e]:
                degrees[i] += 1 if present[e] else -1
                stale[i] = True
    return count > 0
