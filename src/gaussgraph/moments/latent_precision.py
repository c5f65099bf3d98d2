"""How many Gaussian rows a matrix of polychoric correlations is worth."""

import numpy as np
from scipy.special import ndtr, ndtri

from gaussgraph.arrays import Floats

_NEIGHBORS = 8
_LEAST_RESIDUAL = 0.1  # near ±1 the estimates are more precise than the model of added noise says


def pair_rows(correlations: Floats, overlaps: Floats, reliabilities: Floats) -> Floats:
    """For each pair, the number of Gaussian rows that would give its partial correlation as precisely.

    To first order, a column is its latent variable plus independent noise from coarse categories and missing values.
    Noise does not cancel when the neighbors are regressed out, so it costs more where they explain more.

    Parameters
    ----------
    overlaps
        The number of rows that hold both variables of each pair.
    reliabilities
        The share of each latent variable's variance that its observed values explain.
    """
    observed = overlaps.diagonal() / overlaps.diagonal().max()
    evident = np.abs(correlations) * np.sqrt(overlaps * np.outer(reliabilities, reliabilities)) > _threshold(
        len(observed)
    )
    kept = 1 / _inflation(correlations, correlations * evident, 1 / (reliabilities * observed) - 1) / observed
    return overlaps * np.outer(kept, kept)


def effective_rows(by_pair: Floats) -> float:
    """One number in place of `pair_rows`: that at which pairs would pass a search's threshold by chance as often.

    The least precise pairs dominate it.
    """
    p = len(by_pair)
    rows, deviate = by_pair[np.triu_indices(p, int(p > 1))], _threshold(p)
    low, high = rows.min(), rows.max()
    while high > 1.0001 * low:
        middle = np.sqrt(low * high)
        too_many = ndtr(-deviate * np.sqrt(rows / middle)).mean() > ndtr(-deviate)
        low, high = (low, middle) if too_many else (middle, high)
    return float(low)


def _threshold(p: int) -> float:
    return float(-ndtri(0.05 / p**2))


def _inflation(correlations: Floats, evident: Floats, noise: Floats) -> Floats:
    """The factor by which noise raises the variance of each variable's residual on its strongest correlates."""
    own = np.arange(len(noise))[:, None]
    sizes = np.abs(evident)
    np.fill_diagonal(sizes, 0)
    neighbors = np.argsort(-sizes, axis=1, kind="stable")[:, :_NEIGHBORS]
    used = sizes[own, neighbors] > 0
    blocks = correlations[neighbors[:, :, None], neighbors[:, None, :]]
    blocks = np.where(used[:, :, None] & used[:, None, :], blocks, np.eye(used.shape[1]))
    targets = correlations[own, neighbors] * used
    coefficients = np.linalg.solve(blocks, targets[:, :, None])[:, :, 0]
    residuals = np.maximum(1 - (coefficients * targets).sum(axis=1), _LEAST_RESIDUAL)
    return 1 + (noise + (np.minimum(coefficients**2, 1) * noise[neighbors]).sum(axis=1)) / residuals
