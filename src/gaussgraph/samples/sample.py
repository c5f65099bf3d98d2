"""Checked data under their names: complete, with missing values, or as latent correlations."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, counted, listing, naming
from gaussgraph.estimators.likelihood.expectation_maximization import (
    EMFit,
    expectation_maximization,
    saturated_completion,
)
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.moments.incomplete import IncompleteRows
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import TableSearch
from gaussgraph.samples.incomplete import check_incomplete, effective_moments, search_incomplete
from gaussgraph.search.calibrated.search import calibrated_search

if TYPE_CHECKING:
    from gaussgraph.moments.polychoric import Polychoric


class Dataset:
    """Complete data. `source` is the rows, or the moments of a `Covariance`. `scale` is as in `Fit`."""

    def __init__(
        self, names: tuple[Name, ...], source: Rows | Moments, mean: Floats, notes: tuple[str, ...], scale: str
    ):
        self.names, self.source, self.mean, self.notes, self.scale = names, source, mean, notes, scale

    @property
    def is_small(self) -> bool:
        """Whether a search on it is too small for BLAS's threads to help."""
        return _is_small(self.source)

    @cached_property
    def table(self) -> TableSearch:
        return TableSearch(self.source)

    @cached_property
    def moments(self) -> Moments:
        """Moments for a fit. They reuse W if a search has formed it."""
        return self.table.for_fitting

    @property
    def rows(self) -> Floats | None:
        """All the rows in memory, not to be changed; None for a `Covariance`."""
        return self.source.read(0, self.source.n) if isinstance(self.source, Rows) else None


class PolychoricDataset(Dataset):
    """Latent correlations, whose pairs differ in precision.

    To most methods this looks like a `Covariance` with one cautious n. The default search takes `by_pair`, which has
    all the rows, and applies `discount`.
    """

    def __init__(self, names: tuple[Name, ...], latent: "Polychoric", n: int, notes: tuple[str, ...]) -> None:
        effective, zeros, notes = latent.effective_n, np.zeros(len(names)), notes + latent.notes
        moments = MatrixMoments(latent.matrix, effective, effective - 1)
        super().__init__(names, moments, zeros, notes + latent.effective_notes, "polychoric")
        self._shares = latent.pair_rows / n
        pairs = latent.pair_rows[np.triu_indices(len(names), 1)]
        if len(pairs) and (least := round(pairs.min())) < n:
            notes += (
                f"The search weighed each pair by its precision, which is that of {least:,} to {pairs.max():,.0f} "
                "complete Gaussian rows.",
            )
        self.by_pair = Dataset(names, MatrixMoments(latent.matrix, n, n - 1), zeros, notes, "polychoric")

    def discount(self, candidates: Pattern) -> Floats:
        """The share of the rows that each pair is worth."""
        return self._shares[candidates.edges[:, 0], candidates.edges[:, 1]]


class IncompleteDataset(Dataset):
    """Data with missing values.

    The default search and `fit` work on `incomplete` itself. To every other method this looks like a `Covariance`:
    the EM estimate, with the number of complete rows that would be as informative. It is computed only if they ask.
    """

    def __init__(self, names: tuple[Name, ...], incomplete: IncompleteRows, notes: tuple[str, ...], scale: str) -> None:
        self.names, self.incomplete, self._notes, self.scale = names, incomplete, notes, scale

    @property
    def is_small(self) -> bool:
        return _is_small(self.incomplete)

    @cached_property
    def saturated(self) -> EMFit | None:
        return saturated_completion(self.incomplete)

    @cached_property
    def source(self) -> Moments:  # type: ignore[override]
        return effective_moments(self.incomplete, self._completion)

    @cached_property
    def mean(self) -> Floats:  # type: ignore[override]
        return self._completion.mean

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        model = "" if self.saturated else " under the default search's graph, as there are too few rows to do without"
        how = f"This uses the EM estimate of the covariance{model}, counted as n = {self.source.n:,} complete rows."
        return (*self._notes, f"{self._account()} {how}")

    @property
    def exact_notes(self) -> tuple[str, ...]:
        """The notes of a fit that maximizes the likelihood of the observed values."""
        how = f"All n = {self.incomplete.n:,} rows are used, by EM, which assumes that values are missing at random."
        return (*self._notes, f"{self._account()} {how}")

    @property
    def rows(self) -> Floats | None:
        raise InputError(f"This method needs complete rows. {self._account()}")

    @cached_property
    def _completion(self) -> EMFit:
        with naming(self.names):
            check_incomplete(self.incomplete)
            if self.saturated:
                return self.saturated
            none = Pattern.from_pairs(len(self.names), [])
            graph = search_incomplete(self.incomplete, partial(calibrated_search, forced=none, forbidden=none), none)
            return expectation_maximization(Space(graph.pattern), self.incomplete)

    def _account(self) -> str:
        rows = self.incomplete
        lacking = rows.n - rows.counts
        worst = int(np.argmax(lacking))
        return (
            f"Missing: {counted(lacking.sum(), 'value')} ({rows.missing.mean():.1%}) in {rows.is_partial.sum():,} of "
            f"{rows.n:,} rows, most in {listing([self.names[worst]])} ({lacking[worst]:,})."
        )


def _is_small(source: Rows | IncompleteRows | Moments) -> bool:
    return source.p <= 1200 and (isinstance(source, Moments) or source.n * source.p**2 <= 2e9)
