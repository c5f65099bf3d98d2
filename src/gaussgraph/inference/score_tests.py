"""Rao's score statistic for adding an edge to a fitted model."""

import numpy as np
from scipy import linalg, sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.likelihood.information import information_root
from gaussgraph.inference.inverse_information import MOST_WORK, pieces, quadratic_cost, root_is_affordable
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task

MOST_PAIRS = 5_000_000

_SAFETY = 100
_VALUES_PER_STRIP = 1 << 21
_WHOLE_COVARIANCE = 2000


def score_statistics(space: Space, entries: Floats, moments: Moments, pairs: Ints) -> Floats:
    """For each pair off the pattern, n (W_ij - Σ_ij)² over its variance given the model's statistics: χ² on 1 df.

    That variance is a small difference on nearly collinear data. Where rounding swamps it, a small model takes a slower
    route with more digits, and a large one gives NaN.
    """
    p = space.pattern.p
    check_pair_count(space, len(pairs))
    factor = definite_factor(space.pattern, entries)
    whole = factor.inverse() if p <= min(_WHOLE_COVARIANCE, 2 * len(pairs)) else None
    terms = list(pieces(space, entries))
    statistics = np.empty(len(pairs))
    rounding = 1e-15 * (entries[:p] * factor.selected_inverse()[:p]).max()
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
            total = left[i, k] * right[j, k] + left[j, k] ** 2
            variance = np.where(total - explained > _SAFETY * rounding * total, total - explained, np.nan)
            statistics[start : start + step] = moments.n * (moments.entries(i, j) - left[j, k]) ** 2 / variance
            advance(len(i))
    swamped = np.isnan(statistics)
    if swamped.any() and root_is_affordable(p, space.pattern.size + int(swamped.sum())):
        statistics[swamped] = _by_orthogonalizing(space, factor.inverse(), moments, pairs[swamped])
    return statistics


def _by_orthogonalizing(space: Space, covariance: Floats, moments: Moments, pairs: Ints) -> Floats:
    """The statistics from a root of the information of the model with these pairs as its last parameters."""
    pattern, d = space.pattern, space.dimension
    wider = Pattern.from_pairs(pattern.p, np.concatenate((pattern.edges, pairs)))
    units = sparse.eye_array(wider.size, format="csc")
    own = units[:, wider.locate(pattern.rows, pattern.columns)]
    basis = sparse.hstack((own if space.basis is None else own @ space.basis, units[:, wider.locate(*pairs.T)]))
    larger = Space(wider, sparse.csr_array(basis))
    root, scores = information_root(larger, covariance), larger.traces(moments.on(wider) - wider.entries(covariance))
    # What is left of the model's own scores is rounding, but not small beside the others, so it is projected out.
    efficient = scores[d:] - root[d:, :d] @ linalg.solve_triangular(root[:d, :d], scores[:d], lower=True)
    return moments.n / 2 * efficient**2 / (root[d:, d:] ** 2).sum(axis=1)


def check_pair_count(space: Space, count: int) -> None:
    most = int(min(MOST_PAIRS, MOST_WORK / quadratic_cost(space)))
    if count > most:
        raise InputError(
            f"At most {most:,} absent edges can be tested at once on a model of this size, not {count:,}. "
            "Choose some with pairs=."
        )
