"""The mean of a likelihood-ratio statistic in a finite sample, by which Bartlett's correction divides it."""

import numpy as np

from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.graphs.cores import peeling
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments


def expected_statistic(small: Space, large: Space | None, moments: Moments) -> float:
    """The null mean of the statistic for `small` against `large`, or against the complete graph; NaN if rows are few.

    A chordal graph is a series of regressions, each with a known mean log residual variance, so for two of them the
    answer is exact. Other graphs are treated as if they were such a series, and a constraint of color counts as one.
    """
    from scipy.special import digamma

    def gain(regressors: np.ndarray) -> float:
        left = np.where(regressors < moments.dof, moments.dof - regressors, np.nan)
        return float(moments.n * (digamma(moments.dof / 2) - digamma(left / 2)).sum())

    def model_gain(space: Space) -> float:
        pattern = space.pattern
        order = perfect_order(pattern)
        ranks = np.argsort(peeling(pattern)[0] if order is None else order)
        return gain(np.bincount(ranks[pattern.edges].min(axis=1))) - (pattern.size - space.dimension)

    return (gain(np.arange(moments.p)) if large is None else model_gain(large)) - model_gain(small)
