"""Where a search stands. All of it is in arrays, which the steps change in place."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments

LEADERS = 8


class Source(NamedTuple):
    """What Python's steering reads. Compiled steering has the correlation matrix in its place, and forbids nothing.

    A conditional variance below `resolution` raises `IllConditionedError`.
    """

    correlations: Moments
    forbidden: Pattern
    resolution: float


class Vertices(NamedTuple):
    """The regression of each standardized variable on its neighbors.

    Attributes
    ----------
    variances
        The residual variances.
    is_hub
        A hub has too many neighbors to regress on. Its pairs are judged from their other ends, and a pair of two hubs
        by regressions on their best-connected neighbors.
    stale
        Whether the regression must be redone.
    leaders, screened_at
        The few variables that best explain each residual, and its log variance when they were found.
    barred
        The forbidden pairs.
    clock
        The number of screens so far, and of stages since the last.
    """

    dof: int
    degrees: Ints
    variances: Floats
    is_hub: Bools
    stale: Bools
    leaders: Ints
    screened_at: Floats
    barred: Ints
    clock: Ints


class Candidates(NamedTuple):
    """The sorted `pairs` under consideration, with the arrays of their `Adjacency`.

    Attributes
    ----------
    present, before
        Which are edges now, and which were when the stage began.
    free, tries
        Which are not forced, and how often each has been put in.
    ends
        Shape (pairs, 2, 4): each end's `DEVIATE`, `OTHER`, `OWN` and `SLOPE`.
    statistics
        The search's own measure of each pair.
    """

    pairs: Ints
    indptr: Ints
    indices: Ints
    slots: Ints
    present: Bools
    before: Bools
    free: Bools
    tries: Ints
    ends: Floats
    statistics: Floats


def starting_at(start: Pattern, forced: Pattern, forbidden: Pattern, dof: int) -> tuple[Vertices, Candidates]:
    """A search at a graph that has the forced edges."""
    p, m, degrees = start.p, len(start.edges), start.degrees.copy()
    screen = np.full((p, LEADERS), -1), np.full(p, np.inf), np.ascontiguousarray(forbidden.edges)
    vertices = Vertices(dof, degrees, np.ones(p), np.zeros(p, bool), degrees > 0, *screen, np.zeros(2, np.int64))
    marks = np.ones(m, bool), np.ones(m, bool), forced.locate(*start.edges.T) < 0 if m else np.ones(0, bool)
    measures = np.zeros(m, np.int64), np.zeros((m, 2, 4)), np.zeros(m)
    return vertices, Candidates(np.ascontiguousarray(start.edges), *start.neighbors, *marks, *measures)
