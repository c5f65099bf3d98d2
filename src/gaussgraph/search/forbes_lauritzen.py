"""The penalized score of Forbes and Lauritzen (2015): (|V| + |E|) √p log log(np) / 2n - tr K, with K the SME."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.score.score_matching import MOST_STEPS, score_matching
from gaussgraph.estimators.score.score_system import ScoreSystem
from gaussgraph.linalg import dense
from gaussgraph.linalg.blocks import SINGULAR, spans
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task
from gaussgraph.search.climbing.moves import compatible_moves, toggle
from gaussgraph.search.climbing.regressions import OTHER, refresh
from gaussgraph.search.climbing.stages import next_stage
from gaussgraph.search.climbing.state import Source, starting_at
from gaussgraph.search.selection import Selection

_EXACT_PARAMETERS = 1000
_MOST_REFUSALS = 8


@dataclass(frozen=True)
class ForbesLauritzenSearch:
    """The `penalty` on each parameter, and the penalized `score` reached, both for the correlation matrix."""

    penalty: float
    score: float

    def __str__(self) -> str:
        return f"Forbes-Lauritzen penalized score {self.score:.6g} (penalty {self.penalty:.3g} for each parameter)"


def forbes_lauritzen(
    moments: Moments, *, forced: Pattern, forbidden: Pattern, sparsity: float = 1.0, resolution: float = 0.0
) -> Selection:
    """Descend the exact penalized score by adding and dropping edges. `sparsity` multiplies the penalty."""
    n, p = moments.n, moments.p
    climb = _PenalizedClimb(moments, forced, forbidden, resolution, sparsity * p**0.5 * np.log(np.log(n * p)) / (2 * n))
    return Selection(climb.run(), ForbesLauritzenSearch(float(climb.penalty), climb.score))


class _PenalizedClimb:
    def __init__(self, moments: Moments, forced: Pattern, forbidden: Pattern, resolution: float, penalty: float):
        self.correlations, self.penalty, self.stiff, self.graph = moments.standardized(), penalty, False, forced
        self.source = Source(self.correlations, forbidden, resolution)
        self.v, self.c = starting_at(forced, forced, forbidden, moments.dof)
        self.entries, self.score = self._solve(forced)

    def run(self) -> Pattern:
        refresh(self.source, self.v, self.c)
        with task("Searching"):
            while True:
                self.c, going = next_stage(self.source, self.v, self.c, np.empty((0, 2), np.int64))
                if not going:
                    return self.graph
                self._climb()

    def _climb(self) -> None:
        v, c, refused = self.v, self.c, np.zeros(len(self.c.pairs), bool)
        while refused.sum() < _MOST_REFUSALS:
            refresh(self.source, v, c)
            pairs = np.flatnonzero(c.free & ~refused & (c.present | ~v.is_hub[c.pairs].all(axis=1)))
            gains = self._gains(pairs)
            if not (gains > 0).any():
                return
            moves = compatible_moves(gains[gains > 0], pairs[gains > 0], c.pairs, c.present, v.degrees, v.is_hub)
            while not (accepted := self._accept(moves)) and len(moves) > 1:
                moves = moves[: len(moves) // 2]
            refused[moves] = not accepted

    def _gains(self, pairs: Ints) -> Floats:
        """What toggling each pair gains: exactly in a small model, and otherwise an upper bound.

        The bound lets the pair's two rows of K adjust as if they were free of the rest.
        """
        ends, absent = self.c.pairs[pairs], ~self.c.present[pairs]
        slots = self.graph.locate(*ends.T)
        coupling = self._coupling(*ends[absent].T) + self._coupling(*ends[absent].T[::-1])
        if self.graph.size <= _EXACT_PARAMETERS:
            inverse = _inverse(ScoreSystem(Space(self.graph), self.correlations).dense())
            curvatures = 1 / inverse[slots, slots]
            curvatures[absent] = 2 - coupling.multiply(coupling @ inverse).sum(axis=1)
        else:
            curvatures = self.c.ends[pairs, :, OTHER].sum(axis=1)
        gains = self.penalty - self.entries[slots] ** 2 * curvatures
        gains[absent] = (coupling @ self.entries) ** 2 / np.maximum(curvatures[absent], SINGULAR) - self.penalty
        return gains

    def _coupling(self, rows: Ints, columns: Ints) -> sparse.csr_array:
        """The matrix that takes the entries of K to these entries of KW."""
        indptr, members, slots = self.graph.neighborhoods
        lengths = self.graph.degrees[rows] + 1
        places, owners = spans(indptr[rows], lengths), np.repeat(np.arange(len(rows)), lengths)
        terms = self.correlations.entries(columns[owners], members[places])
        return sparse.csr_array((terms, (owners, slots[places])), shape=(len(rows), self.graph.size))

    def _accept(self, moves: Ints) -> bool:
        """Make the moves if together they lower the exact score."""
        present = self.c.present.copy()
        present[moves] ^= True
        graph = Pattern(self.graph.p, self.c.pairs[present])
        try:
            entries, score = self._solve(graph)
        except NotEstimableError:
            return False
        if score >= self.score:
            return False
        self.graph, self.entries, self.score = graph, entries, score
        toggle(moves, self.c.pairs, self.c.present, self.v.degrees, self.v.stale)
        return True

    def _solve(self, graph: Pattern) -> tuple[Floats, float]:
        estimate = score_matching(Space(graph), self.correlations, tolerance=1e-9, stiff=self.stiff)
        self.stiff |= estimate.iterations > MOST_STEPS
        return estimate.theta, float(graph.size * self.penalty - estimate.theta[: graph.p].sum())


def _inverse(matrix: Floats) -> Floats:
    """By Cholesky's factor, in a third of the arithmetic, unless rounding has left the matrix indefinite."""
    return np.linalg.inv(matrix) if (lower := dense.factor(matrix, 0.0)) is None else dense.inverse(lower)
