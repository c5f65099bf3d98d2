"""Helpers shared by the tests of searches and fits."""

import numpy as np

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern


def graph_of(K):
    return gg.Graph.from_pattern(Pattern.from_matrix(K))


def problem(family, p, n, seed=0):
    """Rows from a gallery family, and the true graph."""
    rng = np.random.default_rng(seed)
    K = family(p, rng=rng)
    return gg.gallery.sample(K, n, rng=rng), graph_of(K)


def accuracy(fit, truth):
    """F1, and the share of the edges found that are false."""
    found, true = set(fit.edges), set(truth.edges)
    return 2 * len(found & true) / (len(found) + len(true)), len(found - true) / max(len(found), 1)
