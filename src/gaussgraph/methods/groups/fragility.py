"""Differences that a few rows decide.

A variable that is nearly a copy of another may part from it in a few rows only. Which group those fall in then decides
its partial correlations, and no sandwich sees that.
"""

from itertools import islice

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.inference.contrasts import Contrasts, heterogeneity
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups.parts import Parts
from gaussgraph.methods.groups.permutations import deck_of, row_labelings, row_networks
from gaussgraph.methods.pairs import Direct
from gaussgraph.moments.routes import moments_for_fitting
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.sample import Pairwise
from gaussgraph.search.conditioning import Conditioning

_TIED, _SUSPECT, _PROMISING = 0.6, 0.02, 0.3  # a partial correlation, a p-value and a q-value
_SHUFFLES, _CLEARLY = 100, 1.3
_FAR = 7.5  # times the median size of a residual: five deviations of a normal one
_FEW = 10  # rows; more fall into one of two equal groups in under 0.1% of splits
_JITTER = 1e-3  # in standard units; without it, equal ranks or the rest of a copy would be collinear


def guarded_variances(parts: Parts, pairs: Pattern, found: Contrasts, q_values: Floats) -> Floats:
    """The variances, raised where a variable is tied to another and a pair of it may be a discovery."""
    is_tied, variances = np.zeros(pairs.p, bool), found.variances.copy()
    is_tied[pairs.edges[(np.abs(found.z) > np.arctanh(_TIED)).any(axis=0)]] = True
    places = np.flatnonzero(is_tied[pairs.edges].any(axis=1) & (found.p_values < _SUSPECT))
    if len(places) and q_values[places].min() < _PROMISING:
        suspects, own = Pattern(pairs.p, pairs.edges[places]), variances[:, places]
        tied = np.intersect1d(np.flatnonzero(is_tied), suspects.edges)
        shifts = np.array([_shifts(parts, g, suspects, tied) for g in range(len(own))])
        variances[:, places] = np.maximum(own * _between_shuffles(parts, suspects, own), shifts**2)
    return variances


def _between_shuffles(parts: Parts, pairs: Pattern, variances: Floats) -> Floats:
    """How much more the pairs differ between shuffled groups than their variances say."""
    labelings = list(islice(row_labelings(parts, np.random.default_rng(0)), 1, _SHUFFLES))
    z = np.arctanh(row_networks(parts, deck_of(parts), pairs)(labelings)).swapaxes(0, 1)
    seen = heterogeneity(z, variances[:, None]).mean(axis=0) / (len(z) - 1)
    return np.where(seen > _CLEARLY, seen, 1)


def _shifts(parts: Parts, group: int, pairs: Pattern, tied: Ints) -> Floats:
    """How far each pair's z moves in a group, without the few rows where a `tied` end is far from its regression.

    Shuffles miss this if those rows also set the group's units: mixed rows then lie on two lines, and are no copies.
    """
    rows, direct, graph = parts.rows[parts.groups == group], parts.directs[group], parts.own.pattern
    residuals, shifts = direct.residuals(rows, graph)[tied], np.zeros(len(pairs.edges))
    sizes = np.abs(residuals - np.median(residuals, axis=1, keepdims=True))
    is_far = sizes > np.maximum(_FAR * np.median(sizes, axis=1), np.sort(sizes)[:, -_FEW - 1 :][:, 0])[:, None]
    if not is_far.any():
        return shifts
    given = Conditioning(graph, pairs, direct.correlations.dof)
    jitter = _JITTER * np.random.default_rng(0).standard_normal(rows.shape)

    def z(values: Floats) -> Floats:
        moments = moments_for_fitting(Rows(values + jitter))
        return given.estimates(Direct(Pairwise(moments), direct.selection).correlations).z

    whole = z(rows)
    for k in np.flatnonzero(is_far.any(axis=1)):
        calm = (rows - rows[~is_far[k]].mean(axis=0)) * ~is_far[k, :, None]
        shifts = np.maximum(shifts, np.abs(z(calm) - whole) * (pairs.edges == tied[k]).any(axis=1))
    return shifts
