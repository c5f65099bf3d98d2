"""Ordinal rows, as the correlations of the normal variables behind them. Their pairs differ in precision."""

from functools import cached_property, partial

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.polychoric import polychoric_correlations
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.sample import About, Fitting, Sample, Search, Solver
from gaussgraph.search.selection import Selection


class LatentSample(Sample):
    """The default search weighs each pair by its precision. Other methods see one cautious n."""

    def __init__(self, about: About, rows: Rows, weights: Floats | None = None) -> None:
        self.latent = polychoric_correlations(rows.read(0, rows.n), about.names)
        moments = MatrixMoments(self.latent.matrix, rows.n, rows.dof)
        self._as_gaussian = CompleteSample(about.noting(*self.latent.notes), moments)
        super().__init__(about, moments, rows)

    @cached_property
    def complete(self) -> CompleteSample:
        n = self.latent.effective_n
        about = self._as_gaussian.about.noting(*self.latent.effective_notes)
        return CompleteSample(about, MatrixMoments(self.latent.matrix, n, n - 1))

    center = misfit = None

    def shapes(self) -> None:
        return None

    def check_collinearity(self) -> None:
        self._as_gaussian.check_collinearity()

    def search(self, search: Search, forced: Pattern) -> Selection:
        n, pairs = self.sizes.n, self.latent.pair_rows[np.triu_indices(len(self.names), 1)]
        selection = self._as_gaussian.search(partial(search, discounts=self.latent.pair_rows / n), forced)
        if not len(pairs) or (least := round(pairs.min())) >= n:
            return selection
        return selection.noting(
            f"The search weighed each pair by its precision, which is that of {least:,} to {pairs.max():,.0f} "
            "complete Gaussian rows."
        )

    def estimate(self, space: Space, solve: Solver, maximizes: bool, rough: bool = False) -> Fitting:
        """After the default search no error depends on n, so it counts all the rows."""
        return (self._as_gaussian if self.proxy else self.complete).estimate(space, solve, maximizes)
