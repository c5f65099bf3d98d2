"""The estimates that are mixed. Each is the whole precision matrix for one correlation matrix R.

benchmarks/predictive.py set the constants. The mixture hardly depends on them, as its weights make up for them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import GaussGraphError, counted
from gaussgraph.estimators.affordable import most_flops
from gaussgraph.estimators.likelihood.factors import in_units, with_factors
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.penalized.graphical_lasso import GraphicalLasso
from gaussgraph.estimators.penalized.penalty import Solution, Weights
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision
from gaussgraph.moments.base import Moments
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.runtime.budget import OverBudgetError, budget
from gaussgraph.search.calibrated.search import calibrated_search
from gaussgraph.search.climbing.regressions import CollinearError
from gaussgraph.search.factors.search import search_with_factors

LEAST_VARIANCE = 1e-8
"""What is added to the diagonal of R, so that collinear columns have a density."""

_ROUGH = 1e-2  # a member need not solve its equation to predict well
_MOST_ROWS = 5000  # that count towards a graph's evidence; with more, a dense truth would make it costly
_KNEE = 1.5  # the z-value of an edge at which its second penalty is halved
_SECOND_PENALTY = 1.4
_COUNTS = (0, 1, 3, 8, 20)
_SEARCHED = {3, 8}
_DENSEST_TO_SEARCH = 40  # the mean degree of the sparsest lasso; past it a search takes ten times as long as the rest
_FEWEST_TO_SEARCH = 8  # degrees of freedom


def members(R: Floats, dof: int, factors: int | None, searches: bool) -> Iterator[tuple[str, Floats]]:
    """Each member's name and matrix. One that does not exist is left out. `searches` adds the costly ones."""
    p = len(R)
    R = R + LEAST_VARIANCE * np.eye(p)
    values, vectors = np.linalg.eigh(R)
    yield "independence", np.eye(p)
    yield "nonlinear shrinkage", (vectors / shrunk_eigenvalues(values, dof)) @ vectors.T
    if p == 1:
        return
    counts = [count for count in _COUNTS if 3 * count <= min(p, dof)] if factors is None else [factors]
    dof = min(dof, _MOST_ROWS)

    def given(count: int, graphs: Callable[[Moments], Iterator[tuple[str, Solution]]]) -> Iterator[tuple[str, Floats]]:
        loadings = principal_loadings(values, vectors, count)
        for name, found in graphs(rest := MatrixMoments(R - loadings @ loadings.T, dof + 1, dof)):
            degrees.append(2 * len(found.pattern.edges) / p)
            yield name + f" with {counted(count, 'factor')}" * bool(count), _whole(found, rest, loadings)

    degrees: list[float] = []
    for count in counts:
        yield from given(count, _lassos)
    if searches and min(degrees, default=0) <= _DENSEST_TO_SEARCH:
        yield from given(0, partial(_searched, factors=factors))
        for count in sorted(_SEARCHED.intersection(counts)):
            yield from given(count, partial(_searched, factors=0))


def principal_loadings(values: Floats, vectors: Floats, count: int) -> Floats:
    """The loadings of probabilistic principal components, from eigenpairs in increasing order.

    What they leave has the mean of the other eigenvalues in their directions, so it stays positive definite.
    """
    rest, leading = values[: len(values) - count].mean(), vectors[:, ::-1][:, :count]
    return leading * np.where(leading.sum(axis=0) < 0, -1, 1) * np.sqrt(np.maximum(values[::-1][:count] - rest, 0))


def shrunk_eigenvalues(values: Floats, dof: int) -> Floats:
    """Quadratic-inverse shrinkage (Ledoit and Wolf, 2022) of increasing eigenvalues.

    Zeros are kept if there are too many rows to explain them, since the columns are then collinear.
    """
    rank = min(int(np.count_nonzero(values > 2 * LEAST_VARIANCE)), dof)
    p, n = (rank, dof) if len(values) <= dof else (len(values), rank)
    ratio, inverses = p / n, 1 / values[-rank:]
    width = (min(ratio, 1 / ratio) ** 2 / p) ** 0.35
    stieltjes = (inverses / (inverses * (1 - 1j * width) - inverses[:, None])).mean(axis=1)
    shrunk = values.copy()
    if p <= n:
        shrunk[-rank:] /= np.abs(1 - ratio + ratio * stieltjes) ** 2
    else:
        shrunk[-rank:] /= np.abs(stieltjes) ** 2
        shrunk[:-rank] = 1 / ((ratio - 1) * inverses.mean())
    return shrunk * (values.sum() / shrunk.sum())


def _lassos(moments: Moments) -> Iterator[tuple[str, Solution]]:
    """The graphical lasso for the correlations, and then one that eases the penalty on its strong edges."""
    p, dof = moments.p, moments.dof
    R, penalty = moments.standardized().dense(), np.sqrt(np.log(p) / dof)
    np.fill_diagonal(R, 1.0)
    with suppress(GaussGraphError):
        first = GraphicalLasso(R, Weights(np.ones((1, p)), np.zeros(p))).step(penalty, _ROUGH)
        yield "lasso", first
        K = first.pattern.dense(first.estimate.theta)
        eased = 1 / (1 + K**2 / np.outer(K.diagonal(), K.diagonal()) * dof / _KNEE**2)
        yield "adaptive lasso", GraphicalLasso(R, Weights(eased, np.zeros(p))).step(_SECOND_PENALTY * penalty, _ROUGH)


def _searched(moments: Moments, factors: int | None) -> Iterator[tuple[str, Solution]]:
    """The MLE for the correlations on the default search's graph, unless it is too costly or there is none."""
    correlations, none = moments.standardized(), Pattern.empty(moments.p)
    if moments.dof < _FEWEST_TO_SEARCH:
        return
    with suppress(GaussGraphError, CollinearError, OverBudgetError), budget(most_flops(none)):
        found = search_with_factors(calibrated_search, correlations, factors=factors, forced=none, forbidden=none)
        if found.factors:
            estimate = with_factors(found.space, correlations, None, found.guess, _ROUGH)
        else:
            estimate = maximum_likelihood(found.space, correlations, None, _ROUGH / 10)
        if estimate.converged:
            yield "calibrated search", Solution(found.pattern, estimate)


def _whole(found: Solution, moments: Moments, loadings: Floats) -> Floats:
    """The precision matrix of an estimate for the correlations, with these further factors."""
    estimate = in_units(found.estimate, found.pattern, moments.deviations)
    loadings = loadings if estimate.loadings is None else np.hstack((loadings, estimate.loadings))
    return Precision(found.pattern, estimate.theta, loadings).block()
