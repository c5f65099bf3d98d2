"""Stepwise search over all graphs. The quadratic model proposes moves, and only a refitted likelihood accepts them."""

from collections.abc import Iterator

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.inverse_information import MOST_PARAMETERS, DensePiece, information_factor
from gaussgraph.estimators.maximum_likelihood import maximum_likelihood
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.runtime.progress import task
from gaussgraph.search.stepwise_moves import Quadratic, likelihood_bounds
from gaussgraph.search.stepwise_problem import NEGLIGIBLE, Outcome, Problem, mask

EXHAUSTIVE = 12
"""Up to this many variables, a search in one direction takes exactly the best edge at every step."""

_MODELED_PAIRS = 1500
_PATIENCE = 100
_DOUBTFUL_REFITS = 30


def search_all_graphs(problem: Problem, start: Pattern) -> Outcome:
    point = _fit(problem, start, None)
    # The last known ratio of each move's statistic to its bound. It changes slowly, and so ranks the next round.
    tightness = np.full(problem.R.shape, np.nan)
    with task("Stepwise search") as advance:
        while True:
            survey = _Survey(problem, point, tightness)
            better = next(survey.improvements(), None)
            if better is None:
                return point._replace(proved=survey.proved)
            point = better
            advance(1)


def _fit(problem: Problem, pattern: Pattern, start: Floats | None) -> Outcome:
    if pattern.size > MOST_PARAMETERS:
        raise InputError(
            f"Stepwise search over all graphs handles {MOST_PARAMETERS:,} vertices and edges together, and has come to "
            f"{pattern.size:,}. Use criterion='ebic', a sparser start, decomposable=True or the default search."
        )
    estimate = maximum_likelihood(Space(pattern), problem.moments, start)
    if not estimate.converged or estimate.log_determinant is None:
        raise NotEstimableError("The MLE on the starting graph did not converge. Start from a sparser one.")
    loss = pattern.multiplicity * estimate.theta @ pattern.entries(problem.R) - estimate.log_determinant
    return Outcome(pattern, problem.moments.n * loss + problem.penalty * len(pattern.edges), False, estimate.theta)


class _Survey:
    """The moves from one fitted graph. A pair is known by its key, which indexes the raveled p × p arrays."""

    def __init__(self, problem: Problem, point: Outcome, tightness: Floats) -> None:
        assert point.theta is not None
        pattern = point.pattern
        self.problem, self.point, self.theta, self.tightness = problem, point, point.theta, tightness.ravel()
        self.covariance = definite_factor(pattern, self.theta).inverse()
        joined = mask(pattern)
        self.keys = np.flatnonzero(np.triu(np.where(joined, problem.may_drop, problem.may_add), 1))
        self.signs = np.where(joined.ravel()[self.keys], -1.0, 1.0)
        self.bounds = likelihood_bounds(problem, pattern, self.covariance).ravel()[self.keys]
        self.least = self.signs * (problem.penalty - self.bounds)
        self.proved = True
        space = Space(pattern)
        self.piece = DensePiece.whole(space, information_factor(space, self.covariance))

    def improvements(self) -> Iterator[Outcome]:
        """Better graphs, from the cheapest way of finding one to the most thorough."""
        if not len(self.keys):
            return
        if self.problem.reversible or self.point.pattern.p > EXHAUSTIVE:
            ranked = np.argsort(self._expected(), kind="stable")
            near = self.least[ranked] < self.problem.penalty * np.where(self.signs[ranked] > 0, 0.8, 2)
            modeled = ranked if self.point.pattern.p <= EXHAUSTIVE else ranked[near][:_MODELED_PAIRS]
            yield from self._planned(modeled)
            unseen = np.setdiff1d(np.flatnonzero(self.least < 0), modeled)
            if len(unseen):
                self._measure(unseen)
                if (self._expected()[unseen] < 0).any():
                    yield from self._planned(np.argsort(self._expected(), kind="stable")[:_MODELED_PAIRS])
        yield from self._best_single() if self.point.pattern.p <= EXHAUSTIVE else self._doubtful_singles()

    def _expected(self) -> Floats:
        """The likely change in the criterion from each single move."""
        tightness = self.tightness[self.keys]
        inflation = self.theta[: self.point.pattern.p] ** -0.5
        i, j = np.divmod(self.keys, self.point.pattern.p)
        guess = np.where(self.signs > 0, np.maximum(inflation[i], inflation[j]), 1)
        return self.signs * (self.problem.penalty - self.bounds * np.where(np.isnan(tightness), guess, tightness))

    def _model(self, chosen: Ints) -> Quadratic:
        pairs = np.column_stack(np.divmod(self.keys[chosen], self.point.pattern.p))
        model = Quadratic.at(self.problem, self.piece, self.theta, self.covariance, pairs)
        self.tightness[self.keys[chosen]] = model.likelihood_ratios() / np.maximum(self.bounds[chosen], 1e-12)
        return model

    def _measure(self, chosen: Ints) -> None:
        for start in range(0, len(chosen), 256):
            self._model(chosen[start : start + 256])

    def _planned(self, chosen: Ints) -> Iterator[Outcome]:
        """Try the model's whole plan, and then ever shorter beginnings of it."""
        if not len(chosen):
            return
        moves, records = self._model(chosen).plan(_PATIENCE * self.problem.reversible)
        while records:
            toggled = np.flatnonzero(np.bincount(moves[: records[-1]]) % 2)
            trial = self._refit(self.point, self.keys[chosen[toggled]])
            if trial.value < self.point.value - NEGLIGIBLE:
                yield trial
            records = records[: len(records) // 2]

    def _best_single(self) -> Iterator[Outcome]:
        """Branch and bound: refit in the order of the bounds, until none of the rest can win."""
        best, target = None, -NEGLIGIBLE
        for k in np.argsort(self.least, kind="stable"):
            if self.least[k] >= target:
                break
            trial = self._refit(self.point, self.keys[k : k + 1])
            if trial.value - self.point.value < target:
                best, target = trial, trial.value - self.point.value
        if best is not None:
            yield best

    def _doubtful_singles(self) -> Iterator[Outcome]:
        """Refit the closest calls that the bounds leave open, keeping each move that helps."""
        doubtful = np.flatnonzero(self.least < 0)
        self.proved = len(doubtful) <= _DOUBTFUL_REFITS
        expected = self._expected()
        doubtful = doubtful[np.argsort(expected[doubtful], kind="stable")][:_DOUBTFUL_REFITS]
        best = self.point
        for k in doubtful:
            trial = self._refit(best, self.keys[k : k + 1])
            best = trial if trial.value < best.value - NEGLIGIBLE else best
        if best is not self.point:
            yield best

    def _refit(self, point: Outcome, toggled: Ints) -> Outcome:
        """The fit after toggling these pairs; of infinite value if it has no MLE."""
        assert point.theta is not None
        pattern = Pattern.from_keys(point.pattern.p, np.setxor1d(point.pattern.keys, toggled, assume_unique=True))
        start = np.append(point.theta, 0)[point.pattern.locate(pattern.rows, pattern.columns)]
        try:
            return _fit(self.problem, pattern, start)
        except NotEstimableError:
            return Outcome(pattern, np.inf, False)
