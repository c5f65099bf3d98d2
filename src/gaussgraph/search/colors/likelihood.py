"""Improving a coloring one move at a time, each confirmed by the exact likelihood."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.likelihood.information import information
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.class_space import class_means, class_space
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.search.colors.criterion import Charge, renumbered

_MOVES_TRIED = 8
_HOPELESS = 10.0  # a predicted loss that the exact likelihood will not reverse
_TOLERANCE = 1e-4


class Scored(NamedTuple):
    criterion: float
    colors: Ints
    entries: Floats | None


class LikelihoodSearch:
    """Local search over colorings, which remembers every fit."""

    def __init__(self, pattern: Pattern, moments: Moments, charge: Charge) -> None:
        self.pattern, self.moments, self.charge = pattern, moments, charge
        self._known: dict[bytes, Scored] = {}

    def climb(self, colors: Ints) -> Scored:
        """Take the first of the most promising moves that helps, until none does. For small graphs."""
        now = self._scored(colors, None)
        while now.entries is not None:
            trials = (self._scored(move, now.entries) for move in islice(self._moves(now), _MOVES_TRIED))
            better = next((trial for trial in trials if trial.criterion < now.criterion - 1e-6), None)
            if better is None:
                break
            now = better
        return now

    def prune(self, colors: Ints) -> Scored:
        """Join each class with the next in value wherever that helps. This takes one fit for each class."""
        now = self._scored(colors, None)
        if now.entries is None:
            return now
        members = np.unique(now.colors, return_index=True)[1]
        members = members[np.argsort(now.entries[members])]
        for side in (members < self.pattern.p, members >= self.pattern.p):
            for a, b in pairwise(members[side]):
                joined = np.where(now.colors == now.colors[a], now.colors[b], now.colors)
                now = min(now, self._scored(joined, now.entries), key=lambda found: found.criterion)
        return now

    def _scored(self, colors: Ints, near: Floats | None) -> Scored:
        colors = renumbered(colors)
        if (key := colors.tobytes()) not in self._known:
            start = None if near is None else class_means(colors, near)
            try:
                estimate = maximum_likelihood(class_space(self.pattern, colors), self.moments, start, _TOLERANCE)
            except NotEstimableError:
                self._known[key] = Scored(np.inf, colors, None)
            else:
                assert estimate.log_determinant is not None
                entries = estimate.theta[colors]
                trace = (self.pattern.multiplicity * entries) @ self.moments.on(self.pattern)
                misfit = self.moments.n * (float(trace) - estimate.log_determinant)
                self._known[key] = Scored(misfit + self.charge(colors), colors, entries)
        return self._known[key]

    def _moves(self, now: Scored) -> Iterator[Ints]:
        """Neighboring colorings, in the order of their criterion under the quadratic expansion of the likelihood.

        A move takes a subset of a class to another class or to a new one. It is priced as freeing the subset,
        by the score statistic, and then tying it again, by Wald's.
        """
        assert now.entries is not None
        pattern, colors, half = self.pattern, now.colors, self.moments.n / 2
        covariance, sizes = np.linalg.inv(pattern.dense(now.entries)), np.bincount(now.colors)
        H = half * information(Space(pattern), covariance)
        gradient = half * pattern.multiplicity * (self.moments.on(pattern) - pattern.entries(covariance))
        Z = np.eye(len(sizes))[colors]
        scale = np.diag(Z.T @ H @ Z) ** -0.5
        C = np.linalg.pinv(scale[:, None] * (Z.T @ H @ Z) * scale, hermitian=True) * np.outer(scale, scale)
        S = self._subsets(colors, gradient / H.diagonal())
        homes, counts = colors[S.argmax(axis=1)], S.sum(axis=1).astype(np.int64)
        across = S @ H @ Z
        response = across @ C
        curvature = ((S @ H) * S).sum(axis=1)
        curvature = np.maximum(curvature - (response * across).sum(axis=1), 1e-12 * curvature)
        curvature[counts == sizes[homes]] = np.inf  # a whole class is already free
        step = -(S @ gradient) / curvature
        prices = self.charge.of_size
        freed = step * (S @ gradient) + prices[sizes[homes] - counts] - prices[sizes[homes]]
        lever = 1 - response[np.arange(len(S)), homes][:, None] + response
        values = class_means(colors, now.entries)
        gaps = values[homes, None] - values + lever * step[:, None]
        variances = C.diagonal()[homes, None] + C.diagonal() - 2 * C[homes] + lever**2 / curvature[:, None]
        is_edge = np.arange(len(sizes)) > colors[: pattern.p].max()
        allowed = (is_edge[homes, None] == is_edge) & (homes[:, None] != np.arange(len(sizes)))
        allowed &= (counts < sizes[homes])[:, None] | (homes[:, None] > np.arange(len(sizes)))
        tied = gaps**2 / np.where(allowed, variances, 1)
        tied = np.where(allowed, tied + prices[counts[:, None] + sizes] - prices[sizes], np.inf)
        changes = freed[:, None] + np.column_stack((tied, np.where(counts < sizes[homes], prices[counts], np.inf)))
        for at in np.argsort(changes, axis=None)[: np.count_nonzero(changes < _HOPELESS)]:
            subset, destination = divmod(at, len(sizes) + 1)
            yield np.where(S[subset] > 0, destination, colors)

    @staticmethod
    def _subsets(colors: Ints, pulls: Floats) -> Floats:
        """Indicators of each member, each class, and the members of a class at either end of the order of `pulls`."""
        same = colors[:, None] == colors
        below, above = same & (pulls[:, None] >= pulls), same & (pulls[:, None] <= pulls)
        subsets = np.vstack((np.eye(len(colors), dtype=np.bool_), below, above))
        return np.array(list({row.tobytes(): row for row in subsets}.values()), dtype=np.float64)
