"""The default search: add and drop edges against thresholds that are calibrated on the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.search.climb import Climb
from gaussgraph.search.evidence import weigh
from gaussgraph.search.moves import compatible_moves
from gaussgraph.search.selection import Selection
from gaussgraph.search.thresholds import allowance, shares, threshold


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
    """Find a graph. `sparsity` multiplies the thresholds.

    `shapes` are the columns' skewness and excess kurtosis, if they are not Gaussian.
    A conditional variance below `resolution` raises `IllConditionedError`.
    `discount` gives a factor for each candidate's statistic, for moments that are not those of n complete rows.
    """
    climb = _CalibratedClimb(moments, forced, forbidden, resolution, start, sparsity, shapes, discount)
    graph = climb.run()
    typical = float(threshold(np.array(climb.allowance / climb.pair_count))) * sparsity
    return Selection(graph, CalibratedSearch(typical, climb.allowance, sparsity))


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
        p, self.dof, self.sparsity, self.discount = moments.p, moments.dof, sparsity, discount
        self.pair_count = max(p * (p - 1) // 2 - len(forbidden.edges), 1)
        skewness, kurtosis = shapes or (np.zeros(p), np.zeros(p))
        self.shapes = (skewness / self.dof**0.25, kurtosis / self.dof**0.5)
        self.statistics = np.zeros(len(self.free))
        self.allowance = 0.0

    def climb(self, old_places: Ints) -> None:
        regressions = self.regressions
        self.statistics = np.append(self.statistics, 0)[old_places]
        self._refresh()
        portions = shares(regressions.graph, regressions.candidates, regressions.present) / self.pair_count
        factors = 1.0 if self.discount is None else np.maximum(self.discount(regressions.candidates), 1e-30)
        self.allowance = allowance(self.statistics * factors * self.free, portions, self.dof)
        thresholds = self.sparsity * threshold(self.allowance * portions) / factors
        while True:
            wrong = np.flatnonzero((self.statistics > thresholds) != regressions.present)
            wrong = wrong[self.movable[wrong]]
            if not len(wrong):
                return
            moves = compatible_moves(regressions, wrong, np.abs(self.statistics[wrong] - thresholds[wrong]))
            self.tries[moves] += ~regressions.present[moves]
            regressions.toggle(moves)
            self._refresh()

    def _refresh(self) -> None:
        regressions = self.regressions
        redone = regressions.refresh()
        weigh(regressions.candidates.edges, regressions.ends, redone, regressions.is_hub, *self.shapes, self.statistics)
