"""What stands in for the MLE where it would cost too much."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.score.score_matching import score_matching
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.definiteness import is_positive_definite
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

_MOST_FLOPS, _MOST_FOR_A_VARIABLE = 3e12, 1e7
_ALWAYS_TRIED = 2000  # variables
_USUAL_FACTORS = 90  # thirty steps, each a factorization and a selected inverse of twice the cost
_LEAST_EIGENVALUE = 0.02  # of a shrunken estimate with unit diagonal


def most_flops(graph: Pattern) -> float:
    """The arithmetic that a fit may take unless the MLE is asked for: about a minute, unless the graph is huge."""
    return max(_MOST_FLOPS, _MOST_FOR_A_VARIABLE * graph.p)


def is_affordable(graph: Pattern) -> bool:
    """Whether the MLE is likely to come within `most_flops`."""
    if graph.p <= _ALWAYS_TRIED:
        return True
    return (cost := factor_cost(graph)).fits and _USUAL_FACTORS * cost.flops <= most_flops(graph)


def affordable_solver(graph: Pattern) -> Callable[[Space, Moments], Estimate] | None:
    """None for the MLE."""
    return None if is_affordable(graph) else definite_score_matching


def definite_score_matching(space: Space, moments: Moments) -> Estimate:
    """The standardized SME. If that is indefinite, all its edges are shrunk by one share, its `shrinkage`."""
    from scipy.sparse.linalg import eigsh

    estimate, pattern = score_matching(space, moments, standardize=True), space.pattern
    if is_positive_definite(pattern, estimate.theta):
        return estimate
    diagonal = np.maximum(
        estimate.theta[: pattern.p], moments.deviations**-2
    )  # as no residual varies more than its variable
    entries = np.concatenate((diagonal, estimate.theta[pattern.p :]))
    unit = pattern.matrix(entries / pattern.outer(np.sqrt(diagonal)))
    least = eigsh(unit, 1, which="SA", tol=1e-3, v0=np.random.default_rng(0).standard_normal(pattern.p))[0][0]
    kept = min((1 - _LEAST_EIGENVALUE) / (1 - least), 1.0)
    entries[pattern.p :] *= kept
    return replace(estimate, theta=entries, shrinkage=float(1 - kept) or 1e-16)
