"""Score tests for the edges of a pairwise family.

The score matching loss is no likelihood, and its gains have no χ² law. So each edge is judged by its estimating
function, taken at each end after refitting that vertex without the edge, summed over both ends, and divided by its
own variance over the rows. That is valid in the limit, whatever the law of each variable alone.

With skewed columns, though, a sample that lacks the rare large products has both a biased mean and a small variance,
and would show a false edge. The variance under shuffled rows holds no such products, so an edge must pass with both.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.families.pairwise import stars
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


def edge_tests(loss: RowLoss, pattern: Pattern) -> Tests:
    count, width = len(pattern.edges), loss.width
    residuals = np.empty_like(loss.features.u)
    fits = [_fit_vertex(loss, j, neighbors, residuals) for j, neighbors, _ in stars(pattern)]
    if not count:
        return Tests(np.zeros(0), residuals)
    sums, outer = np.zeros((count, width)), np.zeros((count, width, width))
    step = max(64, _VALUES_PER_CHUNK // (count * width))
    for start in range(0, loss.n, step):
        features = loss.features.rows(slice(start, start + step))
        both = np.zeros((count, width, features.u.shape[2]))
        for (j, neighbors, edges), fit in zip(stars(pattern), fits, strict=True):
            if len(edges):
                both[edges] += _gradients_without(fit, *features.design(j, neighbors), loss.own)
        sums += both.sum(axis=2)
        outer += both @ both.transpose(0, 2, 1)
    variances = np.stack((outer, _shuffled_variances(loss, pattern, residuals)))
    return Tests(np.einsum("ea,veab,eb->ve", sums, _inverse(variances), sums).min(axis=0), residuals)


def _shuffled_variances(loss: RowLoss, pattern: Pattern, residuals: Floats) -> Floats:
    """The variance of each edge's sum, if what the neighbors leave unexplained at its two ends were independent."""
    features, m, (lower, upper) = loss.features, loss.m, pattern.edges.T
    noise, steepness = (part @ part.transpose(0, 2, 1) / loss.n for part in (residuals, features.slopes))
    unexplained = np.empty((2, len(lower), m, m))  # of the upper end by the lower one's neighbors, and the reverse
    for j, neighbors, edges in stars(pattern):
        if len(edges):
            u = features.u[neighbors].reshape(-1, loss.n)
            u -= u.mean(axis=1, keepdims=True)
            unexplained[(neighbors < j).astype(int), edges] = _partial_blocks(_inverse(u @ u.T), m)
    # The last term is the covariance of the two ends' gradients, by integration by parts.
    left = noise[lower], unexplained[1], 2 * loss.n * steepness[lower]
    right = unexplained[0], noise[upper], steepness[upper]
    return np.einsum("teac,tebd->eabcd", left, right).reshape(-1, loss.width, loss.width)


def _fit_vertex(loss: RowLoss, j: int, neighbors: Ints, residuals: Floats) -> _Vertex:
    features, own, width, degree = loss.features, loss.own, loss.width, len(neighbors)
    slopes, bends = features.design(j, neighbors)
    inverse = _inverse(slopes @ slopes.T)
    theta = -inverse @ bends.sum(axis=1)
    residuals[j] = (theta @ slopes) * features.slopes[j] + features.bends[j]
    rows = inverse[own:].reshape(degree, width, len(inverse))
    return _Vertex(theta, _partial_blocks(inverse[own:, own:], width) @ rows)


def _gradients_without(fit: _Vertex, slopes: Floats, bends: Floats, own: int) -> Floats:
    """Each row's gradient for each edge, (edges, width, rows), at the vertex's fit without that edge."""
    shape = (*fit.partial.shape[:2], -1)
    partial = fit.partial.reshape(-1, len(slopes))
    cleared = (partial @ slopes).reshape(shape)
    scores = fit.theta @ slopes - fit.theta[own:].reshape(shape[0], 1, -1) @ cleared
    return cleared * scores + (partial @ bends).reshape(shape)


def _inverse(grams: Floats) -> Floats:
    """With a slight ridge, so that a repeated column is found as an edge and named later."""
    return np.linalg.inv(grams + (_RIDGE * grams + 1e-300) * np.eye(grams.shape[-1]))


def _partial_blocks(inverse: Floats, size: int) -> Floats:
    """The Gram matrix of each `size` consecutive series cleared of all the others, from the whole one's inverse."""
    count = len(inverse) // size
    return np.linalg.inv(np.einsum("eaeb->eab", inverse.reshape(count, size, count, size)))
