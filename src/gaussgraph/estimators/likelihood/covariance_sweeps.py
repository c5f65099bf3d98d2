"""The MLE's dual problem: raise log det Σ over the pairs off the graph, one vertex's column at a time.

Where degrees are high and the variables share a factor, the likelihood is badly conditioned in K and this is not.
It holds Σ whole.
"""

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Floats
from gaussgraph.linalg.blocks import SINGULAR
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.memory import fits_in_memory
from gaussgraph.runtime.progress import task

_LEAST_MEAN_DEGREE = 8
_LEAST_EDGES = 1000
_USUAL_SWEEPS = 15
_CAUGHT_UP = 0.1
_SETTLED = 1e-11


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
        with task("Fitting the covariance") as advance:
            for _ in range(3 * horizon):
                latest = _sweep(pattern, self.R, self.covariance, self.floor)
                if latest is None or self.floor < SINGULAR:
                    return
                change, K = _relative_change(pattern, latest, K), latest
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


def _relative_change(pattern: Pattern, K: Floats, other: Floats) -> float:
    """The largest difference between two matrices, relative to the diagonal of the first."""
    return float(np.abs((K - other) / pattern.outer(np.sqrt(K[: pattern.p]))).max())


def _sweeps_left(changes: list[float], goal: float) -> float:
    """How many more sweeps would bring the changes down to `goal` at their recent rate; none while that is unknown."""
    if len(changes) <= 2 * _USUAL_SWEEPS or changes[-1] < goal:
        return 0
    decay = np.log(changes[len(changes) // 2] / changes[-1]) / (len(changes) / 2)
    return float(np.log(changes[-1] / goal) / decay) if decay > 0 else np.inf


def _sweep(pattern: Pattern, R: Floats, covariance: Floats, floor: float) -> Floats | None:
    """Make each vertex's covariances those of its regression on its neighbors, and return the K that these imply."""
    indptr, indices, slots = pattern.neighbors
    K = np.zeros(pattern.size)
    for v in range(pattern.p):
        around, entries = indices[indptr[v] : indptr[v + 1]], slots[indptr[v] : indptr[v + 1]]
        rows, wanted = covariance[around], R[entries]
        slopes, failed = lapack.dposv(rows.take(around, axis=1).T, wanted, 1, 1)[1:] if len(around) else (wanted, 0)
        if failed:
            return None
        explained = slopes @ wanted
        residual = max(1 - explained, floor)
        covariance[v] = covariance[:, v] = slopes @ rows
        covariance[v, v] = explained + residual
        K[v] = 1 / residual
        K[entries] -= slopes / (2 * residual)
    return K
