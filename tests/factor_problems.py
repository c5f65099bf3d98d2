"""Small problems with hidden factors, and their dense references."""

import numpy as np

import gaussgraph as gg


def problem(p=24, n=500, factors=2, seed=0):
    """Rows in unequal units, their graph (a chain), and K and L."""
    fixed = np.random.default_rng(p)
    units = np.exp(fixed.uniform(-1, 1, p))
    beside = 0.35 * fixed.choice([-1, 1], p - 1)
    K = (np.eye(p) + np.diag(beside, 1) + np.diag(beside, -1)) / np.outer(units, units)
    L = fixed.standard_normal((p, factors)) * units[:, None]
    rows = np.random.default_rng(seed).standard_normal((n, p)) @ np.linalg.cholesky(np.linalg.inv(K) + L @ L.T).T
    return rows + np.arange(p), gg.Graph([(i, i + 1) for i in range(p - 1)], range(p)), K, L


def whole_covariance(fit):
    return np.linalg.inv(fit.direct_precision.toarray()) + fit.loadings @ fit.loadings.T


def densities(rows, mean, covariance):
    """The log density of what each row holds."""
    result = np.empty(len(rows))
    for seen in np.unique(known := ~np.isnan(rows), axis=0):
        these, block = (known == seen).all(axis=1), covariance[np.ix_(seen, seen)]
        centered = (rows[these] - mean)[:, seen]
        squares = np.einsum("ij,ji->i", centered, np.linalg.solve(block, centered.T))
        result[these] = -(squares + np.linalg.slogdet(2 * np.pi * block)[1]) / 2
    return result
