"""The MLE's dual problem: raise log det Σ over the pairs off the graph, one vertex's column at a time.

Where degrees are high and the variables share a factor, the likelihood is badly conditioned in K and this is not.
It holds Σ whole, and its K serves as a start, which the usual iteration then certifies.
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
_MOST_SWEEPS = 200
_SETTLED = 1e-11


def sweeps_nanoseconds(pattern: Pattern) -> float:
    """A rough time for `covariance_sweeps`; infinite on a graph that they do not suit."""
    p = pattern.p
    if len(pattern.edges) < max(_LEAST_EDGES, _LEAST_MEAN_DEGREE * p / 2) or not fits_in_memory(16 * p**2):
        return np.inf
    degrees = pattern.degrees.astype(float)
    return _USUAL_SWEEPS * float((2e4 + (degrees + 5) * p + 0.015 * degrees**3).sum())


def covariance_sweeps(pattern: Pattern, R: Floats) -> tuple[Floats | None, bool]:
    """The entries of a K whose inverse is near the correlations R on the pattern, if any, and whether they settled.

    Σ starts as the identity, and stays definite because no residual variance may fall below a floor.
    The floor is lowered until it no longer binds.
    """
    covariance, floor = np.eye(pattern.p), 1.0
    K: Floats = np.zeros(pattern.size)
    changes: list[float] = []
    with task("Fitting the covariance") as advance:
        for _ in range(_MOST_SWEEPS):
            previous, latest = K, _sweep(pattern, R, covariance, floor)
            if latest is None or floor < SINGULAR:
                return None, False
            K = latest
            if covariance.diagonal().max() > 1 + 1e-12:
                floor /= 2
            else:
                changes.append(relative_change(pattern, K, previous))
                if changes[-1] < max(_SETTLED, 1e-14 * K[: pattern.p].max()):
                    return K, True
                if len(changes) > _USUAL_SWEEPS and changes[-1] > changes[-1 - _USUAL_SWEEPS] / 10:
                    break  # long-range dependence, which the descent handles better
            advance(1)
    return K, False


def relative_change(pattern: Pattern, K: Floats, other: Floats) -> float:
    """The largest difference between two matrices, relative to the diagonal of the first."""
    return float(np.abs((K - other) / pattern.outer(np.sqrt(K[: pattern.p]))).max())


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
