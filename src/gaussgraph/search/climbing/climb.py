"""The frame of the score matching searches: screen for candidates, climb among them, and repeat where it moved."""

from abc import ABC, abstractmethod

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task
from gaussgraph.search.climbing.candidates import Screen, near_pairs
from gaussgraph.search.climbing.regressions import Regressions

MOST_SCREENS = 12
MOST_STAGES = 10
SETTLED_SHARE = 0.01


class Climb(ABC):
    """A search that starts from the forced edges, or from a graph that has them. Subclasses say which moves to make.

    Attributes
    ----------
    free
        The candidates that are not forced.
    tries
        How often each candidate has been put in.
    """

    def __init__(
        self, moments: Moments, forced: Pattern, forbidden: Pattern, resolution: float, start: Pattern | None = None
    ) -> None:
        start = start or forced
        self.correlations = moments.standardized()
        self.regressions = Regressions(self.correlations, start, resolution)
        self.screen = Screen(self.correlations, forbidden)
        self.free = forced.locate(*start.edges.T) < 0
        self.tries = np.zeros(len(start.edges), np.int64)
        self._screened_at = np.full(moments.p, np.inf)

    @abstractmethod
    def climb(self, old_places: Ints) -> None:
        """Move until nothing gains. The candidates have just changed; `old_places` is from `Regressions.consider`."""

    def seeds(self) -> Ints:
        """The keys of pairs to put in after the first screen, before any move."""
        return np.arange(0)

    def run(self) -> Pattern:
        regressions = self.regressions
        regressions.refresh()
        slight = slight_change(self.correlations.dof)
        with task("Searching") as advance:
            for screens in range(MOST_SCREENS):
                vertices = np.flatnonzero(np.abs(np.log(regressions.variances) - self._screened_at) > slight)
                if screens and not len(vertices):
                    break
                if len(vertices):
                    self.screen.update(vertices, regressions.residuals(vertices), regressions.variances**-0.5)
                    self._screened_at[vertices] = np.log(regressions.variances[vertices])
                seeds = np.arange(0) if regressions.present[self.free].any() or screens else self.seeds()
                # New neighbors bring new candidates at no cost, so use those up before paying for another screen.
                for _ in range(MOST_STAGES):
                    changed, seeds = self._stage(seeds), seeds[:0]
                    advance(1)
                    if changed <= SETTLED_SHARE * regressions.present.sum():
                        break
        return regressions.graph

    def _stage(self, seeds: Ints) -> int:
        """Renew the candidates and climb. Returns the number of edges that changed."""
        regressions = self.regressions
        graph, tried = regressions.graph, regressions.candidates.keys[self.tries > 0]
        candidates = self.screen.candidates(graph.keys, near_pairs(graph).keys, tried, seeds)
        old_places = regressions.consider(candidates)
        self.tries, self.free = np.append(self.tries, 0)[old_places], np.append(self.free, True)[old_places]
        if len(seeds):
            regressions.toggle(np.flatnonzero(np.isin(candidates.keys, seeds) & ~regressions.present))
        self.climb(old_places)
        return len(np.setxor1d(graph.keys, regressions.graph.keys, assume_unique=True))


def slight_change(dof: int) -> float:
    """A residual whose log variance has moved by less than this keeps its leaders, and is not screened again."""
    return min(0.05, 50 / dof)
