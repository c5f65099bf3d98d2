"""Splitting the evidence in two, from rows or from their covariance alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.rows import Rows

FOLDS = 5
_BLOCKS = 4 * FOLDS  # long enough to keep a series' neighbors together, and spread in case the rows are sorted
_NULL = 1e-10


class Fold(NamedTuple):
    """Second moments, in the units of the whole sample's deviations.

    Attributes
    ----------
    training
        The covariance of the other rows.
    share
        Their share of all the rows.
    held_out
        The moments of the fold's own rows about the others' mean.
    """

    training: Floats
    share: float
    held_out: Floats


def row_folds(rows: Rows, order: Ints, count: int, weights: Floats | None = None) -> tuple[Floats, list[Fold]]:
    """The covariance of all the rows, with the columns in this order, and `count` folds."""
    blocks, count = min(_BLOCKS, rows.n), min(count, rows.n)
    labels = np.minimum(np.arange(rows.n) * blocks // rows.n % FOLDS, count)
    sums = np.zeros((count + 1, rows.p + 1, rows.p + 1))
    for start, stop in rows.spans(min(1 << 22, rows.memory / 64)):
        z = ((rows.read(start, stop) - rows.mean) / np.sqrt(rows.variances))[:, order]
        z = np.column_stack((z, np.ones(len(z)))) * (1 if weights is None else np.sqrt(weights[start:stop, None]))
        for label in np.unique(labels[start:stop]):
            block = z[labels[start:stop] == label]
            sums[label] += block.T @ block

    def about_mean(own: Floats, other: Floats) -> Floats:
        """The moments of some sums of products, whose last variable is a constant, about the mean of others."""
        mean, center = own[-1, :-1] / own[-1, -1], other[-1, :-1] / other[-1, -1] * (rows.known_mean is None)
        return own[:-1, :-1] / own[-1, -1] - np.outer(mean, mean) + np.outer(mean - center, mean - center)

    total = sums.sum(axis=0)
    return about_mean(total, total), [
        Fold(about_mean(total - own, total - own), float(np.mean(labels != label)), about_mean(own, total - own))
        for label, own in enumerate(sums[:count])
    ]


def gaussian_folds(R: Floats, dof: int, count: int) -> Iterator[Fold]:
    """The folds of Gaussian rows that are drawn, with a fixed seed, given that their correlations are R.

    That law does not depend on the true covariance, so for Gaussian data these rows are as good as the real ones.
    """
    rng, (values, vectors) = np.random.default_rng(0), np.linalg.eigh(R)
    kept = values > _NULL
    root = (vectors[:, kept] * np.sqrt(values[kept])) @ vectors[:, kept].T
    sizes = [size for k in range(FOLDS) if (size := (dof + k) // FOLDS)]
    within = vectors[:, kept] @ vectors[:, kept].T
    parts = [within @ _wishart_root(len(R), size, rng) for size in sizes]
    values, vectors = np.linalg.eigh(sum(part @ part.T for part in parts))
    rank = min(int(kept.sum()), dof)  # an estimate from rows with gaps can have more than its degrees of freedom
    turn = root @ (vectors[:, -rank:] / np.sqrt(values[-rank:] * rank / kept.sum())) @ vectors[:, -rank:].T
    parts = [turn @ part for part in parts]
    total = sum(part @ part.T for part in parts)
    for size, part in zip(sizes[:count], parts, strict=False):
        own, share = part @ part.T, 1 - size / dof
        yield Fold((total - own) / share, share, own * dof / size)


def _wishart_root(p: int, size: int, rng: np.random.Generator) -> Floats:
    """F such that F Fᵀ is the scatter of this many standard normal rows, by Bartlett's decomposition."""
    root = np.tril(rng.standard_normal((p, min(p, size))))
    np.fill_diagonal(root, np.sqrt(rng.chisquare(size - np.arange(min(p, size)))))
    return root
