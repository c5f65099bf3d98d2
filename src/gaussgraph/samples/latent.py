"""Ordinal rows, as the correlations of the normal variables behind them. Their pairs differ in precision."""

from functools import cached_property, partial
from typing import Self

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.precision import Precision
from gaussgraph.models.space import Space
from gaussgraph.moments.latent_precision import Damped, attenuated
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.moments.polychoric import Polychoric, definite, polychoric_correlations
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.groups import group_slices, within_groups
from gaussgraph.samples.sample import About, Fitting, Pairwise, Sample, Search, Solver
from gaussgraph.search.selection import Selection

_LEAST_SIGNAL, _FEWEST_TO_TELL = 0.7, 50  # few noisy items of a smooth field cannot be told from factors
_NO_NOISE = 1e-9  # rounding alone


class LatentSample(Sample):
    """The default search weighs each pair by its precision. The lassos count every row, and others one cautious n.

    `weights` are as in `polychoric_correlations`.
    """

    weighs_apart = True

    def __init__(self, about: About, rows: Rows, weights: Floats | None = None, latent: Polychoric | None = None):
        self.worth, self.weights = rows.worth, None if weights is None else weights / weights.mean()
        self.latent = latent or _correlations(about, rows.read(0, rows.n), self.weights)
        super().__init__(about, MatrixMoments(self.latent.pairwise, rows.n, rows.dof), rows)

    @cached_property
    def nominal(self) -> CompleteSample:
        return self._on(self.latent.matrix, *self.latent.notes)

    @cached_property
    def complete(self) -> CompleteSample:
        n = max(self.latent.effective_n * self.worth // self.sizes.n, 2)
        about = self.nominal.about.noting(*self.latent.effective_notes)
        return CompleteSample(about, MatrixMoments(self.latent.matrix, n, n - 1))

    @property
    def center(self) -> Floats:
        return np.zeros(len(self.names))

    def misfit(self, precision: Precision, mean: Floats) -> float:
        return self.nominal.misfit(precision, mean)

    def counting(self, worth: float) -> Self:
        assert self.rows is not None
        return type(self)(self.about, self.rows.counting(worth), self.weights, self.latent)

    def weighing(self, weights: Floats) -> Self:
        assert self.rows is not None
        return type(self)(self.about, self.rows, weights if self.weights is None else weights * self.weights)

    def shapes(self) -> None:
        return None

    def check_collinearity(self) -> None:
        self.nominal.check_collinearity()

    def search(self, search: Search, forced: Pattern) -> Selection:
        """A first search, of the scores, counts the factors and finds the neighbors that set a pair's precision."""
        latent, n, damped = self.latent, self.sizes.n, self._damped(self.sizes.dof)
        signal = np.median(latent.reliabilities * latent.overlaps.diagonal()) / n
        is_noisy = signal < _LEAST_SIGNAL and len(self.names) < _FEWEST_TO_TELL
        first = self._on(latent.products / n).search(partial(search, is_noisy=is_noisy), forced)
        if damped.removed.max() < _NO_NOISE:
            return first
        matrix = definite(damped.matrix)
        discounts = damped.discounts(matrix, first.pattern)
        selection = self._on(matrix).search(partial(search, discounts=discounts, factors=first.factors), forced)
        pairs = self.worth * discounts[np.triu_indices(len(matrix), 1)]
        if self.about.scale != "polychoric" or not len(pairs):
            return selection
        return selection.noting(
            f"The search weighed each pair by its precision, which is that of {pairs.min():,.0f} to {pairs.max():,.0f} "
            "complete Gaussian rows."
        )

    def pairwise(self, space: Space, whole: Sample | None = None) -> Pairwise:
        damped = self._damped((whole or self).sizes.dof)
        matrix = definite(damped.matrix)
        return Pairwise(self._on(matrix).moments, damped.discounts(matrix, space.pattern))

    def scores(self) -> Floats:
        assert self.rows is not None
        return within_groups(self.about, self.rows, normal_scores).read(0, self.rows.n)

    def score_correlations(self, correlations: Floats) -> Floats:
        return attenuated(correlations, self.scores())

    def estimate(self, space: Space, solve: Solver, maximizes: bool, rough: bool = False) -> Fitting:
        """After the default search no error depends on n, so it counts all the rows."""
        return (self.nominal if self.proxy else self.complete).estimate(space, solve, maximizes)

    def _drawn(self, rows: Rows, places: Ints) -> Self:
        return type(self)(self.about, rows, None if self.weights is None else self.weights[places])

    _part = _drawn

    def _damped(self, dof: int) -> Damped:
        latent = self.latent
        return Damped(latent.pairwise, latent.products, latent.overlaps, latent.reliabilities, self.sizes.n, dof)

    def _on(self, matrix: Floats, *notes: str) -> CompleteSample:
        return CompleteSample(self.about.noting(*notes), MatrixMoments(matrix, self.worth, self.sizes.dof))


def _correlations(about: About, values: Floats, weights: Floats | None) -> Polychoric:
    """Each group has its own thresholds."""
    parts = [(values[part], None if weights is None else weights[part]) for part in group_slices(about)]
    return Polychoric.pooled(
        [polychoric_correlations(own, about.names, w if w is None else w / w.mean()) for own, w in parts]
    )
