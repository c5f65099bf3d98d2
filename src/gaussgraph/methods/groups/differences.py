"""Which pairs differ between groups, and the graph of each."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import inside
from gaussgraph.inference.contrasts import Contrasts, edge_weights, independent
from gaussgraph.inference.multiplicity import q_values
from gaussgraph.inference.pair_inflation import FEWEST_UNITS, PairInflation
from gaussgraph.inference.partials import Partials
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups.fragility import guarded_variances
from gaussgraph.methods.groups.parts import Parts
from gaussgraph.methods.pair_rows import counted_effect
from gaussgraph.methods.pairs import SPARSITY, pairs_that_matter
from gaussgraph.moments.dependence import dependence_error
from gaussgraph.search.calibrated.search import calibrated_search
from gaussgraph.search.climbing.regressions import CollinearError
from gaussgraph.search.conditioning import Conditioning
from gaussgraph.search.selection import Selection

_NOTABLE = 0.05  # a pair with a larger p-value is no discovery, so it needs no variance of its own
_TAILS = 2.0  # Fisher's z has about the tails of Student's t with that many times its regressions' degrees of freedom
_OWN_EDGE = 2.58  # where a pair differs, a group has the edge if its own value passes this deviate, of 1%

Test = Callable[[Pattern, Pattern], tuple[Contrasts, Floats]]
"""Given the neighborhoods and some pairs: their contrasts, and the deviates of each group's own values."""


class Differences(NamedTuple):
    """The `pairs` that were tested, of which those with a q-value up to the rate differ."""

    pairs: Pattern
    contrasts: Contrasts
    deviates: Floats
    q_values: Floats


class AcrossRows:
    """The test for groups of rows or of covariances. With `measures`, its variances come from the rows."""

    def __init__(self, parts: Parts, measures: bool) -> None:
        self.parts, self.measures = parts, measures and not parts.matrices

    def __call__(self, graph: Pattern, pairs: Pattern) -> tuple[Contrasts, Floats]:
        directs = self.parts.directs
        given = Conditioning(graph, pairs, min(direct.correlations.dof for direct in directs))
        own = [direct.discounted(given.estimates(direct.correlations), pairs.edges) for direct in directs]
        z, variances, deviates = Partials(*map(np.array, zip(*own, strict=True)))
        neighbors = graph.degrees[pairs.edges].mean(axis=1)
        dof = _TAILS * np.maximum([direct.correlations.dof - neighbors - 1 for direct in directs], 1)
        found = independent(z, variances, dof)
        if not self.measures:
            return found, deviates
        inflation, counted = self._inflation
        factors = (
            inflation.factors(pairs.edges, variances, (found.p_values < _NOTABLE) | inflation.is_crossed) / counted
        )
        # Only shared units can make a difference surer than that of independent Gaussian rows.
        found = independent(z, variances * (factors if inflation.is_crossed else np.maximum(factors, 1)), dof)
        variances = guarded_variances(self.parts, pairs, found, _q_values(found, pairs.p))
        return independent(z, variances, dof) if (variances > found.variances).any() else found, deviates

    @property
    def has_units(self) -> bool:
        """Whether there are clusters, and enough in each group to measure how much they vary."""
        if (units := self.parts.units) is None:
            return False
        cells = np.unique(np.column_stack((self.parts.groups, units)), axis=0)
        return bool(np.bincount(cells[:, 0]).min() >= FEWEST_UNITS)

    @cached_property
    def _inflation(self) -> tuple[PairInflation, float]:
        parts, graph = self.parts, self.parts.selection.pattern
        residuals = parts.whole.residuals(parts.rows, graph)
        inflation = PairInflation(residuals, graph, parts.groups, parts.units if self.has_units else None)
        return inflation, counted_effect(parts.searched, parts.pooled.about.treatments, self.has_units)


def differences(parts: Parts, test: Test, rate: float) -> Differences:
    """Test each pair given its neighbors in the pooled graph or in any group's own."""
    pooled = graph = parts.own.pattern
    none = Pattern.empty(graph.p)
    for label, direct in zip(parts.labels, parts.directs, strict=True):
        options: dict[str, Any] = {"start": pooled, "discounts": direct.pairwise.discounts}
        with inside("group", label):
            try:
                own = calibrated_search(direct.correlations, forced=none, forbidden=none, sparsity=SPARSITY, **options)
            except CollinearError as error:
                raise dependence_error(error.variables, direct.correlations) from None
        graph = graph.widened(own.pattern.keys)

    def tested(pairs: Pattern) -> tuple[Differences, Pattern]:
        contrasts, deviates = test(graph, pairs)
        q = _q_values(contrasts, graph.p)
        return Differences(pairs, contrasts, deviates, q), Pattern(graph.p, pairs.edges[q <= rate])

    return pairs_that_matter([direct.correlations for direct in parts.directs], graph, tested)


def _q_values(contrasts: Contrasts, p: int) -> Floats:
    count = p * (p - 1) // 2
    return q_values(contrasts.p_values / edge_weights(contrasts.pooled_deviates, count), count)


def own_selections(parts: Parts, found: Differences, rate: float) -> list[Selection]:
    """Each group has the pooled graph but where a pair differs, and there the edge that its own rows show.

    Pooling rows that differ makes edges nearby. Those go if no group shows them.
    """
    shared, differs = parts.own, found.q_values <= rate
    sizes, keys = np.abs(found.deviates[:, differs]), found.pairs.keys[differs]
    is_near = np.isin(found.pairs.edges, found.pairs.edges[differs]).any(axis=1)
    is_mixed = is_near & (np.abs(found.contrasts.pooled_deviates) < _OWN_EDGE)
    alike, selections = np.setdiff1d(shared.pattern.keys, found.pairs.keys[differs | is_mixed], assume_unique=True), []
    for has in (sizes > _OWN_EDGE) | (sizes == sizes.max(axis=0)):
        pattern = Pattern.from_keys(shared.pattern.p, np.union1d(alike, keys[has]))
        selections.append(replace(shared, pattern=pattern, guess=None, notes=()))
    return selections
