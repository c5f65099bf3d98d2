"""Finishing the search of a few variables that have a constant sum.

The sum hides p of their covariances. A search fills those in from its current K, so with few variables a poor K and
the false edges that it brings can hold each other up. Wald's statistics, from what the rows do show, tell those edges.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.linalg import dense
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.search.selection import Selection

_MOST_VARIABLES, _MOST_PARAMETERS = 64, 500  # by then the sum hides too little to matter
_ROUNDS, _STEPS, _HALVINGS = 3, 4, 12
_LAX = 3.84  # the χ² of 5%, which no edge of a search should fall below
_RIDGE = 1.0  # in rows; it gives edges that are not identified a large variance in place of none


def finished(
    first: Callable[..., Selection], search: Callable[..., Selection], forced: Pattern, moments: Moments, **options: Any
) -> Selection:
    """The selection of `first`, improved by turns of pruning and of `search`, which knows nothing of the sum."""
    selection = first(moments, **options)
    pattern, guess = selection.pattern, selection.guess
    if not (selection.closed and guess) or selection.factors:
        return selection
    if moments.p > _MOST_VARIABLES or pattern.size > _MOST_PARAMETERS:
        return selection
    rows = _Closed(moments.standardized().dense(), 1 / moments.deviations, moments.n, forced)
    K = pattern.dense(guess.theta)
    if rows.loss(K) == np.inf:
        return selection
    for _ in range(_ROUNDS):
        K = rows.pruned(pattern, K, selection.details.threshold)[1]
        selection = search(MatrixMoments(rows.filled(K), moments.n, moments.dof), forced=forced, **options)
        if np.array_equal(pattern.keys, (pattern := selection.pattern).keys):
            break
        K = rows.within(pattern, K)
    pattern, K = rows.pruned(pattern, rows.within(pattern, K), min(_LAX, selection.details.threshold))
    guess = Estimate(pattern.entries(K), False, np.inf, 0, loadings=np.empty((moments.p, 0)))
    return replace(selection, pattern=pattern, closed=True, guess=guess)


@dataclass(frozen=True, eq=False)
class _Closed:
    """The correlations W of n rows that were moved along u. K is dense."""

    W: Floats
    u: Floats
    n: int
    forced: Pattern

    def filled(self, K: Floats) -> Floats:
        """The covariance that K expects of the rows before they were moved."""
        pull = K @ self.u
        across = np.eye(len(K)) - np.outer(self.u, pull / (self.u @ pull))
        return across @ self.W @ across.T + np.outer(self.u, self.u / (self.u @ pull))

    def loss(self, K: Floats) -> float:
        if (lower := dense.factor(K)) is None:
            return np.inf
        return float(np.vdot(K, self.filled(K)) - dense.log_determinant(lower) + np.log(self.u @ K @ self.u))

    def within(self, pattern: Pattern, K: Floats) -> Floats:
        """K without its other entries, and with a larger diagonal if it then needs one."""
        K = pattern.dense(pattern.entries(K))
        while self.loss(K) == np.inf:
            K[np.diag_indices_from(K)] *= 1.05
        return K

    def pruned(self, pattern: Pattern, K: Floats, threshold: float) -> tuple[Pattern, Floats]:
        """Drop the weakest edge, and refit, until all reach the threshold and the rows can identify so many."""
        while True:
            K, variances = self._fitted(pattern, K)
            statistics = (pattern.entries(K) ** 2 / variances)[pattern.p :]
            statistics[self.forced.locate(*pattern.edges.T) >= 0] = np.inf
            too_many = pattern.size > pattern.p * (pattern.p - 1) // 2
            if not (statistics < (np.inf if too_many else threshold)).any():
                return pattern, K
            pattern = Pattern(pattern.p, np.delete(pattern.edges, statistics.argmin(), axis=0))
            K = self.within(pattern, K)

    def _fitted(self, pattern: Pattern, K: Floats) -> tuple[Floats, Floats]:
        """K after a few steps of Fisher's scoring, and the variances of its entries."""
        for _ in range(_STEPS):
            inverse, units = np.linalg.inv(K), pattern.outer(np.sqrt(K.diagonal()))
            seen = inverse - np.outer(self.u, self.u / (self.u @ K @ self.u))
            curvature = information(Space(pattern), seen) + np.diag(_RIDGE / self.n / units**2)
            covariance = dense.inverse(dense.factor_definite(curvature))
            slope = pattern.multiplicity * pattern.entries(inverse - self.filled(K))
            step, loss = covariance @ slope, self.loss(K)
            trials = (K + pattern.dense(step) / 2**k for k in range(_HALVINGS))
            K = next((trial for trial in trials if self.loss(trial) <= loss), K)
            if self.n * (step @ slope) < 1:
                break
        return K, 2 / self.n * covariance.diagonal()
