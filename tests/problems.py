"""Helpers shared by the tests of searches and fits."""

import numpy as np
from scipy import sparse

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern


def graph_of(K):
    return gg.Graph.from_pattern(Pattern.from_matrix(K))


def questionnaire(p, *, rng):
    """A dense precision matrix: three pairs in ten are edges, most of them small and nine in ten positive."""
    i, j = np.triu_indices(p, 1)
    sizes = np.minimum(0.03 + rng.exponential(0.08, len(i)), 0.4)
    partials = np.zeros((p, p))
    partials[i, j] = partials[j, i] = sizes * rng.choice([0, 1, -1], len(i), p=[0.7, 0.27, 0.03])
    return sparse.csr_array(np.eye(p) - partials / max(np.linalg.eigvalsh(partials)[-1] / 0.9, 1))


def problem(family, p, n, seed=0):
    """Rows from a gallery family, and the true graph."""
    rng = np.random.default_rng(seed)
    K = family(p, rng=rng)
    return gg.gallery.sample(K, n, rng=rng), graph_of(K)


def accuracy(fit, truth):
    """F1, and the share of the edges found that are false."""
    found, true = set(fit.edges), set(truth.edges)
    return 2 * len(found & true) / (len(found) + len(true)), len(found - true) / max(len(found), 1)
