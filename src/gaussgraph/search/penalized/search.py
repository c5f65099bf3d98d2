"""Graphs from the graphical lasso and the penalized SME, at a given penalty or the best one on a path."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Seed
from gaussgraph.errors import InputError, NotEstimableError, check_choice, check_flags, check_share, real_above
from gaussgraph.estimators.criteria import edge_penalty
from gaussgraph.estimators.penalized.graphical_lasso import GraphicalLasso
from gaussgraph.estimators.penalized.penalized_score_matching import PenalizedScoreMatching
from gaussgraph.estimators.penalized.penalty import (
    Solution,
    Weights,
    checked_penalty,
    default_tolerance,
    log_determinant,
)
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.memory import require_memory
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.randomness import generator
from gaussgraph.runtime.threads import map_threads
from gaussgraph.search.penalized.path import PenaltyPath
from gaussgraph.search.selection import Selection

MOST_VARIABLES = 10_000
_PATH_TOLERANCE = 1e-6
_ROUGH_TOLERANCE = 1e-3
_EDGE_MARGIN = 1.1  # edges also leave a path, though seldom a tenth of them
_WORSE_IN_A_ROW = 10
_STEPS_WORTH_THREADS = 100**2


_Solver = GraphicalLasso | PenalizedScoreMatching


def check_size(p: int, folds: int = 0, *, path: bool = True) -> None:
    """Refuse more variables than the limit or the free memory allows. `path` is false for a single penalty."""
    if p > MOST_VARIABLES:
        raise InputError(
            f"The penalized methods hold several p × p matrices, and take up to {MOST_VARIABLES:,} variables, not "
            f"{p:,}. The default method of learn has no such limit."
        )
    matrices = (10 if path else 7) + 5 * folds  # the peaks that tracemalloc finds on a lattice, W included
    advice = "criterion='ebic'" if folds else "the default method of learn"
    require_memory(8 * p * p * matrices, f"A penalized method on {p:,} variables", f"Use fewer variables, or {advice}.")


def select_penalized(
    method: str,
    moments: Moments,
    rows: Floats | None,
    *,
    penalty: Any = None,
    penalize_diagonal: bool = False,
    criterion: str = "ebic",
    gamma: float = 0.5,
    folds: int = 5,
    rng: Seed = 0,
    forced: Pattern | None = None,
    forbidden: Pattern | None = None,
    whole_path: bool = True,
    diagonal_multiplier: float = 1.0,
    tolerance: float | None = None,
) -> Selection:
    """Estimate K with an L1 penalty on the correlation scale. `learn` explains the options.

    Only cross-validation needs the `rows`. Unless `tolerance` is given, penalties past the criterion's apparent
    minimum are solved to 1e-3.
    """
    price = edge_penalty("ebic", gamma, moments.n, moments.p)
    _check_options(method, criterion, diagonal_multiplier, tolerance)
    check_flags(penalize_diagonal=penalize_diagonal, whole_path=whole_path)
    R = _correlations(moments)
    weights, penalties = _penalties(penalty, R, penalize_diagonal, forced, forbidden)
    solver: Callable[[Floats], _Solver] = partial(GraphicalLasso, weights=weights)
    if method == "lasso-sme":
        solver = partial(PenalizedScoreMatching, weights=weights, multiplier=diagonal_multiplier)
    rough, tolerance = tolerance or _ROUGH_TOLERANCE, tolerance or default_tolerance(moments.p)
    ebic = _Ebic(R, moments.n, gamma, price)
    if len(penalties) == 1:
        best = solver(R).solve(penalties[0], tolerance)
        shown = penalties if np.ndim(penalty) < 2 else np.array([np.nan])
        path = PenaltyPath(method, None, shown, np.array([len(best.pattern.edges)]), np.array([ebic(best)]), gamma)
    else:
        walk = _Walk(solver(R), ebic, max(tolerance, _PATH_TOLERANCE), max(rough, _PATH_TOLERANCE))
        if criterion == "cv":
            walk.folds = [(solver(train), test) for train, test in _folds(rows, moments, folds, rng)]
        else:
            walk.floor = moments.n * _least_loss(R, weights, penalties[-1], method)
        path, best = walk.run(method, penalties, whole_path)
        if tolerance < walk.tolerance or method == "glasso" or best.estimate.residual > tolerance:
            best = solver(R).solve(penalties[path.chosen], tolerance)
    return _selection(best, path, moments, forced)


@dataclass
class _Ebic:
    R: Floats
    n: int
    gamma: float
    price: float

    def __call__(self, solution: Solution) -> float:
        return self.n * solution.loss(self.R) + self.price * len(solution.pattern.edges)


@dataclass
class _Walk:
    """Goes down a path, on all the rows and on each fold. `floor` bounds the likelihood term of EBIC from below."""

    solver: _Solver
    ebic: _Ebic
    tolerance: float
    rough_tolerance: float
    folds: list[tuple[_Solver, Floats]] = field(default_factory=list)
    floor: float = -np.inf

    def run(self, method: str, penalties: Floats, whole: bool) -> tuple[PenaltyPath, Solution]:
        edges: list[int] = []
        ebics: list[float] = []
        held_out: list[list[float]] = []
        scores: list[float] = []
        best, least, past, stopped = None, np.inf, None, None
        with task("Following the penalty path", len(penalties)) as advance:
            for penalty in penalties.tolist():
                try:
                    solution, losses = self._step(penalty, self.rough_tolerance if past else self.tolerance)
                except NotEstimableError as error:
                    if best is None:
                        raise
                    stopped = f"at penalty {penalty:.3g} there is no estimate. {str(error).removesuffix('.')}"
                    break
                edges.append(len(solution.pattern.edges))
                ebics.append(self.ebic(solution))
                held_out.append(losses)
                score = sum(losses) / len(losses) if losses and ebics[-1] < np.inf else ebics[-1]
                if score < least:
                    best, least = solution, score
                scores.append(score)
                advance(1)
                past = self._past_best(scores, least, edges[-1])
                if past and not whole and len(scores) < len(penalties):
                    stopped = past
                    break
        if best is None:
            raise NotEstimableError("No penalty on the path gives a positive definite estimate. Add larger ones.")
        path = PenaltyPath(
            method,
            "cv" if self.folds else "ebic",
            penalties[: len(edges)],
            np.array(edges),
            np.array(ebics),
            self.ebic.gamma,
            np.array(held_out) if self.folds else None,
            int(np.argmin(scores)),
            penalties[len(edges) :],
            stopped,
        )
        return path, best

    def _step(self, penalty: float, tolerance: float) -> tuple[Solution, list[float]]:
        def solve(solver: _Solver) -> Solution:
            solution = solver.step(penalty, tolerance)
            if not solution.estimate.converged:
                raise NotEstimableError("The solver did not converge, as happens where the loss is nearly unbounded.")
            return solution

        solvers = [self.solver, *(solver for solver, _ in self.folds)]
        solution, *trained = map_threads(solve, solvers, serial=self.ebic.R.size <= _STEPS_WORTH_THREADS)
        return solution, [fit.loss(test) for fit, (_, test) in zip(trained, self.folds, strict=True)]

    def _past_best(self, scores: list[float], least: float, edges: int) -> str | None:
        """Why a smaller penalty is unlikely to win, if so. It is no proof: a graph can thin out again."""
        if self.floor + self.ebic.price * edges / _EDGE_MARGIN > least:
            return "with so many edges, not even a perfect fit would have the least EBIC"
        recent = scores[-_WORSE_IN_A_ROW - 1 :]
        if self.folds and sum(after > before for before, after in pairwise(recent)) == _WORSE_IN_A_ROW:
            return f"the held-out loss had risen {_WORSE_IN_A_ROW} times in a row"
        return None


def _least_loss(R: Floats, weights: Weights, penalty: float, method: str) -> float:
    """A lower bound on tr(KR) - log det K for every estimate on a path that ends at `penalty`.

    No K beats R⁻¹. If R is singular, the graphical lasso's Σ still has a larger determinant than any other matrix
    within its bounds, and tr(KR) is positive.
    """
    saturated = len(R) + log_determinant(R)
    largest = weights.emptying(R)
    if method != "glasso" or not weights.pairs.all() or not largest:
        return saturated
    shrunk = R * (1 - min(1.0, penalty / largest))
    np.fill_diagonal(shrunk, 1.0)
    return max(saturated, log_determinant(shrunk))


def _folds(rows: Floats | None, moments: Moments, count: int, rng: Seed) -> list[tuple[Floats, Floats]]:
    """Each fold's training correlations, and its held-out moments about the training mean on the training scale."""
    if rows is None:
        raise InputError("Cross-validation needs the rows, not only their covariance. Use criterion='ebic'.")
    n, p = rows.shape
    if not isinstance(count, Integral) or not 2 <= count <= n or n - -(-n // count) < 2:
        raise InputError(f"folds is a whole number from 2 to {n:,} that leaves two rows to train on, not {count!r}.")
    center = np.mean(rows, axis=0, dtype=np.float64)
    parts: list[Ints] = np.array_split(generator(rng).permutation(n), count)
    sums, scatters = np.empty((count, p)), np.empty((count, p, p))
    for k, part in enumerate(parts):
        block = (rows[np.sort(part)] - center) / moments.deviations
        sums[k], scatters[k] = block.sum(axis=0), block.T @ block
    total, pairs = scatters.sum(axis=0), []
    for part, own, scatter in zip(parts, sums, scatters, strict=True):
        size = len(part)
        mean = -own / (n - size)
        train = (total - scatter) / (n - size) - np.outer(mean, mean)
        test = scatter / size + (np.outer(own, own) / size**2) * ((n / (n - size)) ** 2 - 1)
        if (constant := np.flatnonzero(train.diagonal() < 1e-12)).size:
            raise InputError("Without one fold, {variables} is constant. Use criterion='ebic'.", constant)
        scale = np.outer(*[train.diagonal() ** -0.5] * 2)
        pairs.append((train * scale, test * scale))
    return pairs


def _correlations(moments: Moments) -> Floats:
    check_size(moments.p, path=False)
    if (constant := np.flatnonzero(moments.variances <= 0)).size:
        raise NotEstimableError("A constant column has no correlations: {variables}. Leave it out.", constant)
    R = np.ascontiguousarray(moments.standardized().dense())
    np.fill_diagonal(R, 1.0)
    return R


def _check_options(method: str, criterion: str, multiplier: float, tolerance: float | None) -> None:
    check_choice("method", method, ("glasso", "lasso-sme"))
    check_choice("The criterion of a penalized method", criterion, ("ebic", "cv"))
    real_above("diagonal_multiplier", multiplier, 1, or_equal=True)
    if tolerance is not None:
        check_share("tolerance", tolerance)
    if method == "glasso" and multiplier != 1:
        raise InputError("diagonal_multiplier belongs to method='lasso-sme'. The graphical lasso is always bounded.")


def _penalties(
    penalty: Any, R: Floats, penalize_diagonal: bool, forced: Pattern | None, forbidden: Pattern | None
) -> tuple[Weights, Floats]:
    """The weights, and their multiples in decreasing order."""
    p = len(R)
    given = None if penalty is None else checked_penalty(penalty, p)
    weights = Weights(np.ones((1, p)), np.full(p, float(penalize_diagonal)))
    if given is not None and given.ndim == 2:
        weights, given = Weights(given, given.diagonal() * 1.0 if penalize_diagonal else np.zeros(p)), np.ones(1)
        if not np.isfinite(weights.diagonal).all():
            raise InputError("The penalty on the diagonal must be finite.")
    for pattern, weight in (forced, 0.0), (forbidden, np.inf):
        if pattern is not None and len(pattern.edges):
            weights = replace(weights, pairs=np.where(pattern.mask(), weight, weights.pairs))
    if given is not None:
        return weights, np.unique(given)[::-1]
    largest = weights.emptying(R)
    return weights, largest * np.geomspace(1, 0.01, 100) if largest > 0 else np.zeros(1)


def _selection(best: Solution, path: PenaltyPath, moments: Moments, forced: Pattern | None) -> Selection:
    pattern, estimate, deviations = best.pattern, best.estimate, moments.deviations
    entries: Floats = estimate.theta / pattern.outer(deviations)
    if forced is not None and len(forced.edges):  # a forced edge stays in the graph even if it is estimated as zero
        pattern = pattern.widened(forced.keys)
        entries = pattern.carry(best.pattern, entries)
    determinant = estimate.log_determinant
    if determinant is not None:
        determinant -= 2 * float(np.log(deviations).sum())
    return Selection(pattern, path, replace(estimate, theta=entries, log_determinant=determinant), path.notes)
