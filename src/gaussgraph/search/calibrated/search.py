"""The default search: add and drop edges against thresholds that are calibrated on the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.search.calibrated.evidence import cumulant_factors, weigh
from gaussgraph.search.calibrated.hubs import hub_edges
from gaussgraph.search.calibrated.thresholds import allowance, base_allowance, shares, thresholds
from gaussgraph.search.climbing.climb import Climb
from gaussgraph.search.climbing.moves import sweep
from gaussgraph.search.selection import Selection


@dataclass(frozen=True)
class CalibratedSearch:
    """How the default search ended.

    Attributes
    ----------
    threshold
        The χ² statistic that an average pair had to reach.
    allowance
        The number of false edges that chance is expected to give at `sparsity` one.
    """

    threshold: float
    allowance: float
    sparsity: float

    def __str__(self) -> str:
        dial = "" if self.sparsity == 1 else f" at sparsity {self.sparsity:g}"
        return f"calibrated score matching{dial} (chi-square threshold {self.threshold:.1f} for an average pair)"


def calibrated_search(
    moments: Moments,
    *,
    forced: Pattern,
    forbidden: Pattern,
    sparsity: float = 1.0,
    shapes: tuple[Floats, Floats] | None = None,
    resolution: float = 0.0,
    start: Pattern | None = None,
    discount: Callable[[Pattern], Floats] | None = None,
) -> Selection:
    """Find a graph. `sparsity` is as in `thresholds`.

    `shapes` are the columns' skewness and excess kurtosis, if they are not Gaussian.
    A conditional variance below `resolution` raises `IllConditionedError`.
    `discount` gives a factor for each candidate's statistic, for moments that are not those of n complete rows.
    """
    climb = _CalibratedClimb(moments, forced, forbidden, resolution, start, max(sparsity, 1.0), shapes, discount)
    graph = climb.run()
    if sparsity < 1:
        climb.sparsity = float(sparsity)
        graph = climb.run()
    typical = thresholds(climb.allowance, np.array([1 / climb.pair_count]), np.ones(1), climb.sparsity)[0]
    return Selection(graph, CalibratedSearch(float(typical), float(climb.allowance), sparsity))


class _CalibratedClimb(Climb):
    def __init__(
        self,
        moments: Moments,
        forced: Pattern,
        forbidden: Pattern,
        resolution: float,
        start: Pattern | None,
        sparsity: float,
        shapes: tuple[Floats, Floats] | None,
        discount: Callable[[Pattern], Floats] | None,
    ) -> None:
        super().__init__(moments, forced, forbidden, resolution, start)
        p, self.dof, self.sparsity, self.discount = moments.p, moments.dof, float(sparsity), discount
        self.pair_count = max(p * (p - 1) // 2 - len(forbidden.edges), 1)
        skewness, kurtosis = shapes or (np.zeros(p), np.zeros(p))
        self.shapes = cumulant_factors(skewness, kurtosis, self.dof)
        self.statistics = np.zeros(len(self.free))
        self.allowance = 0.0

    def climb(self, old_places: Ints) -> None:
        regressions = self.regressions
        self.statistics = np.append(self.statistics, 0)[old_places]
        self._refresh()
        pairs = regressions.candidates.edges
        portions = shares(*regressions.graph.neighbors[:2], pairs, regressions.present, self.pair_count)
        factors = self.free * (1.0 if self.discount is None else self.discount(regressions.candidates))
        # The chance edges of a lax search would pass for evidence of more, so it keeps the allowance that it is given.
        if self.sparsity >= 1:
            self.allowance = allowance(self.statistics, factors, portions, base_allowance(self.dof))
        needed = np.where(self.free, thresholds(self.allowance, portions, factors, self.sparsity), -np.inf)
        while sweep(self.statistics, needed, self.tries, *regressions.state, regressions.stale):
            self._refresh()

    def seeds(self) -> Ints:
        return hub_edges(self.correlations, self.screen.leaders[:, -1])

    def _refresh(self) -> None:
        regressions = self.regressions
        redone = regressions.refresh()
        weigh(regressions.candidates.edges, regressions.ends, redone, regressions.is_hub, *self.shapes, self.statistics)
