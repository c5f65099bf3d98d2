"""The MLE's dual problem: raise log det Σ over the pairs off the graph, one vertex's column at a time.

Where degrees are high and the variables share a factor, the likelihood is badly conditioned in K and this is not.
It holds Σ whole.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.blas import LEFT, LOWER, NON_UNIT, PLAIN, TRANSPOSED, dpotrf, dtrsm
from gaussgraph.linalg.blocks import SINGULAR, invert_factor, solve_factored
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.budget import spend
from gaussgraph.runtime.compiled import kernel, shared
from gaussgraph.runtime.memory import fits_in_memory
from gaussgraph.runtime.progress import task

_LEAST_MEAN_DEGREE = 8
_LEAST_EDGES = 1000
_USUAL_SWEEPS = 15
_CAUGHT_UP = 0.1
_SETTLED = 1e-11
MOST_FOR_BRIEF_SWEEPS = 40
"""Up to this many variables the sweeps' arithmetic takes less time than the descent's calls."""
_BRIEF_SWEEPS = 60
_BRIEF_FLOOR = 1e-6


def sweeps_nanoseconds(pattern: Pattern) -> float:
    """A rough time for `Sweeps`; infinite on a graph that they do not suit."""
    p = pattern.p
    if len(pattern.edges) < max(_LEAST_EDGES, _LEAST_MEAN_DEGREE * p / 2) or not fits_in_memory(16 * p**2):
        return np.inf
    degrees = pattern.degrees.astype(float)
    return _USUAL_SWEEPS * float((2e4 + (degrees + 5) * p + 0.015 * degrees**3).sum())


class Sweeps:
    """Sweeps toward the K whose inverse has the correlations R on the pattern.

    Σ starts as the identity, and stays definite because no residual variance may fall below a floor. The floor is
    lowered until it no longer binds, each time after the sweeps have caught up with it, as they would jam otherwise.

    Attributes
    ----------
    entries
        The latest K. It is None until Σ has matched R, which proves that the MLE exists.
    settled
        Whether K has stopped moving, but for rounding.
    """

    def __init__(self, pattern: Pattern, R: Floats) -> None:
        self.pattern, self.R, self.covariance, self.floor = pattern, R, np.eye(pattern.p), 1.0
        self.entries: Floats | None = None
        self.settled = False

    def run(self, horizon: int) -> None:
        """Go on for as long as K is on course to settle within `horizon` further sweeps."""
        pattern, changes = self.pattern, []
        K = np.zeros(pattern.size) if self.entries is None else self.entries
        cost = sweeps_nanoseconds(pattern) / _USUAL_SWEEPS
        with task("Fitting the covariance") as advance:
            for _ in range(3 * horizon):
                spend(cost)
                K = K.copy()
                change = _sweep(*pattern.neighbors, self.R, self.covariance, self.floor, K)
                if change == np.inf or self.floor < SINGULAR:
                    return
                if self.covariance.diagonal().max() > 1 + 1e-12:
                    self.floor /= 4 if change < _CAUGHT_UP else 1
                else:
                    changes.append(change)
                    rounding = max(_SETTLED, 1e-14 * K[: pattern.p].max())
                    stagnant = len(changes) > _USUAL_SWEEPS and changes[-_USUAL_SWEEPS] <= change < rounding
                    self.entries, self.settled = K, change < _SETTLED or stagnant
                    if self.settled or _sweeps_left(changes, rounding) > horizon:
                        return
                advance(1)


def brief_sweeps(pattern: Pattern, R: Floats, covariance: Floats, tolerance: float) -> Floats | None:
    """K by sweeps that overwrite a `covariance` near the answer; None unless it is well conditioned and quick."""
    K = np.zeros(pattern.size)
    return K if settle(*pattern.neighbors, R, covariance, tolerance, _BRIEF_SWEEPS, K) else None


@shared
@kernel(steps=lambda indptr, indices, *_: 10 * len(indices) * (len(indptr) + (len(indices) / len(indptr)) ** 2))
def settle(
    indptr: Ints, indices: Ints, slots: Ints, R: Floats, covariance: Floats, tolerance: float, most: int, K: Floats
) -> bool:
    """`brief_sweeps` for kernels, into K. False unless it takes at most `most` sweeps."""
    last = np.inf
    for done in range(most):
        change = _sweep(indptr, indices, slots, R, covariance, _BRIEF_FLOOR, K)
        for v in range(len(covariance)):
            if change == np.inf or covariance[v, v] > 1 + 1e-12:
                return False
        # The changes shrink geometrically, so their ratio tells how much is still to come.
        if done and change <= max(tolerance * (1 - change / last), 1e-14):
            return True
        last = change
    return False


def _sweeps_left(changes: list[float], goal: float) -> float:
    """How many more sweeps would bring the changes down to `goal` at their recent rate; none while that is unknown."""
    if len(changes) <= 2 * _USUAL_SWEEPS or changes[-1] < goal:
        return 0
    decay = np.log(changes[len(changes) // 2] / changes[-1]) / (len(changes) / 2)
    return float(np.log(changes[-1] / goal) / decay) if decay > 0 else np.inf


@kernel(
    steps=lambda indptr, indices, *_: np.inf if len(indptr) > MOST_FOR_BRIEF_SWEEPS else 100 * len(indices),
    vectorize=True,
)
def _sweep(indptr: Ints, indices: Ints, slots: Ints, R: Floats, covariance: Floats, floor: float, K: Floats) -> float:
    """Make each vertex's covariances those of its regression on its neighbors, and write the K that these imply.

    Returns K's largest change relative to its diagonal; infinity if a regression is singular.
    """
    p, widest, change = len(covariance), 0, 0.0
    for v in range(p):
        widest = max(widest, indptr[v + 1] - indptr[v])
    block, slopes, row, latest = np.empty((widest, widest)), np.empty(widest), np.empty(p), np.zeros(len(K))
    for v in range(p):
        around, entries = indices[indptr[v] : indptr[v + 1]], slots[indptr[v] : indptr[v + 1]]
        for a in range(len(around)):
            row[a] = slopes[a] = R[entries[a]]
            source = covariance[around[a]]
            for b in range(len(around) if len(around) > MOST_FOR_BRIEF_SWEEPS else a + 1):
                block[a, b] = source[around[b]]
        if not _solve(block, len(around), row, slopes):
            return np.inf
        explained = 0.0
        row[:] = 0.0
        for a in range(len(around)):
            slope, source = slopes[a], covariance[around[a]]
            explained += slope * R[entries[a]]
            for j in range(p):
                row[j] += slope * source[j]
        residual = max(1 - explained, floor)
        row[v], latest[v] = explained + residual, 1 / residual
        for j in range(p):
            covariance[v, j] = covariance[j, v] = row[j]
        for a in range(len(around)):
            latest[entries[a]] -= slopes[a] / (2 * residual)
    for v in range(p):
        change = max(change, abs(1 - K[v] / latest[v]))
        for at in range(indptr[v], indptr[v + 1]):
            change = max(change, abs(latest[slots[at]] - K[slots[at]]) / np.sqrt(latest[v] * latest[indices[at]]))
    for k in range(len(K)):
        K[k] = latest[k]
    return change


@kernel(vectorize=True)
def _solve(block: Floats, size: int, right: Floats, out: Floats) -> bool:
    """Solve with the block's leading corner, into `out`, which starts as a copy of `right`. False if singular."""
    if size > MOST_FOR_BRIEF_SWEEPS:
        matrix, vector = (block.reshape(-1), 0), (out, 0)
        failed = dpotrf(LOWER, size, matrix, len(block))
        dtrsm(LEFT, LOWER, PLAIN, NON_UNIT, size, 1, 1.0, matrix, len(block), vector, size)
        dtrsm(LEFT, LOWER, TRANSPOSED, NON_UNIT, size, 1, 1.0, matrix, len(block), vector, size)
        return failed == 0
    definite = invert_factor(block, size, 1e-16) < 0
    solve_factored(block, size, right, out)
    return definite
