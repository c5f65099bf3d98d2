"""How much evidence each pair needs: an allowance of false edges, shared out by how likely each pair is an edge."""

import math

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.normal_quantile import normal_quantile
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.climbing.candidates import BUSIEST_GO_BETWEEN

_MARGINAL = 1.5  # an edge is marginal if its statistic is under this multiple of its threshold
_FALSE_PER_MARGINAL = 0.3
_MOST_FALSE_SHARE = 0.08
# `benchmarks/few_rows.py` shows what these gain and cost.
_MOST_FINAL_SHARE, _MOST_DENSE_SHARE = 0.095, 0.5
_AMPLE_ROWS, _DENSE_FROM, _DENSE_LEVEL = 8, 0.025, 8.2
_LAXEST_LEVEL = 0.05
_PRIOR_EDGES = 3.0  # shrinks the rate of edges at each distance toward the overall rate
_BUSIEST_ON_LONG_PATH = 12
_FAR, _THREE_STEPS, _TWO_STEPS = range(3)


def base_allowance(n: int) -> float:
    """The chance of any edge among independent variables. It falls with n, so that the search is consistent."""
    return min(0.04, 0.6 / math.sqrt(n))


@kernel(steps=lambda statistics, *_: 20 * len(statistics))
def allowance(statistics: Floats, factors: Floats, shares: Floats, base: float) -> float:
    """The expected number of false edges to allow, given each candidate's statistic times its factor.

    It grows with the number of marginal edges, since those show that more true ones lie just below the threshold.
    Strong edges earn nothing, so with enough rows the allowance returns to its base and the graph is found exactly.
    """
    enters, outgrows, count = np.empty(len(shares)), np.empty(len(shares)), 0
    laxest = normal_quantile(_LAXEST_LEVEL / 2) ** 2
    for e in range(len(shares)):
        evidence = statistics[e] * factors[e]
        if evidence > laxest:
            enters[count] = math.erfc(np.sqrt(evidence / 2)) / shares[e]
            outgrows[count] = math.erfc(np.sqrt(evidence / 2 / _MARGINAL)) / shares[e]
            count += 1
    current, wider = 0.0, base
    while wider > current:
        current, passing, marginal = wider, 0, 0
        for k in range(count):
            passing += enters[k] <= current
            marginal += enters[k] <= current and current < outgrows[k]
        wider = base + min(_FALSE_PER_MARGINAL * marginal, _FALSE_PER_MARGINAL + _MOST_FALSE_SHARE * passing)
    return current


@kernel
def among_absent(allowed: float, edges: int, pairs: int, p: int, dof: int) -> float:
    """The allowance that, shared among all pairs, gives the absent ones the whole of it. Only they can be false.

    It is held to a share of the edges. But if many edges are marginal although the rows are ample, the truth is a
    dense graph of small ones, and the allowance rises to about that of BIC.
    """
    usual = min(allowed * pairs / max(pairs - edges, 1), _MOST_FINAL_SHARE * edges)
    if dof < _AMPLE_ROWS * p or 4 * edges < p:
        return usual
    density = min(max((allowed / edges - _DENSE_FROM) / (_MOST_FALSE_SHARE - _DENSE_FROM), 0.0), 1.0)
    return max(usual, density * min(pairs * min(_DENSE_LEVEL / dof, _LAXEST_LEVEL), _MOST_DENSE_SHARE * edges))


@kernel(steps=lambda allowed, shares, *_: 20 * len(shares))
def thresholds(allowed: float, shares: Floats, factors: Floats, sparsity: float) -> Floats:
    """The statistic that each candidate must exceed; infinite where its factor is zero.

    A `sparsity` above one multiplies it. One below raises its level instead, since the false edges that a lower
    threshold lets in grow exponentially.
    """
    needed = np.full(len(shares), np.inf)
    for e in range(len(shares)):
        if factors[e] > 0:
            level = min(min(allowed * shares[e], _LAXEST_LEVEL) / min(sparsity, 1.0) ** 4, 0.5)
            needed[e] = max(sparsity, 1.0) * normal_quantile(level / 2) ** 2 / factors[e]
    return needed


@kernel(
    steps=lambda indptr, indices, pairs, *_: 10 * len(pairs) + len(indices) * min(len(indices) / len(indptr), 12) ** 2
)
def shares(indptr: Ints, indices: Ints, pairs: Ints, present: Bools, allowed_pairs: int) -> Floats:
    """Each candidate's share of the allowance: how likely it is an edge, judging by the rest of the graph.

    Two things are learned from the graph: whether edges gather at hubs, and how often they close triangles and squares.
    """
    p, edges, portions = len(indptr) - 1, indptr[-1] / 2, np.full(len(pairs), 1 / allowed_pairs)
    if not edges:
        return portions
    appeal, slope = _appeal(indptr)
    distances, totals = _distances(indptr, indices, pairs, appeal)
    first = second = 0.0
    for i in range(p):
        first, second = first + appeal[i], second + appeal[i] ** 2
    everything, rates, norm = (first**2 - second) / 2, np.full(3, _PRIOR_EDGES), 0.0
    totals[_FAR] = max(everything - totals[_TWO_STEPS] - totals[_THREE_STEPS], 0)
    for e in range(len(pairs)):
        rates[distances[e]] += present[e]
    for k in range(3):
        rates[k] /= edges * totals[k] / everything + _PRIOR_EDGES
        norm += rates[k] * totals[k] / (p * (p - 1) / 2)
    for e in range(len(pairs)):
        own = slope * present[e]
        portions[e] *= (appeal[pairs[e, 0]] - own) * (appeal[pairs[e, 1]] - own) * rates[distances[e]] / norm
    return portions


@kernel
def _appeal(indptr: Ints) -> tuple[Floats, float]:
    """Each vertex's relative chance of a further edge, and what one edge adds to it.

    Only the spread of the degrees beyond a Poisson law predicts anything (a gamma-Poisson model).
    """
    p = len(indptr) - 1
    mean, first, second = indptr[-1] / p, 0.0, 0.0
    for i in range(p):
        tamed = min(indptr[i + 1] - indptr[i], 10 * mean + 10)
        first, second = first + tamed, second + tamed**2
    excess = max(second / p - (first / p) ** 2 - first / p, 0) / mean
    slope, appeal = excess / (1 + excess) / mean, np.empty(p)
    for i in range(p):
        appeal[i] = 1 + slope * (indptr[i + 1] - indptr[i] - mean)
    return appeal, slope


@kernel(steps=lambda indptr, indices, *_: len(indices) * min(len(indices) / len(indptr), 12) ** 2)
def _distances(indptr: Ints, indices: Ints, pairs: Ints, appeal: Floats) -> tuple[Ints, Floats]:
    """How near each pair is without its own edge, and the total appeal of all the pairs that are near."""
    p = len(appeal)
    seen_from, nearness = np.full(p, -1), np.zeros(p, np.int64)
    distances, totals = np.empty(len(pairs), np.int64), np.zeros(3)
    e = 0
    for i in range(p):
        for steps in (_TWO_STEPS, _THREE_STEPS):
            busiest = BUSIEST_GO_BETWEEN if steps == _TWO_STEPS else _BUSIEST_ON_LONG_PATH
            for a in indices[indptr[i] : indptr[i + 1]]:
                if indptr[a + 1] - indptr[a] > busiest:
                    continue
                for at in range(indptr[a], indptr[a + 1]):
                    b = indices[at]
                    first, last = (at, at + 1) if steps == _TWO_STEPS else (indptr[b], indptr[b + 1])
                    if b == i or last - first > busiest:
                        continue
                    for j in indices[first:last]:
                        if j > i and j != a and seen_from[j] != i:
                            seen_from[j], nearness[j] = i, steps
                            totals[steps] += appeal[i] * appeal[j]
        while e < len(pairs) and pairs[e, 0] == i:
            distances[e] = nearness[pairs[e, 1]] if seen_from[pairs[e, 1]] == i else _FAR
            e += 1
    return distances, totals
