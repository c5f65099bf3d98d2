"""Fitting Σ = K⁻¹ + LLᵀ, with K in a space and L of a few columns, by turns.

Given K, the likeliest L is Z(Λ - I)^½ for the leading eigenpairs of WK. Given that, W - LLᵀ is the covariance that is
expected given the factors, and any estimator of K applies to it. For the MLE this is an EM algorithm.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, counted
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.maximum_likelihood import TOLERANCE, maximum_likelihood
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.eigenpairs import leading_pairs
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.shifted import ShiftedMoments, projection
from gaussgraph.runtime.progress import task

SETTLED = 1e-5
"""The last turn's change in K, relative to its diagonal, at which a fit has converged."""

SPARE_VECTORS = 3  # they keep the last factor's eigenvector from waiting on the next
_DIAGONAL_TURNS, _ROUGH = 4, 0.02
_MOST_TURNS = 300
_REMEMBERED_TURNS = 6


@dataclass(frozen=True, eq=False)
class Split:
    """Some moments as K⁻¹ + LLᵀ and a remainder, with the likeliest `loadings` for the K that has these entries.

    Attributes
    ----------
    free
        A direction along which the rows are shifted by unknown amounts, which the likelihood ignores; or None.
    values, vectors, accuracy
        The eigenpairs, with a few to spare, and the relative error that was allowed them.
    shift
        What replaces the moments along `free`, as the two sides of a product.
    """

    moments: Moments
    multiply: Callable[[Floats], Floats]
    free: Floats | None
    pattern: Pattern
    entries: Floats
    loadings: Floats
    values: Floats
    vectors: Floats
    shift: tuple[Floats, Floats]
    accuracy: float = np.inf

    @classmethod
    def near(
        cls, moments: Moments, count: int, free: Floats | None, span: Floats | None, pattern: Pattern, entries: Floats
    ) -> "Split":
        """A first, rough split for this K. The factors are thought to lie in the `span` of some columns."""
        p, none = moments.p, np.empty((moments.p, 0))
        vectors = np.random.default_rng(0).standard_normal((p, count + SPARE_VECTORS)) * moments.deviations[:, None]
        if span is not None:
            vectors[:, : span.shape[1]] = span[:, : vectors.shape[1]] + 1e-9 * vectors[:, : span.shape[1]]
        parts = pattern, entries, vectors[:, :count], none, vectors, (none, none)
        return cls(moments, moments.multiplier(np.arange(p)), free, *parts).at(pattern, entries, _ROUGH)

    @classmethod
    def first(cls, moments: Moments, count: int, free: Floats | None, span: Floats | None = None) -> "Split":
        """The split with a diagonal K, as in factor analysis."""
        split = cls.near(moments, count, free, span, Pattern.empty(moments.p), moments.deviations**-2)
        for _ in range(_DIAGONAL_TURNS):
            split = split.at(split.pattern, 1 / np.maximum(split.rest.variances, 1e-6 * moments.deviations**2), _ROUGH)
        return split

    @property
    def count(self) -> int:
        return int(self.loadings.shape[1])

    def at(self, pattern: Pattern, entries: Floats, tolerance: float) -> "Split":
        """The split for another K."""
        K, left, right = pattern.matrix(entries), self.vectors[:, :0], self.vectors[:, :0]
        if (u := self.free) is not None:  # W is projected along u, onto the directions that K makes independent of it
            left, right = projection(self.multiply, u, K @ u / (u @ (K @ u)))
        values, vectors, loadings = self.values, self.vectors, self.loadings
        if self.count:
            values, vectors, images, _ = leading_pairs(
                lambda x: self.multiply(x) + left @ (right.T @ x), K.__matmul__, vectors, self.count, tolerance, 30
            )
            # In this form the rest stays semidefinite, however rough the eigenvectors are.
            strengths = np.maximum(values[: self.count], 1)
            loadings = images[:, : self.count] * (np.sqrt(strengths - 1) / strengths)
        if u is not None:
            right[:, 0] += u / (u @ (K @ u))
        parts = pattern, entries, loadings, values, vectors, (left, right), tolerance
        return Split(self.moments, self.multiply, u, *parts)

    @cached_property
    def strengths(self) -> Floats:
        """Each factor's eigenvalue: one, plus its variance in the units that K whitens."""
        return np.maximum(self.values[: self.count], 1) if self.count else np.ones(0)

    @cached_property
    def rest(self) -> Moments:
        """The covariance given the factors."""
        return self.less(self.loadings)

    def less(self, loadings: Floats, lost: int = 0) -> Moments:
        left, right = self.shift
        return ShiftedMoments(self.moments, np.hstack((left, loadings)), np.hstack((right, -loadings)), lost)

    def loss(self, log_determinant: float) -> float:
        """-2/n times the log-likelihood, but for a constant, given log det K."""
        trace = (self.pattern.multiplicity * self.entries) @ self.less(self.loadings[:, :0]).on(self.pattern)
        across = 0.0 if self.free is None else np.log(self.free @ (self.pattern.matrix(self.entries) @ self.free))
        return float(trace - log_determinant + (1 - self.strengths + np.log(self.strengths)).sum() + across)


def settle(
    split: Split,
    space: Space,
    solve: Callable[..., Estimate] | None = None,
    tolerance: float = SETTLED,
    most: int = _MOST_TURNS,
) -> tuple[Split, Estimate]:
    """Take turns at K and L until K stays within `tolerance`. Without `solve`, K is the MLE.

    The MLE's turns are extrapolated by Anderson's method, wherever that does not lower the likelihood.
    """
    pattern, plain, finest = space.pattern, Space(space.pattern), tolerance / 3
    start = split.entries if split.pattern is pattern else None
    history: list[tuple[Floats, Floats]] = []
    # A turn shrinks the error about as much as the factors are few among the variables, and need be no more exact.
    change, loss, rate = 0.1, np.inf, min(1 / 30, 10 * max(split.count, 1) / pattern.p)
    with task("Fitting the factors") as advance:
        for turn in range(most):
            accuracy, is_exact = max(finest, min(change, 0.1) * rate), split.accuracy <= tolerance
            fit = solve or partial(maximum_likelihood, start=start, tolerance=max(accuracy, TOLERANCE))
            estimate = fit(plain, split.rest)
            entries, units = estimate.theta, pattern.outer(np.sqrt(np.abs(estimate.theta[: pattern.p])))
            change = 1.0 if start is None else float(np.abs((entries - start) / units).max())
            history = [*history[1 - _REMEMBERED_TURNS :], (entries, entries - start)] if start is not None else []
            settled = change <= tolerance and is_exact and accuracy == finest
            accuracy = max(finest, min(accuracy, change * rate))
            if settled or turn == most - 1:
                split = split.at(pattern, entries, accuracy)
                break
            leap = _extrapolated(history, units) if len(history) > 1 and not solve else None
            if leap is not None and (factor := cholesky(pattern, leap)):
                tried = split.at(pattern, leap, accuracy)
                if (lower := tried.loss(factor.log_determinant)) <= loss:
                    split, start, loss = tried, leap, lower
                    continue
                history = history[-1:]
            split, start = split.at(pattern, entries, accuracy), entries
            loss = np.inf if estimate.log_determinant is None else split.loss(estimate.log_determinant)
            advance(1)
    converged, residual = estimate.converged and settled, max(estimate.residual, change)
    return split, replace(estimate, converged=converged, residual=residual, iterations=turn + 1, loadings=_tidy(split))


def with_factors(
    space: Space,
    moments: Moments,
    solve: Callable[..., Estimate] | None = None,
    start: Estimate | None = None,
    tolerance: float = SETTLED,
) -> Estimate:
    """Fit a space that has factors or is closed. `start` is an estimate on the same pattern, near the answer."""
    check_identified(space, moments.dof)
    free, pattern = np.ones(moments.p) if space.closed else None, space.pattern
    if start is None:
        split = Split.first(moments, space.factors, free)
    else:
        split = Split.near(moments, space.factors, free, start.loadings, pattern, start.theta)
    return settle(split, space, solve, tolerance)[1]


def in_units(estimate: Estimate, pattern: Pattern, deviations: Floats) -> Estimate:
    """An estimate for the correlations, as one for variables with these deviations."""
    loadings = None if estimate.loadings is None else estimate.loadings * deviations[:, None]
    return replace(estimate, theta=estimate.theta / pattern.outer(deviations), loadings=loadings, log_determinant=None)


def most_factors(p: int, edges: int, dof: int) -> int:
    """The most that leave no more parameters than covariances (Ledermann's bound), and three degrees of freedom."""
    return max(0, min(int(np.ceil(p + 0.5 - np.sqrt(2 * (p + edges) + 0.25) + 1e-9)) - 1, dof - 3))


def check_identified(space: Space, dof: int) -> None:
    p, edges = space.pattern.p - space.closed, len(space.pattern.edges)
    most = most_factors(p, edges + space.closed, dof)
    if space.factors > most or space.parameters > p * (p + 1) // 2:
        variables = f"{space.pattern.p:,} variables{' with a constant sum' * space.closed}"
        if not space.factors:
            raise InputError(f"{variables} cannot identify {counted(edges, 'edge')}. Use a sparser graph.")
        raise InputError(
            f"{variables}, {counted(edges, 'edge')} and {dof:,} degrees of freedom identify at most "
            f"{counted(most, 'factor')}, not {space.factors:,}. Ask for fewer, or use a sparser graph."
        )


def _extrapolated(history: list[tuple[Floats, Floats]], units: Floats) -> Floats:
    """The mixture of some turns' results whose mixture of steps is least."""
    results, steps = (np.array(column) for column in zip(*history, strict=True))
    weights = np.linalg.lstsq(((steps[:-1] - steps[-1]) / units).T, -steps[-1] / units, rcond=1e-8)[0]
    return results[-1] + weights @ (results[:-1] - results[-1])


def _tidy(split: Split) -> Floats:
    """The loadings turned so that each factor explains as much as is left to it, with mostly positive signs."""
    loadings = split.loadings
    standardized = loadings / split.moments.deviations[:, None]
    turn = np.linalg.eigh(standardized.T @ standardized)[1][:, ::-1]
    return loadings @ (turn * np.where((standardized @ turn).sum(axis=0) < 0, -1, 1))
