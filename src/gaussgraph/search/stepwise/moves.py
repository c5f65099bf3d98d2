"""What adding or dropping edges would do to the likelihood, without refitting: exact bounds, and a quadratic model."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.likelihood.information import between_pairs
from gaussgraph.inference.inverse_information import information_factor
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.stepwise.problem import Objective

_FEWEST_FOR_SINGLE = 400
_MOST_INFLATION_FOR_SINGLE = 30  # a score's variance is what cancelling leaves, about one over the square of this
_SPOILED = 1e-12  # a pivot with this share of its diagonal entry has four digits left
_AGAINST_UNDERFLOW = 1e-7  # subnormal products are very slow on some processors
_NEARLY_ALL = 1 - 1e-12


def likelihood_bounds(problem: Objective, pattern: Pattern, covariance: Floats) -> Floats:
    """For each pair, the most that adding it can raise twice the log-likelihood, or the least that dropping it costs.

    The fitted Σ has the largest determinant among the matrices that equal R on the graph. Solving one vertex's
    regression again on its new neighbors gives such a matrix for the new graph, and so a bound on its determinant.
    """
    indptr, indices, _ = pattern.neighbors
    R, S = (np.require(matrix, np.float64, ["C", "W"]) for matrix in (problem.R, covariance))
    shares = _shares(R, S, indptr, indices)
    shares = np.minimum(shares, shares.T)
    bounds = problem.moments.n * np.abs(np.log1p(-np.minimum(shares, _NEARLY_ALL)))
    # Past this many neighbors the regression is exact, and the likelihood may be unbounded.
    full = pattern.degrees >= problem.moments.dof - 1
    if full.any():
        bounds[(full[:, None] | full) & (shares >= 0)] = 0
    return bounds


@kernel(steps=lambda R, S, indptr, _: len(R) * ((np.diff(indptr) + 2) ** 2).sum() / 2, vectorize=True)
def _shares(R: Floats, S: Floats, indptr: Ints, indices: Ints) -> Floats:
    """The share of vertex i's residual variance that j would explain; minus that which it does, if it is a neighbor."""
    p, most = len(R), 1
    for i in range(p):
        most = max(most, indptr[i + 1] - indptr[i])
    shares, root, whitened, left = np.empty((p, p)), np.empty((most, most)), np.empty(p), np.empty(p)
    slopes, variances = np.empty(most), np.empty(most)
    for i in range(p):
        around = indices[indptr[i] : indptr[i + 1]]
        for a in range(len(around)):
            slopes[a] = variances[a] = 0.0
            for b in range(a + 1):
                root[a, b] = S[around[a], around[b]]
        size = len(around) if invert_factor(root, len(around), 0.0) < 0 else 0
        for j in range(p):
            left[j] = S[j, j] if size == len(around) else 0.0
        for a in range(size):
            whitened[:] = 0.0
            for b in range(a + 1):
                row, weight = S[around[b]], root[a, b]
                for j in range(p):
                    whitened[j] += weight * row[j]
            for j in range(p):
                left[j] -= whitened[j] * whitened[j]
            for b in range(a + 1):
                slopes[b] += whitened[i] * root[a, b]
                variances[b] += root[a, b] * root[a, b]
        unexplained = max(left[i], 1 - _NEARLY_ALL)
        for j in range(p):
            shares[i, j] = (R[i, j] - S[i, j]) ** 2 / (max(left[j], 1 - _NEARLY_ALL) * unexplained)
        for a in range(len(around)):
            shares[i, around[a]] = -(slopes[a] ** 2) / (variances[a] * unexplained) if size else -1e-300
    return shares


@dataclass(frozen=True, eq=False)
class InformationFactor:
    """The lower factor of a fitted graph's information. A model only proposes, so single precision mostly serves."""

    pattern: Pattern
    covariance: Floats
    lower: Floats

    @classmethod
    def at(cls, pattern: Pattern, theta: Floats, covariance: Floats) -> "InformationFactor":
        if pattern.size >= _FEWEST_FOR_SINGLE and theta[: pattern.p].max() < _MOST_INFLATION_FOR_SINGLE:
            raised = covariance + _AGAINST_UNDERFLOW
            upper = between_pairs(raised, (pattern.rows, pattern.columns), dtype=np.float32)
            lower, failed = lapack.spotrf(upper.T, lower=1, clean=0, overwrite_a=1)
            if not failed:
                return cls(pattern, raised, lower)
        return cls(pattern, covariance, information_factor(Space(pattern), covariance, _SPOILED))


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The second-order model of the criterion over some `pairs`, with all other parameters free.

    `matrix` and `vector` are the Hessian and the negative gradient, swept on the edges of the graph. So the squared
    entry of `vector` over the diagonal gives the score statistic of an absent pair and the Wald statistic of an edge.
    """

    problem: Objective
    pairs: Ints
    present: Bools
    matrix: Floats
    vector: Floats

    @classmethod
    def at(
        cls, problem: Objective, curvature: InformationFactor, theta: Floats, covariance: Floats, pairs: Ints
    ) -> "Quadratic":
        """The model at the MLE `theta`. The absent pairs must come before the edges."""
        pattern, dtype = curvature.pattern, curvature.lower.dtype
        slots = pattern.locate(*pairs.T)
        count = np.count_nonzero(slots < 0)
        absent = pairs[:count, 0], pairs[:count, 1]
        whitened = np.zeros((len(pairs), len(theta)), dtype)
        whitened[:count] = between_pairs(curvature.covariance, absent, (pattern.rows, pattern.columns), dtype)
        whitened[np.arange(count, len(pairs)), slots[count:]] = -1
        solve = lapack.get_lapack_funcs("trtrs", dtype=dtype)
        whitened = solve(curvature.lower, whitened.T, lower=1, overwrite_b=1)[0]
        matrix = np.negative(whitened.T @ whitened, dtype=np.float64)
        matrix[:count, :count] += between_pairs(curvature.covariance, absent, absent)
        vector = theta[slots]
        vector[:count] = 2 * (covariance[absent] - problem.R[absent])
        return cls(problem, pairs, slots >= 0, matrix, vector)

    def likelihood_ratios(self) -> Floats:
        """Each single move's likelihood-ratio statistic. The conversion is exact between two chordal graphs."""
        shares = self.vector**2 / np.maximum(2 * np.abs(self.matrix.diagonal()), 1e-300)
        shares = np.where(self.present, shares / np.maximum(1 - shares, 1e-9), shares)
        return -self.problem.moments.n * np.log1p(-np.minimum(shares, _NEARLY_ALL))
