"""Whether some groups have the same value, for many pairs of variables at once. Arrays are groups × pairs."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri, stdtrit

from gaussgraph.arrays import Bools, Floats, Ints

_FLOOR = 0.2  # the least weight of a pair
_MIXTURE_TURNS = 25
_LEAST_SPREAD = 4.0  # the variance of an edge's deviate; nearer to one, the two parts could not be told apart


class Contrasts(NamedTuple):
    """Each group's Fisher `z` and its variance, and the test that they are equal.

    `covariances` is groups × groups × pairs, or None for independent groups. `dof` is that of the variances.
    """

    z: Floats
    variances: Floats
    p_values: Floats
    dof: Floats
    covariances: Floats | None = None

    @property
    def pooled_deviates(self) -> Floats:
        """Those of the groups' common value, which are independent of the test if they have one."""
        weights = 1 / self.variances
        if self.covariances is None:
            return (weights * self.z).sum(axis=0) / np.sqrt(weights.sum(axis=0))
        return self.z.sum(axis=0) / np.sqrt(np.maximum(self.covariances.sum(axis=(0, 1)), 1e-300))

    def take(self, pairs: Ints | Bools) -> "Contrasts":
        return Contrasts._make(None if part is None else part[..., pairs] for part in self)

    def differences(self, level: float) -> tuple[Ints, Ints, Floats, Floats]:
        """Two groups for each pair, the difference of their partial correlations, and half the width of its interval.

        They are the first and the second of two. Of more they are the highest and the lowest, by Scheffé's rule.
        """
        count, every = len(self.z), np.arange(self.z.shape[1])
        g, h = (self.z.argmax(axis=0), self.z.argmin(axis=0)) if count > 2 else (0 * every, 0 * every + 1)
        first, second = self.z[g, every], self.z[h, every]
        variance = self.variances[g, every] + self.variances[h, every]
        variance = variance if self.covariances is None else variance - 2 * self.covariances[g, h, every]
        if count > 2:
            reach = np.sqrt((count - 1) * fdtri(count - 1, self.dof, level))
        else:
            reach = stdtrit(self.dof, (1 + level) / 2)
        # The secant's slope carries the error over from Fisher's scale, so that the interval agrees with the test.
        gap, apart = np.tanh(first) - np.tanh(second), np.abs(first - second) > 1e-8
        slope = np.where(apart, gap / np.where(apart, first - second, 1), 1 - np.tanh(first) ** 2)
        return g, h, gap, reach * slope * np.sqrt(np.maximum(variance, 0))


def independent(z: Floats, variances: Floats, dof: Floats) -> Contrasts:
    """Welch's test, for variances with each group's degrees of freedom, which may differ by pair.

    A small group whose variance is low by chance would also raise the test's degrees of freedom, which doubles the far
    tail. So those are at most what equal spreads give.
    """
    count, shares = len(z), 1 / variances / (1 / variances).sum(axis=0)
    dof = dof.reshape(count, -1)
    even = ((1 - (dof + 1) / (dof + 1).sum(axis=0)) ** 2 / dof).sum(axis=0)
    doubt = np.maximum(((1 - shares) ** 2 / dof).sum(axis=0), even) / (count**2 - 1)
    ratio = heterogeneity(z, variances) / (count - 1) / (1 + 2 * (count - 2) * doubt)
    return Contrasts(z, variances, fdtrc(count - 1, 1 / (3 * doubt), ratio), 1 / (3 * doubt))


def across_subjects(z: Floats, groups: Ints, subjects: Ints) -> Contrasts:
    """From one row of `z` for each subject in each group: Welch's test, or Hotelling's if subjects are in several."""
    sizes, count = np.bincount(groups), groups.max() + 1
    means = np.array([z[groups == g].mean(axis=0) for g in range(count)])
    deviations = (z - means[groups]) / np.sqrt(sizes * (sizes - 1))[groups, None]
    variances = np.maximum([(deviations[groups == g] ** 2).sum(axis=0) for g in range(count)], 1e-300)
    if len(np.unique(subjects)) == len(subjects):
        return independent(means, variances, sizes - 1.0)
    spread = np.zeros((count, subjects.max() + 1, z.shape[1]))
    spread[groups, subjects] = deviations
    covariances, steps = np.einsum("gsm,hsm->ghm", spread, spread), np.diff(np.eye(count), axis=0)
    inner = np.einsum("ag,ghm,bh->mab", steps, covariances, steps) + 1e-300 * np.eye(count - 1)
    gaps = (steps @ means).T
    squares = np.einsum("ma,ma->m", gaps, np.linalg.solve(inner, gaps[..., None])[..., 0])
    dof = sizes.min() - count + 1
    p_values = fdtrc(count - 1, dof, squares * dof / (count - 1) / (sizes.min() - 1))
    return Contrasts(means, variances, p_values, np.full(len(p_values), float(dof)), covariances)


def edge_weights(deviates: Floats, count: int) -> Floats:
    """A weight for each pair that grows with its chance of being an edge, with a mean of one over all `count` pairs.

    That chance comes from a mixture of two normal laws for the pooled `deviates`. Pairs not given count as no edges.
    """
    squares, share, spread = np.minimum(deviates**2, 400), 0.1 * len(deviates) / count, 16.0
    for _ in range(_MIXTURE_TURNS):
        odds = share / (1 - share) / np.sqrt(spread) * np.exp(squares / 2 * (1 - 1 / spread))
        chances = odds / (1 + odds)
        share = (chances.sum() + 1) / (count + 2)
        spread = max((chances @ squares + 16) / (chances.sum() + 1), _LEAST_SPREAD)
    return _FLOOR + (1 - _FLOOR) * chances * count / chances.sum()


def heterogeneity(z: Floats, variances: Floats) -> Floats:
    """Cochran's Q."""
    weights = 1 / variances
    return (weights * (z - (weights * z).sum(axis=0) / weights.sum(axis=0)) ** 2).sum(axis=0)
