"""Laplace's approximation to the constant of a prime, corrected so that it would be exact on a complete graph."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.constants.normalizer import LogIntegral
from gaussgraph.bayes.prime import Prime
from gaussgraph.errors import InputError
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.models.space import Space

MOST_PARAMETERS = 8000


def log_edge_ratio(delta: float, common: Ints) -> Floats:
    """log C_{G+e}(δ, I) - log C_G(δ, I) for an edge whose ends have `common` neighbors.

    It is exact if both graphs are decomposable. Otherwise it is the approximation of Mohammadi, Massam and Letac,
    which is too small because it overlooks the longer paths between the ends.
    """
    return np.log(2 * np.sqrt(np.pi)) + gammaln((delta + common + 1) / 2) - gammaln((delta + common) / 2)


def laplace_error(prime: Prime) -> float:
    """The error is of order 1/δ and comes from the chordless cycles. The factor is not proved, but tested."""
    return len(prime.fill) / prime.delta


def laplace_log_constant(prime: Prime) -> LogIntegral:
    """Laplace's method gives C(δ, D) / C(δ, I), and C(δ, I) is built up edge by edge."""
    pattern, delta = prime.pattern, prime.delta
    if pattern.size > MOST_PARAMETERS:
        raise InputError(
            f"Laplace's approximation takes up to {MOST_PARAMETERS:,} vertices and edges in a prime component, "
            f"and this graph has one with {pattern.size:,}."
        )
    low, high = pattern.edges.T
    upper = sparse.csr_array((np.ones(len(low)), (low, high)), shape=(pattern.p, pattern.p))
    common = (upper.T @ upper)[low, high]
    value = pattern.p * (delta / 2 * np.log(2) + gammaln(delta / 2)) + log_edge_ratio(delta, common).sum()
    value -= (delta + pattern.degrees) @ np.log(prime.D[: pattern.p]) / 2
    if not prime.is_diagonal:
        deviations = np.sqrt(prime.D[: pattern.p])
        R = prime.completion / np.outer(deviations, deviations)
        curvature = np.linalg.slogdet(information(Space(pattern), R))[1] - len(low) * np.log(2)
        value -= ((delta - 2) * np.linalg.slogdet(R)[1] + curvature) / 2
    return LogIntegral(float(value), "laplace", numerical_error=laplace_error(prime))
