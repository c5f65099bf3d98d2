"""Stepwise search over all graphs. The quadratic model proposes moves, and only a refitted likelihood accepts them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import erfc

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.likelihood.covariance_sweeps import MOST_FOR_BRIEF_SWEEPS
from gaussgraph.estimators.likelihood.maximum_likelihood import TOLERANCE, maximum_likelihood
from gaussgraph.inference.inverse_information import MOST_PARAMETERS
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task
from gaussgraph.search.stepwise.moves import InformationFactor, Quadratic, likelihood_bounds
from gaussgraph.search.stepwise.plan import Planner, net
from gaussgraph.search.stepwise.problem import NEGLIGIBLE, Objective, Optimum, Step

EXHAUSTIVE = 12
"""Up to this many variables, a search in one direction takes exactly the best edge at every step."""

_FEWEST_TO_SAVE = 400  # parameters; with fewer, a refit costs too little to be spared
_FEWEST_MODELED, _MOST_MODELED = 300, 1500
_CLEAR = 0.1
_DETOURS = 200
_DETOUR_WORK = 5e9
_MOST_DETOUR_ROUNDS = 20
_MOST_REFITS = 30
_CLOSE = 0.25  # of the error of the model, within which nearly all its errors fall
_ROUGH_VALUE = 0.1  # the error in the criterion at which a refit is first judged


@dataclass
class _Memory:
    """What one round leaves to the next.

    `tightness` is the last known ratio of each move's statistic to its bound. It changes slowly, and so ranks the
    moves before they are measured again. `detour_work` is what has been spent on escaping local minima.
    `misses` says by how much the model was too hopeful about each set of moves that was refitted in vain.
    """

    tightness: Floats
    detour_work: float = 0.0
    misses: dict[bytes, float] = field(default_factory=dict)


def search_all_graphs(problem: Objective, start: Pattern) -> Optimum:
    # Chance alone gets this many of the pairs past the penalty.
    _check_size(int(start.p + erfc(np.sqrt(problem.penalty / 2)) * np.count_nonzero(problem.may_add) / 2))
    point, memory = _fit(problem, start, None), _Memory(np.full(problem.R.size, np.nan))
    point = point._replace(steps=(Step(np.arange(0), point.value),))
    most_edges = max(edge_budget(problem.moments), len(start.edges))
    with task("Stepwise search") as advance:
        while len(point.pattern.edges) <= most_edges:
            survey = _Survey(problem, point, memory)
            better = next(survey.improvements(), None)
            if better is None:
                return point._replace(proved=survey.proved)
            point = better
            advance(1)
    return point


def edge_budget(moments: Moments) -> float:
    """Where to stop if W is singular: the likelihood then grows without bound as graphs approach having no MLE."""
    return moments.p * max(1, moments.dof / (2 * np.log(moments.p))) if moments.dof < moments.p else np.inf


def _check_size(parameters: int) -> None:
    if parameters > MOST_PARAMETERS:
        raise InputError(
            f"Stepwise search over all graphs handles {MOST_PARAMETERS:,} vertices and edges together, and this one "
            f"needs about {parameters:,}. Use criterion='ebic', a sparser start or decomposable=True."
        )


def _least(values: Floats, count: int) -> Ints:
    """The places of the least values, in order."""
    last = min(count, len(values)) - 1
    among = np.flatnonzero(~(values > np.partition(values, last)[last]))
    return among[np.argsort(values[among], kind="stable")[:count]]


def _fit(problem: Objective, pattern: Pattern, start: Floats | None, tolerance: float = TOLERANCE) -> Optimum:
    _check_size(pattern.size)
    estimate = maximum_likelihood(Space(pattern), problem.moments, start, tolerance)
    if not estimate.converged or estimate.log_determinant is None:
        raise NotEstimableError("The MLE on the starting graph did not converge. Start from a sparser one.")
    loss = float(pattern.multiplicity * estimate.theta @ pattern.entries(problem.R)) - estimate.log_determinant
    return Optimum(pattern, problem.moments.n * loss + problem.penalty * len(pattern.edges), False, estimate.theta)


class _Survey:
    """The moves from one fitted graph. A pair is known by its key, which indexes the raveled p × p arrays."""

    def __init__(self, problem: Objective, point: Optimum, memory: _Memory) -> None:
        assert point.theta is not None
        pattern = point.pattern
        self.problem, self.point, self.theta, self.memory = problem, point, point.theta, memory
        self.covariance = definite_factor(pattern, self.theta).inverse()
        joined = pattern.mask()
        self.keys = np.flatnonzero(np.triu(np.where(joined, problem.may_drop, problem.may_add), 1))
        self.signs = np.where(joined.ravel()[self.keys], -1.0, 1.0)
        self.bounds = likelihood_bounds(problem, pattern, self.covariance).ravel()[self.keys]
        self.least = self.signs * (problem.penalty - self.bounds)
        self.proved, self.saves = True, pattern.size >= _FEWEST_TO_SAVE
        # About how far the quadratic model errs on a move that is a close call.
        self.error = problem.penalty * np.sqrt(problem.penalty / problem.moments.n) / 2
        # A fit with a Newton decrement λ is within nλ² of its least value.
        self.rough = (
            min(0.1, np.sqrt(_ROUGH_VALUE / problem.moments.n)) if pattern.p > MOST_FOR_BRIEF_SWEEPS else TOLERANCE
        )

    @cached_property
    def _curvature(self) -> InformationFactor:
        return InformationFactor.at(self.point.pattern, self.theta, self.covariance)

    def improvements(self) -> Iterator[Optimum]:
        """Better graphs, from the cheapest way of finding one to the most thorough."""
        if not len(self.keys):
            return
        few = self.point.pattern.p <= EXHAUSTIVE
        if few and not self.problem.reversible:
            yield from self._best_single()
            return
        modeled = self._promising()
        yield from self._descents(modeled, planner := Planner(self._model(modeled)))
        if self.problem.reversible and self.memory.detour_work < _DETOUR_WORK:
            self.memory.detour_work += len(self.theta) ** 3 + _DETOUR_WORK / _MOST_DETOUR_ROUNDS
            yield from self._detours(modeled, planner)
        yield from self._best_single() if few else self._doubtful_singles()
        unseen = np.setdiff1d(np.flatnonzero(self.least < 0), modeled)
        for start in range(0, len(unseen), _FEWEST_MODELED):
            self._model(self._absent_first(unseen[start : start + _FEWEST_MODELED]))
        if (self._expected[unseen] < 0).any():
            modeled = self._promising()
            yield from self._descents(modeled, Planner(self._model(modeled)))

    def _promising(self) -> Ints:
        """The moves to model: as many as the graph has parameters, which balances the two costs.

        Where the bounds settle nearly all moves, the graph is clear and few are needed.
        """
        size, unsettled = len(self.theta), np.count_nonzero(self.least < 0)
        count = np.clip(size if unsettled > _CLEAR * size else 3 * unsettled, _FEWEST_MODELED, _MOST_MODELED)
        return self._absent_first(_least(self._expected, int(count)))

    def _absent_first(self, chosen: Ints) -> Ints:
        return chosen[np.argsort(-self.signs[chosen], kind="stable")]

    @cached_property
    def _expected(self) -> Floats:
        """The likely change in the criterion from each single move."""
        tightness = self.memory.tightness[self.keys]
        inflation = self.theta[: self.point.pattern.p] ** -0.5
        i, j = np.divmod(self.keys, self.point.pattern.p)
        guess = np.where(self.signs > 0, np.maximum(inflation[i], inflation[j]), 1)
        return self.signs * (self.problem.penalty - self.bounds * np.where(np.isnan(tightness), guess, tightness))

    def _model(self, chosen: Ints) -> Quadratic:
        pairs = np.column_stack(np.divmod(self.keys[chosen], self.point.pattern.p))
        model = Quadratic.at(self.problem, self._curvature, self.theta, self.covariance, pairs)
        ratios = model.likelihood_ratios()
        self.memory.tightness[self.keys[chosen]] = ratios / np.maximum(self.bounds[chosen], 1e-12)
        self._expected[chosen] = self.signs[chosen] * (self.problem.penalty - ratios)
        return model

    def _descents(self, modeled: Ints, planner: Planner) -> Iterator[Optimum]:
        """Try the model's whole descent, and then ever shorter beginnings of it."""
        moves = planner.descent()
        while moves:
            yield from self._each([(-np.inf, modeled[net(moves)])])
            moves = moves[: len(moves) // 2]

    def _detours(self, modeled: Ints, planner: Planner) -> Iterator[Optimum]:
        detours = planner.detours(_DETOURS, self.error)
        proposals = [(change, modeled[list(moves)]) for change, moves in detours]
        if self.saves and (moves := planner.together(detours, _CLOSE * self.error)):
            proposals.insert(0, (-np.inf, modeled[list(moves)]))
        yield from self._each(proposals)

    def _best_single(self) -> Iterator[Optimum]:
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

    def _doubtful_singles(self) -> Iterator[Optimum]:
        """Refit the closest calls that the bounds leave open."""
        doubtful, expected = np.flatnonzero(self.least < 0), self._expected
        self.proved = len(doubtful) <= _MOST_REFITS
        if not self.proved:
            doubtful = doubtful[expected[doubtful] < self.error * (_CLOSE if self.saves else 1)]
        order = doubtful[np.argsort(expected[doubtful], kind="stable")]
        yield from self._each([(-np.inf if self.proved else expected[k], np.array([k])) for k in order])

    def _each(self, proposals: list[tuple[float, Ints]]) -> Iterator[Optimum]:
        """Refit these moves in turn, keeping each that helps. One that failed must now be expected to do better."""
        best, moved, misses, refits = self.point, np.zeros(len(self.keys), bool), self.memory.misses, 0
        for expected, chosen in proposals:
            name = np.sort(self.keys[chosen] * self.signs[chosen]).tobytes()
            if refits == _MOST_REFITS or moved[chosen].any() or (name in misses and expected + misses[name] > 0):
                continue
            trial, refits = self._refit(best, self.keys[chosen], polish=False), refits + 1
            if trial.value < best.value - NEGLIGIBLE:
                best, moved[chosen] = trial, True
            elif np.isfinite(expected):
                misses[name] = trial.value - best.value - expected
        if best is not self.point:
            try:
                best = _fit(self.problem, best.pattern, best.theta) if self.rough > TOLERANCE else best
            except NotEstimableError:
                return
            yield best._replace(steps=(*self.point.steps, Step(self.keys[moved], best.value)))

    def _refit(self, point: Optimum, toggled: Ints, polish: bool = True) -> Optimum:
        """The fit after toggling these pairs; of infinite value if it has no MLE.

        It is rough if it is clearly worse, and without `polish` also if it is clearly better.
        """
        assert point.theta is not None
        pattern = Pattern.from_keys(point.pattern.p, np.setxor1d(point.pattern.keys, toggled, assume_unique=True))
        try:
            found = _fit(self.problem, pattern, pattern.carry(point.pattern, point.theta), self.rough)
            is_wanted = polish or found.value > point.value - NEGLIGIBLE
            if (
                self.rough > TOLERANCE
                and is_wanted
                and found.value < point.value + self.problem.moments.n * self.rough**2
            ):
                found = _fit(self.problem, pattern, found.theta)
        except NotEstimableError:
            return Optimum(pattern, np.inf, False)
        return found._replace(steps=(*point.steps, Step(toggled, found.value)))
