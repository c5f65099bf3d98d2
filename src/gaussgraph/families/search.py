"""Finding the graph of a pairwise family: screen for candidates, test them, drop the weak, and repeat."""

import numpy as np
from scipy.special import chdtrc, chdtri

from gaussgraph.arrays import Bools, Floats
from gaussgraph.families.edge_tests import Tests, edge_tests
from gaussgraph.families.pairwise_loss import RowLoss
from gaussgraph.linalg.pattern import Pattern, pair_keys, sorted_unique
from gaussgraph.runtime.progress import task

_MOST_ROUNDS = 30
_NEW_PER_VERTEX = 3
_SCREENING_LEVELS = 0.02, 0.5
_ROWS_PER_PARAMETER = 3


def most_neighbors(loss: RowLoss) -> int:
    """The degree beyond which a vertex's own fit has too few rows to be tested."""
    return max(0, (loss.n // _ROWS_PER_PARAMETER - loss.own) // loss.width)


def search_graph(loss: RowLoss, rate: float) -> tuple[Pattern, Floats, float, int]:
    """The graph whose edges pass Benjamini and Hochberg's rule at `rate`, counting every pair as a test.

    Also returns their χ² statistics, the threshold for those, and how many vertices had no room for more edges.
    """
    p, u = loss.p, _whitened(loss.features.u)
    pattern = Pattern.empty(p)
    tests, threshold = edge_tests(loss, pattern), _threshold(np.zeros(0), loss, rate)
    tries = np.zeros((p, p), np.int8)
    with task("Testing edges") as advance:
        for _ in range(_MOST_ROUNDS):
            # Screening understates an edge between variables that share neighbors, so it asks far less than the test.
            level = np.clip(10 * chdtrc(loss.width, threshold), *_SCREENING_LEVELS)
            candidates = _screen(loss, pattern, tests.residuals, u, tries < 2, level)
            if not len(candidates.edges):
                break
            tries[tuple(candidates.edges.T)] += 1
            before = pattern.keys
            pattern, tests, threshold = _prune(loss, pattern.widened(candidates.keys), rate)
            advance(1)
            if np.array_equal(before, pattern.keys):
                break
    crowded = np.count_nonzero(pattern.degrees >= most_neighbors(loss)) if most_neighbors(loss) < p - 1 else 0
    return pattern, tests.statistics, threshold, int(crowded)


def _screen(loss: RowLoss, pattern: Pattern, residuals: Floats, u: Floats, allowed: Bools, level: float) -> Pattern:
    """Each vertex's best non-neighbors, by the canonical correlations of one end's residuals with the other's u."""
    p = loss.p
    half = loss.pair_sums((_whitened(residuals) @ u.T) ** 2)
    promise = loss.n * (half + half.T) / 2 * (allowed & allowed.T)
    promise[pattern.rows, pattern.columns] = promise[pattern.columns, pattern.rows] = 0.0
    best = np.argsort(-promise, axis=1)[:, : max(_NEW_PER_VERTEX, len(pattern.edges) // p)]
    keys = sorted_unique(pair_keys(p, np.arange(p)[:, None], best).ravel())
    keys = keys[promise.ravel()[keys] > chdtri(loss.width, level)]
    room, taken = (most_neighbors(loss) - pattern.degrees).tolist(), []
    for key in keys[np.argsort(-promise.ravel()[keys], kind="stable")].tolist():
        j, k = divmod(key, p)
        if room[j] > 0 and room[k] > 0:
            room[j], room[k] = room[j] - 1, room[k] - 1
            taken.append((j, k))
    return Pattern.from_pairs(p, taken)


def _prune(loss: RowLoss, pattern: Pattern, rate: float) -> tuple[Pattern, Tests, float]:
    """Drop failing edges, the weakest at each vertex first, since two edges can hide each other."""
    while True:
        tests = edge_tests(loss, pattern)
        statistics, threshold = tests.statistics, _threshold(tests.statistics, loss, rate)
        failing = statistics < threshold
        if not failing.any():
            return pattern, tests, threshold
        weakest = np.full(pattern.p, np.inf)
        np.minimum.at(weakest, pattern.edges.ravel(), np.repeat(statistics, 2))
        dropped = failing & (statistics[:, None] <= weakest[pattern.edges]).any(axis=1)
        pattern = Pattern(pattern.p, pattern.edges[~dropped])


def _threshold(statistics: Floats, loss: RowLoss, rate: float) -> float:
    pairs = max(1, loss.p * (loss.p - 1) // 2)
    tails = np.sort(chdtrc(loss.width, statistics))
    passed = np.flatnonzero(tails <= rate * np.arange(1, len(tails) + 1) / pairs)
    return float(chdtri(loss.width, rate * (passed.max(initial=0) + 1) / pairs))


def _whitened(values: Floats) -> Floats:
    """Each variable's m series, (p, m, n), made centered and orthonormal, and stacked."""
    centered = values - values.mean(axis=2, keepdims=True)
    spreads, axes = np.linalg.eigh(centered @ centered.transpose(0, 2, 1))
    scale = np.sqrt(np.maximum(spreads, 1e-12 * spreads[:, -1:]) + 1e-300)
    return ((axes / scale[:, None]).transpose(0, 2, 1) @ centered).reshape(-1, values.shape[2])
