"""The correlation of two normal variables, from a table of both cut into categories or from one cut and one whole.

The thresholds are fixed beforehand (the two-step estimator), so each pair has one unknown. Many pairs are solved at
once in NumPy, and nothing waits for the compiler.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, owens_t

from gaussgraph.arrays import Bools, Floats, Ints

STRONGEST = 0.999
"""The largest size of a correlation that is returned."""

FAR = 30.0
"""Stands for the infinite outer thresholds."""

_IMPOSSIBLE = 1e-12  # added to each probability, since rounding swamps smaller ones
_LAST_STEP = 1e-4  # Newton's method leaves about the square of this
_MOST_STEPS = 60


def polychoric(tables: Floats, first: Floats, second: Floats, start: Floats) -> tuple[Floats, Bools]:
    """The correlation behind each table, and whether the table is perfect.

    `tables` has shape (pairs, a, b). `first` and `second` hold each pair's a - 1 and b - 1 inner thresholds.
    A table is perfect if no two of its rows of data are discordant, or none concordant.
    """
    perfect = _is_staircase(tables) | _is_staircase(tables[:, ::-1])
    # Owen's formula divides by the thresholds.
    first, second = (np.where(np.abs(cuts) < 1e-12, 1e-12, cuts) for cuts in (first, second))

    def derivatives(pairs: Ints, rho: Floats) -> tuple[Floats, Floats]:
        cells = _cells(first[pairs, :, None], second[pairs, None, :], rho[:, None, None])
        return _sum_derivatives(tables[pairs], *cells)

    return _maximize(derivatives, start, perfect), perfect


def polyserial(scores: Floats, weights: Floats, codes: Ints, thresholds: Floats, start: Floats) -> tuple[Floats, Bools]:
    """The correlation of one variable with each of several ordinal ones, and whether it separates their categories.

    `scores` are its n standardized values in increasing order, and `weights` those of their rows. `codes` has shape
    (pairs, n), with -1 for missing, and `thresholds` holds a row for each pair that runs from ``-FAR`` to ``FAR``.
    """
    seen, places = codes >= 0, np.maximum(codes, 0).astype(np.int64)
    lower, upper = (np.take_along_axis(thresholds, places + k, axis=1) for k in (0, 1))
    rising, falling = (((np.maximum.accumulate(c, axis=1) == c) | (c < 0)).all(axis=1) for c in (codes, codes[:, ::-1]))

    def derivatives(pairs: Ints, rho: Floats) -> tuple[Floats, Floats]:
        above, below = (_conditional(cuts[pairs], scores, rho[:, None]) for cuts in (upper, lower))
        return _sum_derivatives(seen[pairs] * weights, *(a - b for a, b in zip(above, below, strict=True)))

    return _maximize(derivatives, start, rising | falling), rising | falling


def _is_staircase(tables: Floats) -> Bools:
    """Whether no occupied cell lies below and to the left of another."""
    below_left = tables[:, :0:-1, :-1].cumsum(axis=1).cumsum(axis=2)[:, ::-1]
    return ~(tables[:, :-1, 1:] * below_left).any(axis=(1, 2))


def _cells(h: Floats, k: Floats, rho: Floats) -> Floats:
    """The cells' probabilities and their first two derivatives in ρ, from the bivariate normal law at the corners."""
    rest = 1 - rho**2
    root, below_h, below_k = np.sqrt(rest), ndtr(h), ndtr(k)
    wedges = owens_t(h, (k / h - rho) / root) + owens_t(k, (h / k - rho) / root)
    distance = (h * h - 2 * rho * h * k + k * k) / rest
    density = np.exp(-distance / 2) / (2 * np.pi * root)

    corners = np.zeros((3, len(rho), h.shape[1] + 2, k.shape[2] + 2))
    corners[0, :, 1:-1, 1:-1] = (below_h + below_k - (h * k < 0)) / 2 - wedges
    corners[0, :, 1:-1, -1:], corners[0, :, -1:, 1:-1], corners[0, :, -1, -1] = below_h, below_k, 1.0
    corners[1, :, 1:-1, 1:-1] = density
    corners[2, :, 1:-1, 1:-1] = density * (rho + h * k - rho * distance) / rest
    return np.diff(np.diff(corners, axis=2), axis=3)


def _conditional(cuts: Floats, scores: Floats, rho: Floats) -> tuple[Floats, Floats, Floats]:
    """The probability of lying under each cut given the score, and its first two derivatives in ρ."""
    rest = 1 - rho**2
    deviate = np.clip((cuts - rho * scores) / np.sqrt(rest), -10, 10)
    slope = (rho * cuts - scores) / rest**1.5
    density = np.exp(-0.5 * deviate**2) / np.sqrt(2 * np.pi)
    return ndtr(deviate), density * slope, density * (cuts / rest**1.5 + slope * (3 * rho / rest - deviate * slope))


def _sum_derivatives(counts: Floats, chance: Floats, slope: Floats, bend: Floats) -> tuple[Floats, Floats]:
    """The first two derivatives of each pair's Σ counts × log chance."""
    chance = chance + _IMPOSSIBLE
    relative, axes = slope / chance, tuple(range(1, chance.ndim))
    return (counts * relative).sum(axis=axes), (counts * (bend / chance - relative**2)).sum(axis=axes)


def _maximize(derivatives: Callable[[Ints, Floats], tuple[Floats, Floats]], start: Floats, perfect: Bools) -> Floats:
    """Newton's method inside a shrinking bracket.

    The likelihood of a perfect pair rises all the way to ±1, however few rows support that. It is multiplied
    by 1 - ρ², which leaves a well-supported correlation near ±1 and brings a chance one back toward zero.
    """
    rho = np.clip(start, -0.95, 0.95)
    low, high = np.full(len(rho), -STRONGEST), np.full(len(rho), STRONGEST)
    active = np.arange(len(rho))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        here = rho[active]
        rest = 1 - here**2
        slope, bend = derivatives(active, here)
        slope -= perfect[active] * 2 * here / rest
        bend -= perfect[active] * 2 * (1 + here**2) / rest**2
        low[active] = left = np.where(slope >= 0, here, low[active])
        high[active] = right = np.where(slope <= 0, here, high[active])
        newton = here - slope / np.minimum(bend, -1e-100)
        inside = (left <= newton) & (newton <= right)
        rho[active] = np.where(inside, newton, (left + right) / 2)
        active = active[np.where(inside, np.abs(newton - here) > _LAST_STEP * rest, right - left > _LAST_STEP**2)]
    return rho
