"""Rao's score statistic for adding an edge to a fitted model."""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.inverse_information import MOST_WORK, pieces, quadratic_cost
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task

MOST_PAIRS = 5_000_000

_VALUES_PER_STRIP = 1 << 21
_WHOLE_COVARIANCE = 2000


def score_statistics(space: Space, entries: Floats, moments: Moments, pairs: Ints) -> Floats:
    """For each pair off the pattern, n (W_ij - Σ_ij)² over its variance given the model's statistics: χ² on 1 df."""
    p = space.pattern.p
    check_pair_count(space, len(pairs))
    factor = definite_factor(space.pattern, entries)
    whole = factor.inverse() if p <= min(_WHOLE_COVARIANCE, 2 * len(pairs)) else None
    terms = list(pieces(space, entries))
    statistics = np.empty(len(pairs))
    step = max(16, _VALUES_PER_STRIP // (2 * space.pattern.size))
    with task("Testing pairs", len(pairs)) as advance:
        for start in range(0, len(pairs), step):
            i, j = pairs[start : start + step].T
            k = np.arange(len(i))
            left, right = (
                factor.solve(1.0 * (np.arange(p)[:, None] == v)) if whole is None else whole.take(v, axis=1)
                for v in (i, j)
            )
            explained = sum(term.quadratic(left, right) for term in terms) / 2
            variance = left[i, k] * right[j, k] + left[j, k] ** 2 - explained
            gaps = moments.entries(i, j) - left[j, k]
            statistics[start : start + step] = moments.n * gaps**2 / np.where(variance > 0, variance, np.nan)
            advance(len(i))
    return statistics


def check_pair_count(space: Space, count: int) -> None:
    most = int(min(MOST_PAIRS, MOST_WORK / quadratic_cost(space)))
    if count > most:
        raise InputError(
            f"At most {most:,} absent edges can be tested at once on a model of this size, not {count:,}. "
            "Choose some with pairs=."
        )
