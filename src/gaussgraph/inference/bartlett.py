"""The mean of a likelihood-ratio statistic in a finite sample, by which Bartlett's correction divides it."""

from functools import partial

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.graphs.chordal import perfect_order
from gaussgraph.graphs.cores import peeling
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments


def expected_statistic(small: Space, large: Space | None, moments: Moments, slopes: Floats | None = None) -> float:
    """The null mean of the statistic for `small` against `large`, or against the complete graph; NaN if rows are few.

    A chordal graph is a series of regressions, each with a known mean log residual variance, so for two of them the
    answer is exact. Other graphs are treated as if they were such a series, and a constraint of color counts as one.
    The gain from the regressor after k others is multiplied by ``slopes[k]``, if those are given.
    Each factor takes one row and one variable, as in Bartlett's correction for factor analysis.
    """
    spaces = [small] if large is None else [small, large]
    orders = [order for space in spaces if (order := perfect_order(space.pattern)) is not None]
    if len(orders) < len(spaces):
        # In one order for both, the errors of the approximation cancel wherever the graphs agree.
        orders = [peeling(spaces[-1].pattern)[0]] * len(spaces)
    gain = partial(_mean_gain, n=moments.n, dof=moments.dof - small.factors, slopes=slopes)
    rank, constraint = small.factors + small.closed, 1 if slopes is None else slopes[0]
    gains = [
        gain(np.bincount(np.argsort(order)[space.pattern.edges].min(axis=1)))
        - (space.pattern.size - space.dimension) * constraint
        for space, order in zip(spaces, orders, strict=True)
    ]
    return (gain(np.arange(moments.p - rank)) - rank * constraint if large is None else gains[1]) - gains[0]


def _mean_gain(regressors: Ints, n: int, dof: int, slopes: Floats | None) -> float:
    """How much chance raises twice the log-likelihood of regressions with these numbers of regressors."""
    from scipy.special import digamma

    counts = np.arange(regressors.max(initial=0) + 1)
    gains = digamma(dof / 2) - digamma(np.where(counts < dof, dof - counts, np.nan) / 2)
    if slopes is not None:
        gains[1:] = np.cumsum(np.diff(gains) * slopes[: len(gains) - 1])
    return float(n * gains[regressors].sum())
