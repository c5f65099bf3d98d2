"""How much evidence each pair needs: an allowance of false edges, shared out by how likely each pair is an edge."""

import numpy as np
from scipy.special import erfc, ndtri

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.candidates import BUSIEST_GO_BETWEEN

_MARGINAL = 1.5  # an edge is marginal if its statistic is under this multiple of its threshold
_FALSE_PER_MARGINAL = 0.3
_LAXEST_LEVEL = 0.05
_PRIOR_EDGES = 3.0  # shrinks the rate of edges at each distance toward the overall rate
_BUSIEST_ON_LONG_PATH = 12
_FAR, _THREE_STEPS, _TWO_STEPS = range(3)


def base_allowance(n: int) -> float:
    """The chance of any edge among independent variables. It falls with n, so that the search is consistent."""
    return min(0.04, 0.6 / np.sqrt(n))


def threshold(level: Floats) -> Floats:
    """The χ² with one degree of freedom that chance exceeds with this probability."""
    return ndtri(np.minimum(level, _LAXEST_LEVEL) / 2) ** 2


def allowance(statistics: Floats, shares: Floats, n: int) -> float:
    """The expected number of false edges to allow.

    It grows with the number of marginal edges, since those show that more true ones lie just below the threshold.
    Strong edges earn nothing, so with enough rows the allowance returns to its base and the graph is found exactly.
    """
    plausible = statistics > threshold(np.ones(1))
    halves, shares = statistics[plausible] / 2, shares[plausible]
    enters, outgrows = erfc(np.sqrt(halves)) / shares, erfc(np.sqrt(halves / _MARGINAL)) / shares
    current = base = base_allowance(n)
    while (
        wider := base + _FALSE_PER_MARGINAL * np.count_nonzero((enters <= current) & (current < outgrows))
    ) > current:
        current = wider
    return float(current)


def shares(graph: Pattern, candidates: Pattern, present: Bools) -> Floats:
    """How much likelier each candidate is an edge than the average pair, judging by the rest of the graph.

    Two things are learned from it: whether edges gather at hubs, and how often they close triangles and squares.
    """
    if not len(graph.edges):
        return np.ones(len(present))
    # Degrees beyond a Poisson spread are what a vertex's degree predicts about its next edge (gamma-Poisson).
    mean = graph.degrees.mean()
    tamed = np.minimum(graph.degrees, 10 * mean + 10)
    excess = max(tamed.var() - tamed.mean(), 0) / mean
    slope = excess / (1 + excess) / mean
    appeal = 1 + slope * (graph.degrees - mean)
    weights = (appeal[candidates.edges] - slope * present[:, None]).prod(axis=1)

    distances, totals = _distances(*graph.neighbors[:2], candidates.edges, appeal)
    everything = (appeal.sum() ** 2 - (appeal**2).sum()) / 2
    totals[_FAR] = max(everything - totals.sum(), 0)
    expected = len(graph.edges) * totals / everything
    rates = (np.bincount(distances[present], minlength=3) + _PRIOR_EDGES) / (expected + _PRIOR_EDGES)
    return weights * rates[distances] * (graph.p * (graph.p - 1) / 2 / (rates * totals).sum())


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
