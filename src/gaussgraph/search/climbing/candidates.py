"""The pairs worth examining: those that screening finds, and those that share a neighbor."""

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.blocks import block_places, spans
from gaussgraph.linalg.pattern import Pattern, pair_keys, sorted_unique
from gaussgraph.moments.base import Moments

LEADERS = 8
BUSIEST_GO_BETWEEN = 24


class Screen:
    """For each vertex, the few variables that best explain its residual."""

    def __init__(self, correlations: Moments, forbidden: Pattern) -> None:
        self.moments, self.forbidden = correlations, forbidden
        self.leaders = np.full((correlations.p, LEADERS), -1)

    def update(self, vertices: Ints, residuals: sparse.csr_array, weights: Floats) -> None:
        """Screen these vertices again. Their residuals are the rows of `residuals`."""
        # Forbidden partners must not crowd out the others, so room is made for them.
        room = 2 ** np.ceil(np.log2(LEADERS + self.forbidden.degrees[vertices])).astype(np.int64)
        for count in np.unique(room).tolist():
            some = np.flatnonzero(room == count)
            found = self.moments.strongest(vertices[some], residuals[some], weights, count)
            if count > LEADERS:
                barred = self.forbidden.locate(vertices[some, None], found) >= 0
                found = np.take_along_axis(np.where(barred, -1, found), np.argsort(barred, 1, stable=True), 1)
            self.leaders[vertices[some]] = found[:, :LEADERS]

    def candidates(self, *others: Ints) -> Pattern:
        """The screened pairs together with `others`, given as keys, less the forbidden ones."""
        vertices, places = np.nonzero(self.leaders >= 0)
        keys = sorted_unique(
            np.concatenate((pair_keys(self.moments.p, vertices, self.leaders[vertices, places]), *others))
        )
        if len(self.forbidden.edges):
            keys = keys[~np.isin(keys, self.forbidden.keys, assume_unique=True)]
        return Pattern.from_keys(self.moments.p, keys)


def near_pairs(graph: Pattern) -> Pattern:
    """The pairs with a common neighbor. One with very many neighbors says little about them, and does not count."""
    indptr, indices, _ = graph.neighbors
    degrees = np.where(graph.degrees <= BUSIEST_GO_BETWEEN, graph.degrees, 0)
    members = indices[spans(indptr[:-1], degrees)]
    first, second = block_places(np.concatenate(([0], np.cumsum(degrees))))
    upper = first < second
    return Pattern.from_keys(graph.p, sorted_unique(members[first[upper]] * graph.p + members[second[upper]]))
