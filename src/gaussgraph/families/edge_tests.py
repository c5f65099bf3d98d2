"""Score tests for the edges of a pairwise family.

The score matching loss is no likelihood, and its gains have no χ² law. So each edge is judged by its estimating
function, taken at each end after refitting that vertex without the edge, summed over both ends, and divided by its
own variance over the rows. That is valid whatever the law of each variable alone.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.families.pairwise_loss import RowLoss
from gaussgraph.linalg.pattern import Pattern

_VALUES_PER_CHUNK = 1 << 23
_RIDGE = 1e-10


class Tests(NamedTuple):
    """A χ² statistic for each edge, and each vertex's residuals as in `RowLoss.profile`, from its own fit."""

    statistics: Floats
    residuals: Floats


class _Vertex(NamedTuple):
    """One vertex's own fit. `partial` turns its statistics into those of each edge, cleared of all the others."""

    theta: Floats
    partial: Floats
    modeled_variances: Floats


def edge_tests(loss: RowLoss, pattern: Pattern) -> Tests:
    count, width = len(pattern.edges), loss.width
    residuals = np.empty_like(loss.features.u)
    fits = [_fit_vertex(loss, j, neighbors, residuals) for j, neighbors, _ in loss.vertices(pattern)]
    if not count:
        return Tests(np.zeros(0), residuals)
    sums, outer = np.zeros((count, width)), np.zeros((count, width, width))
    seen, modeled = np.zeros(count), np.zeros(count)
    step = max(64, _VALUES_PER_CHUNK // (count * width))
    for start in range(0, loss.n, step):
        features = loss.features.rows(slice(start, start + step))
        both = np.zeros((count, width, features.u.shape[2]))
        for (j, neighbors, edges), fit in zip(loss.vertices(pattern), fits, strict=True):
            if len(edges):
                gradients = _gradients_without(fit, *features.design(j, neighbors), loss.own)
                both[edges] += gradients
                seen[edges] += np.einsum("eai,eai->e", gradients, gradients)
                modeled[edges] += fit.modeled_variances * (start == 0)
        sums += both.sum(axis=2)
        outer += both @ both.transpose(0, 2, 1)
    outer += (_RIDGE * np.einsum("eaa->e", outer) + 1e-300)[:, None, None] * np.eye(width)
    statistics = np.einsum("ea,ea->e", sums, np.linalg.solve(outer, sums[..., None])[..., 0])
    # With skewed columns, a sample that lacks the rare large products has both a biased mean and a small variance.
    # The variance that independence would give does not collapse, so the larger of the two is used.
    return Tests(statistics * np.minimum(1.0, seen / np.maximum(modeled, 1e-300)), residuals)


def _fit_vertex(loss: RowLoss, j: int, neighbors: Ints, residuals: Floats) -> _Vertex:
    features, own, width, degree = loss.features, loss.own, loss.width, len(neighbors)
    slopes, bends = features.design(j, neighbors)
    gram = slopes @ slopes.T
    inverse = np.linalg.inv(gram + np.diag(_RIDGE * gram.diagonal() + 1e-300))
    theta = -inverse @ bends.sum(axis=1)
    residuals[j] = (theta @ slopes) * features.slopes[j] + features.bends[j]
    rows = inverse[own:].reshape(degree, width, len(gram))
    curvatures = np.linalg.inv(np.einsum("eaeb->eab", inverse[own:, own:].reshape(degree, width, degree, width)))
    noise = np.vdot(residuals[j], residuals[j]) / np.vdot(features.slopes[j], features.slopes[j])
    return _Vertex(theta, curvatures @ rows, noise * np.einsum("eaa->e", curvatures))


def _gradients_without(fit: _Vertex, slopes: Floats, bends: Floats, own: int) -> Floats:
    """Each row's gradient for each edge, (edges, width, rows), at the vertex's fit without that edge."""
    shape = (*fit.partial.shape[:2], -1)
    partial = fit.partial.reshape(-1, len(slopes))
    cleared = (partial @ slopes).reshape(shape)
    scores = fit.theta @ slopes - fit.theta[own:].reshape(shape[0], 1, -1) @ cleared
    return cleared * scores + (partial @ bends).reshape(shape)
