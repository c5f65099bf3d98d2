"""Statistics for joining two color classes, and for splitting one."""

import numpy as np
from scipy import linalg

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.estimators.fitted_covariance import definite_factor
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.graphs.decomposition import offsets
from gaussgraph.linalg import dense
from gaussgraph.models.class_space import class_space
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments

MOST_SPLIT_ENTRIES = 5000


def join_statistics(parameters: Floats, covariance: Floats, vertex_classes: int) -> tuple[Ints, Floats]:
    """Each pair of classes of vertices, and of edges, with the Wald statistic for their equality."""
    u, v = np.triu_indices(len(parameters), 1)
    alike = (u < vertex_classes) == (v < vertex_classes)
    u, v = u[alike], v[alike]
    variances = covariance[u, u] + covariance[v, v] - 2 * covariance[u, v]
    return np.column_stack((u, v)), (parameters[u] - parameters[v]) ** 2 / variances


def split_statistics(free: Space, colors: Ints, entries: Floats, moments: Moments) -> tuple[Floats, Floats]:
    """Score statistics at the colored MLE: for each class against no equality in it, and for each member's leaving.

    `free` has one parameter for each vertex and edge, and the colored model makes them equal within `colors`.
    """
    pattern = free.pattern
    if pattern.size > MOST_SPLIT_ENTRIES:
        raise InputError(
            f"All splits can be tested at once for at most {MOST_SPLIT_ENTRIES:,} vertices and edges, not "
            f"{pattern.size:,}. Test the ones that you want with split(), or use learn_colors."
        )
    covariance = definite_factor(pattern, entries).inverse()
    score = free.traces(pattern.entries(covariance) - moments.on(pattern))
    H, collect = information(free, covariance), class_space(pattern, colors).collect
    across = collect(H)
    whitened = linalg.solve_triangular(dense.factor_definite(collect(across.T).T), across, lower=True)
    # The fit stops just short of a zero score for the classes, and a one-step fit further.
    score -= whitened.T @ linalg.lstsq(collect(whitened.T), collect(score))[0]
    whole, single = np.zeros(len(across)), np.zeros(pattern.size)
    for u, members in enumerate(np.split(np.argsort(colors, kind="stable"), offsets(np.bincount(colors))[1:-1])):
        if len(members) > 1:
            efficient = H[np.ix_(members, members)] - whitened[:, members].T @ whitened[:, members]
            single[members] = score[members] ** 2 / efficient.diagonal()
            whole[u] = score[members[1:]] @ linalg.solve(efficient[1:, 1:], score[members[1:]], assume_a="sym")
    return moments.n / 2 * whole, moments.n / 2 * single
