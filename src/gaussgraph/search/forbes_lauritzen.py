"""The penalized score of Forbes and Lauritzen (2015): (|V| + |E|) √p log log(np) / 2n - tr K, with K the SME."""

from dataclasses import dataclass

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.score_matching import score_matching
from gaussgraph.linalg.blocks import spans
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.search.climb import Climb
from gaussgraph.search.moves import compatible_moves
from gaussgraph.search.regressions import OTHER
from gaussgraph.search.selection import Selection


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


class _PenalizedClimb(Climb):
    def __init__(self, moments: Moments, forced: Pattern, forbidden: Pattern, resolution: float, penalty: float):
        super().__init__(moments, forced, forbidden, resolution)
        self.penalty = penalty
        self.graph = forced
        self.entries, self.score = self._solve(forced)

    def climb(self, old_places: Ints) -> None:
        regressions = self.regressions
        refused = np.zeros(len(old_places), bool)
        while True:
            regressions.refresh()
            pairs = np.flatnonzero(self.movable & ~refused & (regressions.present | ~self._between_hubs()))
            gains = self._gains(pairs)
            if not (gains > 0).any():
                return
            moves = compatible_moves(regressions, pairs[gains > 0], gains[gains > 0])
            while not (accepted := self._accept(moves)) and len(moves) > 1:
                moves = moves[: len(moves) // 2]
            refused[moves] = not accepted

    def _between_hubs(self) -> Ints:
        return self.regressions.is_hub[self.regressions.candidates.edges].all(axis=1)

    def _gains(self, pairs: Ints) -> Floats:
        """Upper bounds on what toggling each pair gains: they let the two rows of K adjust as if they were free."""
        regressions = self.regressions
        curvatures = regressions.ends[pairs, :, OTHER].sum(axis=1)
        (i, j), absent = regressions.candidates.edges[pairs].T, ~regressions.present[pairs]
        gains = self.penalty - self.entries[self.graph.locate(i, j)] ** 2 * curvatures
        slopes = self._product(i[absent], j[absent]) + self._product(j[absent], i[absent])
        gains[absent] = slopes**2 / curvatures[absent] - self.penalty
        return gains

    def _product(self, rows: Ints, columns: Ints) -> Floats:
        """Entries of KW."""
        indptr, members, slots = self.graph.neighborhoods
        lengths = self.graph.degrees[rows] + 1
        places, owners = spans(indptr[rows], lengths), np.repeat(np.arange(len(rows)), lengths)
        terms = self.entries[slots[places]] * self.correlations.entries(columns[owners], members[places])
        return np.bincount(owners, terms, len(rows))

    def _accept(self, moves: Ints) -> bool:
        """Make the moves if together they lower the exact score."""
        regressions = self.regressions
        present = regressions.present.copy()
        present[moves] ^= True
        graph = Pattern(regressions.p, regressions.candidates.edges[present])
        try:
            entries, score = self._solve(graph)
        except NotEstimableError:
            return False
        if score >= self.score:
            return False
        self.graph, self.entries, self.score = graph, entries, score
        regressions.toggle(moves)
        return True

    def _solve(self, graph: Pattern) -> tuple[Floats, float]:
        entries = score_matching(Space(graph), self.correlations, tolerance=1e-9).theta
        return entries, float(graph.size * self.penalty - entries[: graph.p].sum())
