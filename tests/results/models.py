"""Fits on spaces given by their dense basis matrices, and slow dense formulas for their errors."""

import numpy as np
from scipy import sparse

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.estimators import ESTIMATORS
from gaussgraph.methods.fitting import as_fitted, solver
from gaussgraph.models.space import Space
from gaussgraph.treatments.prepare import prepare

MARKS = gg.gallery.example("marks")
BUTTERFLY = "mechanics:vectors:algebra + algebra:analysis:statistics"


def fit_space(data, space, method="mle"):
    sample, estimator = prepare(data), ESTIMATORS[method]
    fitting = sample.estimate(space, solver(estimator), method == "mle")
    return gg.Fit(as_fitted(sample, None, space, estimator, fitting, False, None))


def colored(pattern, classes):
    """The space in which entry k belongs to class ``classes[k]``."""
    return Space(pattern, sparse.csr_array((np.ones(pattern.size), (np.arange(pattern.size), classes))))


def two_colors(pattern):
    return colored(pattern, 1 * (pattern.multiplicity == 2))


def cycle(p):
    return Pattern.from_pairs(p, [(k, (k + 1) % p) for k in range(p)])


def basis_matrices(space):
    return np.array([space.pattern.dense(space.expand(unit)) for unit in np.eye(space.dimension)])


def traces(E, A, B):
    """tr(e_u A e_v B)"""
    return np.einsum("uij,vji->uv", E @ A, E @ B)
