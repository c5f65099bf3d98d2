"""The frame of the score matching searches: screen for candidates, climb among them, and repeat where it moved."""

from abc import ABC, abstractmethod

import numpy as np

from gaussgraph.arrays import Bools, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task
from gaussgraph.search.candidates import Screen, near_pairs
from gaussgraph.search.regressions import Regressions

_MOST_TRIES = 4
_SETTLED_SHARE = 0.01
# A residual whose log variance moved by less than both of these allow keeps its leaders, and is not screened again.
_SLIGHT_CHANGE = 0.05
_SLIGHT_STATISTIC = 50


class Climb(ABC):
    """A search that starts from the forced edges, or from a graph that has them. Subclasses say which moves to make.

    Attributes
    ----------
    free
        The candidates that are not forced.
    tries
        How often each candidate has been put in. Past a limit it stays out, so the search always ends.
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

    @abstractmethod
    def climb(self, old_places: Ints) -> None:
        """Move until nothing gains. The candidates have just changed; `old_places` is from `Regressions.consider`."""

    @property
    def movable(self) -> Bools:
        return self.free & (self.regressions.present | (self.tries < _MOST_TRIES))

    def run(self) -> Pattern:
        regressions = self.regressions
        regressions.refresh()
        vertices, screened_at = np.arange(regressions.p), np.zeros(regressions.p)
        slight = min(_SLIGHT_CHANGE, _SLIGHT_STATISTIC / self.correlations.dof)
        with task("Searching") as advance:
            while len(vertices):
                self.screen.update(vertices, regressions.residuals(vertices), regressions.variances**-0.5)
                screened_at[vertices] = np.log(regressions.variances[vertices])
                # New neighbors bring new candidates at no cost, so use those up before paying for another screen.
                while self._stage() > _SETTLED_SHARE * regressions.present.sum():
                    advance(1)
                vertices = np.flatnonzero(np.abs(np.log(regressions.variances) - screened_at) > slight)
        return regressions.graph

    def _stage(self) -> int:
        """Renew the candidates and climb. Returns the number of edges that changed."""
        regressions = self.regressions
        graph, tried = regressions.graph, regressions.candidates.keys[self.tries > 0]
        old_places = regressions.consider(self.screen.candidates(graph.keys, near_pairs(graph).keys, tried))
        self.tries, self.free = np.append(self.tries, 0)[old_places], np.append(self.free, True)[old_places]
        self.climb(old_places)
        return len(np.setxor1d(graph.keys, regressions.graph.keys, assume_unique=True))
