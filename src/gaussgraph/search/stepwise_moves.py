"""What adding or dropping edges would do to the likelihood, without refitting: exact bounds, and a quadratic model."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.estimators.inverse_information import DensePiece
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.search.stepwise_problem import NEGLIGIBLE, Problem

_MOST_MOVES = 1000
_NEARLY_ALL = 1 - 1e-12
_LARGE_SHARE = 0.05


def likelihood_bounds(problem: Problem, pattern: Pattern, covariance: Floats) -> Floats:
    """For each pair, the most that adding it can raise twice the log-likelihood, or the least that dropping it costs.

    The fitted Σ has the largest determinant among the matrices that equal R on the graph. Solving one vertex's
    regression again on its new neighbors gives such a matrix for the new graph, and so a bound on its determinant.
    """
    R, (indptr, indices, _) = problem.R, pattern.neighbors
    shares = (R - covariance) ** 2
    variances = covariance.diagonal()
    for i, row in enumerate(shares):
        around = indices[indptr[i] : indptr[i + 1]]
        if not len(around):
            row /= variances[i] * variances
            continue
        rows = covariance[around]
        root = lapack.dtrtri(lapack.dpotrf(rows[:, around], lower=1)[0], lower=1)[0]
        whitened = root @ rows
        left = np.maximum(variances - np.einsum("kj,kj->j", whitened, whitened), 1 - _NEARLY_ALL)
        row /= left * left[i]
        row[around] = -((whitened[:, i] @ root) ** 2) / (np.einsum("kj,kj->j", root, root) * left[i])
    bounds = problem.moments.n * np.abs(np.log1p(-np.minimum(np.minimum(shares, shares.T), _NEARLY_ALL)))
    # Past this many neighbors the regression is exact, and the likelihood may be unbounded.
    full = pattern.degrees >= problem.moments.dof - 1
    if full.any():
        bounds[(full[:, None] | full) & (np.minimum(shares, shares.T) >= 0)] = 0
    return bounds


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The second-order model of the criterion over some `pairs`, with all other parameters free.

    `matrix` and `vector` are the Hessian and the negative gradient, swept on the edges of the graph. So the squared
    entry of `vector` over the diagonal gives the score statistic of an absent pair and the Wald statistic of an edge.
    """

    problem: Problem
    pairs: Ints
    present: Bools
    matrix: Floats
    vector: Floats

    @classmethod
    def at(cls, problem: Problem, piece: DensePiece, theta: Floats, covariance: Floats, pairs: Ints) -> "Quadratic":
        slots = piece.space.pattern.locate(*pairs.T)
        present = slots >= 0
        absent = np.flatnonzero(~present)
        i, j = pairs[absent].T
        whitened = np.zeros((len(theta), len(pairs)), order="F")
        whitened[slots[present], np.flatnonzero(present)] = -1
        left, right = covariance.take(i, axis=1), covariance.take(j, axis=1)
        whitened[:, absent] = piece.traces(left, right)
        whitened = lapack.dtrtrs(piece.lower, whitened, lower=1, overwrite_b=1)[0]
        matrix = -(whitened.T @ whitened)
        matrix[np.ix_(absent, absent)] += 2 * (left[i] * right[j] + left[j] * right[i])
        vector = theta[slots]
        vector[absent] = 2 * (covariance[i, j] - problem.R[i, j])
        return cls(problem, pairs, present, matrix, vector)

    def likelihood_ratios(self) -> Floats:
        """Each single move's likelihood-ratio statistic. The conversion is exact between two chordal graphs."""
        shares = self.vector**2 / np.maximum(2 * np.abs(self.matrix.diagonal()), 1e-300)
        shares = np.where(self.present, shares / np.maximum(1 - shares, 1e-9), shares)
        return -self.problem.moments.n * np.log1p(-np.minimum(shares, _NEARLY_ALL))

    def plan(self, patience: int) -> tuple[list[int], list[int]]:
        """Pairs to toggle one after another, and the lengths at which the list reached a new best.

        Each move is the best that is not tabu, uphill if need be, until `patience` moves have brought no new best.
        """
        n, count = self.problem.moments.n, len(self.pairs)
        share = -np.expm1(-self.problem.penalty / n)
        signs = np.where(self.present, -1.0, 1.0)
        prices = signs * n * np.where(self.present, share / (1 + share), share)
        vector, diagonal = self.vector.copy(), self.matrix.diagonal().copy()
        floor = 1e-9 * np.abs(diagonal)
        # A sweep is a change of rank one. They are kept apart, and applied only to the column in use.
        sweeps, pivots = np.empty((_MOST_MOVES, count)), np.empty(_MOST_MOVES)
        free_at = np.zeros(count)
        moves: list[int] = []
        records: list[int] = []
        total = best = first = 0.0
        for step in range(_MOST_MOVES):
            usable = signs * diagonal > floor
            changes = np.where(usable, prices - n / 2 * vector**2 / np.where(usable, diagonal, 1), np.inf)
            changes[(free_at > step) & ((total + changes > best - NEGLIGIBLE) | (not patience))] = np.inf
            k = int(changes.argmin())
            first = first or changes[k]
            stale = first < -_LARGE_SHARE * n and changes[k] > first / 3  # large moves outdate the model
            waited = step - (records[-1] if records else 0)
            if stale or changes[k] == np.inf or (total + changes[k] > best - NEGLIGIBLE and waited >= patience):
                break
            pivots[step], total = diagonal[k], total + changes[k]
            sweeps[step] = self.matrix[k] - (sweeps[:step, k] / pivots[:step]) @ sweeps[:step]
            sweeps[step, k] = pivots[step] - signs[k]
            vector -= sweeps[step] * (vector[k] / pivots[step])
            diagonal -= sweeps[step] ** 2 / pivots[step]
            diagonal[k], signs[k], prices[k] = -1 / pivots[step], -signs[k], -prices[k]
            floor[k] = 1e-9 * abs(diagonal[k])
            free_at[k] = step + tenure(step, count) if self.problem.reversible else np.inf
            moves.append(k)
            if total < best - NEGLIGIBLE:
                best = total
                records.append(len(moves))
        return moves, records


def tenure(step: int, pairs: int) -> int:
    """For how many moves a toggled pair stays as it is. Varying it keeps the search out of cycles."""
    return 2 + min(pairs // 8, 4) + 7 * step % (2 + min(pairs // 4, 15))
