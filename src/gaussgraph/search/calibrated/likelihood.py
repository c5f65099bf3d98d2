"""The last step on a small graph: judge every pair by the likelihood, which holds more evidence than two regressions.

At the graph's MLE (K, Σ), let C be n times the covariance of the sample correlations R on the graph, so that
C[ij, kl] = Σ_ik Σ_jl + Σ_il Σ_jk. Each pair's score or Wald statistic is turned into a correlation r:

- for an absent pair, r² = (R_ij - Σ_ij)² / (C[ij, ij] - cᵀC⁻¹c), with c its covariances with the graph's entries;
- for an edge, r² = K_ij² / (C⁻¹[ij, ij] - K_ij²).

Between two chordal graphs r is the partial correlation given the common neighbors, and so gives the likelihood ratio
exactly. Its t-test counts all the other neighbors of the sparser end, which are enough to separate the pair. The
stepwise search has these statistics too, but its calls take longer than a whole default search on such a graph.
"""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.likelihood.covariance_sweeps import settle
from gaussgraph.linalg.blocks import SINGULAR, invert_factor, solve_factored
from gaussgraph.linalg.pattern import adjacency
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.calibrated.evidence import statistic
from gaussgraph.search.climbing.moves import edges_among
from gaussgraph.search.climbing.regressions import deviate

# `benchmarks/few_rows.py` shows what these limits and margins gain and cost.
_MOST_VARIABLES = 40
_MOST_PARAMETERS = 100  # a refit costs their cube
_MOST_PARAMETERS_BY_ROWS = 36_000  # the more rows, the fewer pairs are close calls, and the less time the step is worth
# A pair that the regressions left out needs more on its second chance, or false edges would gather: a share more that
# is these rows over the degrees of freedom, up to a limit.
_SECOND_CHANCE_ROWS, _MOST_SURCHARGE = 16, 0.1
_PRIOR_SIGNS = 4.0  # edges' worth of belief that signs are random
_FAINT = 0.003  # paths that carry less than this hardly suggest a sign, so that rounding never does
_MOST_AGREEMENT = 0.9
_TOLERANCE = 1e-6
_MOST_SWEEPS = 500


@kernel
def is_affordable(degrees: Ints, dof: int) -> bool:
    """Whether the graph is small and has no hub. Without a path of two edges, the marginal tests have said all."""
    p, ends, busiest = len(degrees), 0, 0
    for degree in degrees:
        ends, busiest = ends + degree, max(busiest, degree)
    size = p + ends // 2
    small = p <= _MOST_VARIABLES and size <= _MOST_PARAMETERS
    return small and 1 < busiest <= dof // 2 and size * dof <= _MOST_PARAMETERS_BY_ROWS


@kernel(steps=lambda p: p * p)
def all_pairs(p: int) -> Ints:
    pairs, count = np.empty((p * (p - 1) // 2, 2), np.int64), 0
    for i in range(p):
        for j in range(i + 1, p):
            pairs[count, 0], pairs[count, 1] = i, j
            count += 1
    return pairs


@kernel(steps=lambda r, needed, pairs, present, free, degrees, *_: 4 * (len(degrees) + present.sum()) ** 3)
def climb(
    correlations: Floats,
    needed: Floats,
    pairs: Ints,
    present: Bools,
    free: Bools,
    degrees: Ints,
    dof: int,
    shapes: tuple[Floats, Floats],
) -> None:
    """Move the free pair that is furthest on the wrong side of its threshold, and refit, until there is none.

    `correlations` are those of `all_pairs`. A pair is added at most once, so that this ends. A move that leaves no
    well-conditioned MLE is taken back.

    In many tables an edge tends to have the sign that the other paths between its ends suggest. If a share (1 + q)/2
    of the edges do, a pair's odds are multiplied by 1 + q or 1 - q, and its statistic gains twice the log of that.
    """
    p, count = len(degrees), 0
    R = np.ones((p, p))
    for i in range(p):
        for j in range(i + 1, p):
            R[i, j] = R[j, i] = correlations[count]
            count += 1
    statistics, added, last = np.empty(len(pairs)), np.zeros(len(pairs), np.bool_), -1
    agreements, q, surcharge = np.zeros(len(pairs)), -1.0, min(_SECOND_CHANCE_ROWS / dof, _MOST_SURCHARGE)
    while True:
        fitted = measure(R, needed, pairs, present, dof, shapes, statistics, agreements)
        q = _agreement(agreements, present) if q < 0 else q
        best, most = -1 if fitted else last, 0.0
        for e in range(len(pairs) if fitted else 0):
            room = max(degrees[pairs[e, 0]], degrees[pairs[e, 1]]) < dof // 2
            evidence = statistics[e] + 2 * np.log1p(q * agreements[e])
            gain = needed[e] - evidence if present[e] else evidence - (1 + surcharge) * needed[e]
            if free[e] and gain > most and (present[e] or (room and not added[e])):
                best, most = e, gain
        if best < 0:
            return
        present[best], last = not present[best], best if fitted else -1
        added[best] |= present[best]
        for i in pairs[best]:
            degrees[i] += 1 if present[best] else -1


@kernel(borrows=True)
def _agreement(agreements: Floats, present: Bools) -> float:
    """q, shrunk toward zero."""
    total, count = 0.0, _PRIOR_SIGNS
    for e in range(len(present)):
        total, count = total + present[e] * agreements[e], count + present[e] * agreements[e] ** 2
    return min(max(total / count, 0.0), _MOST_AGREEMENT)


@kernel(steps=lambda R, needed, pairs, present, *_: (len(R) + present.sum()) ** 3)
def measure(
    R: Floats,
    needed: Floats,
    pairs: Ints,
    present: Bools,
    dof: int,
    shapes: tuple[Floats, Floats],
    statistics: Floats,
    agreements: Floats,
) -> bool:
    """Fit the graph, and write each pair's statistic, or a bound on it that cannot reach what is `needed`.

    `agreements` run from -1 to 1: whether a pair's sign is that of the correlation which K implies without its entry.
    False if there is no well-conditioned MLE.
    """
    p, edges, covariance = len(R), edges_among(pairs, present), R.copy()
    size = p + len(edges)
    rows, columns, targets, K = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), np.zeros(size)
    for a in range(size):
        i, j = (a, a) if a < p else (edges[a - p, 0], edges[a - p, 1])
        rows[a], columns[a], targets[a] = i, j, R[i, j]
    indptr, indices, slots = adjacency(p, edges, np.bool_(False))
    if not settle(indptr, indices, slots, targets, covariance, _TOLERANCE, np.int64(_MOST_SWEEPS), K):
        return False
    root, c, solved = np.empty((size, size)), np.empty(size), np.empty(size)
    for a in range(size):
        _covariances(covariance, rows[a], columns[a], rows[: a + 1], columns, root[a])
    if invert_factor(root, size, SINGULAR) >= 0:
        return False
    slot = p
    for e in range(len(pairs)):
        i, j = pairs[e, 0], pairs[e, 1]
        left = dof - 1 - min(indptr[i + 1] - indptr[i], indptr[j + 1] - indptr[j]) + int(present[e])
        paths = covariance[i, j] / (1 - covariance[i, j] ** 2)
        if present[e]:
            product, variance, paths = -K[slot], -(K[slot] ** 2), paths + K[slot]
            for a in range(slot, size):
                variance += root[a, slot] ** 2
            slot += 1
        else:
            # No variance is below that given all other pairs, which spares most pairs the solve.
            product, variance = R[i, j] - covariance[i, j], 1 / (K[i] * K[j])
            if deviate(product, 1.0, variance, left) ** 2 + 2 * np.log1p(_MOST_AGREEMENT) > needed[e]:
                _covariances(covariance, i, j, rows, columns, c)
                variance = max(variance, 1 + covariance[i, j] ** 2 - solve_factored(root, size, c, solved))
        statistics[e] = statistic(deviate(product, 1.0, max(variance, SINGULAR), left), i, j, shapes[0], shapes[1])
        agreements[e] = (paths if product > 0 else -paths) / (abs(paths) + _FAINT)
    return True


@kernel(borrows=True)
def _covariances(covariance: Floats, i: int, j: int, rows: Ints, columns: Ints, out: Floats) -> None:
    """C between the pair (i, j) and each of some entries."""
    for a in range(len(rows)):
        k, m = rows[a], columns[a]
        out[a] = covariance[i, k] * covariance[j, m] + covariance[i, m] * covariance[j, k]
