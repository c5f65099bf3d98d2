"""Searching colorings of any size on the SME's quadratic score, which needs no factorization.

Row i of the score is weighted by 1/K_ii. Then n times a difference of scores is about a difference of deviances, and
smaller where the dependence is strong. That is the plain score of the variables scaled by √K_ii.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.linalg.conjugate_gradients import conjugate_gradients
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.class_space import class_means
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.progress import task
from gaussgraph.search.colors.criterion import Charge, renumbered
from gaussgraph.search.colors.segments import segment

_ROWS_FOR_OWN_VARIANCES = 10
_ANCHORING_ROWS = 2.0
_MOST_REWEIGHTINGS = 4
_MOST_ROUNDS = 30
_NEAREST_CLASSES = 3
_LEAST_GAIN = 1e-3


class Coloring(NamedTuple):
    """Classes, the value of K in each, and their criterion up to a constant."""

    colors: Ints
    values: Floats
    criterion: float

    @property
    def entries(self) -> Floats:
        return self.values[self.colors]


def search_by_score(pattern: Pattern, moments: Moments, charge: Charge) -> list[Ints]:
    """Cluster the uncolored estimate, improve that, and repeat with the weights of the colored estimate.

    Returns the result. With very few rows the score is a poor guide, so the start comes second as a rival.
    """
    p, enough = pattern.p, moments.dof >= _ROWS_FOR_OWN_VARIANCES
    groups = np.arange(p) if enough else _alike_in_variance(moments, charge)
    variances = class_means(groups, moments.variances)[groups]
    entries = pattern.diagonal(1 / variances)
    score = _Score(pattern, moments, charge, entries, variances)
    colors = np.concatenate((groups, np.full(len(pattern.edges), p)))
    rivals = [] if enough else [colors]
    if enough:
        for _ in range(2):
            entries = score.fit(np.arange(pattern.size), entries).entries
            score = _Score(pattern, moments, charge, entries, variances)
        colors = segment(entries, score.marginal, np.ones_like(colors), score.sides, charge)
    with task("Coloring") as advance:
        for _ in range(_MOST_REWEIGHTINGS):
            starts = (score.fit(colors, entries), score.fit(score.sides, entries))
            best = score.improved(min(starts, key=lambda start: start.criterion))
            if np.array_equal(best.colors, colors) and np.allclose(best.entries[:p], entries[:p], 0.05, 0):
                break
            colors, entries = best.colors, best.entries
            score = _Score(pattern, moments, charge, entries, class_means(colors[:p], moments.variances)[colors[:p]])
            advance(1)
    return [colors, *rivals]


def _alike_in_variance(moments: Moments, charge: Charge) -> Ints:
    """A start for very few rows. The cube root of a sample variance is nearly normal (Wilson and Hilferty)."""
    roots, ones = np.cbrt(moments.variances), np.ones(moments.p, np.int64)
    weights = np.full(moments.p, 4.5 * moments.dof / np.median(roots) ** 2)
    return renumbered(segment(roots, weights, ones, ones, charge))


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values), np.float64)


class _Score:
    """n times the weighted score about an `anchor`: δᵀHδ + 2 gᵀδ for the entries anchor + δ.

    Two imaginary rows hold each entry to the anchor, so that the minimum exists however few the rows are.
    `marginal` and `conditional` are the inverse variances of an entry when the others are free, and when they are not.
    """

    def __init__(self, pattern: Pattern, moments: Moments, charge: Charge, anchor: Floats, variances: Floats) -> None:
        scale = np.sqrt(np.maximum(anchor[: pattern.p], 1 / variances))
        units = sparse.diags_array(np.sqrt(moments.n / 2) / pattern.outer(scale))
        M = ScoreSystem(Space(pattern), moments.scaled(scale)).matrix()
        self.marginal = pattern.multiplicity * units.diagonal() ** 2
        self.sides = (np.arange(pattern.size) >= pattern.p).astype(np.int64)
        self.anchor, self.charge = anchor, charge
        H = units @ M @ units
        self.slope = H @ anchor - np.sqrt(moments.n / 2) * units.diagonal() * (1 - self.sides)
        self.H = sparse.csr_array(H + sparse.diags_array(self.marginal * _ANCHORING_ROWS / moments.n))
        self.conditional = self.H.diagonal()

    def gradient(self, entries: Floats) -> Floats:
        return self.slope + self.H @ (entries - self.anchor)

    def fit(self, colors: Ints, near: Floats) -> Coloring:
        """The best values for these classes, starting from the entries `near`."""
        colors = renumbered(colors)
        weights = _sums(colors, self.conditional)
        values = _sums(colors, self.conditional * near) / weights
        right = -_sums(colors, self.gradient(values[colors]))
        values += conjugate_gradients(
            lambda x: _sums(colors, self.H @ x[colors]),
            right,
            lambda r: r / weights,
            lambda _, correction: bool(weights @ correction**2 < _LEAST_GAIN**2),
            1000,
            None,
        )[0]
        change = values[colors] - self.anchor
        misfit = change @ (self.slope + self.gradient(values[colors]))
        return Coloring(colors, values, float(misfit) + self.charge(colors))

    def improved(self, best: Coloring) -> Coloring:
        """Take each kind of move that lowers the criterion, until none does. A move changes many classes at once."""
        moves: list[Callable[[Coloring], Ints]] = [
            self._relocated,
            lambda now: self._joined(now, self.conditional),
            lambda now: self._joined(now, self.marginal),
            lambda now: self._regrouped(now, now.colors),
            lambda now: self._regrouped(now, self.sides),
        ]
        idle = 0
        for move in moves * _MOST_ROUNDS:
            colors, idle = renumbered(move(best)), idle + 1
            if not np.array_equal(colors, best.colors):
                trial = self.fit(colors, best.entries)
                if trial.criterion < best.criterion - _LEAST_GAIN:
                    best, idle = trial, 0
            if idle == len(moves):
                break
        return best

    def _targets(self, now: Coloring) -> Floats:
        """Where each entry would go if it alone were free."""
        return now.entries - self.gradient(now.entries) / self.conditional

    def _class_sides(self, now: Coloring) -> Ints:
        return (np.bincount(now.colors, self.sides) > 0).astype(np.int64)

    def _regrouped(self, now: Coloring, families: Ints) -> Ints:
        return segment(self._targets(now), self.conditional, np.ones_like(families), families, self.charge)

    def _joined(self, now: Coloring, weights: Floats) -> Ints:
        totals, sizes = _sums(now.colors, weights), np.bincount(now.colors)
        return segment(now.values, totals, sizes, self._class_sides(now), self.charge)[now.colors]

    def _relocated(self, now: Coloring) -> Ints:
        sides = self._class_sides(now)
        order = np.lexsort((now.values, sides))
        colors, values, split = np.argsort(order)[now.colors], now.values[order], np.count_nonzero(sides == 0)
        targets, p = self._targets(now), self.charge.p
        places = (np.searchsorted(values[:split], targets[:p]), split + np.searchsorted(values[split:], targets[p:]))
        places_near = np.concatenate(places)[:, None] + np.arange(-_NEAREST_CLASSES, _NEAREST_CLASSES)
        candidates = np.vstack((places_near[:p].clip(0, split - 1), places_near[p:].clip(split, len(values) - 1)))
        H = (self.H.indptr.astype(np.int64), self.H.indices.astype(np.int64), self.H.data, self.conditional)
        _relocate(*H, self.gradient(now.entries), colors, values, np.bincount(colors), candidates, self.charge.of_size)
        return colors


@kernel
def _relocate(
    indptr: Ints,
    indices: Ints,
    H: Floats,
    diagonal: Floats,
    gradient: Floats,
    colors: Ints,
    values: Floats,
    sizes: Ints,
    candidates: Ints,
    prices: Floats,
) -> None:
    """Move each entry in turn to the best of its `candidates`, or to a new class, with the classes' values fixed."""
    for e in range(len(colors)):
        home = colors[e]
        chosen, step = len(values) + e, -gradient[e] / diagonal[e]
        best = gradient[e] * step + prices[1]
        for u in candidates[e]:
            gap = values[u] - values[home]
            change = gap * (diagonal[e] * gap + 2 * gradient[e]) + prices[sizes[u] + 1] - prices[sizes[u]]
            if u != home and change < best:
                chosen, step, best = u, gap, change
        if best + prices[sizes[home] - 1] - prices[sizes[home]] < -_LEAST_GAIN:
            colors[e] = chosen
            sizes[home] -= 1
            if chosen < len(values):
                sizes[chosen] += 1
            for at in range(indptr[e], indptr[e + 1]):
                gradient[indices[at]] += H[at] * step
