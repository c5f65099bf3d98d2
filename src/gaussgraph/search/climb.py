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
        vertices = np.arange(regressions.p)
        with task("Searching") as advance:
            while len(vertices):
                self.screen.update(vertices, regressions.residuals(vertices), regressions.variances**-0.5)
                screened = regressions.graph
                # New neighbors bring new candidates at no cost, so use those up before paying for another screen.
                while len(self._stage().edges) > _SETTLED_SHARE * regressions.present.sum():
                    advance(1)
                vertices = np.flatnonzero(_difference(screened, regressions.graph).degrees)
        return regressions.graph

    def _stage(self) -> Pattern:
        """Renew the candidates and climb. Returns the edges that changed."""
        regressions = self.regressions
        graph, tried = regressions.graph, regressions.candidates.keys[self.tries > 0]
        old_places = regressions.consider(self.screen.candidates(graph.keys, near_pairs(graph).keys, tried))
        self.tries, self.free = np.append(self.tries, 0)[old_places], np.append(self.free, True)[old_places]
        self.climb(old_places)
        return _difference(graph, regressions.graph)


def _difference(first: Pattern, second: Pattern) -> Pattern:
    return Pattern.from_keys(first.p, np.setxor1d(first.keys, second.keys, assume_unique=True))
