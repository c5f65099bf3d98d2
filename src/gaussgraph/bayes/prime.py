"""The G-Wishart law on a prime graph that is not complete: what its integrals and samplers share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import GaussGraphError, InputError
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.graphs.triangulation import triangulate
from gaussgraph.linalg.cholesky import completed_matrix
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.matrix import MatrixMoments

LARGEST_PRIME = 5000
"""Work on a prime component holds dense matrices of its size, so a larger one is refused."""


@dataclass(frozen=True, eq=False)
class Prime:
    """The law with shape `delta` whose D has these entries on the pattern."""

    pattern: Pattern
    delta: float
    D: Floats

    @property
    def is_diagonal(self) -> bool:
        return not self.D[self.pattern.p :].any()

    def diagonal_mean(self) -> Floats:
        """E K if D is diagonal. Then D_vv K_vv is χ² with δ + degree degrees of freedom, and signs are symmetric."""
        return self.pattern.diagonal((self.delta + self.pattern.degrees) / self.D[: self.pattern.p])

    @cached_property
    def cover(self) -> Pattern:
        """A chordal graph that holds the pattern."""
        return triangulate(self.pattern)

    @cached_property
    def fill(self) -> Ints:
        """The edges that the cover adds."""
        return self.cover.edges[self.pattern.locate(*self.cover.edges.T) < 0]

    @cached_property
    def banded_order(self) -> Ints:
        """An order of the vertices that keeps neighbors close together."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        graph = self.pattern.matrix(np.ones(self.pattern.size))
        return reverse_cuthill_mckee(graph, symmetric_mode=True).astype(np.int64)

    @cached_property
    def inverse(self) -> Floats:
        """The entries of the one K on the pattern whose inverse agrees with D there."""
        return matched_precision(self.pattern, self.D)

    @cached_property
    def completion(self) -> Floats:
        """D, with the free choices off the pattern made to maximize its determinant. This centers the integrands."""
        check_size(self.pattern)
        return completed_matrix(self.pattern, self.inverse, self.D)


def matched_precision(pattern: Pattern, D: Floats) -> Floats:
    """The entries of the K on the pattern whose inverse has the entries D. (δ - 2) K is the mode of the law."""
    start = pattern.diagonal(1 / D[: pattern.p])
    if not D[pattern.p :].any():
        return start
    check_size(pattern)
    moments = MatrixMoments(pattern.dense(D), pattern.p + 1, pattern.p + 1)
    try:
        estimate = maximum_likelihood(Space(pattern), moments, start, 1e-10)
    except GaussGraphError:
        estimate = None
    if estimate is None or not estimate.residual < 1e-6:
        message = "No positive definite matrix was found that agrees with D on the graph among {variables}."
        raise InputError(f"{message} Without one the law has no finite integral.", range(pattern.p))
    return estimate.theta


def check_size(pattern: Pattern) -> None:
    if pattern.p > LARGEST_PRIME:
        raise InputError(
            f"The graph has a part of {pattern.p:,} vertices that no clique separates; the limit is "
            f"{LARGEST_PRIME:,}. Decomposable graphs have no limit."
        )
