"""What the tests of edges and of differences share: correlations given the factors, and the pairs to test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import counted
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.factors import Split
from gaussgraph.inference.partials import Partials
from gaussgraph.linalg.pattern import Pattern, pair_keys, sorted_unique
from gaussgraph.moments.base import Moments
from gaussgraph.samples.sample import Pairwise, Sample
from gaussgraph.search.climbing.state import LEADERS
from gaussgraph.search.conditioning import Screen
from gaussgraph.search.selection import Selection

ALL_PAIRS_UP_TO = 1000
"""With more variables, only the pairs that could stand out are tested. All the others still count as tests."""

KEPT_BELOW = 0.5
"""Of many variables, a result keeps the pairs with a q-value up to this."""

SPARSITY = 1.15
"""That of the search for neighborhoods. At 1, its chance edges raise a false discovery rate of 0.05 to 0.057."""

NOTABLE = 2.0
"""A pair with a smaller deviate is no discovery, so it needs no variance of its own."""

_ACCURACY = 1e-3

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Direct:
    """A covariance, and the `selection` whose factors or constant sum are to be taken out of it."""

    pairwise: Pairwise
    selection: Selection

    @cached_property
    def correlations(self) -> Moments:
        """Those of the variables given the factors."""
        split = self._split
        return (split.less(split.loadings, split.count) if split else self.pairwise.moments).standardized()

    def discounted(self, partials: Partials, pairs: Ints) -> Partials:
        """The estimates from `correlations`, with the information that each pair really has."""
        if self.pairwise.discounts is None:
            return partials
        discounts = np.maximum(self.pairwise.discounts[pairs[:, 0], pairs[:, 1]], 1e-12)
        z, variances = partials.z * np.maximum(discounts, 1), partials.variances * np.maximum(discounts, 1 / discounts)
        return Partials(z, variances, partials.deviates * np.sqrt(discounts))

    def residuals(self, rows: Floats, graph: Pattern) -> Floats:
        """The residuals of standardized `rows`, given the factors and the neighbors in a `graph`. Shape (p, n)."""
        columns = self.less_factors(rows)
        if 2 * len(graph.edges) == graph.p * (graph.p - 1) and graph.p < self.correlations.dof:
            return np.linalg.solve(self.correlations.dense(), columns)
        return Screen(self.correlations, graph).regressions @ columns

    def less_factors(self, rows: Floats, rng: np.random.Generator | None = None) -> Floats:
        """Standardized `rows` less their expected factors, in new standard units. Shape (p, n).

        With `rng` the factors are drawn from their law given each row, and what is left has the `correlations`.
        """
        if not (split := self._split):
            return rows.T
        K, L = split.pattern.matrix(split.entries), split.loadings
        L = L if split.free is None else np.column_stack((L, 1e3 * split.free / np.linalg.norm(split.free)))
        duals = K @ L
        inner, evidence = np.eye(L.shape[1]) + L.T @ duals, duals.T @ rows.T
        evidence += 0 if rng is None else np.linalg.cholesky(inner) @ rng.standard_normal(evidence.shape)
        return (rows.T - L @ np.linalg.solve(inner, evidence)) / split.rest.deviations[:, None]

    @cached_property
    def _split(self) -> Split | None:
        chosen = self.selection
        if (guess := chosen.guess) is None or chosen.space.is_plain:
            return None
        return rough_split(self.pairwise.moments, chosen, guess).at(chosen.pattern, guess.theta, _ACCURACY)


def rough_split(moments: Moments, chosen: Selection, guess: Estimate) -> Split:
    """These moments' correlations, split near a `guess` that was made for others."""
    free = 1 / moments.deviations if chosen.closed else None
    return Split.near(moments.standardized(), chosen.factors, free, guess.loadings, chosen.pattern, guess.theta)


def pairs_that_matter(sources: list[Moments], graph: Pattern, test: Callable[[Pattern], tuple[T, Pattern]]) -> T:
    """What `test` finds of all the pairs; it also gives the discoveries.

    With many variables it gets the edges, the pairs that share a neighbor, and those that best explain a residual in
    any of the `sources`. A variable is screened deeper for as long as its last such pair is a discovery.
    """
    if (p := graph.p) <= ALL_PAIRS_UP_TO:
        return test(Pattern.complete(p))[0]
    pending = [(Screen(source, graph), np.arange(p)) for source in sources]
    keys, count = pending[0][0].near(), LEADERS
    while pending:
        leaders = [(screen, some, screen.strongest(some, count)) for screen, some in pending]
        more = [pair_keys(p, some[:, None], best)[best >= 0] for _, some, best in leaders]
        keys, count = sorted_unique(np.concatenate((keys, *more))), min(4 * count, p)
        found, passed = test(Pattern.from_keys(p, keys))
        deeper = ((s, some[(best[:, -1] >= 0) & (passed.locate(some, best[:, -1]) >= 0)]) for s, some, best in leaders)
        pending = [(screen, some) for screen, some in deeper if len(some)]
    return found


def pair_notes(sample: Sample, direct: Direct) -> tuple[str, ...]:
    """The sample's notes, and what the tests saw in its place."""
    assert sample.proxy is not None
    notes = [*sample.about.notes, *(f"{note}, and so did the tests." for note in sample.proxy.notes)]
    if gaps := int(np.isnan(sample.scores()).sum()) if direct.pairwise.discounts is not None else 0:
        how = "Each pair counts for the information that its observed values hold"
        notes.append(f"Missing: {counted(gaps, 'value')}. {how}, which assumes that they are missing at random.")
    return tuple(notes)
